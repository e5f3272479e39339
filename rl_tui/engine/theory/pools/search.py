"""Finding the sample-resolved fixed point: directly where that works, and else along a path.

See docs/theory.md: Solving it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.numerics.mixing import (
    DAMPING,
    STAGE_TOLERANCE,
    Change,
    Found,
    fixed_point,
    follow,
    polished,
)
from rl_tui.engine.theory.pools.outputs import LEAST_V, RowOutput
from rl_tui.engine.theory.pools.scores import FitLaw
from rl_tui.engine.theory.pools.sparse_step import SparseStep
from rl_tui.engine.theory.pools.steps import DiagonalStep, FullStep, Setting
from rl_tui.engine.theory.pools.white_rows import WhiteRows, times

Step = Callable[[Setting, Array], Change]

TOLERANCE = 5e-4
# Beyond this share of the pool, the diagonal form is no guide to the full one.
EASY_SHARE = 0.6
# A solution is accepted for a draw this much smaller than the one asked for, if there is no other.
LEAST_REACH = 0.9
FIRST_JITTER, LAST_JITTER = 1.0, 1e-3


@dataclass(frozen=True)
class Solved:
    x: Array
    residual: float
    full: bool
    totals: dict[str, float]  # sums over the weights
    fit: Callable[[], tuple[FitLaw, Array]]  # with the variance that it gives each row
    reach: float = 1.0  # the share of n that it is for

    @property
    def converged(self) -> bool:
        return self.residual < TOLERANCE


def solve_rows(
    rows: WhiteRows, output: RowOutput, setting: Setting, full: bool, guess: Array | None = None
) -> Solved:
    """Where the diagonal form has no solution, this gives the full one."""
    start = partial(_start, rows)
    x = start(setting) if guess is None else guess
    easy = np.mean(setting.s) <= EASY_SHARE
    if not full or (easy and guess is None):
        diagonal = DiagonalStep(rows, output)
        tolerance = STAGE_TOLERANCE if full else TOLERANCE
        found = fixed_point(partial(diagonal, setting), x, tolerance, 15 if full else 30)
        if easy and found.residual > (0.1 if full else tolerance):
            found = _by_path(rows, diagonal, start, setting, tolerance)[0]
        if not full and found.residual < tolerance:
            return Solved(found.x, found.residual, False, diagonal.totals, diagonal.fit)
        x = found.x if found.residual < 0.1 else x
    step, reach = FullStep(rows, output), 1.0
    found = fixed_point(partial(step, setting), x, TOLERANCE, 10)
    if TOLERANCE <= found.residual < 0.1:
        found = fixed_point(partial(step, setting), found.x, TOLERANCE, 40, DAMPING)
    if found.residual >= TOLERANCE:
        step = FullStep(rows, output)  # a wild step may have spoilt the frame
        found, reach = _by_path(rows, step, start, setting, TOLERANCE)
    totals = step.totals if found.residual < TOLERANCE else {}
    return Solved(found.x, found.residual, True, totals, step.fit, reach)


def solve_sparse_rows(rows: WhiteRows, output: RowOutput, setting: Setting, l1: float) -> Solved:
    """From a λ that holds the weights which λ₁ does not yet."""
    step = SparseStep(rows, output, l1)

    def start(first: Setting) -> Array:
        return step.start(first, _start(rows, first))

    found, reach = _by_path(rows, step, start, setting, TOLERANCE)
    return Solved(found.x[:, : rows.size], found.residual, True, step.totals, step.fit, reach)


def _start(rows: WhiteRows, setting: Setting) -> Array:
    """Each row's V under the square loss, a σ to match, and m = 0."""
    n = rows.size * float(np.mean(setting.s))
    V = rows.ridge_response(setting.lam, n)
    U = times(rows.squares, 1 / (setting.lam * rows.metric + n / (1 + V))) + LEAST_V
    q = 0.3 * U / (1 + V) * (V * n / len(rows.metric)) / (1 + V * n / len(rows.metric))
    return np.array([np.log(U), np.log(q + setting.jitter**2) / 2, np.zeros_like(U)])


def _by_path(
    rows: WhiteRows, step: Step, start: Callable[[Setting], Array], goal: Setting, tolerance: float
) -> tuple[Found, float]:
    """From a blurred loss, a moderate λ and a moderate share of the pool; and the reach."""
    share = float(np.mean(goal.s))
    first_s = goal.s * min(1.0, EASY_SHARE / share)
    first_lam = max(goal.lam, rows.moderate_lam)
    spans = np.log([goal.lam / first_lam, LAST_JITTER / FIRST_JITTER])
    length = float(np.abs(spans).max())

    def sharper(place: float) -> Setting:
        lam, jitter = np.exp(spans * place / length) * (first_lam, FIRST_JITTER)
        return Setting(lam, first_s, jitter if place < length else 0.0)

    def fuller(place: float) -> Setting:
        return replace(goal, s=goal.s * (1 - (1 - EASY_SHARE) * np.exp(-place)) / share)

    x = start(sharper(0))
    found = fixed_point(partial(step, sharper(0)), x, STAGE_TOLERANCE, 40, DAMPING)
    x, _ = follow(lambda place, x: step(sharper(place), x), found.x, length)
    found = polished(partial(step, sharper(length)), x, tolerance)
    if share <= EASY_SHARE or found.residual >= tolerance:
        return found, 1.0
    whole = float(np.log((1 - EASY_SHARE) / (1 - share)))
    x, place = follow(lambda place, x: step(fuller(place), x), found.x, whole)
    while (reach := float(np.mean(fuller(place).s)) / share) >= LEAST_REACH:
        found = polished(partial(step, fuller(place)), x, tolerance)
        if found.residual < tolerance:
            return found, 1.0 if place == whole else reach
        place -= 1.0
    return Found(x, np.inf), 1.0
