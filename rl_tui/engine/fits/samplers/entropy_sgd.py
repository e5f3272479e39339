"""Entropy-SGD on the square loss, at a fixed norm.

The inner loop is Langevin dynamics of θ′ on L(θ′) + (γ/2)‖θ′ − θ‖², by minibatches. The outer step
moves θ towards the mean of θ′, which is down the local free energy, and back onto its sphere.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from rl_tui.engine.core.types import Array, Bias
from rl_tui.engine.fits.samplers.replicated_sgd import batch_size, minibatches
from rl_tui.engine.fits.smooth.sphere import SphereProblem

OUTER_STEPS, INNER_STEPS = 200, 40
THERMAL_SPREAD = 0.1  # of θ′ about its mean, as a share of θ's size
LAST_STEP = 0.02  # the outer one, as a share of the first
TOLERANCE = 0.1  # on the scores, relative to those of the exact optimum


@dataclass(frozen=True)
class EntropyFit:
    theta: Array
    bias: float
    residual: float  # how far its scores lie from those of the exact optimum, relative to them

    @property
    def converged(self) -> bool:
        return self.residual <= TOLERANCE


def entropy_sgd(
    X: Array, y: Array, Q: float, scope: float, bias: Bias, rng: np.random.Generator
) -> EntropyFit:
    """X is n×p and unscaled. A learned bias is always at its optimum for θ′."""
    (n, p), learned = X.shape, bias == "learned"
    A = (X - X.mean(axis=0) if learned else X) / math.sqrt(p)
    fixed = 0.0 if bias == "learned" else bias or 0.0
    targets = y - (y.mean() if learned else fixed)
    batch, radius = batch_size(n, p), math.sqrt(p * Q)
    top = _largest_curvature(A, rng)
    # The limit of stability is 2, and a batch adds each row's own curvature to the sample's.
    eta = 1 / (top + float(np.vdot(A, A)) / batch + scope)
    # At a large scope θ′ stays close to θ, so the outer step is longer and the noise must be less.
    gain = 1 + scope / top
    kick = THERMAL_SPREAD * math.sqrt(2 * eta * scope * Q) / gain

    theta = _on_sphere(rng.standard_normal((p,)), radius)
    inner, batches = theta.copy(), minibatches(n, 1, batch, rng)
    for rate in LAST_STEP ** (np.linspace(0, 1, OUTER_STEPS) ** 3):
        # The inner step falls too: at its full length, the shuffled batches bias the mean.
        mean, share = np.zeros(p), math.sqrt(rate)
        # The chain goes on from where it was. Restarting it at θ would act as a larger scope.
        for noise in kick * math.sqrt(share) * rng.standard_normal((INNER_STEPS, p)):
            picks = next(batches)[0]
            rows = A[picks]
            descent = n / batch * (targets[picks] - rows @ inner) @ rows + scope * (theta - inner)
            inner = inner + share * eta * descent + noise
            mean += inner / INNER_STEPS
        overshoot = max(1.0, float(np.linalg.norm(mean)) / radius)
        theta = _on_sphere(theta + rate * gain / overshoot * (mean - theta), radius)

    # The free energy is a square loss too, of rows and targets that this root whitens.
    root = scipy.linalg.cholesky(np.eye(n) + A @ A.T / scope, lower=True)
    white, aims = (scipy.linalg.solve_triangular(root, x, lower=True) for x in (A, targets))
    best = A @ SphereProblem(white * math.sqrt(p), aims, rng).fit(Q).theta
    residual = float(np.linalg.norm(A @ theta - best) / (np.linalg.norm(best) or 1.0))
    if not learned:
        return EntropyFit(theta, fixed, residual)
    expected = theta + (aims - white @ theta) @ white / scope  # the mean of θ′
    return EntropyFit(theta, float(np.mean(y - X @ expected / math.sqrt(p))), residual)


def _on_sphere(theta: Array, radius: float) -> Array:
    return theta * (radius / np.linalg.norm(theta))


def _largest_curvature(A: Array, rng: np.random.Generator) -> float:
    direction: Array = rng.standard_normal(A.shape[1:])
    for _ in range(12):
        direction = A @ (direction / (np.linalg.norm(direction) or 1.0)) @ A
    return float(np.linalg.norm(direction)) or 1.0
