"""What MATLAB's values mean, in a file of any version."""

from collections.abc import Sequence

import numpy as np

from rl_tui.engine.core.errors import InputError

OBJECTS_ADVICE = (
    "MATLAB's tables, strings and categoricals cannot be read: convert them with table2array or"
    " cellstr, and save again."
)


def from_cells(name: str, cells: Sequence[np.ndarray]) -> np.ndarray:
    """A cell array of words or of numbers, as a vector. An empty cell is a missing value."""
    if any(cell.size > 1 or (cell.size and cell.dtype.kind not in "biufU") for cell in cells):
        raise InputError(f"{name} is a cell array of more than words.", "data")
    has_words = any(cell.size and cell.dtype.kind == "U" for cell in cells)
    missing = "" if has_words else np.nan
    return np.array([cell.ravel()[0] if cell.size else missing for cell in cells])
