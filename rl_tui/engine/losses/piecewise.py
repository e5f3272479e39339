"""The prox and the quadrature of any convex loss, split at its kinks.

Where the slope jumps, a whole band of ω has its prox on the kink, with g = 1/V. Elsewhere
ω = z + Vℓ′(z) rises with z = prox(ω), so either can be the variable of integration.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.anatomy import Kink, beside
from rl_tui.engine.losses.averages import XI_EDGES, Nodes, Pointwise, density, legendre

QUANTILES = np.concatenate([[-12.0], XI_EDGES, [12.0]])
NODES = 12
# On a panel over which z moves by less than this share, z has too few digits to integrate over.
THIN = 1e-4


def prox(
    slope: Pointwise, curvature: Pointwise, kinks: tuple[Kink, ...], omega: Array, V: Array | float
) -> Array:
    """Newton's method between the right two kinks, and bisection where that is slow."""
    shape = np.broadcast_shapes(np.shape(omega), np.shape(V))
    omega, V = (np.broadcast_to(part, shape).ravel() for part in (omega, V))
    low, high = np.full(omega.shape, -np.inf), np.full(omega.shape, np.inf)
    for kink in kinks:
        low = np.where(omega >= kink.at + V * kink.left, kink.at, low)
        high = np.where(omega <= kink.at + V * kink.right, np.minimum(high, kink.at), high)
    with np.errstate(all="ignore"):
        z, inside = omega, (beside(low, 1), beside(high, -1))
        for _ in range(3):
            z = np.clip(z, *inside)
            stiffness = 1 + V * curvature(z)
            step = (omega - z - V * slope(z)) / stiffness
            z = z + step
        settled = (np.abs(step) <= 1e-12 * (1 + np.abs(z))) & np.isfinite(z + stiffness)
        if (slow := ~settled & (low < high)).any():
            z[slow] = _bisect(slope, omega[slow], V[slow])
    return np.where(low < high, np.clip(z, low, high), low).reshape(shape)


def _bisect(slope: Pointwise, omega: Array, V: Array) -> Array:
    # The root of z + Vℓ′(z) = ω lies between ω and an explicit step from it. Bisecting asinh(z)
    # covers a bracket of any width.
    far = np.clip(omega - V * slope(omega), -1e150, 1e150)
    low, high = np.arcsinh(np.minimum(omega, far)), np.arcsinh(np.maximum(omega, far))
    for _ in range(64):
        middle = (low + high) / 2
        z = np.sinh(middle)
        beyond = z + V * slope(z) > omega
        low, high = np.where(beyond, low, middle), np.where(beyond, middle, high)
    return z


@dataclass(frozen=True)
class Fields:
    """ω = shift + centre + σξ, and V: columns with one row for each average, or each panel."""

    centre: Array
    V: Array
    sigma: Array
    shift: Array

    def __getitem__(self, rows: NDArray[np.intp]) -> "Fields":
        return Fields(self.centre[rows], self.V[rows], self.sigma[rows], self.shift[rows])

    def offset(self, z: Array | float) -> Array:
        """z less the mean of ω, with no digit lost where z is near the shift."""
        return (z - self.shift) - self.centre

    def xi(self, z: Array | float, f: Array) -> Array:
        return (self.offset(z) - self.V * f) / self.sigma


# The average that each panel belongs to, and the panels' nodes.
Panels = tuple[NDArray[np.intp], Nodes]


