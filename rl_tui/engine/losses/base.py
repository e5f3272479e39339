"""What every loss provides, and what it inherits."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import scipy

from rl_tui.engine.core.options import Part
from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import piecewise
from rl_tui.engine.losses.anatomy import Anatomy, find_anatomy
from rl_tui.engine.losses.averages import Averages, Panels, Rule, moments, nodes_between, with_edges
from rl_tui.engine.losses.pieces import Pieces, find_pieces

T = TypeVar("T")


class Derived(Generic[T]):
    """A property that a subclass or an instance may replace by a plain value."""

    def __init__(self, derive: Callable[[Any], T]) -> None:
        self.derive, self.__doc__ = derive, derive.__doc__

    def __get__(self, loss: Any, owner: Any = None) -> T:
        return self if loss is None else self.derive(loss)  # type: ignore[return-value]


class Loss(Part, ABC):
    """A convex loss ℓ of the margin h. Every method works elementwise.

    A loss needs only a name, the four abstract methods, and its kinks if it has any. The rest is
    derived, and a declaration or a closed form may replace it. In the averages, ω = centre + σξ
    with ξ standard normal and σ = √q.
    """

    # The margins at which the slope bends or jumps.
    kinks: tuple[float, ...] = ()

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

    @Derived
    def smooth(self) -> bool:
        """Whether the slope is continuous. It may still bend."""
        return not self.anatomy.jumps

    @Derived
    def exponential_tail(self) -> bool:
        """Whether ℓ fades so fast that on separable data θ diverges towards the maximum margin."""
        return self.anatomy.fast_tail

    @Derived
    def threshold(self) -> float | None:
        """The α below which random labels are fitted exactly at λ = 0, if it is known."""
        if self.anatomy.best_to == np.inf:
            return 2.0
        return None if self.anatomy.turns_flat else 1.0

    @property
    def infimum(self) -> float:
        """The loss of an exact fit."""
        return 0.0 - float(self.conjugate(np.zeros(1))[0])

    @property
    def multiplier_bounds(self) -> tuple[Array | float, Array | float]:
        """The least and the greatest −ℓ′, between which the dual is finite."""
        return self.anatomy.least_pull, self.anatomy.greatest_pull

    @cached_property
    def anatomy(self) -> Anatomy:
        return find_anatomy(self.slope, self.curvature, self._kink_margins())

    @cached_property
    def pieces(self) -> Pieces:
        return find_pieces(self.slope, self.curvature, self._kink_margins())

    @property
    def why_no_limit(self) -> str:
        """What to tell a user who asks for λ = 0 where θ diverges down a slow tail."""
        return f"the tail of the loss {self.name!r} is too slow to take λ to 0; use a λ above 0"

    @property
    def rough(self) -> "Loss":
        """The same loss for a pool's many rows. Its averages need be good only to about 1e-5."""
        return self

    def forget_derived(self) -> None:
        """Derive everything anew, since the loss's parameters may have changed."""
        for name in ("anatomy", "pieces", "_bends"):
            vars(self).pop(name, None)

    def dual_term(self, a: Array) -> Array:
        """`conjugate`, even where rounding has put a multiplier just outside its domain."""
        terms = self.conjugate(a)
        return terms if np.isfinite(terms).all() else self.conjugate(a * (1 - 1e-15))

    def prox(self, omega: Array, V: Array | float) -> Array:
        """The z that minimises (z − ω)²/2V + ℓ(z)."""
        return piecewise.prox(self.slope, self.curvature, self.anatomy.kinks, omega, V)

    def averages(
        self, centre: Array, V: Array, sigma: Array, shift: Array | float = 0.0
    ) -> Averages:
        """The averages at `shift + centre`. Apart, the two can resolve a kink finer than 1e-16."""
        return Averages(*self._quadrature().integrate(moments, centre, V, sigma, shift))

    def mean_loss(self, centre: Array, V: Array, sigma: Array) -> Array:
        """E[ℓ(prox(ω))]."""
        return self._quadrature().integrate(
            lambda nodes: np.vecdot(nodes.weight, self.value(nodes.z)), centre, V, sigma
        )

    def mean_error(self, centre: Array, V: Array, sigma: Array) -> Array:
        """P(prox(ω) ≤ 0)."""
        jump = self.anatomy.jump_at_zero
        slope = jump.right if jump else self.slope(np.zeros(1))
        return scipy.special.ndtr((V * slope - centre) / sigma)

    def panels(self, marks: Array, V: Array) -> Panels:
        """A rule over ω for each row of `marks`, on panels that end there and where f bends."""
        if (bends := self._bends) is not None:
            marks = with_edges(marks, bends[0] + V * bends[1])
        omega, widths = nodes_between(marks)
        z = self.prox(omega, V)
        f = (z - omega) / V
        if (rows := V[:, 0] < 1e-4).any():  # z − ω has lost its digits
            on_jump = np.isin(z[rows], [kink.at for kink in self.anatomy.jumps])
            f[rows] = np.where(on_jump, f[rows], -self.slope(z[rows]))
        return Panels(omega, widths, z, f)

    @cached_property
    def _bends(self) -> Array | None:
        """The margin and the slope at each place where f bends: on both sides of a jump."""
        sides = {
            (kink.at, slope) for kink in self.anatomy.kinks for slope in (kink.left, kink.right)
        }
        smooth = np.setdiff1d(self.pieces.edges, [kink.at for kink in self.anatomy.kinks])
        if type(self).averages is Loss.averages:  # else it is quadratic between its kinks
            sides |= set(zip(smooth, self.slope(smooth), strict=True))
        return np.array(sorted(sides)).T if sides else None

    def _quadrature(self) -> Rule:
        return piecewise.PiecewiseQuadrature(
            self.slope, self.curvature, self.prox, self.anatomy.kinks, self.pieces.edges
        )

    def _kink_margins(self) -> Array:
        # `smooth = False` with no kinks declares one at h = 1.
        implied = not len(self.kinks) and getattr(type(self), "smooth", None) is False
        return np.unique(np.array([1.0] if implied else self.kinks, dtype=float))
