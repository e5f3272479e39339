"""The step length along a direction, for smooth losses.

It uses changes of slope alone. They stay accurate long after differences of the objective are
noise, and even if the direction has only single precision.
"""

from collections.abc import Callable

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.problem import Problem

MOST_TRIALS = 50


def line_search(
    slope: Callable[[float], float],
    start: float,
    slack: float,
    curvature: Callable[[float], float] | None = None,
) -> float:
    """A length at which the objective's slope is within the share `slack` of that at the start.

    By Newton's method within a bracket; with no `curvature`, by doubling and bisection.
    """
    low, high, t, growth = 0.0, np.inf, 1.0, 4 if curvature else 2
    for _ in range(MOST_TRIALS):
        if abs(here := slope(t)) <= slack * abs(start):
            return t
        low, high = (t, high) if here < 0 else (low, t)
        if curvature:
            t -= here / curvature(t)
        if not low < t < min(high, growth * max(low, 1.0)):
            t = (low + high) / 2 if high < np.inf else growth * low
    return low


def step_length(
    problem: Problem, gradient: Array, h: Array, du: Array, dh: Array, slack: float = 0.02
) -> float:
    """Nearly minimise the problem's objective along (du, dh)."""
    loss, start = problem.loss, float(np.vdot(gradient, du))
    slopes, quadratic = loss.slope(h), float(np.vdot(problem.penalty * du, du))

    def slope(t: float) -> float:
        return start + float(np.vdot(loss.slope(h + t * dh) - slopes, dh)) + t * quadratic

    def curvature(t: float) -> float:
        return float(np.vdot(loss.curvature(h + t * dh), dh**2)) + quadratic + 1e-300

    return line_search(slope, start, slack, curvature)
