"""The Gaussian averages of a loss for every row of a pool, under random labels."""

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import Loss

# The lattice in log V and log σ. Cubic interpolation on it is good to about 1e-5.
SPACING, LOWEST, POINTS = 0.2, -20.0, 350


class RowAverages:
    """a = E[g], e = E[f²] and the mean loss at ω = σξ.

    Closed forms are used as they are. Quadrature for each of 10,000 rows would be slow, so it is
    done on a lattice, filled in where rows fall.
    """

    def __init__(self, loss: Loss) -> None:
        self.loss = loss
        self.closed_form = type(loss).averages is not Loss.averages
        self.lattice = np.zeros((3, POINTS * POINTS))
        self.known = np.zeros(POINTS * POINTS, dtype=bool)

    def forces(self, x: Array) -> Array:
        """a and e, at x = (log V, log σ)."""
        return self._exact_forces(x) if self.closed_form else self._read(x, slice(2))

    def mean_loss(self, x: Array) -> Array:
        return self._exact_loss(x) if self.closed_form else self._read(x, slice(2, 3))[0]

    def _exact_forces(self, x: Array) -> Array:
        mean = self.loss.averages(np.zeros(x.shape[1]), *np.exp(x))
        return np.array([mean.g, mean.f2])

    def _exact_loss(self, x: Array) -> Array:
        return self.loss.mean_loss(np.zeros(x.shape[1]), *np.exp(x))

    def _read(self, x: Array, which: slice) -> Array:
        position = np.clip(np.nan_to_num(x - LOWEST) / SPACING, 1, POINTS - 3)
        cell = position.astype(int)
        corner = cell[0] * POINTS + cell[1]
        offsets = np.add.outer(np.arange(-1, 3) * POINTS, np.arange(-1, 3))[:, :, None]
        needed = np.unique(np.flatnonzero(np.bincount(corner)) + offsets)
        missing = needed[~self.known[needed]]
        if missing.size:
            nodes = LOWEST + SPACING * np.array(np.divmod(missing, POINTS))
            exact = np.vstack([self._exact_forces(nodes), self._exact_loss(nodes)])
            self.lattice[:, missing] = np.log(np.maximum(exact, 1e-300))
            self.known[missing] = True
        u = position - cell
        outer, inner = u * (u - 1) / 6, (u + 1) * (u - 2) / 2
        lagrange = np.array([outer * (2 - u), inner * (u - 1), -inner * u, outer * (u + 1)])
        values = self.lattice[which].take(corner + offsets, axis=1)
        return np.exp(np.einsum("kijn,in,jn->kn", values, lagrange[:, 0], lagrange[:, 1]))
