"""The square loss, (1 − h)²/2."""

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import Averages
from rl_tui.engine.losses.base import Loss


class Square(Loss):
    name = "square"

    def value(self, h: Array) -> Array:
        return (1 - h) ** 2 / 2

    def slope(self, h: Array) -> Array:
        return h - 1

    def curvature(self, h: Array) -> Array:
        return np.ones_like(h)

    def conjugate(self, a: Array) -> Array:
        return a * (a / 2 - 1)

    def prox(self, omega: Array, V: Array | float) -> Array:
        return (omega + V) / (1 + V)

    def averages(
        self, centre: Array, V: Array, sigma: Array, shift: Array | float = 0.0
    ) -> Averages:
        shortfall, g, sigma = np.broadcast_arrays((1 - shift) - centre, 1 / (1 + V), sigma)
        f, f2, zero = g * shortfall, g * g * (shortfall**2 + sigma**2), np.zeros_like(g)
        return Averages(f, f2, g, zero, zero, g * f, -g * g * sigma, g * f2)

    def mean_loss(self, centre: Array, V: Array, sigma: Array) -> Array:
        return self.averages(centre, V, sigma).f2 / 2
