"""The hinge minimiser of least norm, which is the limit λ → 0⁺ where minimisers are many.

Beside a loss of order n, a penalty of 1e-15 is invisible. That matters only where the samples on
the margin leave directions free: rarely lit pixels, or rows repeated with both labels.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.hinge.interior_point import interior_point
from rl_tui.engine.fits.linalg.dense import gram
from rl_tui.engine.fits.linalg.problem import Problem, Solution
from rl_tui.engine.losses.weighted import unweighted, weights_of

# A direction is free if the margin's samples stiffen it by less than this share of their total.
SLACK = 1e-13


def is_settled(problem: Problem, solution: Solution) -> bool:
    """Whether the solution can be no other: the penalty was resolved, or the margin pins it."""
    if not 0 < problem.penalty[0] < 1e-3:
        return True
    u, a = solution.u, solution.a
    gap = float(np.minimum(a, weights_of(problem.loss) - a) @ np.abs(problem.margins(u) - 1))
    gap = max(gap, 1e-16 * float(a.sum())) + float(
        problem.inverse_penalty @ problem.imbalance(u, a) ** 2
    )
    if problem.penalty @ u**2 >= 1e6 * gap:
        return True
    on_margin = _on_margin(problem, solution)
    if on_margin.sum() < len(u):
        return False
    pinned = gram(problem.rows[on_margin])
    tolerance = SLACK * pinned.trace()
    _, _, rank, _ = scipy.linalg.lapack.dpstrf(pinned, tolerance, lower=True, overwrite_a=True)
    return bool(rank == len(u))


def least_norm(problem: Problem, solution: Solution) -> Solution:
    """Move to the point of least penalty on the face of minimisers that holds `solution`."""
    u, a = solution.u, solution.a
    beyond, on_margin = problem.margins(u) - 1, _on_margin(problem, solution)
    pinned = gram(problem.rows[:], on_margin.astype(float))
    tolerance = SLACK * pinned.trace()
    stiffness, directions = np.linalg.eigh(pinned)
    is_free = stiffness <= tolerance
    free, held = directions[:, is_free], directions[:, ~is_free]
    # If the loss slopes along the free directions, the penalty is what holds θ there.
    a = np.where(on_margin, a, weights_of(problem.loss) * (beyond < 0))
    slope = np.where(on_margin, 0.0, a) @ problem.rows @ free
    if not free.size or np.linalg.norm(slope) > 1e-9 * np.sqrt(problem.rows.shape[0]):
        return solution
    move = _along_face(problem, u, np.asarray(free, float), np.where(on_margin, 0.0, beyond))
    u, a = u + move.u, a + move.a
    mend = held @ (problem.imbalance(u, a) @ held / stiffness[~is_free])
    return Solution(u, np.where(on_margin, a + problem.rows @ mend, a))


def _along_face(problem: Problem, u: Array, free: Array, beyond: Array) -> Solution:
    """The change of u and a. Samples off the margin keep their sides: a hard-margin problem."""
    # The floor settles a learned bias that is free by itself.
    penalty = np.maximum(problem.penalty, 1e-10 * problem.penalty[0])
    # Turn the free directions so that the penalty is diagonal in them.
    _, roots, turn = np.linalg.svd(np.sqrt(penalty)[:, None] * free, full_matrices=False)
    free = free @ turn.T
    du, da = free @ (-(penalty * u) @ free / roots**2), np.zeros_like(beyond)
    side, off = np.sign(beyond), beyond != 0
    clearance = (side * (beyond + problem.rows @ du))[off]
    if np.all(clearance >= 0):
        return Solution(du, da)
    rows, shrink = (problem.rows @ free)[off] * side[off, None], 1e-15 / penalty.max()
    hard = interior_point(Problem(unweighted(problem.loss), rows, 1 + clearance, shrink * roots**2))
    da[off] = side[off] * hard.a / shrink
    return Solution(du + free @ hard.u, da)


def _on_margin(problem: Problem, solution: Solution) -> NDArray[np.bool_]:
    a, c = solution.a, weights_of(problem.loss)
    return np.abs(problem.margins(solution.u) - 1) < np.minimum(a / a.max(), 1 - a / c)
