"""What a pool's labels and a loss make of each row's prediction ω ~ N(m, σ²).

See docs/theory.md: The sample-resolved theory.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import Loss
from rl_tui.engine.theory.margins import MarginLaw

# Quadratures take this many rows at a time, to stay in the cache.
CHUNK = 2048
# Only a row of zeros has a response this small.
LEAST_V = 1e-100


@dataclass(frozen=True)
class Forces:
    """The means over ω and the label of f, f² and −∂f/∂ω."""

    f: Array
    e: Array
    a: Array


class RowOutput(Protocol):
    def forces(self, m: Array, V: Array, sigma: Array) -> Forces: ...

    def metrics(self, m: Array, V: Array, sigma: Array) -> dict[str, Array]:
        """Each row's share in each metric."""

    def margins(self, m: Array, V: Array, sigma: Array) -> MarginLaw | None: ...


@dataclass(frozen=True, eq=False)
class SignOutput:
    """Row i has the label +1 with chance plus_i. `shift` is a fixed bias."""

    loss: Loss
    plus: Array
    shift: float = 0.0
    weights: Array | None = None  # c_i

    def forces(self, m: Array, V: Array, sigma: Array) -> Forces:
        if (c := self.weights) is not None:
            plain = replace(self, weights=None).forces(m, c * V, sigma)
            return Forces(c * plain.f, c * c * plain.e, c * plain.a)
        f, e, a = np.zeros((3, len(m)))
        loss = self.loss.rough
        if not (self.shift or m.any() or np.any(self.plus != 0.5)):  # both labels act alike
            alike = SignOutput(loss, np.ones(len(m))).forces(m, V, sigma)
            return Forces(f, alike.e, alike.a)
        for rows, y, chance in self._branches():
            mean = loss.averages(y * m[rows], V[rows], sigma[rows], y * self.shift)
            f[rows] += chance * y * mean.f
            e[rows] += chance * mean.f2
            a[rows] += chance * mean.g
        return Forces(f, e, a)

    def metrics(self, m: Array, V: Array, sigma: Array) -> dict[str, Array]:
        loss, error, test = np.zeros((3, len(m)))
        c = np.ones(len(m)) if self.weights is None else self.weights
        for rows, y, chance in self._branches():
            margins = y * (m[rows] + self.shift), c[rows] * V[rows], sigma[rows]
            loss[rows] += chance * self.loss.rough.mean_loss(*margins)
            error[rows] += chance * self.loss.mean_error(*margins)
            test[rows] += chance * scipy.special.ndtr(-margins[0] / sigma[rows])
        if not self.shift:  # a row of zeros scores 0, which counts as an error
            blank = V < 2 * LEAST_V
            error[blank] = test[blank] = 1.0
        return {"train_loss": c * loss, "train_error": error, "test_error": test}

    def margins(self, m: Array, V: Array, sigma: Array) -> MarginLaw:
        V = V if self.weights is None else self.weights * V
        return MarginLaw.of_rows(self.plus, m + self.shift, sigma, V)

    def _branches(self) -> Iterator[tuple[NDArray[np.intp], float, Array]]:
        for y, chances in ((1.0, self.plus), (-1.0, 1 - self.plus)):
            possible = np.flatnonzero(chances)
            for first in range(0, len(possible), CHUNK):
                rows = possible[first : first + CHUNK]
                yield rows, y, chances[rows]


@dataclass(frozen=True, eq=False)
class TargetOutput:
    """Real targets under the square loss, with fresh noise of variance Δ on each."""

    targets: Array = field(repr=False)
    noise: float = 0.0

    def forces(self, m: Array, V: Array, sigma: Array) -> Forces:
        a = 1 / (1 + V)
        return Forces(a * (self.targets - m), a * a * self._mse(m, sigma), a)

    def metrics(self, m: Array, V: Array, sigma: Array) -> dict[str, Array]:
        mse = self._mse(m, sigma)
        return {"train_loss": mse / (1 + V) ** 2 / 2, "test_mse": mse}

    def margins(self, m: Array, V: Array, sigma: Array) -> None:
        return None

    def _mse(self, m: Array, sigma: Array) -> Array:
        return (self.targets - m) ** 2 + sigma**2 + self.noise
