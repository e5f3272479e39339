"""The linear algebra that the fits and the theory share, in either precision."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array

Matrix = NDArray[np.floating]
LinearMap = Callable[[Array], Array]

# Multiplications in a product that BLAS does in place. It repacks larger ones, and with only a
# few vectors that takes longer than the arithmetic.
SMALL_PRODUCT, LEAST_ROWS = 400_000, 20


def row_blocks(count: int, size: int) -> list[slice]:
    return [slice(first, first + size) for first in range(0, count, size)]


def tall_times(rows: Matrix, columns: Matrix) -> NDArray:
    """rows @ columns. With few columns, BLAS is faster this way round, as is a row's maximum."""
    return np.asarray(columns.T @ rows.T).T


def summed_gram(blocks: Iterable[Matrix], like: Matrix, *, lower: bool) -> Matrix:
    """One triangle of Σ blockᵀ block; the other is zero. The blocks have the columns of `like`."""
    syrk = scipy.linalg.get_blas_funcs("syrk", (like,))
    total = np.zeros((like.shape[1],) * 2, like.dtype, order="F")
    for block in blocks:
        # Either order reaches BLAS without a copy.
        matrix, trans = (block.T, False) if block.flags.c_contiguous else (block, True)
        total = syrk(1.0, matrix, beta=1.0, c=total, trans=trans, lower=lower, overwrite_c=True)
    return total


def boosted_cholesky(
    matrix: Matrix, diagonal: Array, boosts: Iterable[float], *, lower: bool
) -> NDArray | None:
    """The factor of `matrix` with this diagonal, raised by the first boost that makes it definite.

    Only that triangle is read. None if no boost is enough.
    """
    potrf = scipy.linalg.get_lapack_funcs("potrf", (matrix,))
    factor = np.empty_like(matrix, order="F")
    for boost in boosts:
        factor[...] = matrix
        np.fill_diagonal(factor, diagonal * (1 + boost))
        factor, failed = potrf(factor, lower=lower, overwrite_a=True)
        if not failed:
            return factor
    return None


class ConjugateStep(NamedTuple):
    """The solution moves by length × direction, and its scores by length × moved."""

    length: float | np.floating
    direction: Array
    moved: Array


def conjugate_gradients(
    multiply: Callable[[Array], tuple[Array, Array]],
    precondition: LinearMap,
    residual: NDArray,
    *,
    share: float,
    floor: float = 0.0,
    most_steps: int,
) -> Iterator[ConjugateStep]:
    """The steps that solve H x = residual, where H = rowsᵀ W rows + a diagonal.

    `multiply(d)` gives rows d and H d. The steps end once the preconditioned residual's energy has
    fallen to that share of its start, or to the floor.
    """
    direction = precondition(residual)
    energy = _inner(residual, direction)
    goal = max(share * float(energy), floor)
    for _ in range(most_steps):
        if not energy > goal:
            return
        moved, pushed = multiply(direction)
        length = energy / _inner(direction, pushed)
        yield ConjugateStep(length, direction, moved)
        residual = residual - length * pushed
        solved = precondition(residual)
        before, energy = energy, _inner(residual, solved)
        direction = solved + energy / before * direction


def _inner(left: Array, right: Array) -> np.floating:
    """In their own precision, so that a step in single precision stays so."""
    return np.vdot(left, right)
