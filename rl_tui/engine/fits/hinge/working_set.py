"""Finish a rough hinge fit exactly, by the interior-point method on the samples near the margin."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.hinge.admm import RoughFit
from rl_tui.engine.fits.hinge.interior_point import (
    PrimalDual,
    Solve,
    interior_point,
    normal_equations,
)
from rl_tui.engine.fits.linalg.dense import Cholesky, gram
from rl_tui.engine.fits.linalg.problem import Problem, Solution
from rl_tui.engine.losses.weighted import on_rows, weights_of

ATTEMPTS = 3


def working_set(problem: Problem, rough: RoughFit) -> Solution:
    """Hold the other samples at a = 0 or c, and widen the set if any is on the wrong side."""
    inside, doubtful = rough.omega < 1 - rough.c * rough.V, rough.doubtful
    working = np.zeros(len(inside), bool)
    for _ in range(ATTEMPTS):
        working |= rough.near(doubtful)
        a = np.where(inside & ~working, rough.c, 0.0)
        rows, offset = problem.rows[working], problem.offset[working]
        loss = on_rows(problem.loss, working)
        part = Problem(loss, rows, offset, problem.penalty, a @ problem.rows)
        few = len(rows) <= 1.5 * len(problem.penalty) + 30
        factorise = _kernel_equations(part, rough.V) if few else normal_equations
        # The careful route would solve normal equations too, and from a cold start.
        most = 25 if few else 50
        solution = interior_point(
            part, _warm_start(rough, working, weights_of(loss)), factorise, most
        )
        del rows, part, factorise
        a[working] = solution.a
        beyond = problem.margins(solution.u) - 1
        violated = ~working & (np.where(inside, beyond, -beyond) > 1e-9)
        if not violated.any():
            break
        if violated.sum() <= doubtful:  # more than that is a runaway, and says nothing
            working |= violated
        doubtful *= 2
    return Solution(solution.u, a)


def _warm_start(rough: RoughFit, working: NDArray[np.bool_], c: Array | float) -> PrimalDual:
    """A point near the central path: the rough fit, with the two kinks of the prox rounded off."""
    omega, V = rough.omega[working], rough.V
    past = np.array([omega - 1, 1 - c * V - omega])
    width = 0.1 * np.sqrt((1 + rough.side_changes) / len(omega))
    slack = (past + np.hypot(past, 2 * width)) / 2
    a, nu = width**2 / slack / V
    small = np.minimum(np.minimum(a, nu), c / 2)
    return PrimalDual(rough.u, slack, np.where(a < nu, [small, c - small], [c - small, small]))


def _kernel_equations(part: Problem, V: float) -> Callable[[Problem, Array], Solve]:
    """Eliminate Δu: one unknown for each sample, and the same kernel at every step.

    This divides by the penalty, so the steps use a floor under it. That makes each a proximal
    step, which has the same fixed point.
    """
    inverse_penalty = 1 / np.maximum(part.penalty, 1e-8 / V)
    kernel = gram(part.rows[:].T, inverse_penalty)

    def factorise(problem: Problem, weights: Array) -> Solve:
        factor = Cholesky(kernel, 1 / weights)

        def solve(r: Array, q: Array) -> Solution:
            da = factor.solve(q + problem.rows @ (inverse_penalty * r) if r.any() else q)
            return Solution(inverse_penalty * (da @ problem.rows - r), da)

        return solve

    return factorise
