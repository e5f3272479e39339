"""The careful route for the softmax: Newton's method, with its steps by conjugate gradients."""

from collections.abc import Callable

import numpy as np
import scipy
from numpy.linalg import norm

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.dense import Cholesky, Matrix, gram
from rl_tui.engine.fits.outputs.losses import CrossEntropy, chances
from rl_tui.engine.fits.problem import Solution
from rl_tui.engine.fits.smooth.curvature_pairs import goal

Linear = Callable[[Array], Array]

MOST_STEPS, MOST_PASSES = 200, 250
# Beyond these passes for one step, the preconditioner is made anew; and then one for each class.
SLOW_PASSES, STUCK_PASSES = 15, 60
LOSS = CrossEntropy()


def softmax(rows: Array, rows_gram: Matrix, penalty: Array, Y: Array) -> Solution:
    """The penalty is above 0, but for a learned bias. Every class has a sample if there is one."""
    (n, K), column = Y.shape, penalty[:, None]
    u, scores = np.zeros((len(penalty), K)), np.zeros((n, K))
    precondition, passes = _shared(rows_gram / K, penalty), 0
    # On separable data Newton's steps are short, unless λ falls gradually.
    stiffness = rows_gram.diagonal()[penalty > 0] / penalty[penalty > 0]
    excess = max(1.0, 1e-3 * float(np.median(stiffness))) if stiffness.size else 1.0
    for _ in range(MOST_STEPS):
        A = LOSS.forces(scores, Y)
        gradient = excess * column * u - rows.T @ A
        if excess > 1 and norm(gradient) <= 0.1 * excess * norm(column * u):
            excess = max(1.0, excess / 30)
            continue
        if excess == 1 and norm(gradient) <= goal(A.T, float(penalty[0])):
            break
        P = chances(scores)
        if passes > SLOW_PASSES:
            precondition = _preconditioner(rows, P, excess * penalty, passes > STUCK_PASSES)
        accuracy = float(np.clip(np.sqrt(norm(gradient) / norm(A)), 1e-4, 0.1))
        du, passes = _newton_step(rows, P, excess * column, gradient, precondition, accuracy)
        moved = rows @ du
        length = _step_length(scores, moved, Y, A, np.sum(gradient * du), excess * column * du**2)
        u, scores = u + length * du, scores + length * moved
    return Solution(u, LOSS.forces(scores, Y))


def _shared(matrix: Matrix, penalty: Array) -> Linear:
    factor = Cholesky(matrix, penalty).factor
    return lambda r: scipy.linalg.cho_solve((factor, True), r, check_finite=False)


def _preconditioner(rows: Array, P: Array, penalty: Array, for_each_class: bool) -> Linear:
    bends = P * (1 - P)
    if not for_each_class:
        return _shared(gram(rows, bends.mean(axis=1)), penalty)
    factors = [Cholesky(gram(rows, bend), penalty) for bend in bends.T]

    def solve(r: Array) -> Array:
        solved = np.column_stack([each.solve(its) for each, its in zip(factors, r.T, strict=True)])
        return solved - solved.mean(axis=1, keepdims=True)  # the loss ignores a common shift

    return solve


def _newton_step(
    rows: Array, P: Array, penalty: Array, gradient: Array, precondition: Linear, accuracy: float
) -> tuple[Array, int]:
    du, residual = np.zeros_like(gradient), gradient.mean(axis=1, keepdims=True) - gradient
    direction = precondition(residual)
    energy = start = np.sum(residual * direction)
    passes, top = 0, P.argmax(axis=1)[:, None]
    while passes < MOST_PASSES and energy > accuracy**2 * start:
        moved = rows @ direction
        moved -= np.take_along_axis(moved, top, axis=1)  # or a chance near 1 would cancel
        pushed = rows.T @ (P * (moved - np.vecdot(P, moved)[:, None])) + penalty * direction
        length = energy / np.sum(direction * pushed)
        du, residual = du + length * direction, residual - length * pushed
        solved = precondition(residual)
        before, energy = energy, np.sum(residual * solved)
        direction, passes = solved + energy / before * direction, passes + 1
    return du, passes


def _step_length(
    scores: Array, moved: Array, Y: Array, A: Array, start: float, quadratic: Array
) -> float:
    """By changes of slope, which stay accurate long after those of the objective are noise."""
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(40):
        change = np.sum((A - LOSS.forces(scores + length * moved, Y)) * moved)
        slope = start + change + length * quadratic.sum()
        if abs(slope) <= 0.2 * abs(start):
            return length
        low, high = (length, high) if slope < 0 else (low, length)
        length = (low + high) / 2 if high < np.inf else 2 * low
    return low
