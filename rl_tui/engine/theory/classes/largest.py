"""The chance that the right class does not have the largest of K Gaussian predictions.

See docs/theory.md: Many classes.
"""

from functools import cache

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array

BLOCK_ENTRIES = 500_000


def error_chances(m: Array, q: Array, labels: NDArray[np.int64], points: int) -> Array:
    """For each of n predictions ω ~ N(m, q), with m of shape n×K and q of shape n×K×K.

    The noise that the K − 1 margins share is integrated exactly, which leaves a smooth integrand.
    """
    n, K = m.shape
    rivals = np.array([np.delete(np.arange(K), label) for label in range(K)])
    to_margins = (np.eye(K)[:, None] - np.eye(K)[rivals])[labels]
    mean, covariance = np.vecdot(to_margins, m[:, None]), to_margins @ q @ to_margins.mT
    size = np.einsum("nkk->n", covariance) + 1e-20 * np.vecdot(mean, mean) + 1e-200
    covariance = covariance / size[:, None, None] + 1e-10 * np.eye(K - 1)
    shared = 1 / np.linalg.solve(covariance, np.ones(K - 1)).sum(axis=1)
    variances, axes = np.linalg.eigh(covariance - shared[:, None, None])
    spread = (axes * np.sqrt(np.maximum(variances, 0) / shared[:, None])[:, None])[:, :, ::-1]
    mean = mean / np.sqrt(size * shared)[:, None]
    xi, chances = normal_points(points, K - 1).T, np.empty(n)
    step = max(1, BLOCK_ENTRIES // xi.size)
    for first in range(0, n, step):
        rows = slice(first, first + step)
        least = (spread[rows] @ xi + mean[rows, :, None]).min(axis=1)
        chances[rows] = scipy.special.ndtr(-least).mean(axis=1)
    return np.where(size > 2e-200, chances, 1.0)  # a tie is an error


@cache
def normal_points(count: int, dim: int) -> Array:
    """Evenly spread points, in opposite pairs, whose covariance is exactly the identity."""
    primes = [k for k in range(2, 12 * dim) if all(k % j for j in range(2, int(k**0.5) + 1))]
    uniform = np.outer(np.arange(count // 2) + 0.5, np.sqrt(primes[:dim])) % 1
    half = scipy.special.ndtri(uniform)
    half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / len(half))).T
    return np.vstack([half, -half])
