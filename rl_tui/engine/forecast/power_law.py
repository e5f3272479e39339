"""The usual way to extend a learning curve."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

EXPONENTS = np.linspace(0.02, 2, 100)


@dataclass(frozen=True)
class PowerLaw:
    """a + b n^(−c), with a, b ≥ 0."""

    a: float
    b: float
    c: float

    @classmethod
    def through(cls, curve: Mapping[int, float]) -> "PowerLaw":
        """By least squares, weighted by n. With two unknowns, the best has both, or one is 0.

        Not by scipy's `nnls`, whose import would hold up a probe's first answer.
        """
        n, costs = np.array(list(curve), float), np.array(list(curve.values()))

        def fitted(c: float, used: list[int]) -> tuple[float, PowerLaw]:
            terms = np.column_stack([np.ones_like(n), (n / n.max()) ** -c]) * np.sqrt(n)[:, None]
            factors = np.zeros(2)
            factors[used] = np.maximum(np.linalg.lstsq(terms[:, used], costs * np.sqrt(n))[0], 0)
            miss = float(np.linalg.norm(terms @ factors - costs * np.sqrt(n)))
            return miss, cls(factors[0], factors[1] * n.max() ** c, c)

        found = (fitted(c, used) for c in EXPONENTS for used in ([0], [1], [0, 1]))
        return min(found, key=lambda pair: pair[0])[1]

    def __call__(self, n: float) -> float:
        return float(self.a + self.b * n**-self.c)
