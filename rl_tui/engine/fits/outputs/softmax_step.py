"""A Newton step of the softmax, by conjugate gradients. Arrays have a row for each class."""

import numpy as np
import scipy
from numpy.linalg import norm

from rl_tui.engine.core.linalg import LinearMap, Matrix, conjugate_gradients
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.dense import Cholesky, gram, row_products, weighted_sum

MOST_PASSES, STUCK_PASSES = 250, 60
MOST_ENTRIES = 1e8  # of all the classes' own matrices
# Until the gradient is this small beside the forces, the curvature is far from its last value.
ROUGHLY_SETTLED, SETTLED = 0.5, 1e-2
PASSES_A_FACTOR, LEAST_PASSES = 0.02, 6  # for each column of the rows


class NewtonSteps:
    """`rows` may have single precision, since they only steer.

    A preconditioner is renewed once the passes that it has served cost as much as a new one.
    """

    def __init__(self, rows: Matrix, weights: Array | None) -> None:
        self._rows, self._weights = rows, weights
        self._precondition: LinearMap | None = None
        self._served, self._last_passes, self._made_at = 0, 0, np.inf
        self._is_by_class = False
        self._price = LEAST_PASSES + PASSES_A_FACTOR * rows.shape[1]

    def step(
        self, chances: Array, penalty: Array, gradient: Array, size: float, accuracy: float
    ) -> Array:
        """`size` is the gradient's norm over that of the forces."""
        precision = self._rows.dtype
        P = _visible(chances, self._rows).astype(precision)
        cP = P if self._weights is None else P * self._weights.astype(precision)
        top, own_penalty = chances.argmax(axis=0)[None], penalty.astype(precision)

        def multiply(direction: Array) -> tuple[Array, Array]:
            moved = row_products(self._rows, direction)
            moved -= np.take_along_axis(moved, top, axis=0)  # or a chance near 1 would cancel
            moved -= np.einsum("ki,ki->i", P, moved)
            moved *= cP
            return moved, weighted_sum(self._rows, moved) + own_penalty * direction

        bends = chances * (1 - chances) * (1.0 if self._weights is None else self._weights)
        precondition = self._preconditioner(bends, penalty, size)
        residual = (_level(-gradient) / norm(gradient)).astype(precision)
        du, self._last_passes = np.zeros_like(residual), 0
        for step in conjugate_gradients(
            multiply, precondition, residual, share=accuracy**2, most_steps=MOST_PASSES
        ):
            du += step.length * step.direction
            self._last_passes += 1
        self._served += self._last_passes
        return _level(du.astype(float)) * norm(gradient)

    def _preconditioner(self, bends: Array, penalty: Array, size: float) -> LinearMap:
        spent = self._last_passes if self._is_by_class else self._served
        is_stale = spent > self._price and self._made_at > SETTLED
        if self._precondition and not (is_stale or self._last_passes > STUCK_PASSES):
            return self._precondition
        fits = len(bends) * len(penalty) ** 2 <= MOST_ENTRIES
        by_class = self._precondition and size < ROUGHLY_SETTLED and fits and len(bends) > 2
        self._precondition = None  # or two would be held at once
        self._precondition = (_by_class if by_class else _shared)(self._rows, bends, penalty)
        self._served, self._made_at, self._is_by_class = 0, size, bool(by_class)
        return self._precondition


def _shared(rows: Matrix, bends: Array, penalty: Array) -> LinearMap:
    weights = bends.mean(axis=0)
    unit = float(weights.mean()) + 1e-300
    factor = Cholesky(gram(rows, _visible(weights / unit, rows)), penalty / unit).factor
    inverse_root = scipy.linalg.get_lapack_funcs("trtri", (factor,))(factor, lower=True)[0]
    return lambda r: _level(r @ inverse_root.T @ inverse_root)


def _by_class(rows: Matrix, bends: Array, penalty: Array) -> LinearMap:
    """The Hessian's diagonal blocks. Rows below the mean curvature add only to diagonals."""
    unit = float(bends.mean()) + 1e-300
    bends = _visible(bends / unit, rows)
    counted = np.where(bends > bends.mean(axis=1, keepdims=True), bends, 0.0)
    rests = weighted_sum(np.square(rows), (bends - counted).astype(rows.dtype))
    factors = [
        Cholesky(gram(rows, weights), penalty / unit + rest)
        for weights, rest in zip(counted, rests, strict=True)
    ]

    def solve(r: Array) -> Array:
        solved = [factor.solve(its) for factor, its in zip(factors, r, strict=True)]
        return _level(np.array(solved, rows.dtype))

    return solve


def _visible(weights: Array, rows: Matrix) -> Array:
    """Those that are negligible beside 1 become 0, since subnormal numbers are slow."""
    return np.where(weights > np.finfo(rows.dtype).eps ** 2, weights, 0.0)


def _level(by_class: Array) -> Array:
    """The loss ignores a shift that all classes share, so no later step would undo one."""
    return by_class - by_class.mean(axis=0)
