"""Where Entropy-SGD ends on two clouds: at a ridge classifier, scaled by 1 − λ/γ.

See docs/theory.md: Flat minima.
"""

import math
from dataclasses import dataclass

import scipy

from rl_tui.engine.core.types import Bias
from rl_tui.engine.theory.flat_minima.fixed_norm import Clouds, Minimiser, minimiser_at_norm


@dataclass(frozen=True)
class Smoothed:
    ridge: Minimiser  # θ_λ, the mean of the inner loop
    M: float
    test_error: float
    residual: float


def smoothed_minimiser(clouds: Clouds, Q: float, scope: float, bias: Bias) -> Smoothed:
    """θ = (1 − λ/γ) θ_λ, with the λ < γ that gives it the squared norm Q."""

    def ridge_at(log_factor: float) -> Minimiser:
        return minimiser_at_norm(clouds, Q * math.exp(-2 * log_factor), bias)

    def excess(log_factor: float) -> float:
        # A larger factor asks for a smaller θ_λ, and so a larger λ: this only rises.
        return math.expm1(log_factor) + ridge_at(log_factor).lam / scope

    low, high = -1.0, 1.0
    while excess(low) > 0:
        low *= 2
    while excess(high) < 0:
        high *= 2
    log_factor = scipy.optimize.brentq(excess, low, high, xtol=1e-15)
    ridge = ridge_at(log_factor)
    M = math.exp(log_factor) * ridge.M
    residual = abs(excess(log_factor)) / (1 + math.exp(log_factor) + 1 / scope)
    return Smoothed(ridge, M, clouds.test_error(M, Q, ridge.b), max(residual, ridge.residual))
