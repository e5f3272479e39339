"""A text table as rows of cells, and cells as numbers."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NoReturn

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.limits import require_memory
from rl_tui.engine.data.readers.base import reading

_DELIMITERS = ("\t", ";", "|", ",", " ")  # the first wins a tie
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_MISSING = re.compile(r"[-+]?(nan|inf|infinity)|n/?a|null|none|<na>|[-?.]|#n/a|#[\w/]+[!?]", re.I)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.I)
# Thousands that cannot be mistaken for decimals: set off by a space, twice, or before decimals.
_GROUPED = re.compile(
    r"[-+]?\d{1,3}(?:(?P<gap>[ '’\xa0\u202f])\d{3}(?:(?P=gap)\d{3})*(?:[.,]\d*)?"
    r"|(?P<mark>[.,])\d{3}(?:(?P=mark)\d{3})*(?:(?P=mark)\d{3}|(?!(?P=mark))[.,]\d*))"
)
_THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Row:
    number: int  # as an editor or a spreadsheet shows it
    cells: list[str]  # without the empty ones at its end


def _plain(cell: str) -> str:
    text = cell.strip().replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        return text.replace(grouped["gap"] or grouped["mark"], "")
    return text


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(_plain(cell)))


def whole_number(cell: str) -> int | None:
    """Also of 3.0 and 3.000e+00, as programs write integers among floats."""
    value = float(_plain(cell).replace(",", ".")) if is_number(cell) else math.nan
    return int(value) if value.is_integer() else None


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell.strip()))


class Table:
    def __init__(self, path: Path) -> None:
        from charset_normalizer import from_bytes

        self.path = path
        with reading(path, "a text table"):
            require_memory(8 * path.stat().st_size, f"reading {path}")
            text = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0).best()
            if text is None or "\0" in str(text):
                raise ValueError("save it as CSV in UTF-8")
        self._lines = io.StringIO(str(text).lstrip("\ufeff"), newline=None).readlines()
        self.delimiter = max(_DELIMITERS, key=self._numbers_found)

    def rows(self) -> Iterator[Row]:
        """All but the blank ones."""
        with reading(self.path, "a text table"):
            yield from self._split(self._lines, self.delimiter)

    def refuse(self, row: int, column: int, problem: str, field: str = "data") -> NoReturn:
        raise InputError(f"{self.path}, row {row}, column {column + 1}: {problem}", field)

    @staticmethod
    def _split(lines: list[str], delimiter: str) -> Iterator[Row]:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield Row(reader.line_num, cells)

    def _numbers_found(self, delimiter: str) -> float:
        try:
            rows = [row.cells[:50] for row in islice(self._split(self._lines, delimiter), 60)]
        except csv.Error:  # a wide row, taken as one cell
            return 0.0
        filled = [[cell for cell in cells if cell.strip()] for cells in rows]
        return sum(sum(map(is_number, cells)) / len(cells) for cells in filled if len(cells) > 1)


class Numbers:
    """Reads a table's numbers, and holds it to one decimal mark."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._mark = ""
        self._doubtful: tuple[int, int, str] | None = None
        self._sure = False  # that the mark is no thousands separator

    def read(self, row: Row, columns: list[int]) -> list[float]:
        cells = [row.cells[column] for column in columns]
        joined = "".join(cells)
        settled = self._mark == "." and self._sure
        # float() would take 1_0 for ten.
        if (settled or "." not in joined) and "_" not in joined:
            try:
                values = list(map(float, cells))
            except ValueError:
                pass
            else:
                if math.isfinite(sum(values)):
                    return values
        return [self._one(row, column) for column in columns]

    def finish(self) -> list[str]:
        """Warnings, or a refusal, if every number with a mark could be read two ways."""
        if self._sure or self._doubtful is None:
            return []
        row, column, text = self._doubtful
        decimal, thousands = text.replace(",", "."), text.replace(self._mark, "")
        if self._mark + self.table.delimiter in (",;", ".,"):  # each one's usual company
            return []
        advice = "Save the table with decimal points and no thousands separators."
        if self._mark == ",":
            self.table.refuse(row, column, f"{text!r} may be {decimal} or {thousands}. {advice}")
        where = f"{self.table.path}, row {row}, column {column + 1}"
        return [f"{where}: {text} is read with a decimal point, not as {thousands}."]

    def _one(self, row: Row, column: int) -> float:
        cell = row.cells[column].strip()
        text = _plain(cell)
        if not _NUMBER.fullmatch(text):
            self.table.refuse(row.number, column, _not_a_number(cell, column))
        mark = "," if "," in text else "." if "." in text else self._mark
        if self._mark not in ("", mark):
            self.table.refuse(
                row.number,
                column,
                f"{cell!r} has {mark!r} where earlier numbers have {self._mark!r}. "
                "Save the table with one decimal mark and no thousands separators.",
            )
        self._mark = mark
        if _THOUSANDS_OR_DECIMALS.fullmatch(text):
            self._doubtful = self._doubtful or (row.number, column, text)
        elif mark and mark in text:
            self._sure = True
        value = float(text.replace(",", "."))
        if not math.isfinite(value):
            self.table.refuse(row.number, column, f"{cell!r} is too large.")
        return value


def _not_a_number(cell: str, column: int) -> str:
    if not cell or is_missing(cell):
        what = f"{cell!r} is not a finite number" if cell else "the cell is empty"
        return f"{what}. Fill it in, or remove the row."
    return (
        f"{cell[:40]!r} is not a number. If this column holds classes or names of rows, say so "
        f"with --label-column {column + 1} or --index-column {column + 1}."
    )
