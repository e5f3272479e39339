"""Arrays, DataFrames and Gaussian models as the `data` of a Python call."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rl_tui.engine.core.errors import InputError
from rl_tui.runs.storage.arrays import save_arrays, save_table
from rl_tui.runs.storage.places import Places

LABEL_COLUMN = "labels given beside the table"


@dataclass(frozen=True, eq=False, repr=False)
class GaussianModel:
    """A mixture of Gaussians, as `data`. The arrays are those of a model file: see docs/data.md."""

    covariances: ArrayLike
    weights: ArrayLike | None = None
    means: ArrayLike | None = None
    plus: ArrayLike | None = None
    teacher: ArrayLike | None = None


def with_data_saved(keys: Mapping[str, Any], cache_dir: Any = None) -> dict[str, Any]:
    """The same keys, with the path of a file in the place of any data that is held in memory."""
    saved, cache_dir = dict(keys), keys.get("cache_dir") or cache_dir
    if isinstance(sources := keys.get("source"), list | tuple):
        saved["source"] = [
            with_data_saved(own, cache_dir) if isinstance(own, Mapping) else own for own in sources
        ]
    data, cache = keys.get("data"), Places.find(cache=cache_dir).cache
    if isinstance(data, GaussianModel):
        given = ((each.name, getattr(data, each.name)) for each in fields(data))
        arrays = {name: _numbers(its, name) for name, its in given if its is not None}
        return saved | {"data": str(save_arrays(arrays, cache))}
    pair = isinstance(data, tuple | list) and len(data) == 2 and _is_matrix(data[0])
    if not (pair or _is_matrix(data)):
        return saved
    X, y = data if pair else (data, None)  # type: ignore[misc]
    if hasattr(X, "columns") and hasattr(X, "iloc"):
        labelled = {} if y is None else {"label_column": LABEL_COLUMN}
        return saved | labelled | {"data": str(_save_frame(X, y, cache))}
    arrays = {"X": _numbers(X, "X")}
    if y is not None:
        arrays["y"] = _labels(y, len(arrays["X"]))
    return saved | {"data": str(save_arrays(arrays, cache))}


def _is_matrix(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], list | tuple | np.ndarray)
    return len(getattr(value, "shape", ())) > 1


def _save_frame(frame: Any, y: Any, cache: Path) -> Path:
    """As a table, so that its columns get their roles as a file's do."""
    import pyarrow as pa
    import pyarrow.feather

    try:
        table = pa.Table.from_pandas(frame.rename(columns=str), preserve_index=False)
    except (pa.ArrowException, ValueError, TypeError) as error:
        raise InputError(f"the DataFrame cannot be stored ({str(error)[:80]})", "data") from None
    if y is not None:
        if hasattr(y, "iloc") and len(y) == len(frame) and not y.index.equals(frame.index):
            raise InputError(
                "X and y have different indices; align them, or pass y.to_numpy()", "data"
            )
        labels = _labels(y, len(frame)).reshape(len(frame), -1)
        table = table.append_column(
            LABEL_COLUMN, pa.array(labels.ravel() if labels.shape[1] == 1 else list(labels))
        )
    pyarrow.feather.write_feather(
        table.replace_schema_metadata(), content := io.BytesIO(), "uncompressed"
    )
    return save_table(content.getbuffer(), cache)


def _numbers(values: Any, name: str) -> np.ndarray:
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries; fill or drop them", "data")
    try:
        if hasattr(values, "detach"):  # a tensor, perhaps with gradients, on a GPU or in bfloat16
            values = values.detach().cpu()
            values = (
                values.float()
                if values.is_floating_point() and values.element_size() < 4
                else values
            )
        array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"its type is {array.dtype}")
        array = array if array.dtype.kind in "biuf" else array.astype(float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must hold real numbers ({str(error)[:80]})", "data") from None
    if not array.size:
        raise InputError(f"{name} is empty: its shape is {array.shape}", "data")
    return array


def _labels(y: Any, rows: int) -> np.ndarray:
    """Missing ones become NaN, or empty text."""
    labels = (
        _numbers(y, "y")
        if hasattr(y, "detach")
        else np.asarray(y, None if hasattr(y, "shape") else object)
    )
    if not labels.ndim or len(labels) != rows:
        raise InputError(f"X has {rows:,} rows, and y has the shape {labels.shape}", "data")
    if labels.dtype.kind in "biufU":
        return labels
    given = [
        None if str(each) in ("None", "nan", "<NA>", "NaT") and not isinstance(each, str) else each
        for each in labels.ravel().tolist()
    ]
    if all(isinstance(each, int | float | np.number | None) for each in given):
        return np.array(given, float if None in given else None).reshape(labels.shape)
    texts = [
        ""
        if each is None
        else each.decode(errors="replace")
        if isinstance(each, bytes)
        else str(each)
        for each in given
    ]
    return np.array(texts).reshape(labels.shape)
