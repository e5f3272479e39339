"""The step length along a direction, for smooth losses."""

import numpy as np

from rl_tui.engine.fits.problem import Problem
from rl_tui.engine.types import Array


def line_search(problem: Problem, u: Array, h: Array, du: Array, dh: Array) -> float:
    """Nearly minimise the objective along (du, dh), by Newton's method within a bracket.

    It uses slopes alone, which stay accurate long after differences of the objective are noise.
    """
    loss = problem.loss
    linear, quadratic = (problem.penalty * u) @ du, (problem.penalty * du) @ du
    start = abs(loss.slope(h) @ dh + linear)
    low, high, t = 0.0, np.inf, 1.0
    for _ in range(50):
        moved = h + t * dh
        slope = loss.slope(moved) @ dh + linear + t * quadratic
        if abs(slope) <= 0.02 * start:
            return t
        low, high = (t, high) if slope < 0 else (low, t)
        t -= slope / max(loss.curvature(moved) @ dh**2 + quadratic, 1e-300)
        if not low < t < min(high, 4 * max(low, 1.0)):
            t = (low + high) / 2 if high < np.inf else 4 * low
    return low
