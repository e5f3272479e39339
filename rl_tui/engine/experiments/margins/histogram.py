"""Histograms that can be compared exactly, though each was made without knowing of the others.

A bin's width is a power of 2 and its edges are multiples of that, so finer bins add up to coarser.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rl_tui.engine.core.packing import pack_singles, unpack_singles
from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import Loss

Cdf = Callable[[Array], Array]

# A margin this near to a special one sits on it. The solvers leave such margins within 1e-8.
ON_IT = 1e-5
# At least this many bins span the margins between these quantiles. Those that lie farther out
# than that span again are counted in the outermost bins.
FEWEST_BINS, BULK = 64, np.array([0.005, 0.995])
FINEST = 1e-7  # of a bin, beside the size of its margins
# An edge belongs to the bin below it, even after rounding.
NUDGE = 1e-6
NEGLIGIBLE = 1e-9


def special_margins(loss: Loss) -> tuple[float, ...]:
    """Where a whole share of the training margins may sit: on a jump of ℓ′, or at an exact fit."""
    anatomy = loss.anatomy
    places = (*(kink.at for kink in anatomy.jumps), anatomy.best_from, anatomy.best_to)
    return tuple(sorted({round(float(x), 6) for x in places if math.isfinite(x)}))


@dataclass(frozen=True, eq=False)
class Histogram:
    """`shares[k]` is that of the margins in (first + k, first + k + 1] × width, less the atoms."""

    width: float
    first: int
    shares: Array
    atoms: Mapping[float, float]

    @classmethod
    def of_samples(cls, margins: Array, special: Sequence[float] = ()) -> "Histogram":
        count, atoms = len(margins), {}
        for place in special:
            on_it = np.abs(margins - place) <= ON_IT
            margins, atoms[place] = margins[~on_it], float(on_it.sum() / count)
        if not len(margins):
            return cls(0.0, 0, np.empty(0), atoms)
        ordered = np.sort(margins)
        return cls._binned(
            lambda h: np.searchsorted(ordered, h, "right") / count,
            np.quantile(ordered, BULK),
            len(ordered) / count,
            atoms,
        )

    @classmethod
    def of_law(cls, cdf: Cdf, special: Sequence[float] = ()) -> "Histogram":
        windows = {place: cdf(place + np.array([-ON_IT, ON_IT])) for place in special}
        atoms = {place: float(top - bottom) for place, (bottom, top) in windows.items()}
        if (rest := 1 - sum(atoms.values())) < NEGLIGIBLE:
            return cls(0.0, 0, np.empty(0), atoms)

        def without_atoms(h: Array) -> Array:
            below = cdf(h)
            return below - sum(np.clip(below, *ends) - ends[0] for ends in windows.values())

        return cls._binned(without_atoms, _quantiles(without_atoms, rest * BULK), rest, atoms)

    @classmethod
    def _binned(cls, cdf: Cdf, bulk: Array, total: float, atoms: dict[float, float]) -> "Histogram":
        low, high = map(float, bulk)
        finest = FINEST * max(abs(low), abs(high), 1e-30)
        width = 2.0 ** math.floor(math.log2(max((high - low) / FEWEST_BINS, finest)))
        first = math.floor((2 * low - high) / width) - 1
        inner = np.arange(first + 1, math.ceil((2 * high - low) / width) + 1)
        shares = np.diff(cdf((inner + NUDGE) * width), prepend=0, append=total)
        used = np.flatnonzero(shares > NEGLIGIBLE * total)
        return cls(
            width, first + int(used[0]), np.maximum(shares[used[0] : used[-1] + 1], 0), atoms
        )

    @property
    def edges(self) -> Array:
        return (self.first + np.arange(len(self.shares) + 1, dtype=float)) * self.width

    @property
    def errors(self) -> float:
        """The share up to 0."""
        return float(self.below(np.zeros(1))[0]) + sum(x for h, x in self.atoms.items() if h <= 0)

    def below(self, edges: Array) -> Array:
        """The share up to each of these multiples of its width, less the atoms."""
        totals = np.append(0.0, np.cumsum(self.shares))
        return totals[np.searchsorted(self.edges[1:], edges, "right")]

    def stored(self) -> dict[str, Any]:
        shares, atoms = pack_singles(self.shares), list(self.atoms.items())
        return {"width": self.width, "first": self.first, "shares": shares, "atoms": atoms}

    @classmethod
    def from_stored(cls, kept: Mapping[str, Any]) -> "Histogram":
        shares = unpack_singles(kept["shares"])
        return cls(kept["width"], kept["first"], shares, dict(kept["atoms"]))


def cumulative(histograms: Sequence[Histogram]) -> tuple[Array, Array]:
    """Margins h at which all are known, and each one's share up to h, as a row.

    Each h comes twice: just below it, and then with any atom on it.
    """
    width = max(each.width for each in histograms) or 1.0
    places = [place for each in histograms for place in each.atoms]
    edges = [np.ceil(each.edges / width) * width for each in histograms]
    h = np.unique(np.concatenate([*edges, places]))
    table = np.repeat([each.below(np.floor(h / width) * width) for each in histograms], 2, axis=1)
    for row, each in zip(table, histograms, strict=True):
        for place, share in each.atoms.items():
            row[2 * np.searchsorted(h, place) + 1 :] += share
    return np.repeat(h, 2), table


def _quantiles(cdf: Cdf, levels: Array) -> Array:
    """By bisection on a scale that is logarithmic on either side of 0."""
    least = 1e-30
    low, high = np.full((2, len(levels)), [[-140.0], [140.0]])
    for _ in range(34):
        middle = (low + high) / 2
        beyond = cdf(least * np.sinh(middle)) >= levels
        low, high = np.where(beyond, low, middle), np.where(beyond, middle, high)
    return least * np.sinh(high)
