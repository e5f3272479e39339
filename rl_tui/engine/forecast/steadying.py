"""The shape of the left-out MSE over the penalties, freed of the luck of one pool's targets."""

import numpy as np
import scipy

from rl_tui.engine.core.types import Array

# The prior on γ is log-normal. Its centre and width were tuned on the back-test's tuning pools.
POWERS, USUAL_POWER, POWER_SD = np.geomspace(0.6, 2.5, 13), 1.3, 0.18
# The prior on t is even in the logarithm, and reaches this far beyond the pool's own scales.
KNEES, KNEE_BELOW, KNEE_ABOVE = 100, 300, 30
MOST_SDS = 2.0


def steadied(R: Array, penalties: Array, spectrum: Array, squares: Array, counts: Array) -> Array:
    """R at each penalty, as the expected squares would have it. The least R keeps its value.

    `squares` are those of the targets along the directions of each eigenvalue, which number
    `counts`. The prior may be wrong, so no R moves further than its own luck can explain.
    """
    expected = counts * _expected_square(spectrum, squares, counts, penalties.min())
    slack = penalties[:, None] / (spectrum + penalties[:, None])
    terms = slack**2 * expected / (slack @ counts)[:, None] ** 2  # of generalised cross-validation
    shape, best = terms.sum(axis=1), np.argmin(R)
    shares = terms / shape[:, None]
    luck = np.exp(MOST_SDS * np.sqrt(2 * (shares - shares[best]) ** 2 @ (1 / counts)))
    return np.asarray(np.clip(R[best] * shape / shape[best], R / luck, R * luck))


def _expected_square(spectrum: Array, squares: Array, counts: Array, least_penalty: float) -> Array:
    """The posterior mean of σ² (1 + (s/t)^γ), the variance along a direction of eigenvalue s."""
    least = min(spectrum[spectrum > 0].min(), least_penalty)
    knees = np.geomspace(least / KNEE_BELOW, spectrum.max() * KNEE_ABOVE, KNEES)
    shapes = 1 + (spectrum / knees[:, None]) ** POWERS[:, None, None]
    noise = (squares / shapes).sum(axis=2) / counts.sum()
    likelihood = -(np.log(shapes) @ counts + counts.sum() * np.log(noise)) / 2
    prior = -((np.log(POWERS / USUAL_POWER) / POWER_SD) ** 2) / 2
    posterior = scipy.special.softmax(likelihood + prior[:, None])
    return np.tensordot(posterior * noise, shapes)
