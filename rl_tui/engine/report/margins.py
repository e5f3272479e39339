"""A point's histograms, pooled over its repetitions and set against its theories."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rl_tui.engine.core.results import AVERAGED, Point, Result, Results, reasons_of
from rl_tui.engine.core.types import Array
from rl_tui.engine.experiments.margins.experiment import DENSITY, DISTANCE, LIMIT
from rl_tui.engine.experiments.margins.fits import ATOM, SIDES, TRAINING, UNBOUNDED
from rl_tui.engine.experiments.margins.histogram import BULK, Histogram
from rl_tui.engine.planning.repetitions import statistics_of
from rl_tui.engine.report.margin_distance import Distance, distance_between

Row = dict[str, Any]

MOST_BINS = 40
# An atom is worth a word from this share. Any density leaves a trace of one.
LEAST_ATOM = 1e-3
ROUNDING = 1e-6  # of a stored share


@dataclass(frozen=True, eq=False)
class PooledMargins:
    """The training or the test margins of one point."""

    at: Point
    side: str
    fits: list[Histogram]  # one for each repetition
    theories: dict[str, Histogram]
    blurs: dict[str, float]  # how far finite size may move each theory
    reasons: dict[str, set[str]]  # what each theory says of itself
    scalars: list[Row]  # the point's rows of the metrics that are one number a fit

    @cached_property
    def edges(self) -> Array:
        """Of the bins that are shown, which span the bulk of the fits and of each theory."""
        groups = [self.fits, *([each] for each in self.theories.values())]
        if not (ends := [end for group in groups for end in _bulk(group)]):
            return np.empty(0)
        finest = max(each.width for group in groups for each in group)
        width = max(finest, 2.0 ** math.ceil(math.log2((max(ends) - min(ends)) / MOST_BINS)))
        first, last = math.floor(min(ends) / width), math.ceil(max(ends) / width)
        return np.arange(first, last + 1, dtype=float) * width

    @cached_property
    def distances(self) -> dict[str, Distance]:
        return {
            name: distance_between(self.fits, theory, self.at, self.blurs[name])
            for name, theory in self.theories.items()
            if self.fits
        }

    @cached_property
    def atoms(self) -> list[float]:
        """The margins on which a share of the samples sits, in the fits or in a theory."""
        places = {x for each in (*self.fits, *self.theories.values()) for x in each.atoms}
        return [
            x
            for x in sorted(places)
            if max(self.atom(x)["mean"] or 0, 0, *(t.atoms[x] for t in self.theories.values()))
            >= LEAST_ATOM
        ]

    def atom(self, place: float) -> Row:
        """The fits' share on it."""
        return _statistics(np.array([each.atoms[place] for each in self.fits]))

    @cached_property
    def bins(self) -> list[Row]:
        """The fits' density in each bin that is shown."""
        densities = np.array([self.densities(each) for each in self.fits])
        return [
            {"margin": float(edge + width / 2), "width": float(width)}
            | _statistics(densities[:, k] if self.fits else np.empty(0))
            for k, (edge, width) in enumerate(zip(self.edges, np.diff(self.edges), strict=False))
        ]

    def densities(self, histogram: Histogram) -> Array:
        return np.diff(histogram.below(self.edges)) / np.diff(self.edges)

    def scalar(self, metric: str, theory: str) -> Row:
        """Empty if the point has no such metric."""
        rows = (x for x in self.scalars if (x["metric"], x["theory_kind"]) == (metric, theory))
        return next(rows, {})

    def rows(self) -> Iterator[Row]:
        for name in self._names:
            yield from self.density_rows(name)
            if found := self.distances.get(name):
                for metric, value in ((DISTANCE, found.value), (LIMIT, found.limit)):
                    yield self._blank(name, metric) | {"mean": value, "seeds": len(self.fits)}

    def overview(self) -> Iterator[Row]:
        """For each theory: the share of errors and of the atom, in the fits and in it."""
        for name in self._names:
            theory, distance = self.theories.get(name), self.distances.get(name)
            row = self._blank(name, DENSITY)
            for suffix, some in (("", self.fits), ("_theory", [theory] if theory else [])):
                errors = [each.errors for each in some]
                atoms = [sum(each.atoms.values()) for each in some if self.atoms]
                row["error" + suffix] = _statistics(np.array(errors))["mean"]
                row[ATOM + suffix] = _statistics(np.array(atoms))["mean"]
            yield row | {DISTANCE: distance and distance.value, LIMIT: distance and distance.limit}

    @property
    def _names(self) -> list[str]:
        """Of the theories that were asked for."""
        return list(dict.fromkeys(row["theory_kind"] for row in self.scalars))

    def density_rows(self, name: str) -> Iterator[Row]:
        blank, theory = self._blank(name, DENSITY), self.theories.get(name)
        predicted = self.densities(theory).tolist() if theory else [None] * len(self.bins)
        for measured, density in zip(self.bins, predicted, strict=True):
            row: Row = blank | measured | {"theory": density}
            if theory and (row["sem"] or 0) * row["width"] > ROUNDING:
                row["z"] = (row["mean"] - density) / row["sem"]
            yield row

    def _blank(self, theory: str, metric: str) -> Row:
        """With the status and the note of the atom, which a theory gives only with the rest."""
        emptied = _statistics(np.empty(0)) | {"theory": None, "z": None}
        return self.scalar(ATOM, theory) | emptied | {"metric": metric, "side": self.side}


def margins_at(results: Results, at: Point, scalars: list[Row]) -> Iterator[PooledMargins]:
    """Where only some fits have finite margins, their histogram would mislead, so there is none."""
    fits = [fit for _, fit in sorted(results.at("fit", at).items()) if fit["status"] in AVERAGED]
    stored = results.at("theory", at)
    theories = {x: stored[x] for x in (row["theory_kind"] for row in scalars) if x in stored}
    reasons = {name: reasons_of(found) for name, found in theories.items()}
    if not all(_histogram(fit, TRAINING) for fit in fits):
        scalars = [row | {"note": UNBOUNDED} for row in scalars]
    for side in SIDES:
        fitted = [histogram for fit in fits if (histogram := _histogram(fit, side))]
        fitted = fitted if len(fitted) == len(fits) else []
        laws = {name: law for name, x in theories.items() if (law := _histogram(x, side))}
        blurs = {name: theories[name]["details"]["blur"].get(side, 0.0) for name in laws}
        yield PooledMargins(at, side, fitted, laws, blurs, reasons, scalars)


def _histogram(result: Result, side: str) -> Histogram | None:
    stored: Mapping[str, Any] = result.get("details", {}).get("margins", {})
    return Histogram.from_stored(stored[side]) if side in stored else None


def _bulk(histograms: list[Histogram]) -> list[float]:
    """The ends of all but the tails of their sum; none if all is on atoms."""
    if not histograms or np.mean([each.shares.sum() for each in histograms]) < LEAST_ATOM:
        return []
    edges = np.unique(np.concatenate([each.edges for each in histograms]))
    below = np.sum([each.below(edges) for each in histograms], axis=0)
    low, high = np.searchsorted(below, below[-1] * BULK)
    reach = max(each.width for each in histograms)
    return [float(max(edges[low - 1], edges[low] - reach)), float(edges[high])]


def _statistics(samples: Array) -> Row:
    return dict.fromkeys(("mean", "std", "sem", "seeds")) | statistics_of(samples.tolist())
