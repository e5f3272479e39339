"""One weight under both penalties: θ = soft(h + √B ξ, λ₁)/A.

See docs/theory.md: An L1 penalty.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import density

# Beyond this many deviations from the threshold, a weight is surely on one side of it.
SURE = 30.0


@dataclass(frozen=True)
class Soft:
    """Means of soft(h + √B ξ, λ₁), with derivatives in h and B.

    Those of `mean` are P and P_by_h/2, and those of the mean square are 2·mean and P.
    """

    P: Array  # the chance that it is not 0
    mean: Array
    variance: Array
    size: Array  # the mean of its absolute value
    P_by_h: Array
    P_by_B: Array


def soft_moments(h: Array, B: Array, l1: Array | float) -> Soft:
    root, field = np.sqrt(np.maximum(B, 1e-280)), np.abs(h)
    t = np.clip(np.array([field - l1, -field - l1]) / root, -SURE, SURE)
    inside, edge = scipy.special.ndtr(t), density(t)
    beyond = t * inside + edge
    variance = (t * beyond + inside).sum(axis=0) - (beyond[0] - beyond[1]) ** 2
    along = np.where(t[0] < SURE, root * beyond[0], field - l1)
    return Soft(
        inside.sum(axis=0),
        np.sign(h) * (along - root * beyond[1]),
        root**2 * np.maximum(variance, 0),
        along + root * beyond[1],
        np.sign(h) * (edge[0] - edge[1]) / root,
        -(t * edge).sum(axis=0) / (2 * root**2),
    )


def distinct(*columns: Array) -> tuple[Array, Array]:
    """The distinct coordinates, as the columns of an array, and how many there are of each."""
    found, counts = np.unique(np.vstack(columns), axis=1, return_counts=True)
    return found, counts.astype(float)
