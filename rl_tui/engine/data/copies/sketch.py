"""Rows as short vectors whose distances do not depend on any column's units or offset."""

import copy
from collections.abc import Iterator

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.data.copies.neighbours import Indices, Points

_DIM = 128  # wider rows are projected at random, which moves a distance by about 6%
_BLOCK_VALUES = 1 << 18  # few enough to stay in the processor's cache over several passes
_FEWEST_BLOCK_ROWS = 16  # rows are shuffled within a block
_SAMPLE = 1000  # rows that tell which columns belong together
_SMALL_SAMPLE = 300  # rows that tell which columns are categories
_TELLING_CATEGORIES = 16  # variables


class Sketch:
    """Of the chosen rows, each column divided by its variance over its mean absolute deviation.

    Unlike the standard deviation, that spread does not shrink for a rare category or a mostly
    blank pixel, which would then outweigh all else.
    """

    def __init__(self, rows: np.ndarray, chosen: Indices) -> None:
        self._rows, self._chosen = rows, chosen
        # Measured from the first row, a constant column centres to exactly 0.
        first = np.asarray(rows[0], np.float64)
        shift = sum(part.sum(axis=0) for part in self._parts(chosen, first)) / len(chosen)
        self._mean = first + shift
        absolute, square = np.zeros((2, len(first)))
        for part in self._parts(chosen, self._mean):
            square += np.einsum("ij,ij->j", part, part)
            absolute += np.abs(part, out=part).sum(axis=0)
        self._weight = absolute / np.where(square > 0, square, np.inf)

    @property
    def varying(self) -> int:
        """Columns."""
        return int(np.count_nonzero(self._weight))

    def without_categories(self) -> "Sketch | None":
        """None unless there are other columns too, and too few categories to tell a row by."""
        some = self._chosen[:: 1 + len(self._chosen) // _SMALL_SAMPLE]
        sample = np.vstack(list(self._scaled(some)))
        low, high = sample.min(axis=0), sample.max(axis=0)
        two_valued = np.all((sample == low) | (sample == high), axis=0)
        marks = sample[:, two_valued & (low < high)] > 0
        if two_valued.all() or not 0 < len(set(_variables(marks))) < _TELLING_CATEGORIES:
            return None
        rest = copy.copy(self)
        rest._weight = self._weight * ~two_valued
        return rest

    def points(self) -> Points:
        return self._projected(self._scaled(self._chosen))

    def shuffled_points(self) -> Points:
        """Of rows that take each variable from a different row, and so have no true copies."""
        rng = np.random.default_rng(0)
        order = rng.permutation(self._chosen)
        variables = _variables(np.vstack([part > 0 for part in self._scaled(order[:_SAMPLE])]))

        def shuffled(part: Points) -> Points:
            size, width = part.shape
            offsets = np.take(rng.integers(size, size=width), variables)
            windows = np.lib.stride_tricks.sliding_window_view(np.vstack([part, part]), size, 0)
            return windows[offsets, np.arange(width)].T

        return self._projected(map(shuffled, self._scaled(order)))

    def _parts(self, chosen: Indices, origin: Array) -> Iterator[Array]:
        step = max(_FEWEST_BLOCK_ROWS, _BLOCK_VALUES // len(origin))
        for start in range(0, len(chosen), step):
            part = np.asarray(self._rows[chosen[start : start + step]], np.float64)
            part -= origin
            yield part

    def _scaled(self, chosen: Indices) -> Iterator[Points]:
        for part in self._parts(chosen, self._mean):
            part *= self._weight
            yield part.astype(np.float32)

    def _projected(self, parts: Iterator[Points]) -> Points:
        if len(self._mean) <= _DIM:
            return np.vstack(list(parts))
        onto = np.random.default_rng(0).standard_normal((len(self._mean), _DIM), np.float32)
        return np.vstack([part @ onto for part in parts])


def _variables(is_high: np.ndarray) -> Indices:
    """A code for each column, shared by a run that is never high twice in a row: a one-hot."""
    starts = np.zeros(is_high.shape[1], bool)
    so_far = np.zeros(len(is_high), bool)
    for index, column in enumerate(np.ascontiguousarray(is_high.T)):
        starts[index] = (so_far & column).any()
        so_far = column if starts[index] else so_far | column
    return np.cumsum(starts)
