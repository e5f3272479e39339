"""Dense symmetric systems: Gram matrices and their Cholesky factors, in either precision."""

from collections.abc import Iterator

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.linalg import (
    LEAST_ROWS,
    SMALL_PRODUCT,
    Matrix,
    boosted_cholesky,
    row_blocks,
    summed_gram,
)
from rl_tui.engine.core.types import Array

# Rows scaled at a time: enough for BLAS to reach full speed, with no second copy of the matrix.
_BLOCK = 256
# The shares, in units of the precision, by which a diagonal is raised until it can be factored.
_BOOSTS = np.array([0, 1e1, 1e2, 1e3, 1e5])


def row_products(rows: Matrix, vectors: Matrix) -> NDArray:
    """vectors @ rows.T, for one vector or a few."""
    if len(blocks := _blocks(rows, vectors)) == 1:
        return vectors @ rows.T
    columns = np.ascontiguousarray(vectors.T)
    return np.ascontiguousarray(np.concatenate([rows[block] @ columns for block in blocks]).T)


def weighted_sum(rows: Matrix, weights: Matrix) -> NDArray:
    """weights @ rows, for one vector of weights or a few."""
    first, *others = _blocks(rows, weights)
    total = weights[..., first] @ rows[first]
    for block in others:
        total += weights[..., block] @ rows[block]
    return total


def _blocks(rows: Matrix, vectors: Matrix) -> list[slice]:
    size = SMALL_PRODUCT // max(len(vectors) * rows.shape[1], 1)
    if vectors.ndim == 1 or len(vectors) == 1 or size < LEAST_ROWS:
        return [slice(None)]
    return row_blocks(len(rows), size)


def gram(rows: Matrix, weights: Array | None = None) -> Matrix:
    """The lower triangle of rowsᵀ diag(weights) rows; the upper is zero."""
    return summed_gram([rows] if weights is None else _scaled(rows, weights), rows, lower=True)


def _scaled(rows: Matrix, weights: Array) -> Iterator[Matrix]:
    roots = np.sqrt(weights).astype(rows.dtype)[:, None]
    counted = np.flatnonzero(weights)
    for some in row_blocks(len(counted), _BLOCK):
        block = rows[counted[some]]
        block *= roots[counted[some]]
        yield block


class Cholesky:
    """Solves (matrix + diag(shift)) x = b, given the lower triangle of the matrix.

    Where rounding has made the sum indefinite, its diagonal is raised until it is not. Every
    caller iterates on true residuals, so that can cost steps but not accuracy.
    """

    def __init__(self, matrix: Matrix, shift: Array) -> None:
        self._trsv = scipy.linalg.get_blas_funcs("trsv", (matrix,))
        diagonal = matrix.diagonal() + shift
        diagonal[diagonal == 0] = 1.0  # an unknown that nothing depends on
        boosts = np.finfo(matrix.dtype).eps * _BOOSTS
        if (factor := boosted_cholesky(matrix, diagonal, boosts, lower=True)) is None:
            raise np.linalg.LinAlgError("a Newton matrix is not positive definite")
        self.factor = factor

    def solve(self, b: Array) -> Array:
        """`b` may hold several right sides, as its rows."""
        if b.ndim == 2:
            return scipy.linalg.cho_solve(
                (self.factor, True), b.T.astype(self.factor.dtype), check_finite=False
            ).T.astype(float)
        # Two triangular solves take a quarter of the time of LAPACK's potrs on one vector.
        half = self._trsv(self.factor, b, lower=True)
        return self._trsv(self.factor, half, lower=True, trans=1).astype(float)
