"""The softmax: by L-BFGS where λ is large, and else by Newton's method."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.linalg import norm

from rl_tui.engine.core.linalg import Matrix
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.float32 import Float32Rows
from rl_tui.engine.fits.linalg.problem import Problem, Solution
from rl_tui.engine.fits.linalg.rows import Rows
from rl_tui.engine.fits.outputs.softmax_step import NewtonSteps
from rl_tui.engine.fits.smooth.curvature_pairs import gradient_goal
from rl_tui.engine.fits.smooth.line_search import line_search
from rl_tui.engine.fits.smooth.quasi_newton import quasi_newton

MOST_STEPS, MOST_STEPS_IN_FLOAT32 = 200, 50
FINEST, COARSEST = 0.03, 0.3  # the accuracy of one step
# On separable data Newton's steps are short, so λ falls gradually from this share of the stiffness.
FIRST_LAM_SHARE, LAM_STRIDE = 1e-3, 30


def easy_softmax(
    rows: Rows, float32: Float32Rows, penalty: Array, Y: Array, weights: Array | None
) -> Solution | None:
    """None if it is not that easy."""
    solution = quasi_newton(_problem(rows, penalty, Y, weights), float32, may_factor=lambda: True)
    return solution and Solution(solution.u.T, solution.a.T)


def newton_softmax(
    rows: Rows,
    steering: Matrix,
    penalty: Array,
    Y: Array,
    weights: Array | None,
    start: Array | None = None,
    slack: float = 0.0,
) -> Solution:
    """The penalty is above 0, but for a learned bias. Every class has a sample if there is one.

    `steering` holds the rows in either precision. With a `slack`, it stops after a step that
    promised less than that share of the forces' sum, which no column's units affect.
    """
    problem, steps = _problem(rows, penalty, Y, weights), NewtonSteps(steering, weights)
    loss: Any = problem.loss
    u = np.zeros((Y.shape[1], len(penalty))) if start is None else start.T.copy()
    scores = problem.offset if start is None else problem.margins(u)
    lam_factor = _first_lam_factor(steering, penalty) if start is None else 1.0
    A = -loss.slope(scores)
    for _ in range(MOST_STEPS if steering.dtype == float else MOST_STEPS_IN_FLOAT32):
        force = A @ rows
        while lam_factor > 1 and norm((held := lam_factor * penalty * u) - force) <= norm(held) / 2:
            lam_factor = max(1.0, lam_factor / LAM_STRIDE)
        gradient = lam_factor * penalty * u - force
        length, goal = float(norm(gradient)), gradient_goal(A, float(penalty[0]))
        if not length > goal and lam_factor == 1:
            break
        size = length / float(norm(A))
        accuracy = min(max(size**0.5, FINEST, goal / length / 2), COARSEST)
        du = steps.step(loss.chances(scores), lam_factor * penalty, gradient, size, accuracy)
        moved, quadratic = problem.margins(du), lam_factor * float(np.vdot(penalty * du, du))
        slope = float(np.vdot(gradient, du))
        t, A = _step_length(loss, scores, moved, A, slope, quadratic)
        u, scores = u + t * du, scores + t * moved
        if slack and lam_factor == 1 and -slope <= slack * np.abs(A).sum():
            break
    return Solution(u.T, A.T)


def _problem(rows: Rows, penalty: Array, Y: Array, weights: Array | None) -> Problem:
    loss: Any = _ByClass(Y, weights)
    return _Transposed(loss, rows, np.zeros(Y.T.shape), penalty)


def _first_lam_factor(rows: Matrix, penalty: Array) -> float:
    stiffness = np.einsum("ij,ij->j", rows, rows)[penalty > 0] / penalty[penalty > 0]
    return max(1.0, FIRST_LAM_SHARE * float(np.median(stiffness))) if stiffness.size else 1.0


def _step_length(
    loss: "_ByClass", scores: Array, moved: Array, A: Array, start: float, quadratic: float
) -> tuple[float, Array]:
    """With the forces there."""
    forces: dict[float, Array] = {}

    def at(t: float) -> Array:
        if t not in forces:
            forces.clear()
            forces[t] = -loss.slope(scores + t * moved)
        return forces[t]

    t = line_search(lambda t: start + float(np.vdot(A - at(t), moved)) + t * quadratic, start, 0.3)
    return t, at(t)


class _ByClass:
    """The loss as the solvers take it: with a row of u and of the scores for each class."""

    def __init__(self, Y: Array, weights: Array | None) -> None:
        self._right, self._weights = Y.T.copy(), weights
        self._wrong = self._weighed(1 - self._right)
        self._last = np.zeros(0), np.zeros(0)

    def slope(self, scores: Array) -> Array:
        """A chance near 1 goes by its small complement."""
        wrong = self.chances(scores) * self._wrong
        return wrong - self._right * wrong.sum(axis=0)

    def curvature(self, scores: Array) -> Array:
        """The Hessian's diagonal, which is all that steers the solver."""
        chances = self.chances(scores)
        return self._weighed(chances * (1 - chances))

    def _weighed(self, terms: Array) -> Array:
        return terms if self._weights is None else self._weights * terms

    def chances(self, scores: Array) -> Array:
        if not np.array_equal(scores, self._last[0]):
            powers = np.exp(scores - scores.max(axis=0))
            self._last = scores, powers / powers.sum(axis=0)
        return self._last[1]


@dataclass(frozen=True, eq=False)
class _Transposed(Problem):
    def margins(self, u: Array) -> Array:
        return np.ascontiguousarray((self.rows @ u.T).T)
