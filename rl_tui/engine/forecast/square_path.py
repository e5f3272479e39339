"""The square loss on the whole pool at every penalty, and from that its test MSE at any n."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.data.prepare.spectrum import eigen_decompose
from rl_tui.engine.fits.smooth.left_out import Directions, Hat, Rows, stacked, with_bias
from rl_tui.engine.fits.smooth.ridge_path import centred_and_weighted

STEP = 2.0  # between penalties
# A penalty is worth a stop if d₁ has grown by this much, and by this share.
LEAST_GROWTH, LEAST_SHARE = 0.05, 0.02
MOST_FURTHER_STOPS, LEAST_FALL = 12, 0.01
# Nearer to interpolation R is too noisy, and pure noise seems learnable.
MOST_VARIANCE = 0.5
TIE = 1e-3  # MSEs that differ by less than this share are alike
SIGN_COLUMNS = 32
TALL = 2  # rows a column, from which the Gram matrix is the quicker way


@dataclass(frozen=True)
class Stop:
    """One penalty λ′ on the pool. With n rows, λ = κ (n − d₁) gives a fit of the same mean."""

    penalty: float  # λ′p
    R: float  # the leave-one-out MSE
    d1: float
    variance: float  # d₂/N, the share of R that comes from the draw


class SquarePath:
    """With a learned bias. `units` holds each row's group."""

    def __init__(self, X: Array, Y: Array, weights: Array | None, units: Rows) -> None:
        self.N, self._dim = X.shape
        self.Y, self.weights, self.units = Y, weights, units
        U, self._spectrum = _decomposed(centred_and_weighted(X, True, weights)[0])
        self._directions = Directions(with_bias(U, weights), stacked(units))
        self._targets = centred_and_weighted(Y.reshape(self.N, -1), True, weights)[0]
        self._pulls = self._directions.W.T @ self._targets
        self.constant_mse = _mean_square(self._hat(math.inf).misses(self._targets, self._pulls))
        self.stops = list(self._walk())

    @property
    def is_complete(self) -> bool:
        """Whether the pool fixes every direction, so that it tells of n → ∞ too."""
        last = self.stops[-1]
        is_tall = max(last.variance, len(self._spectrum) / self.N) <= MOST_VARIANCE
        return is_tall and last.penalty <= self._least_penalty

    def best(self, n: float) -> Stop:
        return min(self.stops, key=lambda stop: self._mse(stop, n))

    def moderate(self, n: float) -> Stop:
        """Of those that tie with the best, that of the largest penalty."""
        return next(x for x in self.stops if self._mse(x, n) <= (1 + TIE) * self.mse(n))

    def mse(self, n: float) -> float:
        return self._mse(self.best(n), n)

    def lam(self, n: float, loss: str = "square") -> float:
        """The best for n rows.

        A penalty is a prior on θ, and other losses' scores are about the square's over its MSE.
        """
        stop = self.moderate(n)
        lam = stop.penalty / self._dim * (n - stop.d1) / (self.N - stop.d1)
        if loss == "logistic":
            return lam * self.mse(n) * (1 / 4 if self.Y.ndim == 1 else 2 / self.Y.shape[1])
        return lam if loss == "square" else lam * self.mse(n)

    def signal(self, n: float) -> float:
        """The variance that a fit to n rows explains, over that which it leaves."""
        return max(self.constant_mse / max(self.mse(n), 1e-300) - 1, 1e-4)

    def left_out(self, stop: Stop) -> tuple[Array, Array]:
        """As `Hat.left_out`."""
        return self._hat(stop.penalty).left_out(self.Y, self.weights, True)

    def whitened(self, stop: Stop) -> Array:
        """The rows, with the directions that this penalty keeps all on one scale."""
        return self._directions.W[:, :-1] * np.sqrt(self._gains(stop.penalty))

    def _mse(self, stop: Stop, n: float) -> float:
        slack = 1 - stop.variance * self.N / n
        return stop.R * (1 - stop.variance) / slack if slack > 0 else math.inf

    @property
    def _least_penalty(self) -> float:
        return float(self._spectrum[-1] * LEAST_GROWTH)

    def _gains(self, penalty: float) -> Array:
        return self._spectrum / (self._spectrum + penalty)

    def _hat(self, penalty: float) -> Hat:
        return Hat(self._directions, np.append(self._gains(penalty), 1.0))

    def _walk(self) -> Iterator[Stop]:
        """Down from a penalty that leaves almost nothing, to the last that can be trusted."""
        penalty, d1, least = self._spectrum.sum() / LEAST_GROWTH, 0.0, math.inf
        while penalty > self._least_penalty:
            penalty /= STEP
            gains = self._gains(penalty)
            is_last = penalty <= self._least_penalty
            if 1 + gains.sum() < d1 * (1 + LEAST_SHARE) + LEAST_GROWTH and not is_last:
                continue
            if (stop := self._stop_at(penalty)) is None:
                return
            if stop.variance > MOST_VARIANCE and least < stop.R:
                return
            d1, least = stop.d1, min(least, stop.R)
            yield stop
        # Where there is next to no noise, even the last few percent of shrinkage count.
        for _ in range(MOST_FURTHER_STOPS):
            if (stop := self._stop_at(penalty := penalty / STEP**2)) is None:
                return
            if (1 - LEAST_FALL) * least <= stop.R:
                return
            least = stop.R
            yield stop

    def _stop_at(self, penalty: float) -> Stop | None:
        if not (hat := self._hat(penalty)).is_resolved:
            return None
        gains, misses = self._gains(penalty), hat.misses(self._targets, self._pulls)
        return Stop(
            penalty, _mean_square(misses), 1 + gains.sum(), self._variance(hat, gains, misses)
        )

    def _variance(self, hat: Hat, gains: Array, misses: Array) -> float:
        if self.weights is None and self.units.max() + 1 == self.N:
            slack = np.concatenate([1 - gains, np.ones(self.N - 1 - len(gains))])
            return float(1 - slack.sum() ** 2 / (slack @ slack) / self.N)
        # Misses that are unequal, or alike within a group, move a fit more than d₂ says. Giving
        # each group's a random sign shows by how much.
        draws = max(1, SIGN_COLUMNS // misses.shape[1])
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (self.units.max() + 1, draws, 1))
        noise = (signs[self.units] * misses[:, None]).reshape(self.N, -1)
        moved = _mean_square(noise - hat.misses(noise))
        return moved / (moved + _mean_square(noise)) if moved else 0.0


def _decomposed(Z: Array) -> tuple[Array, Array]:
    """The left singular vectors and squared singular values, from the largest to the last not 0."""
    if len(Z) < TALL * Z.shape[1]:
        U, values, _ = scipy.linalg.svd(Z, full_matrices=False, overwrite_a=True)
        rank = np.count_nonzero(values > values[0] * max(Z.shape) * np.finfo(float).eps)
        return U[:, :rank], values[:rank] ** 2
    spectrum, basis = eigen_decompose(Z)
    kept = np.flatnonzero(spectrum)[::-1]
    return Z @ (basis[:, kept] / np.sqrt(len(Z) * spectrum[kept])), len(Z) * spectrum[kept]


def _mean_square(rows: Array) -> float:
    return float(np.vdot(rows, rows)) / len(rows)
