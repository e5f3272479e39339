"""The one form of problem that every solver takes, whatever the coordinates."""

from dataclasses import dataclass

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.rows import Rows
from rl_tui.engine.losses import Loss


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise over u:  Σ_i ℓ(h_i) + ½ Σ_j penalty_j u_j² − pull·u,  h = rows u + offset."""

    loss: Loss
    rows: Rows
    offset: Array
    penalty: Array
    pull: Array | float = 0.0

    @property
    def inverse_penalty(self) -> Array:
        """0 for a learned bias. It turns a squared imbalance into a gap."""
        return np.where(self.penalty > 0, 1 / self.penalty, 0.0)

    def margins(self, u: Array) -> Array:
        return self.rows @ u + self.offset

    def imbalance(self, u: Array, a: Array) -> Array:
        """What the multipliers `a` leave of stationarity: the gradient, if a = −ℓ′(h)."""
        return self.penalty * u - self.pull - a @ self.rows


@dataclass(frozen=True, eq=False)
class Solution:
    """A primal point u, and a multiplier a_i for each sample."""

    u: Array
    a: Array
    # It solves the problem with the penalty this many times larger, whose minimiser is as good.
    lam_factor: float = 1.0


def rms(values: Array) -> float:
    return float(np.sqrt(values @ values / max(values.size, 1)))


def into_domain(loss: Loss, a: Array) -> Array:
    """Clip multipliers to the values that −ℓ′ takes, where the dual is finite."""
    return np.clip(a, *loss.multiplier_bounds)
