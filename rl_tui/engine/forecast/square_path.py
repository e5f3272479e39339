"""The square loss on the whole pool at every penalty, and from that its test MSE at any n."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy

from rl_tui.engine.core.block_rows import BlockRows
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.prepare.spectrum import eigen_decompose
from rl_tui.engine.fits.smooth.directions import (
    BlockDirections,
    Directions,
    HeldDirections,
    Rows,
    bias_column,
)
from rl_tui.engine.fits.smooth.left_out import Hat, Targets
from rl_tui.engine.fits.smooth.ridge_path import centred_and_weighted
from rl_tui.engine.forecast.steadying import steadied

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

    def __init__(self, X: Array | BlockRows, Y: Array, weights: Array | None, units: Rows) -> None:
        self.N, self._dim = X.shape
        self.Y, self.weights, self.units = Y, weights, units
        self._W, self._spectrum = _decomposed(X, weights, units)
        self._targets = Targets(Y, weights, True, self._W)
        usual = list(self._usual_penalties())
        further = [usual[-1] / STEP ** (2 * k + 2) for k in range(MOST_FURTHER_STOPS)]
        self._W.expect([self._hat_gains(penalty) for penalty in (math.inf, *usual, *further)])
        self.constant_mse = _mean_square(self._misses(self._hat(math.inf)))
        self.stops = list(self._walk(usual, further))

    @property
    def is_complete(self) -> bool:
        """Whether the pool fixes every direction, so that it tells of n → ∞ too."""
        last = self.stops[-1]
        is_tall = max(last.variance, len(self._spectrum) / self.N) <= MOST_VARIANCE
        return is_tall and last.penalty <= self._least_penalty

    def steadied(self) -> "SquarePath":
        """With less of the pool's luck in R. Many classes average that out by themselves."""
        table, pulls = self._targets.table, self._targets.pulls
        if not self._is_plain or table.shape[1] > 2:
            return self
        spectrum, squares = self._spectrum, np.square(pulls[:-1]).sum(axis=1)
        counts = np.ones(len(spectrum))
        if (unreached := self.N - 1 - len(spectrum)) > 0:
            rest = max(self.N * _mean_square(table) - squares.sum(), 0.0)
            spectrum, squares = np.append(spectrum, 0.0), np.append(squares, rest)
            counts = np.append(counts, unreached)
        R, penalties = np.array([(stop.R, stop.penalty) for stop in self.stops]).T
        path, steady_R = copy.copy(self), steadied(R, penalties, spectrum, squares, counts)
        path.stops = [replace(x, R=float(R)) for x, R in zip(self.stops, steady_R, strict=True)]
        return path

    def best(self, n: float) -> Stop:
        return min(self.stops, key=lambda stop: self.mse_at(stop, n))

    def moderate(self, n: float) -> Stop:
        """Of those that tie with the best, that of the largest penalty."""
        return next(x for x in self.stops if self.mse_at(x, n) <= (1 + TIE) * self.mse(n))

    def mse(self, n: float) -> float:
        return self.mse_at(self.best(n), n)

    def mse_at(self, stop: Stop, n: float) -> float:
        slack = 1 - stop.variance * self.N / n
        return stop.R * (1 - stop.variance) / slack if slack > 0 else math.inf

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

    def scores(self, stop: Stop) -> Array:
        """As `Hat.scores`."""
        return self._hat(stop.penalty).scores(self._targets)

    def left_out(self, stop: Stop) -> tuple[Array, Array]:
        """As `Hat.left_out`."""
        return self._hat(stop.penalty).left_out(self._targets)

    def exposures(self, stop: Stop) -> Array:
        """The variance that the draw gives each row's prediction, over that of the usual row."""
        leverages = self._W.leverages(self._hat_gains(stop.penalty))
        return leverages / leverages.mean() / (1.0 if self.weights is None else self.weights)

    def whitened(self, stop: Stop) -> Array:
        """The rows, with the directions that this penalty keeps all on one scale."""
        return self._W[np.arange(self.N)][:, :-1] * np.sqrt(self._gains(stop.penalty))

    @property
    def _is_plain(self) -> bool:
        return self.weights is None and self.units.max() + 1 == self.N

    @property
    def _least_penalty(self) -> float:
        return float(self._spectrum[-1] * LEAST_GROWTH)

    def _gains(self, penalty: float) -> Array:
        return self._spectrum / (self._spectrum + penalty)

    def _hat_gains(self, penalty: float) -> Array:
        return np.append(self._gains(penalty), 1.0)

    def _hat(self, penalty: float) -> Hat:
        return Hat(self._W, self._hat_gains(penalty))

    def _misses(self, hat: Hat) -> Array:
        return hat.misses(self._targets.table, self._targets.pulls)

    def _usual_penalties(self) -> Iterator[float]:
        """Down from one that leaves almost nothing, to one that takes almost nothing."""
        penalty, before = self._spectrum.sum() / LEAST_GROWTH, 0.0
        while penalty > self._least_penalty:
            penalty /= STEP
            d1 = 1 + self._gains(penalty).sum()
            if d1 >= before * (1 + LEAST_SHARE) + LEAST_GROWTH or penalty <= self._least_penalty:
                before = d1
                yield penalty

    def _walk(self, usual: list[float], further: list[float]) -> Iterator[Stop]:
        """To the last penalty that can be trusted."""
        least = math.inf
        for stop in map(self._stop_at, usual):
            if stop is None or (stop.variance > MOST_VARIANCE and least < stop.R):
                return
            least = min(least, stop.R)
            yield stop
        # Where there is next to no noise, even the last few percent of shrinkage count.
        for stop in map(self._stop_at, further):
            if stop is None or (1 - LEAST_FALL) * least <= stop.R:
                return
            least = stop.R
            yield stop

    def _stop_at(self, penalty: float) -> Stop | None:
        if not (hat := self._hat(penalty)).is_resolved:
            return None
        gains, misses = self._gains(penalty), self._misses(hat)
        return Stop(
            penalty, _mean_square(misses), 1 + gains.sum(), self._variance(hat, gains, misses)
        )

    def _variance(self, hat: Hat, gains: Array, misses: Array) -> float:
        if self._is_plain:
            slack = np.concatenate([1 - gains, np.ones(self.N - 1 - len(gains))])
            return float(1 - slack.sum() ** 2 / (slack @ slack) / self.N)
        # Misses that are unequal, or alike within a group, move a fit more than d₂ says. Giving
        # each group's a random sign shows by how much.
        draws = max(1, SIGN_COLUMNS // misses.shape[1])
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (self.units.max() + 1, draws, 1))
        noise = (signs.astype(misses.dtype)[self.units] * misses[:, None]).reshape(self.N, -1)
        moves = hat.misses(noise)
        moved = _mean_square(np.subtract(noise, moves, out=moves))
        return moved / (moved + _mean_square(noise)) if moved else 0.0


