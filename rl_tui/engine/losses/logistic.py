"""The logistic loss, log(1 + e^(−h))."""

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import Quadrature, Rule
from rl_tui.engine.losses.base import Loss


class Logistic(Loss):
    name = "logistic"

    def value(self, h: Array) -> Array:
        return np.maximum(-h, 0.0) + np.log1p(np.exp(-np.abs(h)))

    def slope(self, h: Array) -> Array:
        return -scipy.special.expit(-h)

    def curvature(self, h: Array) -> Array:
        tail = np.exp(-np.abs(h))
        return tail / (1 + tail) ** 2

    def conjugate(self, a: Array) -> Array:
        return -scipy.special.entr(a) - scipy.special.entr(1 - a)

    def prox(self, omega: Array, V: Array | float) -> Array:
        # (z, ω) -> (−z, −ω − V) is a symmetry, so only z ≥ 0 need be solved. There the equation is
        # concave, and its large-z form has a closed solution that starts Newton's method.
        flipped = omega < -V / 2
        omega = np.where(flipped, -omega - V, omega)
        log_V = np.log(np.maximum(V, 1e-300))
        shift = scipy.special.wrightomega(log_V - omega)
        z = np.where(shift > 1, log_V - np.log(np.maximum(shift, 1.0)), omega + shift)
        for _ in range(5):
            pull = scipy.special.expit(-z)
            z = np.maximum(z - (z - omega - V * pull) / (1 + V * pull * (1 - pull)), 0.0)
        return np.where(flipped, -z, z)

    def _quadrature(self) -> Rule:
        return Quadrature(self.slope, self.curvature, self.prox)
