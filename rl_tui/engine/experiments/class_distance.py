"""How far apart two classes' covariance or correlation matrices are, and how far by chance."""

import math
from dataclasses import dataclass

import numpy as np

from rl_tui.engine.core.types import Array


@dataclass(frozen=True)
class Distance:
    """Each is ‖A − B‖ over the root mean square of ‖A‖ and ‖B‖ (Frobenius), from 0 to √2."""

    measured: float
    noise: float  # between two groups of the same sizes, dealt at random from both classes
    excess: float  # an estimate for unlimited samples


def residuals(rows: Array, standardised: bool) -> Array:
    """Centred rows R, scaled so that RᵀR/(n − 1) is the covariance, or else the correlation.

    A feature that is constant has no correlation, not even with itself.
    """
    centred = rows - rows[0]  # first, so that a constant column comes to exactly 0
    centred -= centred.mean(axis=0)
    if standardised:
        deviations = np.sqrt(np.square(centred).sum(axis=0) / (len(rows) - 1))
        centred /= np.where(deviations > 0, deviations, 1.0)
    return centred


def class_distance(a: Array, b: Array, standardised: bool, rng: np.random.Generator) -> Distance:
    # Dealing residuals, not rows, keeps a difference of means out of the noise.
    a, b = residuals(a, standardised), residuals(b, standardised)
    dealt = np.split(rng.permutation(np.vstack([a, b])), [len(a)])
    gap, size = _squares(a, b)
    chance, _ = _squares(*(residuals(group, standardised) for group in dealt))
    if size == 0:
        return Distance(0.0, 0.0, 0.0)
    # Noise adds its square to the gap's, and half of it to the size's.
    excess = max(gap - chance, 0.0) / max(size - chance / 2, (gap - chance) / 2, 1e-12 * size)
    return Distance(math.sqrt(gap / size), math.sqrt(chance / size), math.sqrt(excess))


def _squares(a: Array, b: Array) -> tuple[float, float]:
    """‖A − B‖² and (‖A‖² + ‖B‖²)/2, through whichever of n and p is the smaller."""
    a, b = a / math.sqrt(len(a) - 1), b / math.sqrt(len(b) - 1)
    if a.shape[1] <= max(len(a), len(b)):
        A, B = a.T @ a, b.T @ b
        own, shared = np.vdot(A, A) + np.vdot(B, B), np.vdot(A, B)
    else:
        own, shared = np.square(a @ a.T).sum() + np.square(b @ b.T).sum(), np.square(a @ b.T).sum()
    return max(float(own - 2 * shared), 0.0), float(own / 2)
