"""What the square loss predicts for each row, or each group, when it is fitted to the others."""

from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.linalg import tall_times
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.smooth.ridge_path import centred_and_weighted

Rows = NDArray[np.intp]

# A leverage must lie this far below 1, or the division loses its digits.
LEAST_SLACK = 1e-7


class Directions:
    """The columns W of hat matrices. `stacks` holds the groups' rows, as `stacked` gives them."""

    def __init__(self, W: Array, stacks: list[Rows]) -> None:
        self.W, self.stacks = W, stacks

    @cached_property
    def squares(self) -> Array:
        return np.square(self.W)


class Hat:
    """H = W diag(gains) Wᵀ, which turns targets into their fitted values. Both are scaled by √c."""

    def __init__(self, directions: Directions, gains: Array) -> None:
        self._directions, self._gains = directions, gains
        self._W, self._stacks = directions.W, directions.stacks

    @property
    def is_resolved(self) -> bool:
        return all(leverages.max() < 1 - LEAST_SLACK for _, leverages in self._own)

    def misses(self, targets: Array, pulls: Array | None = None) -> Array:
        """n × K targets, less what the fits to the other groups predict: (I − H_gg)⁻¹ (y − Hy).

        `pulls` is Wᵀy, if that is known.
        """
        pulls = self._W.T @ targets if pulls is None else pulls
        misses = targets - tall_times(self._W, self._gains[:, None] * pulls)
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
        pulls, mean_row = self._W.T @ targets, self._gains * (1 / roots[:, 0] @ self._W) / len(Y)
        misses = self.misses(targets, pulls)
        own_part = (self._W @ mean_row)[:, None] * misses
        for members in self._stacks:
            own_part[members] = own_part[members].sum(axis=1, keepdims=True)
        levels = mean + mean_row @ pulls - own_part
        return Y - (misses / roots).reshape(Y.shape), levels.reshape(Y.shape)

    @cached_property
    def _own(self) -> list[tuple[Array | None, Array]]:
        """The eigenvectors and eigenvalues of each H_gg, which may be too large to form."""
        found: list[tuple[Array | None, Array]] = []
        for members in self._stacks:
            if members.shape[1] == 1:
                found.append((None, (self._directions.squares @ self._gains)[members]))
            else:
                scaled = self._W[members] * np.sqrt(self._gains)
                basis, values, _ = np.linalg.svd(scaled, full_matrices=False)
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
    W = with_bias(W, weights) if learns_bias else W
    hat = Hat(Directions(W, stacked(units)), np.ones(W.shape[1]))
    return np.array(hat.left_out(Y, weights, learns_bias)) if lam and hat.is_resolved else None


def with_bias(W: Array, weights: Array | None) -> Array:
    """The W of a fit with a learned bias, from that of the centred rows."""
    c = np.ones(len(W)) if weights is None else weights
    return np.column_stack([W, np.sqrt(c / c.sum())])
