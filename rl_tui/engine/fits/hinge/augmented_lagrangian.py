"""The method of multipliers, for any loss whose slope jumps.

Each round minimises the loss's Moreau envelope, which is smooth, at the margins ω = h − Va. Its
multipliers are the next a. At the fixed point h = prox(ω), which is the loss's own optimality.
"""

from dataclasses import replace

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.problem import Problem, Solution, rms
from rl_tui.engine.fits.smooth.newton import newton
from rl_tui.engine.losses import Loss

ROUNDS, TOLERANCE = 60, 1e-12
# A smaller V converges in fewer rounds, but leaves a = (prox(ω) − ω)/V fewer digits.
LEAST_V = 1e-8


class Envelope(Loss):
    """The least (z − ω)²/2V + ℓ(z) over z, as a function of ω."""

    def __init__(self, loss: Loss, V: float) -> None:
        self.loss, self.V = loss, V
        # Newton's method asks only whether there are kinks, and where ℓ is least.
        self.anatomy = loss.anatomy
        self._last = np.zeros(0), np.zeros(0)

    def value(self, h: Array) -> Array:
        z = self._prox(h)
        return self.loss.value(z) + (z - h) ** 2 / (2 * self.V)

    def slope(self, h: Array) -> Array:
        z = self._prox(h)
        return np.where(self._on_jump(z), (h - z) / self.V, self.loss.slope(z))

    def curvature(self, h: Array) -> Array:
        z = self._prox(h)
        curvature = self.loss.curvature(z)
        return np.where(self._on_jump(z), 1 / self.V, curvature / (1 + self.V * curvature))

    def conjugate(self, a: Array) -> Array:
        return self.loss.conjugate(a) + self.V * a**2 / 2

    @property
    def multiplier_bounds(self) -> tuple[Array | float, Array | float]:
        return self.loss.multiplier_bounds

    def _prox(self, h: Array) -> Array:
        """Newton's method asks for the slope and the curvature at the same margins."""
        if not np.array_equal(h, self._last[0]):
            self._last = h.copy(), self.loss.prox(h, self.V)
        return self._last[1]

    def _on_jump(self, z: Array) -> Array:
        return np.any([z == kink.at for kink in self.loss.anatomy.jumps], axis=0)


def augmented_lagrangian(problem: Problem) -> tuple[Solution, Problem]:
    """The solution, and the smooth problem that it solves too."""
    V, before = 1.0, np.inf
    smooth = replace(problem, loss=Envelope(problem.loss, V))
    solution = newton(smooth)
    lam_factor = solution.lam_factor
    for _ in range(ROUNDS):
        a, envelope = solution.a, Envelope(problem.loss, V)
        smooth = Problem(
            envelope, problem.rows, problem.offset - V * a, lam_factor * problem.penalty
        )
        solution = newton(smooth, start=solution.u)
        off_prox = V * rms(solution.a - a)
        if not off_prox > TOLERANCE:
            break
        if off_prox > before / 10:
            V = max(V / 5, LEAST_V)
        before = off_prox
    return replace(solution, lam_factor=lam_factor), smooth
