"""A teacher on one Gaussian, and the errors that follow from a student's overlaps.

See docs/theory.md: Teachers.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from rl_tui.engine.core.types import Array


@dataclass(frozen=True, eq=False)
class Teacher:
    """ν = θ*·x/√p + √Δ ξ, in a basis in which Σ is diagonal."""

    spectrum: Array
    weights: Array  # θ*
    noise: float = 0.0  # Δ
    flips: float | None = 0.0  # ε for the labels sign ν; None if the labels are ν itself

    @cached_property
    def signal(self) -> float:
        """⟨σθ*²⟩, so that ρ is this and Δ."""
        return float(np.mean(self.spectrum * self.weights**2))


def sign_error(m: Array, rest: Array, flips: float, bias: Array | float = 0.0) -> Array:
    """For a student whose score is m·ν/√ρ + bias, and a noise of variance `rest` beside that."""
    spread = np.sqrt(m**2 + rest)
    with np.errstate(divide="ignore", invalid="ignore"):
        wrong = 0.5 - 2 * scipy.special.owens_t(bias / spread, m / np.sqrt(rest))
    # With θ = 0 a bias alone is right half of the time, and no bias is a tie.
    wrong = np.where(spread > 0, wrong, 0.5)
    return np.where((spread == 0) & (bias == 0), 1.0, flips + (1 - 2 * flips) * wrong)
