"""A loss that counts c_i times for row i."""

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.base import Loss


class Weighted(Loss):
    """c_i ℓ(h_i), for the margins of all the rows at once. It serves fits, and has no averages.

    The weights are above 0. `anatomy` and `infimum` are those of ℓ, for a row of weight 1.
    """

    def __init__(self, loss: Loss, weights: Array) -> None:
        self.loss, self.weights = loss, weights
        self.anatomy, self.smooth = loss.anatomy, loss.smooth
        least, greatest = loss.multiplier_bounds
        self._bounds = weights * least, weights * greatest

    def value(self, h: Array) -> Array:
        return self.weights * self.loss.value(h)

    def slope(self, h: Array) -> Array:
        return self.weights * self.loss.slope(h)

    def curvature(self, h: Array) -> Array:
        return self.weights * self.loss.curvature(h)

    def conjugate(self, a: Array) -> Array:
        return self.weights * self.loss.conjugate(a / self.weights)

    def prox(self, omega: Array, V: Array | float) -> Array:
        return self.loss.prox(omega, self.weights * V)

    @property
    def infimum(self) -> float:
        return self.loss.infimum

    @property
    def multiplier_bounds(self) -> tuple[Array, Array]:
        return self._bounds


def weighted(loss: Loss, weights: Array | None) -> Loss:
    return loss if weights is None else Weighted(loss, weights)


def unweighted(loss: Loss) -> Loss:
    return loss.loss if isinstance(loss, Weighted) else loss


def weights_of(loss: Loss) -> Array | float:
    return loss.weights if isinstance(loss, Weighted) else 1.0


def on_rows(loss: Loss, rows: NDArray[np.bool_]) -> Loss:
    """The loss for the margins of those rows alone."""
    return Weighted(loss.loss, loss.weights[rows]) if isinstance(loss, Weighted) else loss
