"""Nonlinear conjugate gradients for smooth losses, preconditioned by the draw's Gram matrix.

The Hessian is rowsᵀ diag(ℓ″) rows + λ. With ℓ″ replaced by its mean, it needs only the Gram matrix
that all fits of the draw share; for the square loss it is then exact.
"""

import numpy as np
from numpy.linalg import norm

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.float32 import Float32Rows
from rl_tui.engine.fits.line_search import line_search
from rl_tui.engine.fits.linear import Cholesky, gram
from rl_tui.engine.fits.problem import Problem, Solution

ROUNDS, STEPS = 8, 25
# Single precision tracks the gradient to about this share of its size when the round began.
DRIFT = 1e-6


def conjugate_gradient(problem: Problem, float32: Float32Rows) -> Solution:
    """Steps accumulate in single precision; each later round starts from a gradient in double."""
    loss, penalty = problem.loss, problem.penalty
    u, h = np.zeros_like(penalty), problem.offset
    a = -loss.slope(h)
    gradient = -float32.force(a)
    curvature = max(float(loss.curvature(h).mean()), 1e-3)
    factor = Cholesky(float32.gram, penalty / curvature)
    for _ in range(ROUNDS):
        start = norm(gradient)
        du = descent = -factor.solve(gradient)
        for _ in range(STEPS):
            if norm(gradient) + DRIFT * start <= _goal(problem, a):
                return Solution(u, a)
            if norm(gradient) <= 10 * DRIFT * start:
                break
            decrement, step = -gradient @ descent, du / curvature
            dh = float32.margins(step)
            t = line_search(problem, gradient, h, step, dh)
            u, h = u + t * step, h + t * dh
            before, a = a, -loss.slope(h)
            change = t * penalty * step - float32.force(a - before)
            gradient = gradient + change
            descent = -factor.solve(gradient)
            du = descent + max(float(-change @ descent / decrement), 0.0) * du
        if norm(gradient) > 1e-3 * start:  # ℓ″ varies too much for its mean to stand in
            weights = loss.curvature(h) / curvature
            factor = Cholesky(gram(float32.rows, weights), penalty / curvature)
        h = problem.margins(u)
        a = -loss.slope(h)
        gradient = problem.imbalance(u, a)
    return Solution(u, a)


def _goal(problem: Problem, a: Array) -> float:
    """The gradient g that will do: the gap is ‖g‖²/2λ, unless g is as small as rounding allows."""
    for_gap = np.sqrt(1e-11 * len(a) * problem.penalty[0])
    return float(np.clip(for_gap, 1e-13 * norm(a), 2e-8 * norm(a)))
