"""Arrays as the `data` of a Python call."""

from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.runs.storage.arrays import save_arrays
from rl_tui.runs.storage.places import Places


def with_arrays_saved(options: dict[str, Any]) -> dict[str, Any]:
    """The same options, with the path of a file in the place of `data=X` or `data=(X, y)`."""
    data = options.get("data")
    pair = isinstance(data, tuple) and len(data) == 2 and _is_matrix(data[0])
    if not (pair or _is_matrix(data)):
        return options
    X, y = data if pair else (data, None)  # type: ignore[misc]
    arrays = {"X": _samples(X)}
    if y is not None:
        arrays["y"] = _labels(y, len(arrays["X"]))
    path = save_arrays(arrays, Places.find(cache=options.get("cache_dir")).cache)
    return {"name": "arrays", **options, "data": str(path)}


def _is_matrix(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], list | tuple | np.ndarray)
    return len(getattr(value, "shape", ())) > 1


def _samples(X: Any) -> np.ndarray:
    if np.ma.is_masked(X):
        raise InputError("X has masked entries; fill or drop them", "data")
    try:
        array = np.asarray(X.toarray() if hasattr(X, "toarray") else X)
        if array.dtype.kind in "cmM":
            raise TypeError(f"its type is {array.dtype}")
        array = array if array.dtype.kind in "biuf" else array.astype(float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"X must hold real numbers ({str(error)[:80]})", "data") from None
    if not array.size:
        raise InputError(f"X is empty: its shape is {array.shape}", "data")
    return array


def _labels(y: Any, rows: int) -> np.ndarray:
    labels = np.asarray(y)
    if not labels.ndim or len(labels) != rows:
        raise InputError(f"X has {rows:,} rows, and y has the shape {labels.shape}", "data")
    if labels.dtype.kind in "biufU":
        return labels
    values = labels.ravel().tolist()
    for row, value in enumerate(values):
        if value is None or str(value) in ("nan", "<NA>", "NaT"):
            raise InputError(f"y[{row}] is missing; drop that row, or give it a label", "data")
    labels = np.array(values).reshape(labels.shape)
    return labels if labels.dtype.kind in "biuf" else labels.astype(str)
