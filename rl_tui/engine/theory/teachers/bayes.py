"""The least error of any learner, for Σ = I and a teacher that is uniform on the sphere.

See docs/theory.md: Teachers.
"""

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import density, hermite
from rl_tui.engine.theory.numerics.scales import GAUSSIAN, Scales

NODES, MOST_STEPS = 64, 60


def bayes_mse(alpha: Array, noise: float, scales: Scales = GAUSSIAN) -> Array:
    """Δ + r, where r = 1 − q solves r + α E[τr/(Δ + τr)] = 1. A row's norm shows its τ."""
    if not noise:
        return np.maximum(1 - alpha, 0.0)

    def excess(log_r: float, alpha: float) -> float:
        r = np.exp(log_r)
        rule = scales.rule(np.full(1, r / noise))
        return float(r - 1 + alpha * rule.weight @ (rule.tau * r / (noise + rule.tau * r)))

    # Since τ has the mean 1, r is above Δ/(Δ + α).
    spans = zip(np.log(noise) - np.log(noise + alpha) - 1, alpha, strict=True)
    return noise + np.exp([scipy.optimize.brentq(excess, low, 0, (its,)) for low, its in spans])


def bayes_sign_error(alpha: Array, noise: float, flips: float, scales: Scales = GAUSSIAN) -> Array:
    """By the secant method in log q̂, where q = q̂/(1 + q̂). A row of scale τ has the noise Δ/τ."""
    if flips == 0.5:
        return np.full(len(alpha), 0.5)
    (xi, weights), (tau, shares) = hermite(NODES), scales.nodes
    noises = noise / tau[:, None]

    def mismatch(log_q_hat: Array) -> Array:
        q, rest = scipy.special.expit(log_q_hat), noises + scipy.special.expit(-log_q_hat)
        # One φ(u) joins the Gaussian, which narrows it to the width of the integrand.
        u = np.sqrt(q / (q + rest))[..., None] * xi
        chance = flips + (1 - 2 * flips) * scipy.special.ndtr(u)
        mean = density(u) / chance @ weights * np.sqrt(rest / (q + rest) / (2 * np.pi))
        return np.log(2 * alpha * (1 - 2 * flips) ** 2 * (shares @ (mean / rest))) - log_q_hat

    before = np.log(alpha * (1 - 2 * flips) ** 2)
    earlier = mismatch(before)
    x = before + earlier
    for _ in range(MOST_STEPS):
        now = mismatch(x)
        if np.abs(now).max() < 1e-11:
            break
        # The mismatch falls with a slope between ½ and 1.
        slope = np.clip((earlier - now) / np.where(x == before, 1.0, x - before), 0.4, 1.1)
        before, earlier, x = x, now, x + now / slope
    angle = np.arctan2(np.sqrt(noises + scipy.special.expit(-x)), np.sqrt(scipy.special.expit(x)))
    return flips + (1 - 2 * flips) * (shares @ angle) / np.pi
