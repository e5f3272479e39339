"""The square-loss minimiser on a sphere ‖θ‖² = pQ: a trust-region problem, solved exactly.

With A = X/√p and r = y − b, θ is the global minimiser if and only if (AᵀA + λ)θ = Aᵀr for a λ that
leaves AᵀA + λ positive semidefinite. One singular value decomposition then serves every norm
and every fixed bias.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from rl_tui.engine.core.rank import rounding
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.certificate import GAP, RESIDUAL


@dataclass(frozen=True)
class SphereFit:
    """A minimiser, with its multiplier λ (possibly negative) and its certificate."""

    theta: Array
    bias: float
    lam: float
    train_loss: float
    train_error: float
    gap: float  # bounds the loss per sample above the least on the sphere
    residual: float  # of the optimality conditions, relative

    @property
    def converged(self) -> bool:
        return self.gap <= GAP and self.residual <= RESIDUAL


class SphereProblem:
    """One sample (X is n×p and unscaled, y is ±1), ready to be fitted at any norm.

    Where the least loss leaves norm to spare, it goes in a random one of the flattest directions.
    """

    def __init__(self, X: Array, y: Array, rng: np.random.Generator, learn_bias: bool = False):
        n, p = X.shape
        self.y, self.learn_bias = y, learn_bias
        self.scaled = X / math.sqrt(p)
        # A learned bias drops out of the problem once the sample is centred.
        self.A = self.scaled - self.scaled.mean(axis=0) if learn_bias else self.scaled
        _, singular, basis = np.linalg.svd(self.A, full_matrices=False)
        kept = singular > singular[0] * rounding(n, p)
        self.basis, self.curvatures = basis[kept], singular[kept] ** 2
        if len(self.basis) < p:
            spare = rng.standard_normal(p)
            for _ in range(2):  # twice, for orthogonality to rounding
                spare -= (self.basis @ spare) @ self.basis
            self.flattest, self.floor = spare / np.linalg.norm(spare), 0.0
        else:
            self.flattest, self.floor = self.basis[-1], float(self.curvatures[-1])

    def fit(self, Q: float, bias: float = 0.0) -> SphereFit:
        """The minimiser of squared norm pQ. `bias` is ignored if the bias is learned."""
        n, p = self.A.shape
        radius = math.sqrt(p * Q)
        target = self.y - (self.y.mean() if self.learn_bias else bias)
        drive = target @ self.A
        pulls, gaps = self.basis @ drive, self.curvatures - self.floor
        shift = _secular_root(pulls, gaps, radius)
        stiffness = gaps + shift
        theta = np.divide(pulls, stiffness, out=np.zeros_like(pulls), where=stiffness > 0)
        theta = theta @ self.basis
        if shift == 0:
            theta += self.flattest * math.sqrt(max(radius**2 - theta @ theta, 0))

        lam = shift - self.floor
        fitted = self.A @ theta
        slack = float(np.linalg.norm(fitted @ self.A + lam * theta - drive))
        scale = np.linalg.norm(drive) + (self.curvatures.max(initial=0) + abs(lam)) * radius
        off_sphere = abs(float(np.linalg.norm(theta)) / radius - 1)
        # θ is exact for a drive that is off by `slack`, which moves the loss by at most this.
        gap = 2 * radius * slack / n
        if shift > 0:
            gap = min(gap, slack**2 / (2 * shift * n))
        outputs = self.scaled @ theta
        if self.learn_bias:
            bias = float(np.mean(self.y - outputs))
        margins = self.y * (outputs + bias)
        loss = float(np.mean((1 - margins) ** 2) / 2)
        return SphereFit(
            theta=theta,
            bias=bias,
            lam=lam,
            train_loss=loss,
            train_error=float(np.mean(margins <= 0)),
            gap=min(gap, loss),
            residual=max(slack / float(scale) if scale else 0.0, off_sphere),
        )


def _secular_root(pulls: Array, gaps: Array, radius: float) -> float:
    """The shift ≥ 0 with ‖pulls/(gaps + shift)‖ = radius, or 0 if none is that long."""
    pulls, gaps = pulls[pulls != 0], gaps[pulls != 0]
    if gaps.all() and np.linalg.norm(pulls / gaps) <= radius:
        return 0.0

    def excess(shift: float) -> float:
        # Nearly linear in the shift, unlike the norm itself.
        return radius / float(np.linalg.norm(pulls / (gaps + shift))) - 1

    low = max(0.0, float(np.max(np.abs(pulls) / radius - gaps))) / 2
    high = 2 * float(np.linalg.norm(pulls)) / radius
    return float(scipy.optimize.brentq(excess, low, high, xtol=1e-300, rtol=1e-14, maxiter=500))
