"""Cells as numbers, in the ways that programs and spreadsheets write them."""

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from rl_tui.engine.core.types import Array

_MISSING = re.compile(r"|[-+]?(nan|inf|infinity)|n/?a|null|none|<na>|[-?.]|#n/a|#[\w/]+[!?]", re.I)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.I)
# Thousands that cannot be mistaken for decimals: set off by a space, twice, or before decimals.
_GROUPED = re.compile(
    r"[-+]?\d{1,3}(?:(?P<gap>[ '’\xa0\u202f])\d{3}(?:(?P=gap)\d{3})*(?:[.,]\d*)?"
    r"|(?P<mark>[.,])\d{3}(?:(?P=mark)\d{3})*(?:(?P=mark)\d{3}|(?!(?P=mark))[.,]\d*))"
)
THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def plain(cell: str) -> str:
    text = cell.strip().replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        return text.replace(grouped["gap"] or grouped["mark"], "")
    return text


def number(cell: str) -> float:
    """NaN for anything else."""
    text = plain(cell)
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan


def is_number(cell: str) -> bool:
    return not math.isnan(number(cell))


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell.strip()))


def is_list(cell: str) -> bool:
    return bool(re.match(r"\s*\[\s*[-+.\d]", cell))


def numbers(column: Any) -> Array:
    """Of an Arrow column of text or of numbers."""
    import pyarrow as pa

    if pa.types.is_decimal(column.type):  # by its digits, so that it is rounded once
        column = column.cast(pa.string())
    try:
        return np.array(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        coded = column.fill_null("").dictionary_encode()
        return np.array(list(map(number, coded.dictionary.to_pylist())))[coded.indices.to_numpy()]


def counts_up(values: Iterable[float]) -> bool:
    """0, 1, 2, … or 1, 2, 3, …"""
    found = np.fromiter(values, float)
    return len(found) > 1 and found[0] in (0, 1) and bool(np.all(np.diff(found) == 1))
