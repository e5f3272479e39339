"""Y square-loss replicas of one norm at a mutual angle, and the classifier at their barycentre.

Their offsets from the barycentre lie in the flattest directions, which cost the same wherever it
is. So the barycentre is the fixed-norm minimiser at its own, smaller, norm.

See docs/theory.md: Flat minima.
"""

import math
from dataclasses import dataclass

from rl_tui.engine.core.types import Bias
from rl_tui.engine.theory.flat_minima.fixed_norm import Clouds, Minimiser, minimiser_at_norm

# Stands for Y = ∞. At a right angle the barycentre then keeps the direction that is its limit.
_COUNTLESS = 1e30


@dataclass(frozen=True)
class Replicas:
    """`count` replicas (Y, possibly math.inf), each with ‖θ‖² = p `norm`, at `angle` degrees."""

    count: float
    norm: float
    angle: float

    @property
    def cosine(self) -> float:
        # As a sine, so that a right angle gives exactly 0.
        return math.sin(math.radians(90 - self.angle))

    @property
    def shrinkage(self) -> float:
        """Q̄/Q₀, the barycentre's squared norm as a share of a replica's."""
        return self.cosine + (1 - self.cosine) / min(self.count, _COUNTLESS)

    @property
    def obstacle(self) -> str:
        """Why these replicas have no barycentre that classifies; empty if they have one."""
        if self.cosine >= 0 or self.shrinkage > 1e-12:
            return ""
        if self.count == math.inf:
            return "no barycentre: infinitely many replicas need an angle of at most 90°"
        widest = math.degrees(math.acos(-1 / (self.count - 1)))
        return f"no barycentre: {self.count:g} replicas need an angle below {widest:.4g}°"


@dataclass(frozen=True)
class Barycentre:
    minimiser: Minimiser  # its b is the bias that the replicas share
    bias: float  # b̄ = b √(Q̄/Q₀), with which the barycentre classifies
    test_error: float


def barycentre(clouds: Clouds, replicas: Replicas, bias: Bias) -> Barycentre:
    """The barycentre for large p. The replicas must have no `obstacle`."""
    minimiser = minimiser_at_norm(clouds, replicas.norm * replicas.shrinkage, bias)
    rescaled = minimiser.b * math.sqrt(replicas.shrinkage)
    return Barycentre(minimiser, rescaled, clouds.test_error(minimiser.M, minimiser.Q, rescaled))
