"""Class labels of any kind, as the integers 0 … C − 1 and their names."""

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError


def one_label_each(labels: np.ndarray | None) -> np.ndarray | None:
    """A column, a row or one-hot rows, as a vector."""
    if labels is None or labels.ndim != 2:
        return labels
    if 1 in labels.shape:
        return labels.ravel()
    absent = (
        np.isnan(labels).all(axis=1) if labels.dtype.kind == "f" else np.zeros(len(labels), bool)
    )
    if absent.all() or not _is_one_hot(labels[~absent]):
        return labels
    return np.where(absent, np.nan, labels.argmax(axis=1))


def lacks_label(labels: np.ndarray) -> NDArray[np.bool_]:
    if labels.dtype.kind == "U":
        return np.asarray(labels == "")
    return ~np.isfinite(labels) if labels.dtype.kind == "f" else np.zeros(len(labels), dtype=bool)


def encode_labels(
    where: str,
    labels: np.ndarray | None,
    rows: int,
    names: tuple[str, ...],
) -> tuple[NDArray[np.int64] | None, tuple[str, ...]]:
    """Classes are numbered in sorted order. `names` is indexed by the stored integer labels."""
    if labels is None:
        return None, ()
    if labels.shape != (rows,) or labels.dtype.kind not in "biufSU":
        raise InputError(
            f"{where} has {rows:,} samples, which need one label each, but its labels have "
            f"shape {labels.shape} and type {labels.dtype}.",
            "data",
        )
    classes, numbers = np.unique(labels, return_inverse=True)
    texts = as_text(classes)
    if all(text.isdecimal() and int(text) < len(names) for text in texts):
        texts = tuple(names[int(text)] for text in texts)
    return numbers.astype(np.int64), texts


def as_text(values: np.ndarray) -> tuple[str, ...]:
    return tuple(map(_text, values.ravel().tolist()))


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _is_one_hot(labels: np.ndarray) -> bool:
    if labels.dtype.kind not in "biuf":
        return False
    return bool(np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all())
