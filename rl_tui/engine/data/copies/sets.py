"""Rows that repeat other rows, exactly or nearly, and so flatter a test error."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.data.cache.digests import blocks
from rl_tui.engine.data.copies.neighbours import Indices, Points, nearest
from rl_tui.engine.data.copies.sketch import Sketch

# Only a row with a copy is flattered, so under this share of them a test error of 0.25 reads
# as 0.23 at worst, if such rows are no harder than others. Real pools often have a few percent.
MANY = 0.08
LARGEST_SET = 32  # more rows than this are a cluster
_FEWEST_SETS = 10  # rows that make up over a tenth of the pool are a cluster too
_CLOSE = 0.6  # copies lie within this share of the distance to other rows
_BEYOND = 16  # the neighbours past a gap, which tell how wide a gap is usual there
_FALSE_SHARE = 0.05  # of many finds may be due to chance
_FEW = 10  # fewer finds than this are held to a smaller share, so that a clean pool has none
_DECOY_MARGIN = 10  # a decoy this many times likelier than a find still counts against it
_DECOY_TREES = 2  # decoys need only a rough count


@dataclass(frozen=True)
class Copies:
    sets: NDArray[np.int64]  # for each row, a code 0 … G − 1 that it shares with its copies
    exact: int  # rows that exactly repeat an earlier row
    near: int  # further rows that nearly do, so that exact + near = N − G

    @property
    def share(self) -> float:
        """Of the rows, those that have a copy. Only these can be tested on what a fit has seen."""
        return float(np.mean(np.bincount(self.sets)[self.sets] > 1))

    @property
    def are_many(self) -> bool:
        """Whether they deserve a caution beside a test error."""
        return self.share >= MANY


def find_copies(rows: np.ndarray) -> Copies:
    """Among N × p finite numbers. Sets are numbered in the order of their first rows."""
    distinct, codes = np.unique(_first_equal(rows), return_inverse=True)
    firsts, sets = np.unique(_first_near(rows, distinct), return_inverse=True)
    return Copies(sets[codes], len(rows) - len(distinct), len(distinct) - len(firsts))


def _first_equal(rows: np.ndarray) -> Indices:
    """For each row, the first that equals it."""
    seen: dict[bytes, int] = {}
    firsts = np.empty(len(rows), np.int64)
    for block in blocks(*rows.shape):
        part = rows[block]
        if part.dtype.kind == "f":
            part = np.add(part, 0.0, dtype=np.float64)  # −0 + 0 is +0
        for index, row in enumerate(np.ascontiguousarray(part), block.start):
            firsts[index] = seen.setdefault(hashlib.sha256(row).digest(), index)
    return firsts


def _first_near(rows: np.ndarray, distinct: Indices) -> Indices:
    """For each distinct row, the first of its set, as a place in `distinct`."""
    alone = np.arange(len(distinct))
    if len(distinct) < _FEWEST_SETS:
        return alone
    firsts = _first_in_sketch(sketch := Sketch(rows, distinct), len(distinct))
    if np.array_equal(firsts, alone) or (rest := sketch.without_categories()) is None:
        return firsts
    # The few rows that share all their categories stand apart, but copies share their numbers too.
    pairs = [firsts, _first_in_sketch(rest, len(distinct))]
    _, places, codes = np.unique(pairs, axis=1, return_index=True, return_inverse=True)
    return places[codes]


def _first_in_sketch(sketch: Sketch, size: int) -> Indices:
    firsts = np.arange(size)
    if not sketch.varying:  # the rows differ by less than a float can square
        return firsts
    count = min(LARGEST_SET + _BEYOND, size - 1)
    neighbours, distances = nearest(sketch.points(), count)
    inside, chances = _gaps(distances, sketch.varying)
    if not len(_beyond_chance(chances, decoys=np.empty(0))):
        return firsts
    # Categories and sparse columns make gaps of their own, and so they do when shuffled.
    _, distances = nearest(sketch.shuffled_points(), count, _DECOY_TREES)
    _, decoys = _gaps(distances, sketch.varying)
    copied = _beyond_chance(chances, decoys)
    taken = np.zeros(size, bool)
    # Each set lies around one row and is never extended, so sets cannot chain.
    for row in copied[np.argsort(-inside[copied], kind="stable")]:
        if not taken[row]:
            members = np.append(neighbours[row, : inside[row]], row)
            members = members[~taken[members]]
            firsts[members], taken[members] = members.min(), True
    return firsts


def _gaps(distances: Points, columns: int) -> tuple[Indices, Array]:
    """For each row, how many neighbours lie before its clearest gap, and that gap's chance.

    Where the density is smooth in D dimensions, the steps m log(d[m + 1] / d[m]) between a row's
    neighbours are independent exponentials of mean 1/D. So one step against the sum of the next
    few is an F test, whatever the density and D.
    """
    size, count = distances.shape
    ranks = np.arange(1, count)
    steps = ranks * np.diff(np.log(distances))
    # A small class far from the rest is isolated, but no tighter than the pool is elsewhere.
    usual = np.median(distances[:, -1])
    inside, chances = np.zeros(size, np.int64), np.ones(size)
    for rank in range(1, max(2, min(LARGEST_SET, size // _FEWEST_SETS))):
        close = distances[:, :rank].mean(axis=1) <= _CLOSE * np.minimum(distances[:, rank], usual)
        beyond = steps[close, rank : rank + _BEYOND]
        width = beyond.shape[1]
        total = np.maximum(beyond.sum(axis=1), width / columns)  # D is at most p, despite ties
        chance = np.ones(size)
        # The ranks share one test between them: the inverses of m (m + 1) sum to 1.
        chance[close] = rank * (rank + 1) * (1 + steps[close, rank - 1] / total) ** -width
        inside[chance < chances] = rank
        chances = np.minimum(chances, chance)
    return inside, chances


def _beyond_chance(chances: Array, decoys: Array) -> Indices:
    """The rows that pass Benjamini and Hochberg's rule, with decoys counted as false finds."""
    order = np.argsort(chances, kind="stable")
    levels = chances[order]
    decoys = decoys[decoys < 1]
    false = len(levels) * levels + np.searchsorted(np.sort(decoys), _DECOY_MARGIN * levels)
    finds = np.arange(1, len(levels) + 1)
    passing = np.flatnonzero(false / finds <= _FALSE_SHARE * finds / (finds + _FEW))
    return order[: passing.max(initial=-1) + 1]
