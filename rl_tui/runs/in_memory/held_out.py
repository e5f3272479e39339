"""Arrays or a DataFrame as the `test` of a Python call."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.readers.groups import shared_group_notices
from rl_tui.runs.in_memory.columns import LABEL_COLUMN
from rl_tui.runs.in_memory.entries import read_entries
from rl_tui.runs.in_memory.frames import as_table, check_aligned, is_frame
from rl_tui.runs.in_memory.reals import as_real_array
from rl_tui.runs.storage.arrays import save_arrays, save_table


def columns_left_out(training: Any, saved_as: str) -> set[str]:
    """Those of a training frame that were not stored, for holding its labels or its groups."""
    if not is_frame(training):
        return set()
    import pyarrow as pa

    with pa.OSFile(saved_as) as file:
        stored = pa.ipc.open_file(file).schema.names
    return set(map(str, getattr(training, "column_names", training.columns))) - set(stored)


def save_test(
    X: Any, y: Any, left_out: set[str], groups: Any, cache: Path, notice: Callable[[str], None]
) -> Path:
    """No column is judged by its cells: `left_out` and `groups` are the training data's."""
    try:
        rows = as_table(X) if is_frame(X) else as_real_array(X, "X")
        check_aligned(X, y, "y", "test")
        labels = None if y is None else read_entries(y, "y", "test", len(rows), notice)
    except InputError as error:
        raise InputError(error.message, "test") from None
    labels = labels and labels.from_one_hot()
    if isinstance(rows, np.ndarray):
        return save_arrays({"X": rows, **(labels.as_arrays() if labels else {})}, cache)
    if (grouping := getattr(groups, "name", None)) in rows.column_names:
        own = rows.column(grouping).drop_null().to_pylist()
        for message in shared_group_notices("the test data", own, groups):
            notice(message)
    rows = rows.select([at for at, name in enumerate(rows.column_names) if name not in left_out])
    if labels:
        rows = rows.append_column(LABEL_COLUMN, labels.as_column())
    return save_table(rows, cache)
