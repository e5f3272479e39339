"""Mehrotra's primal-dual interior-point method for the hinge loss.

The problem is  min Σ c_i ξ_i + penalty  subject to  s = h + ξ − 1 ≥ 0 and ξ ≥ 0,  with
multipliers a for s and ν = c − a for ξ. All four are stored, so that none is
lost to cancellation.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.dense import Cholesky, gram
from rl_tui.engine.fits.linalg.problem import Problem, Solution, rms
from rl_tui.engine.losses.weighted import weights_of

TOLERANCE = 1e-9
CORRECTORS = 2

# Takes (r, q), and solves  penalty Δu − rowsᵀ Δa = −r  and  rows Δu + Δa/weights = q.
Solve = Callable[[Array, Array], Solution]


@dataclass(frozen=True, eq=False)
class PrimalDual:
    u: Array
    # Each has two rows: the slacks (s, ξ), and their multipliers (a, ν).
    slack: Array
    dual: Array

    def moved(self, step: "PrimalDual", length: float) -> "PrimalDual":
        return PrimalDual(
            self.u + length * step.u,
            self.slack + length * step.slack,
            self.dual + length * step.dual,
        )

    def room(self, step: "PrimalDual") -> float:
        """The longest step that keeps every slack and multiplier positive."""
        fastest = min((step.slack / self.slack).min(), (step.dual / self.dual).min())
        return -1 / min(fastest, -1e-9)

    @property
    def products(self) -> Array:
        return self.slack * self.dual


def normal_equations(problem: Problem, weights: Array) -> Solve:
    """Eliminate Δa: one unknown for each coordinate, and stable at any λ."""
    factor = Cholesky(gram(problem.rows[:], weights), problem.penalty)

    def solve(r: Array, q: Array) -> Solution:
        du = factor.solve((weights * q) @ problem.rows - r)
        return Solution(du, weights * (q - problem.rows @ du))

    return solve


def interior_point(
    problem: Problem,
    start: PrimalDual | None = None,
    factorise: Callable[[Problem, Array], Solve] = normal_equations,
    max_steps: int = 150,
) -> Solution:
    """The best iterate found, judged by relative residuals, so that a tiny λ still counts."""
    point, c = start or _cold_start(problem), weights_of(problem.loss)
    squared_norms = np.einsum("ij,ij->i", problem.rows[:], problem.rows[:]) + 1e-30
    inverse_penalty = problem.inverse_penalty
    # At large λ the margins differ by only about 1/λ, and must be resolved on that scale.
    spread = np.clip(inverse_penalty.mean() * squared_norms.mean(), 1e-5, 1.0)
    best, least, stalled = point, np.inf, 0
    for _ in range(max_steps):
        (s, xi), (a, nu) = point.slack, point.dual
        imbalance = problem.imbalance(point.u, a)
        infeasibility = problem.margins(point.u) + xi - 1 - s
        undecided = rms(np.minimum(s / spread, a / a.max())) + rms(np.minimum(xi / spread, nu / c))
        relative = np.linalg.norm(imbalance) / np.sqrt(a**2 @ squared_norms)
        # The gap divides the imbalance by λ: where λ is tiny, it must fall to rounding.
        urgent = 1e4 * min(float(relative), float(inverse_penalty @ imbalance**2) / len(a))
        error = max(undecided, rms(infeasibility) / spread, relative) + min(urgent, 1e-8)
        if error < least / 2:
            stalled = 0
        elif undecided <= TOLERANCE:
            stalled += 1
        if error + 1e-3 * urgent < least:
            best, least = point, error + 1e-3 * urgent
        if error <= TOLERANCE or stalled == 3 or not np.isfinite(error):
            break
        solve = factorise(problem, 1 / (s / a + xi / nu))
        point = _step(problem, point, solve, imbalance, infeasibility)
        del solve  # or two factors would be held at once
    return Solution(best.u, best.dual[0])


def _cold_start(problem: Problem) -> PrimalDual:
    beyond = problem.offset - 1
    slack = max(1.0, np.abs(beyond).max()) + np.maximum([beyond, -beyond], 0)
    dual = weights_of(problem.loss) * slack[::-1] / slack.sum(axis=0)
    return PrimalDual(np.zeros(problem.rows.shape[1]), slack, dual)


def _step(
    problem: Problem, point: PrimalDual, solve: Solve, imbalance: Array, infeasibility: Array
) -> PrimalDual:
    def direction(change: Array | float, r: Array, excess: Array | float) -> PrimalDual:
        """The Newton step that changes the products by `change` and removes the residuals."""
        shift = change / point.dual
        step = solve(r, shift[0] - shift[1] - excess)
        dual = np.array([step.a, -step.a])
        return PrimalDual(step.u, shift - point.slack * dual / point.dual, dual)

    products = point.products
    predictor = direction(-products, imbalance, infeasibility)
    ahead = point.moved(predictor, min(1.0, point.room(predictor)))
    progress = ahead.products.mean() / products.mean()
    target = max(progress**3, 1e-6) * products.mean()
    step = direction(target - products - predictor.products, imbalance, infeasibility)
    # Gondzio's correctors: pull in the few products that block a longer step.
    for _ in range(CORRECTORS):
        if (room := point.room(step)) > 0.9:
            break
        trial = point.moved(step, min(1.0, 1.5 * room + 0.1)).products
        change = np.maximum(np.clip(trial, 0.1 * target, 10 * target) - trial, -10 * target)
        corrected = step.moved(direction(change, np.zeros_like(imbalance), 0.0), 1.0)
        if point.room(corrected) < 1.01 * room:
            break
        step = corrected
    # Huge weights magnify the step's rounding; one refinement keeps it out of stationarity.
    left = imbalance + problem.penalty * step.u - step.dual[0] @ problem.rows
    step = step.moved(direction(0.0, left, 0.0), 1.0)
    return point.moved(step, min(1.0, (1 - np.clip(progress, 1e-3, 1e-2)) * point.room(step)))
