"""What every loss provides."""

from abc import ABC, abstractmethod

from rl_tui.engine.types import Array


class Loss(ABC):
    """A convex loss ℓ of the margin h. Every method works elementwise."""

    name: str
    smooth: bool
    # The α below which random labels are fitted exactly at λ = 0.
    threshold: float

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

    @abstractmethod
    def prox(self, omega: Array, V: Array | float) -> Array:
        """The z that minimises (z − ω)²/2V + ℓ(z)."""
