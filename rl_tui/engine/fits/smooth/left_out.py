"""What the square loss predicts for each row, or each group, when it is fitted to the others."""

from functools import cached_property

import numpy as np
import scipy

from rl_tui.engine.core.block_rows import BlockRows
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.smooth.directions import (
    BlockDirections,
    Directions,
    HeldDirections,
    Rows,
    bias_column,
)
from rl_tui.engine.fits.smooth.ridge_path import centred_and_weighted

# A leverage must lie this far below 1, or the division loses its digits.
LEAST_SLACK = 1e-7


class Targets:
    """The labels Y, and the n × K `table` of them that a hat matrix takes."""

    def __init__(self, Y: Array, weights: Array | None, centred: bool, W: Directions) -> None:
        self.Y, self.roots = Y, np.ones(len(Y)) if weights is None else np.sqrt(weights)
        self.table, self.mean = centred_and_weighted(Y.reshape(len(Y), -1), centred, weights)
        self.pulls, self._W = W.pulls(self.table), W

    @cached_property
    def mean_row(self) -> Array:
        """Of W, without the weights."""
        return np.asarray(self._W.pulls(1 / self.roots[:, None])[:, 0] / len(self.Y))


class Hat:
    """H = W diag(gains) Wᵀ, which turns targets into their fitted values. Both are scaled by √c."""

    def __init__(self, W: Directions, gains: Array) -> None:
        self._W, self._gains = W, gains

    @property
    def is_resolved(self) -> bool:
        return all(leverages.max() < 1 - LEAST_SLACK for _, leverages in self._own)

    def misses(self, targets: Array, pulls: Array | None = None) -> Array:
        """n × K targets, less what the fits to the other groups predict: (I − H_gg)⁻¹ (y − Hy).

        `pulls` is Wᵀy, if that is known.
        """
        pulls = self._W.pulls(targets) if pulls is None else pulls
        misses = np.asarray(self._W.times(self._gains[:, None] * pulls))
        np.subtract(targets, misses, out=misses)
        of_singles = np.ones(len(misses), misses.dtype)
        for members, (basis, leverages) in zip(self._W.stacks, self._own, strict=True):
            if basis is None:
                of_singles[members] = 1 / (1 - leverages)
            else:
                own, gains = misses[members], (leverages / (1 - leverages))[:, :, None]
                misses[members] = own + basis @ (gains * (basis.mT @ own))
        misses *= of_singles[:, None]
        return misses

    def scores(self, targets: Targets) -> Array:
        """Each row's prediction."""
        return self._scores(targets, self.misses(targets.table, targets.pulls))

    def left_out(self, targets: Targets) -> tuple[Array, Array]:
        """Each row's prediction, and the mean prediction over all rows of the fit that made it."""
        misses = self.misses(targets.table, targets.pulls)
        mean_row = self._gains * targets.mean_row
        shares, levels = self._W.times(mean_row[:, None]), np.empty_like(misses)
        with_all = targets.mean + mean_row @ targets.pulls
        for members in self._W.stacks:
            own_part = (shares[members] * misses[members]).sum(axis=1, keepdims=True)
            levels[members] = with_all - own_part
        return self._scores(targets, misses), levels.reshape(targets.Y.shape)

    @staticmethod
    def _scores(targets: Targets, misses: Array) -> Array:
        """In the place of the misses."""
        misses /= targets.roots.astype(misses.dtype)[:, None]
        scores = misses.reshape(targets.Y.shape)
        return np.subtract(targets.Y, scores, out=scores)

    @cached_property
    def _own(self) -> list[tuple[Array | None, Array]]:
        """The eigenvectors and eigenvalues of each H_gg, which may be too large to form."""
        found: list[tuple[Array | None, Array]] = []
        for members in self._W.stacks:
            if members.shape[1] == 1:
                found.append((None, self._W.leverages(self._gains)[members]))
            else:
                scaled = self._W[members] * np.sqrt(self._gains)
                basis, values, _ = np.linalg.svd(scaled, full_matrices=False)
                found.append((basis, values**2))
        return found


def leave_one_out(
    X: Array | BlockRows,
    Y: Array,
    lam: float,
    learns_bias: bool,
    weights: Array | None,
    units: Rows,
) -> tuple[Array, Array] | None:
    """`Hat.left_out` at one λ. None where that is too small to tell."""
    (n, p), bias = X.shape, bias_column(len(X), weights) if learns_bias else None
    W: Directions
    try:
        if isinstance(X, BlockRows):
            blocks, rank = centred_and_weighted(X, learns_bias, weights)[0], p
            factor = np.linalg.cholesky(blocks.gram() + lam * p * np.eye(p))
            T = scipy.linalg.solve_triangular(factor, np.eye(p), lower=True).T
            W = BlockDirections(blocks, T, bias, units)
        else:
            Z, rank = centred_and_weighted(X, learns_bias, weights)[0] / np.sqrt(p), min(n, p)
            if p > n:  # the same products of rows, in n columns
                Z = scipy.linalg.qr(Z.T, mode="economic")[1].T
            factor = np.linalg.cholesky(Z.T @ Z + lam * np.eye(rank))
            Z = scipy.linalg.solve_triangular(factor, Z.T, lower=True, overwrite_b=True).T
            W = HeldDirections(Z, bias, units)
    except np.linalg.LinAlgError:
        return None
    hat = Hat(W, np.ones(rank + learns_bias))
    return hat.left_out(Targets(Y, weights, learns_bias, W)) if lam and hat.is_resolved else None
