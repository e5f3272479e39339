"""A column that holds each sample's embedding as a list."""

import re
from statistics import mode

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.readers.tables.cells import numbers
from rl_tui.engine.data.readers.tables.table import FEATURE, Column, Table


def embedding_of(table: Table, chosen: str | None) -> Column | None:
    lists = [column for column in table.having(FEATURE) if column.kind == "list"]
    if chosen:
        if (column := table.find(chosen, "array")) not in lists:
            raise InputError(f"{column.title} holds no list of numbers in each row.", "array")
        return column
    if len(lists) > 1:
        names = " and ".join(column.title for column in lists[:5])
        raise InputError(f"{table.path} has lists in {names}. Choose with --array.", "data")
    return lists[0] if lists else None


def vectors(table: Table, column: Column) -> Array:
    """One embedding a row. A row that has none gets NaN."""
    import pyarrow

    rows = []
    for line, cell in zip(table.lines, column.cells.to_numpy(False), strict=True):
        if isinstance(cell, str) and "..." in cell:
            table.refuse(line, column.at, "this list was shortened with ... when it was saved")
        if isinstance(cell, str):
            cell = (
                numbers(pyarrow.array(re.findall(r"[^][,\s]+", cell), "string"))
                if cell.startswith("[")
                else None
            )
        rows.append(() if cell is None else cell)
    width = mode([len(row) for row in rows if len(row)] or [1])
    for line, row in zip(table.lines, rows, strict=True):
        if len(row) not in (0, width):
            table.refuse(
                line, column.at, f"this list has {len(row)} numbers, and most have {width}"
            )
    return np.array([row if len(row) else np.full(width, np.nan) for row in rows], float)
