"""Newton's method, continued from a large λ. Each α follows its own path, in step with the rest.

See docs/theory.md: Method.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.mixtures.equations import Equations, Linearisation
from rl_tui.engine.theory.mixtures.resolvent import Diagonal, Factored, Resolvent, Sketched

# A point is solved when Newton's step is this short. Beside a threshold the equations are so flat
# that rounding stops it sooner; it must then be below NOISY_STEP, with a small residual.
FINAL_STEP = 1e-10
NOISY_STEP = 1e-3
FINAL_RESIDUAL = 1e-9


# From x, α, λ and the jitter.
Linearise = Callable[[Array, Array, Array, Array], Linearisation]


class System(Protocol):
    """Equations that can be followed. `Equations` documents each part."""

    size: int
    of_V: slice

    def first(self, alpha: Array, lam: float, jitter: float) -> tuple[Array, Array]: ...
    def start(self, alpha: Array, lam: Array, jitter: Array) -> Array: ...
    def move(self, x: Array, step: Array) -> Array: ...
    def length(self, x: Array, step: Array) -> Array: ...


@dataclass(frozen=True)
class Pace:
    """How boldly to follow a path. Lengths are those of `Equations.length`."""

    near: float  # a Newton step this short counts as on the path
    aim: float  # the first Newton step that a stride along the path should need
    least_stride: float
    rounds: int


BOLD, CAREFUL = Pace(0.4, 1.0, 1e-2, 120), Pace(1e-3, 0.1, 1e-7, 1000)


@dataclass(frozen=True)
class Solutions:
    """One row for each α."""

    converged: NDArray[np.bool_]
    x: Array
    by_lam: Array  # dx/d log λ
    error: Array  # of x, estimated from the last Newton step and from rounding
    residual: Array
    extras: Array  # as in `Linearisation`

    @classmethod
    def empty(cls, count: int, size: int) -> "Solutions":
        x, by_lam = np.zeros((2, count, size))
        error, residual = np.full((2, count), np.inf)
        return cls(np.zeros(count, dtype=bool), x, by_lam, error, residual, np.zeros((count, 3)))

    def fill(self, rows: NDArray[np.intp], source: "Solutions") -> None:
        for field in fields(self):
            getattr(self, field.name)[rows] = getattr(source, field.name)


@dataclass(frozen=True)
class Newton:
    """Newton's step, and the derivatives of the solution in log λ and log jitter."""

    step: Array
    by_lam: Array
    by_jitter: Array
    noise: Array  # the step that one rounding error in each equation for V would cause
    residual: Array
    excess: Array
    extras: Array


def solve(equations: Equations, alphas: Array, lam: float, jitter: float) -> Solutions:
    """Try the cheapest method first, and each next one on the points that remain."""
    geometry = equations.geometry

    def attempt(into: Solutions, resolvent: Resolvent, pace: Pace, guess: Solutions | None) -> None:
        pending = np.flatnonzero(~into.converged & (guess is None or guess.converged))
        linearise = partial(equations.linearise, resolvent)
        for first in range(0, len(pending), resolvent.batch):
            rows = pending[first : first + resolvent.batch]
            start = None if guess is None else guess.x[rows]
            into.fill(rows, _follow(equations, linearise, alphas[rows], (lam, jitter), pace, start))

    commuting = Solutions.empty(len(alphas), equations.size)
    for pace in (BOLD, CAREFUL):
        attempt(commuting, Diagonal(geometry), pace, None)
    if geometry.dense is None:
        return commuting
    dense = Solutions.empty(len(alphas), equations.size)
    attempt(dense, Sketched(geometry), BOLD, commuting)
    for pace in (BOLD, CAREFUL):
        for resolvent in (Sketched, Factored):
            if not dense.converged.all():
                attempt(dense, resolvent(geometry), pace, None)
    return dense


def solve_system(
    system: System, linearise: Linearise, alphas: Array, lam: float, jitter: float
) -> Solutions:
    """Boldly, and then with care for the points that remain."""
    solutions = Solutions.empty(len(alphas), system.size)
    for pace in (BOLD, CAREFUL):
        if (rows := np.flatnonzero(~solutions.converged)).size:
            solutions.fill(
                rows, _follow(system, linearise, alphas[rows], (lam, jitter), pace, None)
            )
    return solutions


