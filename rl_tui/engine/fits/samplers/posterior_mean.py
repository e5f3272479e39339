"""The Bayes-optimal classifier of two clouds: the posterior mean of v, with the prior's bias."""

import math

import numpy as np

from rl_tui.engine.core.types import Array

STEPS = 100


def posterior_mean(
    X: Array, y: Array, delta: float, rho: float, noise: float = 0.0
) -> tuple[Array, float]:
    """θ and b. Under label noise each sample's cloud is inferred too, by message passing."""
    (n, p), prior = X.shape, math.log(rho / (1 - rho)) / 2
    unit = delta * math.sqrt(p)
    if not noise:
        return y @ X / unit / (1 + n / (delta * p)), delta * prior
    shown = prior + y * math.log((1 - noise) / noise) / 2
    clouds, theta = np.tanh(shown), np.zeros(p)
    for _ in range(STEPS):
        # Each subtraction is Onsager's: it takes an estimate's own echo out of its field.
        precision = 1 + clouds @ clouds / (delta * p)
        theta = (clouds @ X / unit - (n - clouds @ clouds) / (delta * p) * theta) / precision
        before, clouds = clouds, np.tanh(shown + X @ theta / unit - clouds / (delta * precision))
        if np.abs(clouds - before).max() < 1e-6:
            break
    return theta, delta * prior
