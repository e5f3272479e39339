"""The scores of fits that did not see a row, which over the draws are jointly Gaussian.

See docs/theory.md: Any metric.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.pools.white_rows import Frame, Matrix, WhiteRows, covariance_root, times

Paired = Callable[[int], tuple[Array, Array]]


@dataclass(frozen=True, eq=False)
class FitLaw:
    """The fit itself, in the r coordinates of the white rows, with K outputs."""

    mean: Array  # θ̄, r × K
    deviations: Callable[[int], Array]  # that many seeded samples of θ − θ̄, r × K × R
    # A row moves its own score by being drawn. Of those N × K × R moves, the part that all share.
    shared_part: Callable[[Array], Array]
    # Samples of θ − θ̄ with those of ω − m, each row's less its own pull, where a law's are not so.
    paired: Paired | None = None

    @classmethod
    def in_frame(
        cls, frame: Frame, mean: Array, B: Array, paired: Paired | None = None
    ) -> "FitLaw":
        """Of one output. There G is the identity, so the covariance GBG is B."""
        T = frame.to_rows

        def deviations(count: int) -> Array:
            return (T @ (covariance_root(B).T @ normal_samples(len(B), count)))[:, None]

        return cls((T @ mean)[:, None], deviations, shared_in_frame(frame), paired)


@dataclass(frozen=True, eq=False)
class ScoreLaw:
    Z: Matrix
    fit: FitLaw
    m: Array  # N × K
    # Seeded samples of ω − m, N × K × R. All rows share each one's noise, as they share a fit.
    deviations: Callable[[int], Matrix]
    to_scores: Callable[[Array], Array] = np.asarray
    # The chance of a draw that holds one class only, and the score that it gives every row.
    constant: tuple[float, float] = (0.0, 0.0)

    def draws(self, pairs: int, test: Matrix | None = None) -> Iterator[tuple[float, Array]]:
        """Scores in antithetic pairs, each with its share in a mean.

        They are the pool's, or those of `test`: rows that are never drawn, in white coordinates.
        """
        if test is None:
            m, deviations = self.m, np.moveaxis(self.deviations(pairs), 2, 0)
            count, samples = len(deviations), iter(deviations)
        else:
            m, fits = times(test, self.fit.mean), np.moveaxis(self.fit.deviations(pairs), 2, 0)
            count, samples = len(fits), (times(test, each) for each in fits)
        alone, score = self.constant
        if alone:
            yield alone, self.to_scores(np.full(m.shape, score))
        for deviation in map(np.ascontiguousarray, samples):
            yield (1 - alone) / 2 / count, self.to_scores(m + deviation)
            yield (1 - alone) / 2 / count, self.to_scores(m - deviation)

    def aligned(self) -> "ScoreLaw":
        """For comparing rows. Each lacks its own pull on the bias, which one fit's would share."""

        def mended(theta: Array, omega: Array | Matrix) -> Array:
            moves = times(self.Z, theta.reshape(len(theta), -1)).reshape(omega.shape) - omega
            return omega + self.fit.shared_part(moves)

        def own_pairs(count: int) -> tuple[Array, Matrix]:
            return self.fit.deviations(count), self.deviations(count)

        paired = self.fit.paired or own_pairs
        m = mended(self.fit.mean, self.m[:, :, None])[:, :, 0]
        return replace(self, m=m, deviations=lambda count: mended(*paired(count)))

    def scaled(self, factor: float, shift: float = 0.0) -> "ScoreLaw":
        return replace(self, to_scores=lambda omega: factor * self.to_scores(omega) + shift)


def scalar_law(rows: WhiteRows, fit: FitLaw, m: Array, stretch: Array) -> ScoreLaw:
    """`stretch` holds each row's r_i."""

    def deviations(count: int) -> Matrix:
        return (times(rows.Z, fit.deviations(count)[:, 0]) * stretch[:, None])[:, None]

    return ScoreLaw(rows.Z, fit, m[:, None], deviations, np.ravel)


def paired_samples(
    Z: Matrix, answer: Callable[[Array], Array], t: Array, U: Array, k: Array
) -> Paired:
    """Of one output. Each row pulls with the variance t, and `answer` gives the fit's change."""

    def samples(count: int) -> tuple[Array, Array]:
        pulls = np.sqrt(t)[:, None] * normal_samples(len(t), count)
        theta = answer(pulls)
        unseen = (times(Z, theta) - U[:, None] * pulls) / k[:, None]
        return theta[:, None], np.asarray(unseen[:, None], float)

    return samples


def shared_by_ratio(between: float, U: Array) -> Callable[[Array], Array]:
    """`between` is z̄ᵀGz̄, the mean over pairs of what U is for a row with itself."""
    ratios = np.minimum(between / (U + 1e-300), 1.0)[:, None, None]
    return lambda moves: ratios * moves


def shared_in_frame(frame: Frame) -> Callable[[Array], Array]:
    centre = frame.Y.mean(axis=0, dtype=float)
    return shared_by_ratio(float(centre @ centre), np.vecdot(frame.Y, frame.Y).astype(float))


def matrix_root(covariance: Array, power: float = 0.5) -> Array:
    """Of the last two axes. Rounding may have left them indefinite."""
    values, vectors = np.linalg.eigh(covariance)
    floor = 1e-14 * np.abs(values).max(axis=-1, keepdims=True) + 1e-300
    return np.asarray((vectors * np.maximum(values, floor)[..., None, :] ** power) @ vectors.mT)


def normal_samples(dim: int, count: int, seed: int = 0) -> Array:
    """dim × count, seeded. Each coordinate has exactly the variance 1, which steadies a mean."""
    samples = np.random.default_rng(seed).standard_normal((dim, count))
    return np.asarray(samples / np.sqrt(np.mean(samples**2, axis=1, keepdims=True)))
