"""L-BFGS for smooth losses, with a preconditioner only where one repays its cost.

The Hessian is rowsᵀ diag(ℓ″) rows + λ. While ℓ″ is nearly level it needs only the Gram matrix that
all fits of the draw share; for the square loss that is exact. With many classes, u and the margins
have a row for each, and the mean of ℓ″ over them stands in.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.linalg import norm

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.dense import Cholesky
from rl_tui.engine.fits.linalg.float32 import Float32Rows
from rl_tui.engine.fits.linalg.problem import Problem, Solution
from rl_tui.engine.fits.smooth.curvature_pairs import CurvaturePairs, gradient_goal
from rl_tui.engine.fits.smooth.line_search import step_length

MOST_STEPS, MOST_FACTORS, WINDOW = 400, 12, 5
# Single precision tracks the gradient to about this share of its size when it was last exact.
DRIFT = 1e-6


def quasi_newton(
    problem: Problem,
    float32: Float32Rows,
    may_factor: Callable[[], bool],
    stop_if_separated: bool = False,
) -> Solution | None:
    """None if it is too slow, or needs a factor that it may not have."""
    loss, penalty, h = problem.loss, problem.penalty, problem.offset
    a = -loss.slope(h)
    gradient = -float32.force(a)
    u, pairs, exact_at = np.zeros_like(gradient), CurvaturePairs(), norm(gradient)
    schedule = _Schedule(problem, float32)
    for _ in range(MOST_STEPS):
        if norm(gradient) <= 10 * DRIFT * exact_at:
            h = problem.margins(u)
            a = -loss.slope(h)
            gradient = problem.imbalance(u, a)
            exact_at = norm(gradient)
        enough = gradient_goal(a, penalty[0])
        separated = stop_if_separated and (h - problem.offset).min() > 1e-3
        if separated or norm(gradient) + DRIFT * exact_at <= enough:
            return Solution(u, a)
        du = pairs.direction(gradient)
        dh = float32.margins(du)
        if schedule.is_due(float(norm(gradient)) / enough, h, du, dh):
            if schedule.factors > MOST_FACTORS or not may_factor():
                return None
            pairs.precondition(
                _factor(float32, _mean_curvature(problem, h), penalty), exact=h.ndim == 1
            )
            du = pairs.direction(gradient)
            dh = float32.margins(du)
        if not pairs.is_scaled:
            bend = np.vdot(loss.curvature(h), dh**2) + np.vdot(penalty * du, du)
            scale = min(-np.vdot(gradient, du) / bend, 100 / np.abs(dh).max())
            du, dh = scale * du, scale * dh
        t = step_length(problem, gradient, h, du, dh, slack=0.3)
        u, h, before = u + t * du, h + t * dh, a
        a = -loss.slope(h)
        change = t * penalty * du - float32.force(a - before)
        gradient = gradient + change
        if not pairs.add(t * du, change):
            return None
    return None


class _Schedule:
    """When a factor costs less than the steps that it saves. Its unit is a step."""

    def __init__(self, problem: Problem, float32: Float32Rows) -> None:
        self._problem, self.factors = problem, 0
        self._price = float32.steps_per_factor(len(np.atleast_2d(problem.offset)))
        self._sizes: list[float] = []  # of the gradient since the last factor, over the goal

    def is_due(self, size: float, h: Array, du: Array, dh: Array) -> bool:
        self._sizes.append(size)
        if (len(self._sizes) - 1) % WINDOW:
            return False
        weights = _mean_curvature(self._problem, h)
        # Far from the optimum ℓ″ still changes, and a factor would soon be stale. With many
        # classes each factor is only rough, and so gains less than the one before.
        wait = self._price / 2 + (WINDOW * self.factors**2 if h.ndim > 1 else 0)
        if len(self._sizes) <= wait and (self.factors or not _is_level(weights)):
            return False
        left = self._steps_left() if len(self._sizes) > 1 else self._steps_in_all(weights, du, dh)
        if left <= self._price + WINDOW:
            return False
        self._sizes, self.factors = [size], self.factors + 1
        return True

    def _steps_left(self) -> float:
        recent = self._sizes[-2 * WINDOW :]
        rate = math.log(recent[0] / min(recent[-2:])) / (len(recent) - 1)
        return math.log(recent[-1]) / max(rate, 1e-9)

    def _steps_in_all(self, weights: Array, du: Array, dh: Array) -> float:
        """From the first direction. If it is far stiffer than the mean, others are all but flat."""
        n, p = self._problem.rows.shape
        stiffness = float(np.vdot(dh, dh) / np.vdot(du, du))
        if stiffness < 6 * max(n / p, 1):
            return 2 * WINDOW
        return 8 * math.sqrt(1 + weights.mean() * stiffness / self._problem.penalty[0])


def _mean_curvature(problem: Problem, h: Array) -> Array:
    return np.atleast_2d(problem.loss.curvature(h)).mean(axis=0)


def _is_level(weights: Array) -> bool:
    return bool(weights.std() <= 0.3 * weights.mean())


def _factor(float32: Float32Rows, weights: Array, penalty: Array) -> Callable[[Array], Array]:
    """The inverse Hessian, nearly."""
    mean = max(float(weights.mean()), 1e-20)
    if float32.is_wide:
        return float32.inverse_by_kernel(np.maximum(weights, 1e-6 * mean), float(penalty[0]))
    matrix = float32.gram if _is_level(weights) else float32.weighted_gram(weights / mean)
    factor = Cholesky(matrix, penalty / mean)
    return lambda force: factor.solve(force) / mean
