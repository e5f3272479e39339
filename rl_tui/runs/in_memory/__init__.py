"""Arrays, DataFrames and Gaussian models as the `data` or the `test` of a Python call."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rl_tui.engine.core.errors import InputError
from rl_tui.runs.in_memory.columns import COLUMN_OPTIONS, with_entries
from rl_tui.runs.in_memory.entries import Entries, read_entries
from rl_tui.runs.in_memory.frames import as_table, check_aligned, is_frame
from rl_tui.runs.in_memory.held_out import columns_left_out, save_test
from rl_tui.runs.in_memory.leaks import find_leaks
from rl_tui.runs.in_memory.reals import as_real_array
from rl_tui.runs.storage.arrays import save_arrays, save_table
from rl_tui.runs.storage.places import Places


@dataclass(frozen=True, eq=False, repr=False)
class GaussianModel:
    """A mixture of Gaussians, as `data`. The arrays are those of a model file: see docs/data.md."""

    covariances: ArrayLike
    weights: ArrayLike | None = None
    means: ArrayLike | None = None
    plus: ArrayLike | None = None
    teacher: ArrayLike | None = None


def with_data_saved(
    keys: Mapping[str, Any], cache_dir: Any = None, notice: Callable[[str], None] = warnings.warn
) -> dict[str, Any]:
    """The same keys, with the path of a file in the place of any data that is held in memory.

    `groups` goes into that file, and `group_column` takes its place.
    """
    cache_dir = keys.get("cache_dir") or cache_dir
    saved = _with_training_saved(keys, cache_dir, notice)
    if _are_rows(keys.get("test")):
        cache = Places.find(cache=cache_dir).cache
        X, y = _split(keys["test"])
        left_out = columns_left_out(_split(keys.get("data"))[0], saved.get("data", ""))
        saved["test"] = str(save_test(X, y, left_out, keys.get("groups"), cache, notice))
    return saved


def _with_training_saved(
    keys: Mapping[str, Any], cache_dir: Any, notice: Callable[[str], None]
) -> dict[str, Any]:
    saved = dict(keys)
    groups, data = saved.pop("groups", None), keys.get("data")
    if isinstance(sources := keys.get("source"), list | tuple):
        saved["source"] = [
            with_data_saved(_reading_keys(keys, own) | dict(own), cache_dir, notice)
            if isinstance(own, Mapping)
            else own
            for own in sources
        ]
        if all(isinstance(own, Mapping) and _holds_rows(own) for own in sources):
            return saved
    cache = Places.find(cache=cache_dir).cache
    if _holds_rows(keys):
        X, y = _split(data)
        if groups is not None and keys.get("group_column"):
            raise InputError("give either groups or group_column, and not both", "groups")
        if is_frame(X):
            return _with_frame_saved(saved, X, y, groups, cache, notice)
        return saved | _save_matrix(X, y, groups, cache, notice)
    if groups is not None:
        raise InputError(
            "goes with rows that are held in memory. For a file, name its"
            " column or array of groups with group_column",
            "groups",
        )
    if isinstance(data, GaussianModel):
        given = ((each.name, getattr(data, each.name)) for each in fields(data))
        arrays = {name: as_real_array(its, name) for name, its in given if its is not None}
        return saved | {"data": str(save_arrays(arrays, cache))}
    return saved


def with_both_saved(
    config: Mapping[str, Any], options: Mapping[str, Any], notice: Callable[[str], None]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """For a config and the options that override it, which may say how its data is read."""
    moved = {} if options.keys() & {"data", "source"} else _reading_keys(options, config)
    rest = {key: value for key, value in options.items() if key not in moved}
    return (
        with_data_saved({**config, **moved}, options.get("cache_dir"), notice),
        with_data_saved(rest, notice=notice),
    )


def _reading_keys(keys: Mapping[str, Any], holder: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `keys` that are saved with the holder's rows, or bear on how these are."""
    bearing = ("groups", "test", *COLUMN_OPTIONS) if _holds_rows(holder) else ()
    return {key: keys[key] for key in bearing if keys.get(key) is not None}


def _holds_rows(keys: Mapping[str, Any]) -> bool:
    return _are_rows(keys.get("data"))


def _are_rows(data: Any) -> bool:
    return _is_pair(data) or _is_matrix(data)


def _split(data: Any) -> tuple[Any, Any]:
    return (data[0], data[1]) if _is_pair(data) else (data, None)


def _is_pair(data: Any) -> bool:
    return isinstance(data, tuple | list) and len(data) == 2 and _is_matrix(data[0])


def _is_matrix(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], list | tuple | np.ndarray)
    return is_frame(value) or len(getattr(value, "shape", ())) > 1


def _with_frame_saved(
    keys: dict[str, Any],
    frame: Any,
    y: Any,
    groups: Any,
    cache: Path,
    notice: Callable[[str], None],
) -> dict[str, Any]:
    """As a table, so that its columns get their roles as a file's do."""
    table = as_table(frame)
    if isinstance(groups, str | int):
        keys, groups = keys | {"group_column": str(groups)}, None
    check_aligned(frame, y, "y", "data")
    check_aligned(frame, groups, "groups", "groups")
    table, options = with_entries(table, *_entries(y, groups, len(table), notice), keys, notice)
    return keys | options | {"data": str(save_table(table, cache))}


def _save_matrix(
    X: Any, y: Any, groups: Any, cache: Path, notice: Callable[[str], None]
) -> dict[str, str]:
    if isinstance(groups, str):
        raise InputError("X has no named columns, so give one group for each row", "groups")
    arrays, options = {"X": (matrix := as_real_array(X, "X"))}, {}
    labels, grouping = _entries(y, groups, len(matrix), notice)
    if labels:
        arrays |= labels.as_arrays()
        if matrix.ndim == 2 and (leaks := find_leaks(matrix, labels).columns):
            listed = leaks[0] if len(leaks) == 1 else str(leaks[:10])
            notice(
                f"X[:, {listed}] gives y away, and is read as a feature. If it holds the label,"
                " take it out of X, or the errors will be far too low."
            )
    if grouping:
        arrays["groups"], options["group_column"] = grouping.places, "groups"
    return options | {"data": str(save_arrays(arrays, cache))}


def _entries(
    y: Any, groups: Any, rows: int, notice: Callable[[str], None]
) -> tuple[Entries | None, Entries | None]:
    labels = None if y is None else read_entries(y, "y", "data", rows, notice).from_one_hot()
    if groups is None:
        return labels, None
    grouping = read_entries(groups, "groups", "groups", rows, notice)
    if grouping.values.ndim != 1:
        shape = grouping.values.shape
        raise InputError(f"must hold one group for each row, but has the shape {shape}", "groups")
    return labels, grouping