def _decomposed(
    X: Array | BlockRows, weights: Array | None, units: Rows
) -> tuple[Directions, Array]:
    """The left singular vectors and squared singular values, from the largest to the last not 0."""
    bias = bias_column(len(X), weights)
    if isinstance(X, BlockRows):
        blocks = centred_and_weighted(X, True, weights)[0]
        T, spectrum = _whitening(blocks)
        return BlockDirections(blocks, T, bias, units), spectrum
    Z = centred_and_weighted(X, True, weights)[0]
    if len(Z) >= TALL * Z.shape[1]:
        T, spectrum = _whitening(Z)
        return HeldDirections(Z @ T, bias, units), spectrum
    U, values, _ = scipy.linalg.svd(Z, full_matrices=False, overwrite_a=True)
    rank = np.count_nonzero(values > values[0] * max(Z.shape) * np.finfo(float).eps)
    return HeldDirections(U[:, :rank], bias, units), values[:rank] ** 2


def _whitening(Z: Array | BlockRows) -> tuple[Array, Array]:
    spectrum, basis = eigen_decompose(Z)
    kept = np.flatnonzero(spectrum)[::-1]
    return basis[:, kept] / np.sqrt(len(Z) * spectrum[kept]), len(Z) * spectrum[kept]


def _mean_square(rows: Array) -> float:
    return float(np.einsum("ij,ij->i", rows, rows).sum(dtype=float)) / len(rows)
