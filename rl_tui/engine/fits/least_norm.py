"""The hinge minimiser of least norm, which is the limit λ → 0⁺ where minimisers are many."""

import numpy as np
import scipy

from rl_tui.engine.fits.interior_point import interior_point
from rl_tui.engine.fits.linear import gram
from rl_tui.engine.fits.problem import Problem, Solution
from rl_tui.engine.types import Array


def least_norm(problem: Problem, solution: Solution) -> Solution:
    """Move to the point of least penalty on the face of minimisers that holds `solution`.

    Beside a loss of order n, a penalty of 1e-15 is invisible. That matters only where the samples
    on the margin leave directions free: rarely lit pixels, or rows repeated with both labels.
    """
    u, a = solution.u, solution.a
    beyond = problem.margins(u) - 1
    gap = max(np.minimum(a, 1 - a) @ np.abs(beyond), 1e-16 * a.sum())
    if problem.penalty @ u**2 >= 1e6 * gap or not 0 < problem.penalty[0] < 1e-3:
        return solution
    on_margin = np.abs(beyond) < np.minimum(a / a.max(), 1 - a)
    pinned = gram(problem.rows[on_margin]) if on_margin.any() else np.zeros((len(u), len(u)))
    tolerance = 1e-13 * max(pinned.trace(), 1e-100)
    if scipy.linalg.lapack.dpstrf(pinned, tol=tolerance, lower=True)[2] == len(u):
        return solution
    stiffness, directions = np.linalg.eigh(pinned)
    is_free = stiffness <= tolerance
    free, held = directions[:, is_free], directions[:, ~is_free]
    # If the loss slopes along the free directions, the penalty is what holds θ there.
    a = np.where(on_margin, a, beyond < 0)
    slope = (a * ~on_margin) @ problem.rows @ free
    if not free.size or np.linalg.norm(slope) > 1e-9 * np.sqrt(problem.rows.shape[0]):
        return solution
    u = u + _along_face(problem, u, free, np.where(on_margin, 0.0, beyond))
    mend = held @ (problem.imbalance(u, a) @ held / stiffness[~is_free])
    return Solution(u, a + on_margin * (problem.rows @ mend))


def _along_face(problem: Problem, u: Array, free: Array, beyond: Array) -> Array:
    """Each sample off the margin keeps its side of it, which is a hard-margin problem."""
    # Scale the penalty to be tiny, and turn the free directions so that it is diagonal in them.
    # The floor settles a learned bias that is free by itself.
    penalty = np.maximum(problem.penalty, 1e-10 * problem.penalty[0])
    penalty *= 1e-15 / penalty.max()
    _, roots, turn = np.linalg.svd(np.sqrt(penalty)[:, None] * free, full_matrices=False)
    free = free @ turn.T
    shortest = free @ (-(penalty * u) @ free / roots**2)
    side, off = np.sign(beyond), beyond != 0
    clearance = (side * (beyond + problem.rows @ shortest))[off]
    if np.all(clearance >= 0):
        return shortest
    rows = (problem.rows @ free)[off] * side[off, None]
    return shortest + free @ interior_point(Problem(problem.loss, rows, 1 + clearance, roots**2)).u
