"""Dense symmetric systems: Gram matrices and their Cholesky factors, in either precision."""

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array

Matrix = NDArray[np.floating]

# Rows scaled at a time: enough for BLAS to reach full speed, with no second copy of the matrix.
_BLOCK = 256
# Multiplications in a product that BLAS does in place. It repacks larger ones, and with only a
# few vectors that takes longer than the arithmetic.
_SMALL_PRODUCT, _LEAST_ROWS = 400_000, 20


def times(rows: Matrix, vectors: Matrix) -> NDArray:
    """vectors @ rows.T, for one vector or a few."""
    if len(blocks := _blocks(rows, vectors)) == 1:
        return vectors @ rows.T
    columns = np.ascontiguousarray(vectors.T)
    return np.ascontiguousarray(np.concatenate([rows[block] @ columns for block in blocks]).T)


def weighed(rows: Matrix, weights: Matrix) -> NDArray:
    """weights @ rows, for one vector of weights or a few."""
    first, *others = _blocks(rows, weights)
    total = weights[..., first] @ rows[first]
    for block in others:
        total += weights[..., block] @ rows[block]
    return total


def _blocks(rows: Matrix, vectors: Matrix) -> list[slice]:
    size = _SMALL_PRODUCT // max(len(vectors) * rows.shape[1], 1)
    if vectors.ndim == 1 or len(vectors) == 1 or size < _LEAST_ROWS:
        return [slice(None)]
    return [slice(start, start + size) for start in range(0, len(rows), size)]


def gram(rows: Matrix, weights: Array | None = None) -> Matrix:
    """The lower triangle of rowsᵀ diag(weights) rows; the upper is zero."""
    size = rows.shape[1]
    if weights is None:
        return _syrk(rows)
    total = np.zeros((size, size), rows.dtype, order="F")
    roots = np.sqrt(weights).astype(rows.dtype)[:, None]
    counted = np.flatnonzero(weights)
    for start in range(0, len(counted), _BLOCK):
        some = counted[start : start + _BLOCK]
        block = rows[some]
        block *= roots[some]
        total = _syrk(block, beta=1.0, c=total, overwrite_c=True)
    return total


def _syrk(rows: Matrix, **options: object) -> Matrix:
    syrk = scipy.linalg.get_blas_funcs("syrk", (rows,))
    if rows.flags.c_contiguous:  # either order reaches BLAS without a copy
        return syrk(1.0, rows.T, lower=True, **options)
    return syrk(1.0, rows, lower=True, trans=True, **options)


class Cholesky:
    """Solves (matrix + diag(shift)) x = b, given the lower triangle of the matrix.

    Where rounding has made the sum indefinite, its diagonal is raised until it is not. Every
    caller iterates on true residuals, so that can cost steps but not accuracy.
    """

    def __init__(self, matrix: Matrix, shift: Array) -> None:
        potrf = scipy.linalg.get_lapack_funcs("potrf", (matrix,))
        self._trsv = scipy.linalg.get_blas_funcs("trsv", (matrix,))
        self.factor: NDArray = np.empty_like(matrix, order="F")
        diagonal = matrix.diagonal() + shift
        diagonal[diagonal == 0] = 1.0  # an unknown that nothing depends on
        for boost in np.finfo(matrix.dtype).eps * np.array([0, 1e1, 1e2, 1e3, 1e5]):
            self.factor[...] = matrix
            np.fill_diagonal(self.factor, diagonal * (1 + boost))
            self.factor, failed = potrf(self.factor, lower=True, overwrite_a=True)
            if not failed:
                return
        raise np.linalg.LinAlgError("a Newton matrix is not positive definite")

    def solve(self, b: Array) -> Array:
        """`b` may hold several right sides, as its rows."""
        if b.ndim == 2:
            return scipy.linalg.cho_solve(
                (self.factor, True), b.T.astype(self.factor.dtype), check_finite=False
            ).T.astype(float)
        # Two triangular solves take a quarter of the time of LAPACK's potrs on one vector.
        half = self._trsv(self.factor, b, lower=True)
        return self._trsv(self.factor, half, lower=True, trans=1).astype(float)
