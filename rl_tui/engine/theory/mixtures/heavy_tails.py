"""A loss's averages over rows x = √τ z: a cluster for each τ, with V_τ = τV and q_τ = τq.

See docs/theory.md: Heavy tails.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import Loss
from rl_tui.engine.losses.averages import Averages
from rl_tui.engine.theory.numerics.scales import Scales

# A row pulls on θ through √τ z, so each f carries √τ and each g carries τ.
POWERS = {"f": 0.5, "f2": 1, "g": 1, "g_xi": 1, "g_xi2": 1, "gf": 1.5, "gf_xi": 1.5, "gf2": 2}


@dataclass(frozen=True)
class OverScales:
    """It stands in for the loss, for rows of mean 0. A margin's centre is then the bias alone."""

    loss: Loss
    scales: Scales

    def averages(
        self, centre: Array, V: Array, sigma: Array, shift: Array | float = 0.0
    ) -> Averages:
        def weighted(bias: Array, V: Array, sigma: Array, tau: Array) -> Array:
            found = self.loss.averages(0 * bias, V, sigma, bias)
            return np.array([getattr(found, name) * tau**power for name, power in POWERS.items()])

        means = self._mean(weighted, centre + shift, V, sigma)
        return Averages(**dict(zip(POWERS, means, strict=True)))

    def mean_loss(self, centre: Array, V: Array, sigma: Array) -> Array:
        return self._mean(lambda *row: self.loss.mean_loss(*row[:3]), centre, V, sigma)

    def mean_error(self, centre: Array, V: Array, sigma: Array) -> Array:
        return self._mean(lambda *row: self.loss.mean_error(*row[:3]), centre, V, sigma)

    def _mean(self, of_rows: Callable[..., Array], bias: Array, V: Array, sigma: Array) -> Array:
        """`of_rows` takes the rows' own centre, V and σ, and their τ."""
        shape = sigma.shape
        bias, V, sigma = (np.broadcast_to(each, shape).ravel() for each in (bias, V, sigma))

        def at_nodes(i: NDArray[np.intp], tau: Array) -> Array:
            return of_rows(bias[i], tau * V[i], np.sqrt(tau) * sigma[i], tau)

        means = self.scales.rule_for(self.loss, V, sigma, bias).mean(at_nodes)
        return means.reshape(*means.shape[:-1], *shape)
