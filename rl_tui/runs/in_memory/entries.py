"""Labels or groups that are given beside the samples. They keep their type and their gaps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.readers.classes import lacks_label, one_label_each
from rl_tui.runs.in_memory.frames import as_table, is_frame, is_pandas
from rl_tui.runs.in_memory.reals import as_real_array

# From here on, a float cannot tell neighbouring whole numbers apart.
EXACT_BELOW = 2**53
_WHOLE = int | np.integer | np.bool_


@dataclass(frozen=True, eq=False)
class Entries:
    values: np.ndarray  # objects only for decimals, and for whole numbers beyond 64 bits
    missing: NDArray[np.bool_]
    names: tuple[str, ...]  # of the series, or of the frame's columns

    @cached_property
    def places(self) -> Array:
        """Each entry's place among the distinct ones, and NaN for a gap."""
        places = np.full(self.values.shape, np.nan)
        places[~self.missing] = np.unique(self.values[~self.missing], return_inverse=True)[1]
        return places

    def from_one_hot(self) -> "Entries":
        """One-hot rows as their classes. Anything else stays as it is."""
        if self.values.ndim != 2:
            return self
        missing = np.asarray(self.missing.any(axis=1))
        classes = one_label_each(self.values[~missing])
        if classes is None or classes.shape != (np.count_nonzero(~missing),):
            return self
        return replace(self, values=self.values.argmax(axis=1), missing=missing)

    def as_arrays(self) -> dict[str, np.ndarray]:
        """As an archive's labels, where a gap is NaN or empty text."""
        values, missing = self.values, self.missing
        if values.dtype.kind != "O" and not missing.any():
            return {"y": values}
        if values.dtype.kind == "U" or isinstance(values.flat[0], Decimal):
            return {"y": np.where(missing, "", values.astype(str))}
        present = values[~missing]
        if values.dtype.kind != "f" and any(abs(int(x)) >= EXACT_BELOW for x in present):
            return {"y": self.places, "class_names": np.unique(present).astype(str)}
        return {"y": np.where(missing, np.nan, values)}

    def as_column(self) -> Any:
        """As an Arrow array, where a gap is null."""
        import pyarrow as pa

        values = self.values
        if values.ndim > 1:
            return pa.array(list(self.as_arrays()["y"].reshape(len(values), -1)))
        if values.dtype.kind == "O" and not isinstance(values[0], Decimal):
            values = values.astype(str)
        native = values.astype(values.dtype.newbyteorder("="))
        return pa.array(native, mask=self.missing if self.missing.any() else None)


def read_entries(
    given: Any, name: str, field: str, rows: int, notice: Callable[[str], None]
) -> Entries:
    values = _as_array(given, name)
    if not values.ndim or len(values) != rows:
        raise InputError(f"X has {rows:,} rows, and {name} has the shape {values.shape}", field)
    masked = np.ma.getmaskarray(given) if np.ma.isMA(given) else np.zeros(values.shape, bool)
    if values.shape[1:] == (1,):
        values, masked = values.ravel(), masked.ravel()
    if values.dtype.kind not in "biufU":
        cells = values.ravel().tolist()
        masked = masked | np.array([_is_gap(each) for each in cells], bool).reshape(values.shape)
        present = _typed([x for x, gap in zip(cells, masked.flat, strict=True) if not gap])
        _doubt_merges(name, cells, present, notice)
        values = np.full(values.shape, present[0] if len(present) else 0, present.dtype)
        values[~masked] = present
    missing = masked | lacks_label(values.ravel()).reshape(values.shape)
    return Entries(values, missing, _names(given))


def _as_array(given: Any, name: str) -> np.ndarray:
    """Of Python's objects, where NumPy would turn whole numbers with a gap into floats."""
    if hasattr(given, "detach") or hasattr(given, "toarray"):
        return as_real_array(given, name)
    if is_frame(given):
        columns = [each.to_pylist() for each in as_table(given).columns]
        cells = np.array(columns, object).swapaxes(0, 1) if columns else np.empty(0)
        return cells[:, 0] if len(columns) == 1 else cells
    if isinstance(getattr(given, "dtype", None), np.dtype):
        array = np.asarray(given)
        holds_rows = array.dtype.kind == "O" and array.size and _is_row(array.flat[0])
        return np.array(array.tolist(), object) if holds_rows else array
    if is_pandas(given, "Series", "Index", "Categorical"):
        return np.asarray(given.astype(object))
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(given, method):
            return np.array(getattr(given, method)(), object)
    return np.asarray(given, object)


def _is_row(cell: Any) -> bool:
    """A tuple is not one: it is a label or a group of several parts."""
    return isinstance(cell, list | np.ndarray)


def _is_gap(cell: Any) -> bool:
    gaps = ("None", "nan", "NaN", "<NA>", "NaT")
    return cell is np.ma.masked or (not isinstance(cell, str) and str(cell) in gaps)


def _typed(cells: list[Any]) -> np.ndarray:
    """Numbers if all are, and else text."""
    if not cells:
        return np.zeros(0)
    if all(isinstance(each, Decimal) for each in cells):
        return np.array(cells, object)
    if all(isinstance(each, _WHOLE | float | np.floating) for each in cells):
        numbers = np.array(cells)
        if numbers.dtype.kind in "biu":
            return numbers
        if all(isinstance(each, _WHOLE) for each in cells):
            return np.array([int(each) for each in cells], object)
        if all(float(each) == each for each in cells):
            return numbers.astype(float)
    return np.array([x.decode(errors="replace") if isinstance(x, bytes) else str(x) for x in cells])


def _doubt_merges(
    name: str, cells: list[Any], typed: np.ndarray, notice: Callable[[str], None]
) -> None:
    if typed.dtype.kind == "U":
        words = {each for each in cells if isinstance(each, str)}
        numbers = {str(x) for x in cells if isinstance(x, _WHOLE | float) and not _is_gap(x)}
        for both in sorted(words & numbers)[:1]:
            notice(f"In {name}, the number {both} and the text {quoted(both)} are read as one.")


def _names(given: Any) -> tuple[str, ...]:
    if is_frame(given):
        return tuple(map(str, getattr(given, "column_names", given.columns)))
    name = getattr(given, "name", None)
    return (name,) if isinstance(name, str) and name else ()
