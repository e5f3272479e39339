"""Fixed points of many unknowns: Anderson's acceleration, and continuation along a path.

See docs/theory.md: Solving it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rl_tui.engine.core.types import Array

MEMORY, DAMPING = 8, 0.7
# Along a path, a stage is solved this roughly, and in no more rounds than this.
STAGE_TOLERANCE, STAGE_ROUNDS = 1e-2, 14
LEAST_STRIDE, MOST_STAGES = 0.03, 60


@dataclass(frozen=True)
class Change:
    """What one plain step would add to x, and the size of a large change in each unknown."""

    by: Array
    unit: Array | float = 1.0
    drift: float = 0.0  # what remains along a mode so slow that the step hardly shows it


@dataclass(frozen=True)
class Found:
    x: Array
    residual: float  # the mean size of the last step, in its units


def fixed_point(
    change_at: Callable[[Array], Change],
    x: Array,
    tolerance: float,
    rounds: int,
    damping: float = 1.0,
) -> Found:
    """Iterate until both the plain step and the accelerated one are below the tolerance.

    Near a threshold the plain step is far shorter than the distance that remains.
    """
    places: list[Array] = []
    changes: list[Array] = []
    residual, last, reach = np.inf, np.inf, 1.0
    for _ in range(rounds):
        try:
            change = change_at(x)
        except np.linalg.LinAlgError:
            return Found(x, np.inf)
        sizes = np.abs(change.by / change.unit)
        length = float(sizes.mean())
        if not np.isfinite(length):
            return Found(x, np.inf)
        if length > 2 * last:  # the past misled, so little of it is kept
            places, changes, reach = places[-1:], changes[-1:], reach / 2
        else:
            reach = min(1.0, 1.5 * reach)
        places, changes, last = [*places[-MEMORY:], x], [*changes[-MEMORY:], change.by], length
        # A few wild unknowns must not decide the blend for all.
        unit = change.unit * np.sqrt(1 + sizes / (3 * length + 1e-300))
        step = _mixed(places, changes, unit, damping) / change.unit
        reached = float(np.abs(step).mean())
        residual = max(length, reached, change.drift)
        x = x + np.clip(step / max(1.0, reached / reach), -3, 3) * change.unit
        if residual < tolerance:
            break
    return Found(x, residual)


def follow(
    change_at: Callable[[float, Array], Change], x: Array, length: float
) -> tuple[Array, float]:
    """From a solution at place 0, go towards `length`. Returns the last solution, and its place.

    Places are logarithms, so that a stride of 1 is a moderate one.
    """
    here, stride, slope = 0.0, 1.0, np.zeros_like(x)
    for _ in range(MOST_STAGES):
        if here >= length or stride < LEAST_STRIDE:
            break
        there = min(here + stride, length)
        guess = x + (there - here) * slope
        found = fixed_point(
            partial(change_at, there), guess, STAGE_TOLERANCE, STAGE_ROUNDS, DAMPING
        )
        if found.residual < STAGE_TOLERANCE:
            x, here, slope, stride = found.x, there, (found.x - x) / (there - here), 1.6 * stride
        else:
            slope, stride = slope / 2, (there - here) / 3
    return x, here


def from_larger_lam(
    change_at: Callable[[float, Array], Change],
    start: Callable[[float], Array],
    lam: float,
    moderate: float,
    tolerance: float,
) -> Found:
    """Solve at λ, by way of a moderate one at which `start` is good enough."""
    first = max(lam, moderate)
    x = fixed_point(partial(change_at, first), start(first), STAGE_TOLERANCE, 40, DAMPING).x
    x, _ = follow(lambda place, x: change_at(first * np.exp(-place), x), x, np.log(first / lam))
    return polished(partial(change_at, lam), x, tolerance)


def polished(change_at: Callable[[Array], Change], x: Array, tolerance: float) -> Found:
    """From near the solution: boldly, and then if need be with care."""
    found = fixed_point(change_at, x, tolerance, 40, DAMPING)
    if found.residual >= tolerance:
        found = fixed_point(change_at, found.x if found.residual < 0.1 else x, tolerance, 80, 0.3)
    return found


def _mixed(places: list[Array], changes: list[Array], unit: Array | float, damping: float) -> Array:
    """The step to the blend of past places whose blend of changes is least."""
    plain = damping * changes[-1]
    if len(places) == 1:
        return plain
    moves, turns = np.diff(places, axis=0), np.diff(changes, axis=0)
    columns = (turns / unit).reshape(len(turns), -1)
    normal = columns @ columns.T
    normal[np.diag_indices_from(normal)] *= 1 + 1e-7
    target = columns @ (changes[-1] / unit).ravel()
    weights = np.linalg.solve(normal + 1e-30 * np.eye(len(normal)), target)
    return plain - np.tensordot(weights, moves + damping * turns, 1)
