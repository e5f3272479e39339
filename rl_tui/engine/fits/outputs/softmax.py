"""The softmax: quickly by L-BFGS, or carefully by Newton's method with conjugate gradients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.linalg import norm

from rl_tui.engine.core.linalg import LinearMap, Matrix, conjugate_gradients
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.dense import Cholesky, gram
from rl_tui.engine.fits.linalg.float32 import Float32Rows
from rl_tui.engine.fits.linalg.problem import Problem, Solution
from rl_tui.engine.fits.linalg.rows import Rows
from rl_tui.engine.fits.outputs.losses import OutputLoss, chances
from rl_tui.engine.fits.smooth.curvature_pairs import gradient_goal
from rl_tui.engine.fits.smooth.line_search import line_search
from rl_tui.engine.fits.smooth.quasi_newton import quasi_newton

MOST_STEPS, MOST_PASSES = 200, 250
# Beyond these passes for one step, the preconditioner is made anew; and then one for each class.
SLOW_PASSES, STUCK_PASSES = 15, 60


def quick_softmax(
    rows: Rows, float32: Float32Rows, penalty: Array, Y: Array, weights: Array | None
) -> Solution | None:
    loss: Any = _ByClass(Y, weights)
    problem = _Transposed(loss, rows, np.zeros(Y.T.shape), penalty)
    solution = quasi_newton(problem, float32, may_factor=lambda: True)
    return solution and Solution(solution.u.T, solution.a.T)


def careful_softmax(
    loss: OutputLoss, rows: Array, rows_gram: Matrix, penalty: Array, Y: Array
) -> Solution:
    """The penalty is above 0, but for a learned bias. Every class has a sample if there is one."""
    (n, K), column = Y.shape, penalty[:, None]
    u, scores = np.zeros((len(penalty), K)), np.zeros((n, K))
    precondition, passes = _shared(rows_gram / K, penalty), 0
    # On separable data Newton's steps are short, unless λ falls gradually.
    stiffness = rows_gram.diagonal()[penalty > 0] / penalty[penalty > 0]
    lam_factor = max(1.0, 1e-3 * float(np.median(stiffness))) if stiffness.size else 1.0
    for _ in range(MOST_STEPS):
        A = loss.forces(scores, Y)
        gradient = lam_factor * column * u - rows.T @ A
        if lam_factor > 1 and norm(gradient) <= 0.1 * lam_factor * norm(column * u):
            lam_factor = max(1.0, lam_factor / 30)
            continue
        if lam_factor == 1 and norm(gradient) <= gradient_goal(A.T, float(penalty[0])):
            break
        P = chances(scores)
        if passes > SLOW_PASSES:
            precondition = _preconditioner(
                rows, loss.c * P * (1 - P), lam_factor * penalty, passes > STUCK_PASSES
            )
        accuracy = float(np.clip(np.sqrt(norm(gradient) / norm(A)), 1e-4, 0.1))
        du, passes = _newton_step(
            rows, P, loss.c, lam_factor * column, gradient, precondition, accuracy
        )
        if np.ndim(loss.c):
            # Uneven rows let rounding shift all classes alike, which no later step would undo.
            du -= du.mean(axis=1, keepdims=True)
        moved = rows @ du
        length = _step_length(
            loss, scores, moved, Y, A, np.sum(gradient * du), lam_factor * column * du**2
        )
        u, scores = u + length * du, scores + length * moved
    return Solution(u, loss.forces(scores, Y))


def _shared(matrix: Matrix, penalty: Array) -> LinearMap:
    factor = Cholesky(matrix, penalty).factor
    return lambda r: scipy.linalg.cho_solve((factor, True), r, check_finite=False)


def _preconditioner(rows: Array, bends: Array, penalty: Array, for_each_class: bool) -> LinearMap:
    if not for_each_class:
        return _shared(gram(rows, bends.mean(axis=1)), penalty)
    factors = [Cholesky(gram(rows, bend), penalty) for bend in bends.T]

    def solve(r: Array) -> Array:
        solved = np.column_stack([each.solve(its) for each, its in zip(factors, r.T, strict=True)])
        return solved - solved.mean(axis=1, keepdims=True)  # the loss ignores a common shift

    return solve


def _newton_step(
    rows: Array,
    P: Array,
    c: Array | float,
    penalty: Array,
    gradient: Array,
    precondition: LinearMap,
    accuracy: float,
) -> tuple[Array, int]:
    """The step, and how many passes over the rows it took."""
    top, cP = P.argmax(axis=1)[:, None], c * P

    def multiply(direction: Array) -> tuple[Array, Array]:
        moved = rows @ direction
        moved -= np.take_along_axis(moved, top, axis=1)  # or a chance near 1 would cancel
        return moved, rows.T @ (cP * (moved - np.vecdot(P, moved)[:, None])) + penalty * direction

    residual = gradient.mean(axis=1, keepdims=True) - gradient
    du, passes = np.zeros_like(gradient), 0
    for step in conjugate_gradients(
        multiply, precondition, residual, share=accuracy**2, most_steps=MOST_PASSES
    ):
        du, passes = du + step.length * step.direction, passes + 1
    return du, passes


def _step_length(
    loss: OutputLoss,
    scores: Array,
    moved: Array,
    Y: Array,
    A: Array,
    start: float,
    quadratic: Array,
) -> float:
    def slope(t: float) -> float:
        change = np.sum((A - loss.forces(scores + t * moved, Y)) * moved)
        return start + change + t * quadratic.sum()

    return line_search(slope, start, slack=0.2)


class _ByClass:
    """The loss as L-BFGS takes it: with a row of u and of the scores for each class."""

    def __init__(self, Y: Array, weights: Array | None) -> None:
        self._right, self._weights = Y.T.copy(), weights
        self._wrong = self._weighed(1 - self._right)
        self._last = np.zeros(0), np.zeros(0)

    def slope(self, scores: Array) -> Array:
        """A chance near 1 goes by its small complement."""
        wrong = self._chances(scores) * self._wrong
        return wrong - self._right * wrong.sum(axis=0)

    def curvature(self, scores: Array) -> Array:
        """The Hessian's diagonal, which is all that steers the solver."""
        chances = self._chances(scores)
        return self._weighed(chances * (1 - chances))

    def _weighed(self, terms: Array) -> Array:
        return terms if self._weights is None else self._weights * terms

    def _chances(self, scores: Array) -> Array:
        if not np.array_equal(scores, self._last[0]):
            powers = np.exp(scores - scores.max(axis=0))
            self._last = scores, powers / powers.sum(axis=0)
        return self._last[1]


@dataclass(frozen=True, eq=False)
class _Transposed(Problem):
    def margins(self, u: Array) -> Array:
        return np.ascontiguousarray((self.rows @ u.T).T)
