"""A teacher on one Gaussian, and the errors that follow from a student's overlaps.

See docs/theory.md: Teachers.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.numerics.scales import GAUSSIAN, Scales


@dataclass(frozen=True, eq=False)
class Teacher:
    """ν = θ*·x/√p + √Δ ξ, in a basis in which Σ is diagonal."""

    spectrum: Array
    weights: Array  # θ*
    noise: float = 0.0  # Δ
    flips: float | None = 0.0  # ε for the labels sign ν; None if the labels are ν itself
    scales: Scales = GAUSSIAN  # each row is multiplied by its own √τ

    @cached_property
    def signal(self) -> float:
        """⟨σθ*²⟩, so that ρ is this and Δ."""
        return float(np.mean(self.spectrum * self.weights**2))


def sign_error(teacher: Teacher, m: Array, q_perp: Array, bias: Array | float = 0.0) -> Array:
    """The test error of fits with the overlap m, and the variance q⊥ = q − m²/⟨σθ*²⟩ beside it.

    On a row of scale τ, the teacher's noise counts as Δ/τ and the bias as b/√τ.
    """
    tau, weights = teacher.scales.nodes
    signal, noise, flips = teacher.signal, teacher.noise / tau[:, None], teacher.flips or 0.0
    rho, bias = signal + noise, bias / np.sqrt(tau[:, None])
    rest = q_perp + m**2 * noise / (signal * rho)
    spread = np.sqrt(q_perp + m**2 / signal)
    with np.errstate(divide="ignore", invalid="ignore"):
        wrong = 0.5 - 2 * scipy.special.owens_t(bias / spread, m / np.sqrt(rho * rest))
    # With θ = 0 a bias alone is right half of the time, and no bias is a tie.
    wrong = np.where(spread > 0, wrong, 0.5)
    return weights @ np.where((spread == 0) & (bias == 0), 1.0, flips + (1 - 2 * flips) * wrong)
