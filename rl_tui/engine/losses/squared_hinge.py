"""The squared hinge loss, max(0, 1 − h)²/2."""

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import Averages, density
from rl_tui.engine.losses.base import Loss


class SquaredHinge(Loss):
    name = "squared-hinge"
    kinks = (1.0,)

    def value(self, h: Array) -> Array:
        return np.maximum(0.0, 1 - h) ** 2 / 2

    def slope(self, h: Array) -> Array:
        return np.minimum(0.0, h - 1)

    def curvature(self, h: Array) -> Array:
        return np.where(h < 1, 1.0, 0.0)

    def conjugate(self, a: Array) -> Array:
        return np.where(a >= 0, a * (a / 2 - 1), np.inf)

    def prox(self, omega: Array, V: Array | float) -> Array:
        return np.maximum(omega, (omega + V) / (1 + V))

    def averages(
        self, centre: Array, V: Array, sigma: Array, shift: Array | float = 0.0
    ) -> Averages:
        # Below ξ = top, g = 1/(1 + V) and f = gσ(top − ξ). Above it, both are 0.
        top, g = np.broadcast_arrays(((1 - shift) - centre) / sigma, 1 / (1 + V))
        inside, edge, unit = scipy.special.ndtr(top), density(top), g * sigma
        shortfall = top * inside + edge
        f, f2 = unit * shortfall, unit**2 * (top * shortfall + inside)
        return Averages(
            f, f2, g * inside, -g * edge, -g * top * edge, g * f, -g * unit * inside, g * f2
        )

    def mean_loss(self, centre: Array, V: Array, sigma: Array) -> Array:
        return self.averages(centre, V, sigma).f2 / 2
