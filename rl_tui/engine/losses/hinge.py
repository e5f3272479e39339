"""The hinge loss, max(0, 1 − h)."""

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import Averages, density, g_moments, legendre
from rl_tui.engine.losses.base import Loss


class Hinge(Loss):
    name = "hinge"
    kinks = (1.0,)

    def value(self, h: Array) -> Array:
        return np.maximum(0.0, 1 - h)

    def slope(self, h: Array) -> Array:
        return np.where(h < 1, -1.0, 0.0)

    def curvature(self, h: Array) -> Array:
        return np.zeros_like(h)

    def conjugate(self, a: Array) -> Array:
        return np.where((a >= 0) & (a <= 1), -a, np.inf)

    def prox(self, omega: Array, V: Array | float) -> Array:
        return np.maximum(omega, np.minimum(omega + V, 1.0))

    def averages(
        self, centre: Array, V: Array, sigma: Array, shift: Array | float = 0.0
    ) -> Averages:
        # Samples with ξ between `top − width` and `top` sit on the kink, with g = 1/V and
        # f = (top − ξ)/width. Below them f = 1, and above them f = 0.
        top, width = np.broadcast_arrays(((1 - shift) - centre) / sigma, V / sigma)
        on_kink = _wide_band(top, width)
        thin = width < 0.25
        if thin.any():
            on_kink[:, thin] = _thin_band(top[thin, None], width[thin, None])
        inside = scipy.special.ndtr(top - width)
        return Averages(inside + on_kink[3], inside + on_kink[5], *(on_kink / V))

    def mean_loss(self, centre: Array, V: Array, sigma: Array) -> Array:
        bottom = (1 - centre - V) / sigma
        return sigma * (bottom * scipy.special.ndtr(bottom) + density(bottom))


def _wide_band(top: Array, width: Array) -> Array:
    """V times the averages that hold g, in closed form."""
    bottom = top - width
    # Take the difference of whichever tails are small.
    side = np.where(bottom > 0, -1.0, 1.0)
    mass = side * (scipy.special.ndtr(side * top) - scipy.special.ndtr(side * bottom))
    at_top, at_bottom = density(top), density(bottom)
    xi = at_bottom - at_top
    f = (top * mass - xi) / width
    f_xi = at_bottom - mass / width
    return np.array(
        [mass, xi, bottom * at_bottom - top * at_top, f, f_xi, (top * f - f_xi) / width]
    )


def _thin_band(top: Array, width: Array) -> Array:
    """The same by quadrature, where the closed forms would cancel."""
    f, weight = legendre(10)
    xi = top - width * f
    return np.array(g_moments(width * weight * density(xi), f, xi))
