"""CSV, TSV and other text tables. Every line becomes a sample, or is accounted for."""

import csv
import io
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.data.readers.base import reading
from rl_tui.engine.data.readers.tables.cells import (
    counts_up,
    is_list,
    is_missing,
    is_number,
    number,
)
from rl_tui.engine.data.readers.tables.table import INDEX_NAME, LABEL_NAME, Table
from rl_tui.engine.data.readers.text import read_text

DELIMITERS = ("\t", ";", "|", ",", " ")  # the first wins a tie
HEAD_ROWS, BLOCK_CELLS = 200, 500_000


class Row(NamedTuple):
    number: int  # of its last line
    cells: list[str]  # without the empty ones at its end


def read_delimited(path: Path, named: list[str]) -> Table:
    """`named` are columns that the user has named, so a row that holds one is the header."""
    import pyarrow as pa
    import pyarrow.compute

    lines = io.StringIO(read_text(path), newline=None).readlines()
    with reading(path, "a text table"):
        delimiter = max(DELIMITERS, key=lambda each: _share_of_numbers(lines[:HEAD_ROWS], each))
        rows = split(lines, delimiter, quoting=_quotes_pair_up(lines, delimiter))
        head = _Head(
            Table(path, [], [], [], delimiter=delimiter), list(islice(rows, HEAD_ROWS)), named
        )
        table, body = head.table, head.samples(rows)
        blocks, numbers = [], []
        while block := list(islice(body, 1 + BLOCK_CELLS // head.width)):
            numbers += [row.number for row in block]
            flat = pa.array(chain.from_iterable(row.cells for row in block), pa.large_string())
            blocks.append(flat.take(np.arange(len(flat)).reshape(len(block), -1).T.ravel()))
    table.lines = numbers
    for c in range(head.width):
        parts = [each.slice(c * (size := len(each) // head.width), size) for each in blocks]
        table.columns.append(pa.compute.utf8_trim_whitespace(pa.concat_arrays(parts)))
    if head.promised not in (None, len(numbers)):
        problem = f"its first line promises {head.promised:,} words, and {len(numbers):,} follow"
        raise InputError(f"{path} is truncated or damaged: {problem}.", "data")
    return table


def split(lines: list[str], delimiter: str, quoting: bool = True) -> Iterator[Row]:
    """All but the blank rows."""
    csv.field_size_limit(1 << 30)
    quotes: Any = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, quoting=quotes)
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield Row(reader.line_num, cells)


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_list(cell)


def _share_of_numbers(lines: list[str], delimiter: str) -> float:
    rows = chain.from_iterable(split([line], delimiter) for line in lines[:60])
    filled = [[cell for cell in row.cells[:50] if cell.strip()] for row in rows]
    # A list counts if it is whole in its cell, or goes on, within quotes, in the next line.
    lists = sum(is_list(x) and x.endswith(("]", "\n")) for cells in filled for x in cells)
    return 60 * lists + sum(
        sum(map(is_number, cells)) / len(cells) for cells in filled if len(cells) > 1
    )


def _quotes_pair_up(lines: list[str], delimiter: str) -> bool:
    """A quote mark that is a word, as in GloVe's files, must not swallow the lines after it."""
    odd = next((i for i, line in enumerate(lines) if line.count('"') % 2), None)
    if odd is None or '"[' in lines[odd]:
        return True
    # If every line from there on is a whole row by itself, no cell spans lines.
    return len({len(row.cells) for row in split(lines[odd:][:HEAD_ROWS], delimiter, False)}) > 1


class _Head:
    """Tells the rows above the samples from them. A row that may be a sample is taken as one."""

    def __init__(self, table: Table, rows: list[Row], named: list[str]) -> None:
        self.table, self.named = table, named
        self.promised: int | None = None
        typical = [
            row.cells
            for row in rows
            if any(map(_is_value, row.cells)) and row.cells[0].split()[:1] != ["#"]
        ]
        if not typical:
            where = f" from row {rows[0].number}, column 1 on" if rows else ""
            raise InputError(f"{table.path} holds no numbers{where}.", "data")
        typical = typical[len(typical) // 2 :][-20:]
        self.width = mode(map(len, typical))
        typical = [cells for cells in typical if len(cells) == self.width]
        counts = [sum(map(_is_value, column)) for column in zip(*typical, strict=True)]
        self.numeric = [c for c, count in enumerate(counts) if 2 * count >= len(typical)]
        values = [cells[c].strip() for cells in typical for c in self.numeric]
        self.fractional = 2 * sum(not text.lstrip("-").isdigit() for text in values) > len(values)
        above = []
        while rows and (kind := self._above_the_samples(rows[0])):
            table.left_out.append(f"row {rows[0].number}: {kind}")
            above = rows.pop(0).cells
        if not rows:
            raise InputError(f"{table.path} holds no rows of numbers below its header.", "data")
        self._rows = rows
        if not table.headers and len(above) == self.width - 1 > 1 and self._has_row_names():
            table.headers = [["", *(cell.strip().lower() for cell in above)]]  # as R writes it
            table.left_out[-1] = table.left_out[-1].replace("a title", "the header")
        if table.headers:
            self.width = len(table.headers[-1])
            table.headers = [cells for cells in table.headers if len(cells) == self.width]
        if len(table.headers) > 1:
            table.warnings.append(f"{table.path}: {len(table.headers)} rows are read as headings.")

    def samples(self, rest: Iterator[Row]) -> Iterator[Row]:
        for row in chain(self._rows, rest):
            if self._is_comment(row.cells):
                self.table.left_out.append(f"row {row.number}: a comment")
            elif len(row.cells) > self.width:
                problem = f"one value too many: the table has {self.width} columns"
                place = f"{self.table.path}, row {row.number}, column {self.width + 1}"
                raise InputError(f"{place}: {problem}. Mend the row, or remove it.", "data")
            else:
                yield Row(row.number, row.cells + [""] * (self.width - len(row.cells)))

    def _has_row_names(self) -> bool:
        firsts = [row.cells[0].strip() for row in self._rows]
        return len(set(firsts)) == len(firsts) and all(
            each.isdigit() or not is_number(each) for each in firsts
        )

    def _is_comment(self, cells: list[str]) -> bool:
        first = cells[0].strip()
        if not first.startswith("#") or is_missing(first):
            return False
        is_a_word = 0 not in self.numeric and len(cells) == self.width and first[:2] != "# "
        return not (is_a_word and any(_is_value(cells[c]) for c in self.numeric))

    def _above_the_samples(self, row: Row) -> str:
        """What this row is, or nothing if it is the first sample."""
        cells, spaced = [cell.strip().lower() for cell in row.cells], self.table.delimiter == " "
        if commented := self._is_comment(cells):  # numpy writes a header as a comment
            cells[0] = cells[0].lstrip("# ")
            cells = cells[1:] if spaced and not cells[0] else cells
        elif len(cells) == 2 and cells[1] == str(self.width - 1) != "1" and cells[0].isdigit():
            self.promised = int(cells[0]) if 0 not in self.numeric else None
            if self.promised:
                return "the counts of words and of dimensions"
        values = [cells[c] for c in self.numeric if c < len(cells) and cells[c]]
        has_values = not commented and any(_is_value(cell) or is_missing(cell) for cell in values)
        if has_values and not self._is_heading(row, cells):
            return ""
        if len(cells) == self.width or (len(cells) > self.width and not (spaced or commented)):
            self.table.headers.append(cells)
            return "the header"
        return "a comment" if commented else "a title"

    def _is_heading(self, row: Row, cells: list[str]) -> bool:
        """Of a row that holds some numbers: a title with a date, or numbers as names."""
        values = [number(cell) for cell in cells if is_number(cell)]
        words = {
            c: cell for c, cell in enumerate(cells) if not (_is_value(cell) or is_missing(cell))
        }
        misplaced = [word for c, word in words.items() if c in self.numeric]
        whole = all(cell.isdigit() for cell in cells if is_number(cell))
        if not values or self.table.headers:  # units, of which some are a dash; or column numbers
            return bool(misplaced and not values) or (
                self.fractional
                and whole
                and len(values) > 2
                and counts_up(values)
                and self._guess(row)
            )
        if len(cells) != self.width:
            start = next(c for c, cell in enumerate(cells) if cell)
            return start in words and (bool(misplaced) or start in self.numeric)
        if any(
            word in self.named or INDEX_NAME.fullmatch(word) or LABEL_NAME.fullmatch(word)
            for word in misplaced
        ):
            return True
        like_names = (whole and self.fractional) or (
            len(values) > 7 and values == sorted(set(values))
        )
        marked = any(word in self.named or LABEL_NAME.fullmatch(word) for word in words.values())
        if (marked and like_names) or (
            whole and counts_up(values) and (marked or self.fractional or len(values) > 7)
        ):
            return marked or self._guess(row)
        if whole and counts_up(values) and len(values) > 2 and not words:
            problem = f"{quoted(', '.join(cells))} may be the columns' names or a sample"
            advice = "Put a header of words in its place, or above it if it is a sample."
            raise InputError(
                f"{self.table.path}, row {row.number}, column 1: {problem}. {advice}", "data"
            )
        return 2 * len(misplaced) > len(self.numeric) > 1 and self._guess(row)

    def _guess(self, row: Row) -> bool:
        self.table.warnings.append(f"{self.table.path}: row {row.number} is read as a heading.")
        return True
