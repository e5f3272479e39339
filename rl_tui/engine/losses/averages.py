"""The Gaussian averages that the theory needs of a loss, and a quick rule for them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Protocol

import numpy as np

from rl_tui.engine.core.types import Array


@dataclass(frozen=True)
class Averages:
    """Means over ω = centre + σξ of f = (prox(ω) − ω)/V and g = −∂f/∂ω ≥ 0.

    The first three are the fixed point's. By Stein's lemma and ∂f/∂V = −fg, the rest give all
    their derivatives in (centre, σ, V), so a loss needs no third derivative.
    """

    f: Array
    f2: Array
    g: Array
    g_xi: Array  # E[g ξ]
    g_xi2: Array  # E[g (ξ² − 1)]
    gf: Array
    gf_xi: Array
    gf2: Array


@dataclass(frozen=True)
class Nodes:
    """A quadrature rule for each of several averages: one row an average."""

    z: Array  # prox(ω)
    xi: Array
    f: Array
    weight: Array
    g_weight: Array  # weight × g


@dataclass(frozen=True)
class Panels:
    """A rule for ∫ dω, with the prox and f at its nodes: one row an integral."""

    omega: Array
    widths: Array
    z: Array
    f: Array


def with_edges(marks: Array, more: Array) -> Array:
    """Each row's sorted marks, and those of `more`, moved into their range."""
    return np.sort(np.hstack([marks, np.clip(more, marks[:, :1], marks[:, -1:])]), axis=1)


def nodes_between(edges: Array) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights on each row's panels."""
    (nodes, weights), widths = legendre(8), np.diff(edges, axis=1)[:, :, None]
    shape = len(edges), -1
    return (edges[:, :-1, None] + widths * nodes).reshape(shape), (widths * weights).reshape(shape)


def density(t: Array) -> Array:
    """The standard normal density φ."""
    return np.exp(-0.5 * t * t) / np.sqrt(2 * np.pi)


@cache
def legendre(count: int) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


@cache
def hermite(count: int) -> tuple[Array, Array]:
    """Gauss-Hermite nodes and weights for a standard normal variable."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes, weights / weights.sum()


def g_moments(g_weight: Array, f: Array, xi: Array) -> list[Array]:
    """The six averages that hold g, from a rule whose weights include it."""
    g = g_weight.sum(axis=-1)
    with_xi, with_f = g_weight * xi, g_weight * f
    return [
        g,
        with_xi.sum(axis=-1),
        np.vecdot(with_xi, xi) - g,
        with_f.sum(axis=-1),
        np.vecdot(with_f, xi),
        np.vecdot(with_f, f),
    ]


def moments(nodes: Nodes) -> Array:
    """The fields of `Averages`, stacked."""
    with_f = nodes.weight * nodes.f
    plain = [with_f.sum(axis=-1), np.vecdot(with_f, nodes.f)]
    return np.array(plain + g_moments(nodes.g_weight, nodes.f, nodes.xi))


Pointwise = Callable[[Array], Array]


class Rule(Protocol):
    def integrate(
        self,
        total: Callable[[Nodes], Array],
        centre: Array,
        V: Array,
        sigma: Array,
        shift: Array | float = 0.0,
    ) -> Array: ...


# Panels end at these quantiles of ξ, and at these distances from the bend of the loss.
XI_EDGES = np.array([-8.6, -5.6, -3.4, -1.6, 0.0, 1.6, 3.4, 5.6, 8.6])
Z_EDGES = np.array([-34.0, -19.0, -10.0, -5.5, -2.8, -0.9, 0.9, 2.8, 5.5, 10.0, 19.0, 34.0])


@dataclass(frozen=True)
class Quadrature:
    """Rules for a loss with one smooth bend, of width 1, and an exponential tail."""

    slope: Pointwise
    curvature: Pointwise
    prox: Callable[[Array, Array], Array]
    # Up to each σ, the loss is smooth enough on the Gaussian's scale for that many nodes.
    hermite_nodes: tuple[tuple[float, int], ...] = ((0.5, 20),)
    panel_nodes: int = 11

    def narrow(self, count: int, centre: Array, V: Array, sigma: Array) -> Nodes:
        """Gauss-Hermite in ω."""
        xi, weight = hermite(count)
        z = self.prox(centre + sigma * xi, V)
        curvature = self.curvature(z)
        return Nodes(z, xi, -self.slope(z), weight, weight * curvature / (1 + V * curvature))

    def wide(self, centre: Array, V: Array, sigma: Array) -> Nodes:
        """Composite Gauss-Legendre in z = prox(ω), where ω = z + Vℓ′(z) needs no root.

        The panels resolve both the Gaussian, however wide, and the bend, which lies where Vℓ′
        falls to the size of σ.
        """
        omega = np.hstack([centre + sigma * XI_EDGES, np.zeros_like(V)])
        marks = self.prox(omega, np.hstack([np.repeat(V, XI_EDGES.size, axis=1), V / sigma]))
        quantiles, bend = marks[:, :-1], marks[:, -1:]
        around = np.clip(bend + Z_EDGES, quantiles[:, :1], quantiles[:, -1:])
        edges = np.sort(np.hstack([quantiles, around]), axis=1)[:, :, None]
        widths = np.diff(edges, axis=1)
        unit_nodes, unit_weights = legendre(self.panel_nodes)
        z = (edges[:, :-1] + widths * unit_nodes).reshape(len(V), -1)
        f = -self.slope(z)
        xi = (z - V * f - centre) / sigma
        mass = (widths * unit_weights).reshape(z.shape) * np.exp(-0.5 * xi * xi)
        mass /= np.sqrt(2 * np.pi) * sigma
        g_weight = mass * self.curvature(z)
        return Nodes(z, xi, f, mass + V * g_weight, g_weight)

    def integrate(
        self,
        total: Callable[[Nodes], Array],
        centre: Array,
        V: Array,
        sigma: Array,
        shift: Array | float = 0.0,
    ) -> Array:
        """Apply `total` to the right rule for each element. Its last axis is the elements'."""
        centre, V, sigma = np.broadcast_arrays(shift + centre, V, sigma)
        columns = [part.reshape(-1, 1) for part in (centre, V, sigma)]
        rules: list[Callable[..., Nodes]] = [partial(self.narrow, n) for _, n in self.hermite_nodes]
        rules.append(self.wide)
        tiers = np.searchsorted([most for most, _ in self.hermite_nodes], sigma.ravel())
        groups = [(np.flatnonzero(tiers == tier), rule) for tier, rule in enumerate(rules)]
        totals = [
            total(rule(*(column[rows] for column in columns))) for rows, rule in groups if rows.size
        ]
        order = np.argsort(np.concatenate([rows for rows, _ in groups]))
        stacked = np.concatenate(totals, axis=-1)[..., order]
        return stacked.reshape(stacked.shape[:-1] + sigma.shape)
