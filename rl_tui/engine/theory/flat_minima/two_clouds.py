"""Closed forms for two clouds: x = y v/√p + √Δ z, with y = +1 in a share ρ of the samples.

See docs/theory.md: Two clouds.
"""

import math

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import hermite


def two_clouds_test_error(M: float, Q: float, b: float, delta: float, rho: float) -> float:
    """The exact test error of a classifier with M = θ·v/p, Q = ‖θ‖²/p and bias b."""
    spread = math.sqrt(2 * delta * Q)

    def error(margin: float) -> float:
        # A margin of exactly 0 counts as an error, as it does in training.
        return math.erfc(margin / spread) / 2 if spread else float(margin <= 0)

    return rho * error(M + b) + (1 - rho) * error(M - b)


def bayes_error(alpha: float, delta: float, rho: float, noise: float = 0.0) -> float:
    """The least test error that any method can reach from αp samples.

    `noise` is the chance that a label is flipped, in training and in testing alike.
    """
    if alpha == 0 or rho in (0, 1):
        clean = min(rho, 1 - rho)
    else:
        overlap = _noisy_overlap(alpha, delta, rho, noise) if noise else alpha / (alpha + delta)
        bias = delta / 2 * math.log(rho / (1 - rho))
        clean = two_clouds_test_error(overlap, overlap, bias, delta, rho)
    return noise + (1 - 2 * noise) * clean


def _noisy_overlap(alpha: float, delta: float, rho: float, noise: float) -> float:
    """The M of the posterior mean of v, when each sample's cloud has to be inferred too."""
    # Rows: the cloud y = ±1. Columns: the label ±1 that it shows.
    joint = np.array([[rho], [1 - rho]]) * np.array([[1 - noise, noise], [noise, 1 - noise]])
    prior = np.log(joint / joint.sum(axis=0))[:, :, None]
    xi, weight = hermite(80)

    def log_odds(M: float) -> tuple[Array, Array]:
        """The log weights of the two clouds, given a sample's score and its label."""
        field = np.array([1.0, -1.0])[:, None, None] * M / delta + math.sqrt(M / delta) * xi
        return prior[0] + field, prior[1] - field

    def excess(M: float) -> float:
        plus, minus = log_odds(M)
        signal = alpha * np.sum(joint * (np.tanh((plus - minus) / 2) ** 2 @ weight))
        return float(signal / (signal + delta) - M)

    def free_entropy(M: float) -> float:
        evidence = np.sum(joint * (np.logaddexp(*log_odds(M)) @ weight)) - M / (2 * delta)
        return float((M + math.log1p(-M)) / 2 + alpha * evidence)

    # A rare class can have two stable solutions, of which the greater free entropy holds.
    grid = np.linspace(0, 1, 17) * alpha / (alpha + delta)
    falls = np.diff([True, *(excess(M) > 0 for M in grid[1:-1]), False])
    roots = [
        scipy.optimize.brentq(excess, low, high) if excess(low) * excess(high) < 0 else high
        for low, high in zip(grid[:-1][falls], grid[1:][falls], strict=True)
    ]
    return float(max(roots, key=free_entropy))
