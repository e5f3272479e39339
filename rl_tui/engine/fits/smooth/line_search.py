"""The step length along a direction, for smooth losses."""

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.problem import Problem


def line_search(
    problem: Problem, gradient: Array, h: Array, du: Array, dh: Array, slack: float = 0.02
) -> float:
    """Nearly minimise the objective along (du, dh), by Newton's method within a bracket.

    It uses changes of slope alone. They stay accurate long after differences of the objective are
    noise, and even if dh has only single precision.
    """
    loss, start = problem.loss, float(np.vdot(gradient, du))
    slopes, quadratic = loss.slope(h), float(np.vdot(problem.penalty * du, du))
    low, high, t = 0.0, np.inf, 1.0
    for _ in range(50):
        moved = h + t * dh
        slope = start + float(np.vdot(loss.slope(moved) - slopes, dh)) + t * quadratic
        if abs(slope) <= slack * abs(start):
            return t
        low, high = (t, high) if slope < 0 else (low, t)
        t -= slope / (float(np.vdot(loss.curvature(moved), dh**2)) + quadratic + 1e-300)
        if not low < t < min(high, 4 * max(low, 1.0)):
            t = (low + high) / 2 if high < np.inf else 4 * low
    return low
