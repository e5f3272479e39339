"""The least error of any learner, for Σ = I and a teacher that is uniform on the sphere.

See docs/theory.md: Teachers.
"""

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import density, hermite

NODES, MOST_STEPS = 64, 60


def bayes_mse(alpha: Array, noise: float) -> Array:
    """ρ − q, where 1 − q solves a quadratic."""
    half = (alpha + noise - 1) / 2
    root = np.sqrt(half**2 + noise)
    return noise + np.where(half > 0, noise / np.maximum(root + half, 1e-300), root - half)


def bayes_sign_error(alpha: Array, noise: float, flips: float) -> Array:
    """By the secant method in log q̂, where q = q̂/(1 + q̂)."""
    if flips == 0.5:
        return np.full(len(alpha), 0.5)
    xi, weights = hermite(NODES)

    def mismatch(log_q_hat: Array) -> Array:
        q, rest = scipy.special.expit(log_q_hat), noise + scipy.special.expit(-log_q_hat)
        # One φ(u) joins the Gaussian, which narrows it to the width of the integrand.
        u = np.sqrt(q / (q + rest))[:, None] * xi
        chance = flips + (1 - 2 * flips) * scipy.special.ndtr(u)
        mean = density(u) / chance @ weights * np.sqrt(rest / (q + rest) / (2 * np.pi))
        return np.log(2 * alpha * (1 - 2 * flips) ** 2 * mean / rest) - log_q_hat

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
    angle = np.arctan2(np.sqrt(noise + scipy.special.expit(-x)), np.sqrt(scipy.special.expit(x)))
    return flips + (1 - 2 * flips) * angle / np.pi
