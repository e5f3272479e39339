"""What a cell says, in the ways that programs and spreadsheets write numbers and names."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from rl_tui.engine.core.types import Array

LABEL_NAME = re.compile(r"(class[ _]?)?labels?|class(es|[ _]?(id|name))?|targets?|category|y")
INDEX_NAME = re.compile(
    r"index|idx|id|.+[ _]id|row|rownames?|sample|(file)?name|file|no\.?|nr|unnamed: \d+"
)
# The column in which a table from Python keeps the labels that were given with it.
GIVEN_LABELS = "labels given beside the table"
_MISSING = re.compile(r"|[-+]?(nan|inf|infinity)|n/?a|null|none|<na>|[-?.]|#n/a|#[\w/]+[!?]", re.I)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.I)
# Thousands that cannot be mistaken for decimals: set off by a space, twice, or before decimals.
_GROUPED = re.compile(
    r"[-+]?\d{1,3}(?:(?P<gap>[ '’\xa0\u202f])\d{3}(?:(?P=gap)\d{3})*(?:[.,]\d*)?"
    r"|(?P<mark>[.,])\d{3}(?:(?P=mark)\d{3})*(?:(?P=mark)\d{3}|(?!(?P=mark))[.,]\d*))"
)
is_missing, is_list = _MISSING.fullmatch, re.compile(r"\[\s*[-+.\d]").match


def plain(cell: str) -> str:
    text = cell.replace("−", "-")
    grouped = _GROUPED.fullmatch(text)
    return text.replace(grouped["gap"] or grouped["mark"], "") if grouped else text


def number(cell: str) -> float:
    """NaN for anything else."""
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text := plain(cell)) else math.nan


def is_number(cell: str) -> bool:
    return not math.isnan(number(cell))


def numbers(cells: Any) -> Array:
    """Of an Arrow array of text or of numbers."""
    try:
        return cells.cast("float64", safe=False).to_numpy(zero_copy_only=False)
    except ValueError:
        return np.fromiter(map(cache(number), cells.to_pylist()), float)


def counts_up(values: Sequence[float] | Array) -> bool:
    """0, 1, 2, … or 1, 2, 3, …"""
    return len(values) > 1 and values[0] in (0, 1) and bool(np.all(np.diff(values) == 1))
