"""ADMM in single precision: a rough hinge fit that tells which samples lie near the margin."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.dense import Cholesky
from rl_tui.engine.fits.linalg.float32 import Float32Rows
from rl_tui.engine.fits.linalg.problem import Problem, rms
from rl_tui.engine.losses.weighted import weights_of

ROUNDS, STEPS = 30, 10
RELAXATION = 1.8


@dataclass(frozen=True, eq=False)
class RoughFit:
    """As in the theory, h = prox(ω) and a = (h − ω)/V. On the margin, 1 − cV < ω < 1."""

    u: Array
    omega: Array
    V: float
    c: Array | float  # the rows' weights
    # How many samples changed sides in the last round.
    side_changes: int

    @property
    def distance(self) -> Array:
        """How far each sample is from the margin; negative on it."""
        return np.maximum(self.omega - 1, 1 - self.c * self.V - self.omega)

    @property
    def a(self) -> Array:
        return np.clip((1 - self.omega) / self.V, 0, self.c)

    @property
    def doubtful(self) -> int:
        """How many samples beside the margin may yet turn out to lie on it."""
        return 20 + int(np.sum(self.distance <= 0)) // 20 + 4 * self.side_changes

    def near(self, doubtful: int) -> NDArray[np.bool_]:
        """The samples on the margin, and that many of the nearest."""
        near = self.distance <= 0
        near[np.argsort(self.distance)[: near.sum() + doubtful]] = True
        return near


def admm(problem: Problem, float32: Float32Rows) -> RoughFit:
    """Alternate between the loss's prox and a ridge regression, until few samples change sides."""
    prox, c, V = problem.loss.prox, weights_of(problem.loss), 1.5
    solve = _ridge(problem, float32, V)
    u, h = np.zeros_like(problem.penalty), problem.offset
    omega, sides = h, np.zeros(len(h), int)
    for _ in range(ROUNDS):
        for _ in range(STEPS):
            z = prox(omega, V)
            # Solved for the change in u, so that an inexact factor leaves the fixed point alone.
            du = solve(float32.force(2 * z - omega - h) - V * problem.penalty * u)
            u, h = u + du, h + float32.margins(du)
            omega = omega + RELAXATION * (h - z)
        before, sides = sides, (omega >= 1 - c * V).astype(int) + (omega >= 1)
        side_changes = int(np.sum(sides != before))
        # It converges fastest where h and V a vary alike. On separable data that is V ~ 1/λ.
        z = prox(omega, V)
        change = min(1.3 * rms(z - 1) / max(rms(z - omega), 1e-30), 100.0)
        if not 0.4 < change < 2.5 and V * change > 0.5:
            omega, V = z + change * (omega - z), change * V
            solve = _ridge(problem, float32, V)
        elif side_changes <= 2 + 0.03 * np.sum(sides == 1):
            break
    return RoughFit(u, omega, V, c, side_changes)


def _ridge(problem: Problem, float32: Float32Rows, V: float) -> Callable[[Array], Array]:
    """Invert Gram + V penalty; or a diagonal above it, which is enough at large λ."""
    if float32.dominated_by(problem.penalty[0]):
        diagonal = float32.eigenvalue_bound + V * problem.penalty
        return lambda force: force / diagonal
    return Cholesky(float32.gram, V * problem.penalty).solve
