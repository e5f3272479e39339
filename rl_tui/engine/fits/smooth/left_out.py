"""What the square loss predicts for each row, or each group, when it is fitted to the others."""

from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.smooth.ridge_path import centred_and_weighted

Rows = NDArray[np.intp]

# A leverage must lie this far below 1, or the division loses its digits.
LEAST_SLACK = 1e-7


class Hat:
    """H = WWᵀ, which turns targets into their fitted values. Both are scaled by √c.

    `stacks` holds the rows of the groups, as `stacked` gives them.
    """

    def __init__(self, W: Array, stacks: list[Rows]) -> None:
        self.W, self._stacks = W, stacks

    @property
    def is_resolved(self) -> bool:
        return all(leverages.max() < 1 - LEAST_SLACK for _, leverages in self._own)

    def misses(self, targets: Array) -> Array:
        """n × K targets, less what the fits to the other groups predict: (I − H_gg)⁻¹ (y − Hy)."""
        misses = targets - self.W @ (self.W.T @ targets)
        for members, (basis, leverages) in zip(self._stacks, self._own, strict=True):
            own, gains = misses[members], (leverages / (1 - leverages))[:, :, None]
            misses[members] = own + (
                gains * own if basis is None else basis @ (gains * (basis.mT @ own))
            )
        return misses

    def left_out(self, Y: Array, weights: Array | None, centred: bool) -> tuple[Array, Array]:
        """Each row's prediction, and the mean prediction over all rows of the fit that made it."""
        roots = np.ones((len(Y), 1)) if weights is None else np.sqrt(weights)[:, None]
        targets, mean = centred_and_weighted(Y.reshape(len(Y), -1), centred, weights)
        misses, mean_row = self.misses(targets), (self.W / roots).mean(axis=0)
        pulls = (self.W @ mean_row)[:, None] * misses
        for members in self._stacks:
            pulls[members] = pulls[members].sum(axis=1, keepdims=True)
        levels = mean + mean_row @ (self.W.T @ targets) - pulls
        return Y - (misses / roots).reshape(Y.shape), levels.reshape(Y.shape)

    @cached_property
    def _own(self) -> list[tuple[Array | None, Array]]:
        """The eigenvectors and eigenvalues of each H_gg, which may be too large to form."""
        found: list[tuple[Array | None, Array]] = []
        for members in self._stacks:
            if members.shape[1] == 1:
                found.append((None, np.vecdot(self.W, self.W)[members]))
            else:
                basis, values, _ = np.linalg.svd(self.W[members], full_matrices=False)
                found.append((basis, values**2))
        return found


def stacked(units: Rows) -> list[Rows]:
    """For each size of group, a matrix with a line of rows for each group."""
    sizes = np.bincount(units)[units]
    order = np.lexsort((units, sizes))
    return [order[sizes[order] == size].reshape(-1, size) for size in np.unique(sizes)]


def leave_one_out(
    X: Array, Y: Array, lam: float, learns_bias: bool, weights: Array | None, units: Rows
) -> Array | None:
    """`Hat.left_out` at one λ. None where that is too small to tell."""
    n, p = X.shape
    Z = centred_and_weighted(X, learns_bias, weights)[0] / np.sqrt(p)
    if p > n:
        Z = scipy.linalg.qr(Z.T, mode="economic")[1].T  # the same products of rows, in n columns
    try:
        factor = np.linalg.cholesky(Z.T @ Z + lam * np.eye(Z.shape[1]))
    except np.linalg.LinAlgError:
        return None
    W = scipy.linalg.solve_triangular(factor, Z.T, lower=True, overwrite_b=True).T
    hat = Hat(with_bias(W, weights) if learns_bias else W, stacked(units))
    return np.array(hat.left_out(Y, weights, learns_bias)) if lam and hat.is_resolved else None


def with_bias(W: Array, weights: Array | None) -> Array:
    """The W of a fit with a learned bias, from that of the centred rows."""
    c = np.ones(len(W)) if weights is None else weights
    return np.column_stack([W, np.sqrt(c / c.sum())])
