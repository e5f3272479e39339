"""Newton's method for smooth losses, in whitened coordinates, continued from a larger λ."""

from dataclasses import replace

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.dense import Cholesky, gram
from rl_tui.engine.fits.linalg.problem import Problem, Solution, into_domain, rms
from rl_tui.engine.fits.smooth.line_search import step_length

MAX_STEPS = 300


def newton(
    problem: Problem, *, start: Array | None = None, stop_if_separated: bool = False
) -> Solution:
    """Minimise a smooth problem; or stop at a u that classifies every sample, if so asked."""
    loss, rows = problem.loss, problem.rows[:]
    u = np.zeros(rows.shape[1]) if start is None else start
    # Near separability, Newton's steps are short unless λ falls gradually.
    typical = float(np.median(problem.penalty))
    lam_factor = max(1.0, 1e-3 / typical) if typical and start is None else 1.0
    weights = hessian = None
    polished, turns_flat = 0, loss.anatomy.turns_flat
    for _ in range(MAX_STEPS):
        stage = replace(problem, penalty=lam_factor * problem.penalty)
        h = problem.margins(u)
        a = -loss.slope(h)
        if stop_if_separated and separates(problem, u):
            break
        curvature = loss.curvature(h)
        if weights is None or hessian is None or not np.array_equal(curvature, weights):
            del hessian  # or two would be held at once
            weights, hessian = curvature, gram(rows, curvature)
        gradient = stage.imbalance(u, a)
        du = -Cholesky(hessian, stage.penalty + 1e-14 * hessian.diagonal()).solve(gradient)
        dh = rows @ du
        # The multipliers after the step, to first order. They are stationary to rounding, as
        # −ℓ′(h) is not, and the duality gap at vanishing λ needs that.
        a = a - weights * dh
        decrement, penalty = -gradient @ du, stage.penalty @ (u + du) ** 2
        mismatch = rms((a + loss.slope(h + dh)) / (np.abs(a).max() + weights + 1e-300))
        a, solved = into_domain(loss, a), mismatch <= 1e-12
        # Any nearer to where the loss turns flat, and rounding would decide each sample's side.
        if solved and (lam_factor == 1 or (turns_flat and np.abs(a).max() <= 1e-8)):
            imbalance = np.linalg.norm(stage.imbalance(u + du, a))
            if imbalance <= 1e-13 * np.linalg.norm(a) or polished == 2:
                return Solution(u + du, a, lam_factor)
            polished += 1
        elif solved or (decrement <= 0.1 * penalty and not turns_flat):
            unfitted = (loss.value(h + dh) + loss.conjugate(np.zeros(1))).sum()
            negligible = penalty <= 1e-4 * unfitted or (solved and not turns_flat)
            lam_factor = 1.0 if negligible else max(1.0, lam_factor / 100)
        # Where the loss is linear and λ is tiny, the step can be too long to search along.
        overshoot = np.abs(dh).max() / (100 * (1 + np.abs(h).max()))
        if loss.anatomy.kinks and overshoot > 1:
            du, dh = du / overshoot, dh / overshoot
        step = step_length(stage, gradient, h, du, dh)
        # From a warm start, samples can lie on a bend to within rounding, and never settle a side.
        if start is not None and step * np.abs(dh).max() <= 1e-14 * np.abs(h).max():
            break
        u = u + step * du
    return Solution(u, a)


def separates(problem: Problem, u: Array) -> bool:
    """Whether u classifies every sample with no help from a fixed bias, nor from rounding."""
    return bool(np.all(problem.rows @ u > 1e-6))


def has_flat_direction(problem: Problem, solution: Solution) -> bool:
    """Whether some direction moves only samples so far out that the loss no longer curves."""
    hessian = gram(problem.rows[:], problem.loss.curvature(problem.margins(solution.u)))
    np.fill_diagonal(hessian, hessian.diagonal() + problem.penalty)
    rank = scipy.linalg.lapack.dpstrf(hessian, 1e-9, lower=True, overwrite_a=True)[2]
    return bool(rank < len(hessian))
