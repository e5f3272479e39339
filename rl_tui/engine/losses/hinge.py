"""The hinge loss, max(0, 1 − h)."""

import numpy as np

from rl_tui.engine.losses.base import Loss
from rl_tui.engine.types import Array


class Hinge(Loss):
    name = "hinge"
    smooth = False
    threshold = 2.0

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
