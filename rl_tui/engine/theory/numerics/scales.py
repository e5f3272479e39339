"""Rows x = √τ z whose scale τ is drawn for each row, and quadrature rules over τ.

See docs/theory.md: Heavy tails.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.linalg import row_blocks
from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import Loss
from rl_tui.engine.losses.averages import nodes_between, with_edges

# Panels end where the density of log τ has fallen as a normal one does at these deviations.
LOW_DEVIATIONS, DEVIATION_STEP = (-6.8, -4.2, -2.0, 0.0), 2.2
# In log τ. The averages of a loss change on a scale of about 1.
WIDEST_PANEL, FARTHEST = 3.0, 120.0
# A rule ends where what remains of any integral is e^(−this) of it.
DEPTH = 21.0
# Around the τ at which a row's margin meets a kink, in deviations of the margin.
KINK_EDGES = np.array([-6.5, -3.0, 0.0, 3.0, 6.5])
# The nodes that are evaluated at once, so that their own rules over ω stay in the cache.
BATCH = 256


@dataclass(frozen=True)
class ScaleRule:
    """Nodes for several averages over τ, one average after another."""

    owner: NDArray[np.intp]  # the average that each node belongs to
    tau: Array
    weight: Array

    def mean(self, values: Callable[[NDArray[np.intp], Array], Array]) -> Array:
        """`values` takes some nodes' owners and τ. Its last axis is the nodes'."""
        batches = row_blocks(len(self.tau), BATCH)
        found = np.concatenate([values(self.owner[at], self.tau[at]) for at in batches], axis=-1)
        firsts = np.flatnonzero(np.diff(self.owner, prepend=-1))
        return np.add.reduceat(found * self.weight, firsts, axis=-1)


@dataclass(frozen=True)
class Scales:
    """The law of τ, whose mean is 1. Here τ = 1, and the rows are Gaussian."""

    @property
    def nodes(self) -> tuple[Array, Array]:
        """τ and its weights, for a bounded function that is smooth in log τ."""
        return np.ones(1), np.ones(1)

    def rule(self, V: Array) -> ScaleRule:
        """For smooth functions that grow at most as τ², and only until τV is about 1."""
        return ScaleRule(np.arange(len(V)), np.ones(len(V)), np.ones(len(V)))

    def rule_for(self, loss: Loss, V: Array, sigma: Array, shift: Array) -> ScaleRule:
        """For a loss's averages at the response τV, over ω = shift + √τ σξ."""
        return self.rule(V)


GAUSSIAN = Scales()


@dataclass(frozen=True)
class StudentScales(Scales):
    """τ = (ν − 2)/χ²_ν. Its rules work in t = log(τ/typical), whose density peaks at 0."""

    tail: float  # ν

    @property
    def typical(self) -> float:
        return (self.tail - 2) / self.tail

    def draw(self, rng: np.random.Generator, n: int) -> Array:
        return (self.tail - 2) / rng.chisquare(self.tail, n)

    @cached_property
    def nodes(self) -> tuple[Array, Array]:
        rule = self.rule(np.full(1, np.inf))
        return rule.tau, rule.weight

    def rule(self, V: Array) -> ScaleRule:
        return self._between(self._edges_up_to(V))

    def rule_for(self, loss: Loss, V: Array, sigma: Array, shift: Array) -> ScaleRule:
        """Where σ is small, a row's own pull τV decides its margin, so a kink is a step in τ."""
        edges = self._edges_up_to(V)
        for margin, pull in _landmarks(loss):
            with np.errstate(all="ignore"):
                tau = (margin - shift) / (V * pull)
                width = sigma * np.sqrt(tau) / np.abs(margin - shift)
                around = 2 * np.arcsinh(width[:, None] * KINK_EDGES / 2)
                around += np.log(tau / self.typical)[:, None]
            edges = with_edges(edges, np.where(tau[:, None] > 0, around, -np.inf))
        return self._between(edges)

    def _log_density(self, t: Array | float) -> Array:
        return -self.tail / 2 * (t + np.expm1(-t))

    def _edges_up_to(self, V: Array) -> Array:
        saturated = np.maximum(-np.log(self.typical * V), 0)
        return np.minimum(self._edges, saturated[:, None] + 1 + 2 * DEPTH / self.tail)

    @cached_property
    def _edges(self) -> Array:
        """As far as τ² times the density matters, which for ν ≤ 4 is everywhere."""
        unit = np.sqrt(2 / self.tail)
        t = unit * np.sinh(np.linspace(-2.8, 6, 177))
        deviations = np.sign(t) * np.sqrt(-2 * self._log_density(t))
        edges = list(np.interp(LOW_DEVIATIONS, deviations, t))
        while (last := edges[-1]) < FARTHEST and self._log_density(last) + 2 * last > -DEPTH:
            further = np.interp(np.interp(last, t, deviations) + DEVIATION_STEP, deviations, t)
            edges.append(min(further, last + WIDEST_PANEL))
        return np.array(edges)

    def _between(self, edges: Array) -> ScaleRule:
        t, widths = nodes_between(edges)
        weights = widths * np.exp(self._log_density(t))
        # A threshold stays exactly in place only if the weights sum to 1.
        weights /= weights.sum(axis=1, keepdims=True)
        used = weights != 0
        return ScaleRule(np.nonzero(used)[0], self.typical * np.exp(t[used]), weights[used])


def _landmarks(loss: Loss) -> list[tuple[float, float]]:
    """A margin and the force −ℓ′ there: at 0, where errors begin, and beside each kink."""
    kinks = loss.anatomy.kinks
    found = {(kink.at, -slope) for kink in kinks for slope in (kink.left, kink.right)}
    found.add((0.0, -float(loss.slope(np.zeros(1))[0])))
    return sorted(each for each in found if each[1])
