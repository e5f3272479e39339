"""What every loss provides, and what a smooth one inherits."""

from abc import ABC, abstractmethod

import numpy as np
import scipy

from rl_tui.engine.core.options import Part
from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import Averages, Quadrature, moments


class Loss(Part, ABC):
    """A convex loss ℓ of the margin h. Every method works elementwise.

    A smooth loss needs only the four abstract methods. The rest have numerical defaults, which
    closed forms may replace. In the averages, ω = centre + σξ with ξ standard normal and σ = √q.
    """

    # A loss that is not smooth has its kink at h = 1, and brings its own averages.
    smooth: bool
    # The α below which random labels are fitted exactly at λ = 0.
    threshold: float
    # True if ℓ only tends to 0, so that on separable data θ diverges towards the maximum margin.
    exponential_tail: bool = False

    @abstractmethod
    def value(self, h: Array) -> Array:
        """ℓ(h)."""

    @abstractmethod
    def slope(self, h: Array) -> Array:
        """ℓ′(h), or a subgradient at a kink."""

    @abstractmethod
    def curvature(self, h: Array) -> Array:
        """ℓ″(h)."""

    @abstractmethod
    def conjugate(self, a: Array) -> Array:
        """ℓ*(−a), the dual term of a sample whose multiplier is a. Infinite outside its domain."""

    def prox(self, omega: Array, V: Array | float) -> Array:
        """The z that minimises (z − ω)²/2V + ℓ(z)."""
        with np.errstate(over="ignore"):
            # The root of z + Vℓ′(z) = ω lies between ω and an explicit step from it. Bisecting
            # asinh(z) covers a bracket of any width.
            far = np.clip(omega - V * self.slope(omega), -1e150, 1e150)
            low, high = np.arcsinh(np.minimum(omega, far)), np.arcsinh(np.maximum(omega, far))
            for _ in range(64):
                middle = (low + high) / 2
                z = np.sinh(middle)
                beyond = z + V * self.slope(z) > omega
                low, high = np.where(beyond, low, middle), np.where(beyond, middle, high)
        return z

    def averages(
        self, centre: Array, V: Array, sigma: Array, shift: Array | float = 0.0
    ) -> Averages:
        """The averages at `shift + centre`. Apart, the two can resolve a kink finer than 1e-16."""
        return Averages(*self._quadrature().integrate(moments, shift + centre, V, sigma))

    def mean_loss(self, centre: Array, V: Array, sigma: Array) -> Array:
        """E[ℓ(prox(ω))]."""
        return self._quadrature().integrate(
            lambda nodes: np.vecdot(nodes.weight, self.value(nodes.z)), centre, V, sigma
        )

    def mean_error(self, centre: Array, V: Array, sigma: Array) -> Array:
        """P(prox(ω) ≤ 0)."""
        return scipy.special.ndtr((V * self.slope(np.zeros(1)) - centre) / sigma)

    def _quadrature(self) -> Quadrature:
        return Quadrature(self.slope, self.curvature, self.prox)
