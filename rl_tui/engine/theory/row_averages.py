"""The Gaussian averages of a loss for every row of a pool, under random labels.

See docs/theory.md: The sample-resolved theory.
"""

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import Loss
from rl_tui.engine.losses.logistic import Logistic

# The lattice in log V and log σ. Cubic interpolation on it is good to about 1e-5.
SPACING, LOWEST, POINTS = 0.2, -20.0, 350
# A cell is rough if interpolation misses its middle by this share.
ROUGH = 3e-5
# The rows of the lattice.
FORCES, LOSS = slice(2), slice(2, 3)


class RowAverages:
    """a = E[g], e = E[f²] and the mean loss above its infimum, at ω = σξ.

    Closed forms are used as they are. Quadrature for each of 10,000 rows would be slow, so it is
    done on a lattice, filled in where rows fall. The averages may be too abrupt to interpolate,
    as at a kink, so each cell is tested, and the rows in a rough one are integrated after all.
    """

    def __init__(self, loss: Loss) -> None:
        self.loss = loss
        self.closed_form = type(loss).averages is not Loss.averages
        # Only the logistic averages are known to be gentle. The others get a finer lattice.
        self.gentle = type(loss) is Logistic
        refinement = 1 if self.gentle or self.closed_form else 4
        self.spacing, self.points = SPACING / refinement, POINTS * refinement
        self.lattice = np.zeros((3, self.points**2))
        self.known = np.zeros(self.points**2, dtype=bool)
        self.tested, self.rough = np.zeros((2, self.points**2), dtype=bool)

    def forces(self, x: Array) -> Array:
        """a and e, at x = (log V, log σ)."""
        return self._exact_forces(x) if self.closed_form else self._read(x, FORCES)

    def mean_loss(self, x: Array) -> Array:
        return self._exact_loss(x) if self.closed_form else self._read(x, LOSS)[0]

    def _exact_forces(self, x: Array) -> Array:
        mean = self.loss.averages(np.zeros(x.shape[1]), *np.exp(x))
        return np.array([mean.g, mean.f2])

    def _exact_loss(self, x: Array) -> Array:
        return self.loss.mean_loss(np.zeros(x.shape[1]), *np.exp(x)) - self.loss.infimum

    def _exact(self, x: Array) -> Array:
        return np.vstack([self._exact_forces(x), self._exact_loss(x)])

    def _read(self, x: Array, which: slice) -> Array:
        position = np.clip(np.nan_to_num(x - LOWEST) / self.spacing, 1, self.points - 3)
        values = self._interpolate(position, which)
        if not self.gentle:
            rough = self._is_rough(position.astype(int))
            if rough.any():
                exact = self._exact_forces if which == FORCES else self._exact_loss
                values[:, rough] = exact(x[:, rough])
        return values

    def _is_rough(self, cell: NDArray[np.intp]) -> NDArray[np.bool_]:
        corner = cell[0] * self.points + cell[1]
        new = np.unique(corner[~self.tested[corner]])
        if new.size:
            middle = np.array(np.divmod(new, self.points)) + 0.5
            exact = self._exact(LOWEST + self.spacing * middle)
            error = np.abs(self._interpolate(middle, slice(None)) - exact)
            self.rough[new], self.tested[new] = np.any(error > ROUGH * exact + 1e-200, axis=0), True
        return self.rough[corner]

    def _interpolate(self, position: Array, which: slice) -> Array:
        cell = position.astype(int)
        corner = cell[0] * self.points + cell[1]
        offsets = np.add.outer(np.arange(-1, 3) * self.points, np.arange(-1, 3))[:, :, None]
        needed = np.unique(np.flatnonzero(np.bincount(corner)) + offsets)
        missing = needed[~self.known[needed]]
        if missing.size:
            exact = self._exact(LOWEST + self.spacing * np.array(np.divmod(missing, self.points)))
            self.lattice[:, missing] = np.log(np.maximum(exact, 1e-300))
            self.known[missing] = True
        u = position - cell
        outer, inner = u * (u - 1) / 6, (u + 1) * (u - 2) / 2
        lagrange = np.array([outer * (2 - u), inner * (u - 1), -inner * u, outer * (u + 1)])
        values = self.lattice[which].take(corner + offsets, axis=1)
        return np.exp(np.einsum("kijn,in,jn->kn", values, lagrange[:, 0], lagrange[:, 1]))
