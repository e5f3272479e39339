"""The columns of a matrix that give its labels away."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rl_tui.runs.in_memory.entries import Entries

BLOCK_ROWS = 256
Places = NDArray[np.intp]


@dataclass(frozen=True)
class Leaks:
    same: list[int] = field(default_factory=list)  # they hold the labels' very numbers
    renamed: list[int] = field(default_factory=list)  # one value for each class, and no other's
    one_hot: list[int] = field(default_factory=list)  # of two values, and together they tell all

    @property
    def columns(self) -> list[int]:
        return sorted({*self.same, *self.renamed, *self.one_hot})


def find_leaks(matrix: np.ndarray, labels: Entries) -> Leaks:
    if labels.values.ndim != 1:
        return Leaks()
    rows = np.flatnonzero(~labels.missing)
    _, firsts, classes = np.unique(labels.places[rows], return_index=True, return_inverse=True)
    if len(firsts) < 2:
        return Leaks()
    values, same = labels.values[rows], []
    if values.dtype.kind in "biuf":
        # One of the two may have been through single precision.
        tolerance = 1e-7 if (fractional := bool(np.any(values % 1))) else 0

        def is_label(block: slice, columns: Places) -> np.ndarray:
            return np.isclose(
                matrix[np.ix_(rows[block], columns)], values[block, None], tolerance, 0
            )

        same = _columns_where(is_label, len(rows), matrix.shape[1]).tolist()
        if fractional and len(firsts) ** 2 > len(rows):  # real targets, some perhaps repeated
            return Leaks(same)
    if 2 * len(firsts) > len(rows):  # any column of distinct values would rename these
        return Leaks(same)

    def is_as_in_class(block: slice, columns: Places) -> np.ndarray:
        models = rows[firsts[classes[block]]]
        return matrix[np.ix_(rows[block], columns)] == matrix[np.ix_(models, columns)]

    steady = _columns_where(is_as_in_class, len(rows), matrix.shape[1])
    by_class = matrix[np.ix_(rows[firsts], steady)]
    counts = np.array([len(np.unique(column)) for column in by_class.T], int)
    two_valued = by_class[:, counts == 2]
    tell_all = two_valued.size and len(np.unique(two_valued, axis=0)) == len(firsts)
    one_hot = steady[counts == 2].tolist() if tell_all else []
    return Leaks(same, steady[counts == len(firsts)].tolist(), one_hot)


def _columns_where(holds: Callable[[slice, Places], np.ndarray], rows: int, width: int) -> Places:
    """Those where it holds in every row. Most drop out in the first block."""
    columns = np.arange(width)
    for start in range(0, rows, BLOCK_ROWS):
        columns = columns[holds(slice(start, start + BLOCK_ROWS), columns).all(axis=0)]
    return columns