def _follow(
    equations: System,
    linearise: Linearise,
    alphas: Array,
    end: tuple[float, float],
    pace: Pace,
    guess: Array | None,
) -> Solutions:
    """Predict along the tangent, correct by Newton's method, and shorten the strides that fail.

    `end` is (λ, jitter), and `left` the distance that remains to it. A guess starts at the end.
    """
    count = len(alphas)
    solutions = Solutions.empty(count, equations.size)
    first, last = np.log(np.column_stack(equations.first(alphas, *end))), np.log(end)
    distance = np.abs(first - last).max(axis=1)
    heading = (last - first) / np.maximum(distance, 1e-300)[:, None]
    x = equations.start(alphas, *np.exp(first.T)) if guess is None else guess.copy()
    left = distance.copy() if guess is None else np.zeros(count)

    # The last point found on each path. Before the first, a failure is final.
    anchor, tangent, anchor_left = x.copy(), np.zeros_like(x), np.full(count, np.nan)
    stride, tries = np.full(count, 2.0), np.zeros(count, dtype=int)
    opening, previous, last_residual = np.full((3, count), np.inf)
    live = np.arange(count)
    for _ in range(pace.rounds):
        if not live.size:
            break
        here = np.exp(last - left[live, None] * heading[live])
        here[left[live] == 0] = end
        newton = _newton(equations, linearise, x[live], alphas[live], here)
        step, by_lam, by_jitter = newton.step, newton.by_lam, newton.by_jitter
        length = np.nan_to_num(equations.length(x[live], step), nan=np.inf)
        opening[live] = np.where(tries[live] == 0, length, opening[live])
        at_end, anchored = left[live] == 0, ~np.isnan(anchor_left[live])
        stalled = length > 0.7 * previous[live]
        exact = (length < FINAL_STEP) | stalled & (length < NOISY_STEP)
        exact &= newton.excess < FINAL_RESIDUAL
        error = np.maximum(length, np.abs(newton.noise[:, equations.of_V]).max(axis=1))
        solved = at_end & exact & (error < NOISY_STEP)
        on_path = ~at_end & (exact | (length < pace.near) & (newton.excess < 1))
        # Down an exponential tail the steps stay equal, though the residual falls.
        stuck = stalled & (newton.residual > 0.5 * last_residual[live]) & (tries[live] > 2)
        astray = anchored & (stuck | (length > 4 * pace.aim))
        lost = ~(solved | on_path) & (astray | exact | np.isinf(length) | (tries[live] > 36))

        rows = live[solved]
        found = (x[rows], by_lam[solved], error[solved], newton.residual[solved])
        solutions.fill(rows, Solutions(solved[solved], *found, newton.extras[solved]))
        x[live] = equations.move(x[live], step / np.maximum(length / 1.5, 1)[:, None])
        tries[live] += 1
        previous[live], last_residual[live] = length, newton.residual

        rows = live[on_path]
        anchor[rows], anchor_left[rows] = x[rows], left[rows]
        tangent[rows] = by_lam[on_path] * heading[rows, :1] + by_jitter[on_path] * heading[rows, 1:]
        stride[rows] *= np.clip(np.sqrt(pace.aim / (opening[rows] + 1e-9)), 0.5, 2.5)
        stride[live[lost]] /= 3

        rows = live[on_path | lost & anchored]
        stride[rows] = np.minimum(stride[rows], anchor_left[rows])
        left[rows] = anchor_left[rows] - stride[rows]
        x[rows] = equations.move(anchor[rows], stride[rows, None] * tangent[rows])
        tries[rows], previous[rows] = 0, np.inf
        live = live[~(solved | lost & (~anchored | (stride[live] < pace.least_stride)))]
    return solutions


def _newton(
    equations: System, linearise: Linearise, x: Array, alphas: Array, here: Array
) -> Newton:
    """`here` holds λ and the jitter. A point whose equations are singular gets NaN."""
    try:
        state = linearise(x, alphas, *here.T)
        rounding = np.zeros_like(x)
        rounding[:, equations.of_V] = 1e-16
        sides = np.stack([state.mismatch, state.by_lam, state.by_jitter, rounding], axis=2)
        step, by_lam, by_jitter, noise = -np.linalg.solve(state.jacobian, sides).transpose(2, 0, 1)
        return Newton(step, by_lam, by_jitter, noise, state.residual, state.excess, state.extras)
    except np.linalg.LinAlgError:
        if len(x) == 1:
            blank = np.full_like(x, np.nan)
            return Newton(blank, blank, blank, blank, blank[:, 0], blank[:, 0], np.zeros((1, 3)))
    singles = [_newton(equations, linearise, x[[i]], alphas[[i]], here[[i]]) for i in range(len(x))]
    return Newton(
        *(np.concatenate([getattr(one, field.name) for one in singles]) for field in fields(Newton))
    )
