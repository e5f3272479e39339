"""Each point's nearest neighbours: exactly among few points, and nearly so among many."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float32]
Indices = NDArray[np.int64]

LEAF_SIZE = 500  # this many points are compared in all pairs
_ROUNDING = 1e-5  # of a squared distance, relative to the point's squared norm


def nearest(points: Points, count: int, most_trees: int = 16) -> tuple[Indices, Points]:
    """The indices of `count` neighbours of each point, nearest first, and their distances.

    Points are compared within the leaves of several random trees. `count` must be under half a
    leaf, and under the number of points. A distance lost in rounding is raised to that level.
    """
    size = len(points)
    rng = np.random.default_rng(0)
    norms = np.einsum("ij,ij->i", points, points)
    found = np.zeros((size, count), np.int64)
    squares = np.full((size, count), np.inf, np.float32)
    # Each level of a tree may part two neighbours, so deeper trees must be more numerous.
    depth = max(0, math.ceil(math.log2(size / LEAF_SIZE)))
    in_leaf = np.zeros(size, bool)
    for _ in range(min(depth + 1, most_trees)):
        for leaf in _leaves(points, np.arange(size), rng):
            inside = points[leaf]
            among = (-2 * inside) @ inside.T
            among += norms[leaf]
            among += norms[leaf, None]
            np.fill_diagonal(among, np.inf)
            in_leaf[leaf] = True
            # A known neighbour that is in this leaf would be listed twice.
            known = np.where(in_leaf[found[leaf]], np.inf, squares[leaf])
            in_leaf[leaf] = False
            offered = np.hstack([known, among])
            best = _places_of_least(offered, count)
            squares[leaf] = np.take_along_axis(offered, best, 1)
            kept = np.take_along_axis(found[leaf], np.minimum(best, count - 1), 1)
            found[leaf] = np.where(best < count, kept, leaf[np.maximum(best - count, 0)])
    order = np.argsort(squares)
    floor = _ROUNDING * np.maximum(norms, norms.mean())[:, None]
    distances = np.sqrt(np.maximum(np.take_along_axis(squares, order, 1), floor))
    return np.take_along_axis(found, order, 1), distances


def _places_of_least(squares: Points, count: int) -> Indices:
    """In each row, to four digits. A place rides in the last bits of its value, because
    partitioning values is several times as fast as `argpartition`."""
    width = squares.shape[1]
    mask = (1 << width.bit_length()) - 1
    keys = squares.view(np.int32) & ~mask
    keys |= np.arange(width, dtype=np.int32)
    keys.partition(count - 1)
    return (keys[:, :count] & mask).astype(np.int64)


def _leaves(points: Points, members: Indices, rng: np.random.Generator) -> Iterator[Indices]:
    if len(members) <= LEAF_SIZE:
        yield members
        return
    # The line through two of the points tends to follow the directions in which they spread.
    one, other = points[rng.choice(members, 2, replace=False)]
    for half in np.array_split(members[np.argsort(points[members] @ (one - other))], 2):
        yield from _leaves(points, half, rng)
