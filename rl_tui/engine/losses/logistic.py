"""The logistic loss, log(1 + e^(−h))."""

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import (
    Z_EDGES,
    Panels,
    Quadrature,
    Rule,
    nodes_between,
    with_edges,
)
from rl_tui.engine.losses.base import Loss


class Logistic(Loss):
    name = "logistic"
    _newton_steps = 5

    def value(self, h: Array) -> Array:
        return np.maximum(-h, 0.0) + np.log1p(np.exp(-np.abs(h)))

    def slope(self, h: Array) -> Array:
        return -scipy.special.expit(-h)

    def curvature(self, h: Array) -> Array:
        tail = np.exp(-np.abs(h))
        return tail / (1 + tail) ** 2

    def conjugate(self, a: Array) -> Array:
        return -scipy.special.entr(a) - scipy.special.entr(1 - a)

    @property
    def rough(self) -> Loss:
        return _RoughLogistic()

    def prox(self, omega: Array, V: Array | float) -> Array:
        # (z, ω) -> (−z, −ω − V) is a symmetry, so only z ≥ 0 need be solved. There the equation is
        # concave, and its large-z form is solved by Lambert's W, which starts Newton's method.
        flipped = omega < -V / 2
        omega = np.where(flipped, -omega - V, omega)
        log_V = np.log(np.maximum(V, 1e-300))
        shift = _lambert_of_exp(log_V - omega)
        z = np.where(shift > 1, log_V - np.log(np.maximum(shift, 1.0)), omega + shift)
        z = np.maximum(z, 0.0)
        for _ in range(self._newton_steps):
            tail = np.exp(-z)
            rest = 1 / (1 + tail)
            pull = V * tail * rest
            z = np.maximum(z - (z - omega - pull) / (1 + pull * rest), 0.0)
        return np.where(flipped, -z, z)

    def panels(self, marks: Array, V: Array) -> Panels:
        """Over z, which needs no root. The bend lies where Vℓ′ falls to the marks' own spread."""
        spread = (marks[:, -1:] - marks[:, :1]) / 17
        ends = self.prox(np.hstack([marks, 0 * V]), np.hstack([V + 0 * marks, V / spread]))
        z, widths = nodes_between(with_edges(ends[:, :-1], ends[:, -1:] + Z_EDGES))
        f = 1 / (1 + np.exp(np.minimum(z, 700.0)))
        return Panels(z - V * f, widths * (1 + V * f * (1 - f)), z, f)

    def _quadrature(self) -> Rule:
        return Quadrature(self.slope, self.curvature, self.prox)


class _RoughLogistic(Logistic):
    _newton_steps = 3

    def slope(self, h: Array) -> Array:
        return -1 / (1 + np.exp(np.minimum(h, 700.0)))  # numpy's exp is several times as fast

    def _quadrature(self) -> Rule:
        hermite_nodes = ((0.5, 4), (0.8, 6), (1.2, 10), (1.8, 18), (2.6, 32))
        return Quadrature(self.slope, self.curvature, self.prox, hermite_nodes, panel_nodes=4)


def _lambert_of_exp(t: Array) -> Array:
    """W(eᵗ) to 2%, by Winitzki's formula."""
    soft = np.maximum(t, 0.0) + np.log1p(np.exp(-np.abs(t)))
    return soft * (1 - np.log1p(soft) / (2 + soft))
