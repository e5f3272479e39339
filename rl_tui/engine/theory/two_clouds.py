"""Closed forms for two clouds: x = y v/√p + √Δ z, with y = +1 in a share ρ of the samples."""

import math


def two_clouds_test_error(M: float, Q: float, b: float, delta: float, rho: float) -> float:
    """The exact test error of a classifier with M = θ·v/p, Q = ‖θ‖²/p and bias b."""
    spread = math.sqrt(2 * delta * Q)

    def error(margin: float) -> float:
        # A margin of exactly 0 counts as an error, as it does in training.
        return math.erfc(margin / spread) / 2 if spread else float(margin <= 0)

    return rho * error(M + b) + (1 - rho) * error(M - b)


def bayes_error(alpha: float, delta: float, rho: float) -> float:
    """The least test error that any method can reach from αp samples."""
    if alpha == 0 or rho in (0, 1):
        return min(rho, 1 - rho)
    overlap = alpha / (alpha + delta)
    bias = delta / 2 * math.log(rho / (1 - rho))
    return two_clouds_test_error(overlap, overlap, bias, delta, rho)