class PiecewiseQuadrature:
    """Gauss-Legendre on each overlap of a piece of the loss with a stretch of the Gaussian."""

    def __init__(
        self,
        slope: Pointwise,
        curvature: Pointwise,
        prox: Callable[[Array, Array], Array],
        kinks: tuple[Kink, ...],
        edges: Array,
    ) -> None:
        self.slope, self.curvature, self.prox = slope, curvature, prox
        self.jumps = [kink for kink in kinks if kink.left != kink.right]
        left, right = np.array([slope(edges)] * 2, dtype=float)
        for kink in kinks:
            left[edges == kink.at], right[edges == kink.at] = kink.left, kink.right
        # The margin and the force f = −ℓ′ at the two ends of each piece.
        self.low, self.f_low = np.append(-np.inf, edges), np.append(0.0, -right)
        self.high, self.f_high = np.append(edges, np.inf), np.append(-left, 0.0)

    def integrate(
        self,
        total: Callable[[Nodes], Array],
        centre: Array,
        V: Array,
        sigma: Array,
        shift: Array | float = 0.0,
    ) -> Array:
        """Sum `total` over the panels of each element. Its last axes are the elements'."""
        parts = np.broadcast_arrays(centre, V, sigma, shift)
        fields = Fields(*(part.reshape(-1, 1) for part in parts))
        with np.errstate(all="ignore"):
            groups = self._between_kinks(fields) + [_on_kink(kink, fields) for kink in self.jumps]
            totals = np.concatenate([total(nodes) for _, nodes in groups], axis=-1)
        owners = np.concatenate([owner for owner, _ in groups])
        sums = np.zeros((parts[0].size, *totals.shape[:-1]))
        np.add.at(sums, owners, totals.T)
        return sums.T.reshape(totals.shape[:-1] + parts[0].shape)

    def _between_kinks(self, fields: Fields) -> list[Panels]:
        marks = self.prox(fields.shift + fields.centre + fields.sigma * QUANTILES, fields.V)
        first, last = fields.xi(self.low, self.f_low), fields.xi(self.high, self.f_high)
        overlap = (last[:, :, None] > QUANTILES[:-1]) & (first[:, :, None] < QUANTILES[1:])
        owner, piece, stretch = np.nonzero(overlap)
        ends = stretch[:, None] + np.arange(2)
        low, high = self.low[piece, None], self.high[piece, None]
        first, last = first[owner, piece, None], last[owner, piece, None]
        z = np.clip(marks[owner[:, None], ends], low, high)
        z = np.where(QUANTILES[ends] <= first, low, np.where(QUANTILES[ends] >= last, high, z))
        xi = np.clip(QUANTILES[ends], first, last)
        thin = z[:, 1] - z[:, 0] < THIN * (1 + np.abs(z[:, 0]))
        inside = beside(low[thin], 1), beside(high[thin], -1)
        return [
            (owner[~thin], self._over_z(fields[owner[~thin]], z[~thin])),
            (owner[thin], self._over_xi(fields[owner[thin]], xi[thin], z[thin], inside)),
        ]

    def _over_z(self, fields: Fields, ends: Array) -> Nodes:
        z, dz = _spread(ends)
        f = -self.slope(z)
        xi = fields.xi(z, f)
        mass = dz * density(xi) / fields.sigma
        g_weight = mass * self.curvature(z)
        return Nodes(z, xi, f, mass + fields.V * g_weight, g_weight)

    def _over_xi(
        self, fields: Fields, ends: Array, z_ends: Array, inside: tuple[Array, Array]
    ) -> Nodes:
        """z is all but linear in ξ here, and one Newton step gives f to full precision."""
        xi, dxi = _spread(ends)
        z = np.clip(_spread(z_ends)[0], *inside)
        slope, curvature, V = self.slope(z), self.curvature(z), fields.V
        moved, stiffness = fields.offset(z) - fields.sigma * xi, 1 + V * curvature
        f = (curvature * moved - slope) / stiffness
        z = z - (moved + V * slope) / stiffness
        weight, curvature = dxi * density(xi), self.curvature(np.clip(z, *inside))
        return Nodes(z, xi, f, weight, weight * curvature / (1 + V * curvature))


def _on_kink(kink: Kink, fields: Fields) -> Panels:
    """The band of ω that stays on a jump. It is integrated over f, so it may be of any width."""
    marks = (fields.offset(kink.at) - fields.sigma * QUANTILES[::-1]) / fields.V
    marks = np.clip(marks, -kink.right, -kink.left)
    owner, stretch = np.nonzero(np.diff(marks) > 0)
    f, df = _spread(marks[owner[:, None], stretch[:, None] + np.arange(2)])
    fields = fields[owner]
    xi = fields.xi(kink.at, f)
    g_weight = df * density(xi) / fields.sigma
    return owner, Nodes(np.full_like(f, kink.at), xi, f, fields.V * g_weight, g_weight)


def _spread(ends: Array) -> tuple[Array, Array]:
    """Nodes and weights between the two columns."""
    nodes, weights = legendre(NODES)
    width = np.diff(ends)
    return ends[:, :1] + width * nodes, width * weights
