"""The scores of fits that did not see a row, which over the draws are jointly Gaussian.

See docs/theory.md: Any metric.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.pools.white_rows import Matrix, WhiteRows, times

# As many pairs of draws as make this many scores, within bounds.
SCORES, FEWEST_PAIRS, MOST_PAIRS = 2e6, 8, 128
BLOCK_ROWS = 2048


@dataclass(frozen=True, eq=False)
class ScoreLaw:
    """A fit has K outputs, and r coordinates, those of the white rows."""

    m: Array  # N × K
    # Seeded samples of ω − m, N × K × R. All rows share each one's noise, as they share a fit.
    deviations: Callable[[int], Matrix]
    to_scores: Callable[[Array], Array] = np.asarray
    # The chance of a draw that holds one class only, and the score that it gives every row.
    constant: tuple[float, float] = (0.0, 0.0)

    def draws(self) -> Iterator[tuple[float, Array]]:
        """Scores for all rows, in antithetic pairs, each with its share in a mean."""
        pairs = int(np.clip(SCORES / self.m.size, FEWEST_PAIRS, MOST_PAIRS))
        deviations, (alone, score) = self.deviations(pairs), self.constant
        if alone:
            yield alone, self.to_scores(np.full(self.m.shape, score))
        share = (1 - alone) / 2 / deviations.shape[2]
        for deviation in np.moveaxis(deviations, 2, 0):
            yield share, self.to_scores(self.m + deviation)
            yield share, self.to_scores(self.m - deviation)

    def scaled(self, factor: float, shift: float = 0.0) -> "ScoreLaw":
        return replace(self, to_scores=lambda omega: factor * self.to_scores(omega) + shift)


def scalar_law(
    rows: WhiteRows, m: Array, sigma: Array, covariance: Callable[[], Array]
) -> ScoreLaw:
    """`covariance` gives the fit's, C = GBG, or its diagonal."""

    def deviations(count: int) -> Matrix:
        root = matrix_root(covariance())
        blocks = (rows.Z[first : first + BLOCK_ROWS] for first in range(0, rows.size, BLOCK_ROWS))
        spread = np.concatenate([np.linalg.norm(times(block, root), axis=1) for block in blocks])
        shared = times(rows.Z, root @ normal_samples(len(root), count))
        return (shared * (sigma / np.maximum(spread, 1e-300))[:, None])[:, None]

    return ScoreLaw(m[:, None], deviations, np.ravel)


def matrix_root(covariance: Array, power: float = 0.5) -> Array:
    """Of a diagonal, or of the last two axes. Rounding may have left it indefinite."""
    if covariance.ndim == 1:
        return np.diag(np.maximum(covariance, 0) ** power)
    values, vectors = np.linalg.eigh(covariance)
    floor = 1e-14 * np.abs(values).max(axis=-1, keepdims=True) + 1e-300
    return np.asarray((vectors * np.maximum(values, floor)[..., None, :] ** power) @ vectors.mT)


def normal_samples(dim: int, count: int) -> Array:
    """dim × count, seeded. Each coordinate has exactly the variance 1, which steadies a mean."""
    samples = np.random.default_rng(0).standard_normal((dim, count))
    return np.asarray(samples / np.sqrt(np.mean(samples**2, axis=1, keepdims=True)))
