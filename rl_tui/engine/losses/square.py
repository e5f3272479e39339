"""The square loss, (1 − h)²/2."""

import numpy as np

from rl_tui.engine.losses.base import Loss
from rl_tui.engine.types import Array


class Square(Loss):
    name = "square"
    smooth = True
    threshold = 1.0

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
