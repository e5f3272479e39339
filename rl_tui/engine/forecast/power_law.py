"""The usual way to extend a learning curve."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy

EXPONENTS = np.linspace(0.02, 2, 100)


@dataclass(frozen=True)
class PowerLaw:
    """a + b n^(−c), with a, b ≥ 0."""

    a: float
    b: float
    c: float

    @classmethod
    def through(cls, curve: Mapping[int, float]) -> "PowerLaw":
        """By least squares, weighted by n."""
        n, costs = np.array(list(curve), float), np.array(list(curve.values()))

        def fitted(c: float) -> tuple[float, PowerLaw]:
            terms = np.column_stack([np.ones_like(n), (n / n.max()) ** -c])
            (a, b), miss = scipy.optimize.nnls(terms * np.sqrt(n)[:, None], costs * np.sqrt(n))
            return miss, cls(a, b * n.max() ** c, c)

        return min(map(fitted, EXPONENTS), key=lambda pair: pair[0])[1]

    def __call__(self, n: float) -> float:
        return float(self.a + self.b * n**-self.c)
