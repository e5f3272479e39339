"""CSV, TSV and other text tables. Every line becomes a sample, or is accounted for."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.data.readers.base import reading
from rl_tui.engine.data.readers.left_out import LeftOut, Reason
from rl_tui.engine.data.readers.tables.cells import (
    INDEX_NAME,
    LABEL_NAME,
    counts_up,
    is_list,
    is_missing,
    is_number,
    number,
)
from rl_tui.engine.data.readers.tables.table import Column, Table
from rl_tui.engine.data.readers.text import read_text

DELIMITERS = "\t;|, "  # the first wins a tie
HEAD_ROWS = BLOCK_ROWS = 200
Row = tuple[int, list[str]]  # its last line's number; its cells, without empty ones at the end


def read_delimited(path: Path, named: list[str]) -> Table:
    """`named` are columns that the user has named, so a row that holds one is the header."""
    lines = io.StringIO(read_text(path), newline=None).readlines()
    with reading(path, "a text table"):
        delimiter = max(DELIMITERS, key=lambda each: _share_of_numbers(lines[:60], each))
        rows = split(lines, delimiter, _quotes_pair_up(lines, delimiter))
        return _Rows(Table(path, delimiter=delimiter), named).read(rows)


def split(lines: list[str], delimiter: str, quoting: bool = True) -> Iterator[Row]:
    """All but the blank rows."""
    csv.field_size_limit(1 << 30)
    quotes: Any = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, quoting=quotes)
    for cells in (list(map(str.strip, each)) for each in reader):
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield reader.line_num, cells


def columns_of(rows: Iterator[list[str]], width: int, headers: list[list[str]]) -> list[Column]:
    """Held by Arrow, which takes a fraction of the memory of Python's strings."""
    import pyarrow as pa

    padded = (cells + [""] * (width - len(cells)) for cells in rows)
    blocks = iter(lambda: list(chain.from_iterable(islice(padded, BLOCK_ROWS))), [])
    flat = pa.chunked_array(blocks, pa.large_string()).combine_chunks()
    flat, N = flat.take(np.arange(len(flat)).reshape(-1, width).T.ravel()), len(flat) // width
    return [Column(c + 1, [x[c] for x in headers], flat.slice(c * N, N)) for c in range(width)]


def _is_value(cell: str) -> bool:
    return is_number(cell) or bool(is_list(cell))


def _share_of_numbers(lines: list[str], delimiter: str) -> float:
    rows = [[*filter(None, cells[:50])] for line in lines for _, cells in split([line], delimiter)]
    # A list counts if it is whole in its cell, or goes on, within quotes, in the next line.
    lists = sum(bool(is_list(x)) and (x[-1] == "]" or " " in x) for cells in rows for x in cells)
    return 60 * lists + sum(sum(map(is_number, x)) / len(x) for x in rows if len(x) > 1)


def _quotes_pair_up(lines: list[str], delimiter: str) -> bool:
    """A quote mark that is a word, as in GloVe's files, must not swallow the lines after it."""
    odd = next((i for i, line in enumerate(lines) if line.count('"') % 2), None)
    if odd is None or '"[' in lines[odd]:
        return True
    # If every line from there on is a whole row by itself, no cell spans lines.
    return len({len(cells) for _, cells in split(lines[odd:][:HEAD_ROWS], delimiter, False)}) > 1


class _Rows:
    """Tells titles, headers and comments from samples. A row that may be a sample is one."""

    def __init__(self, table: Table, named: list[str]) -> None:
        self.table, self.named, self.headers = table, named, list[list[str]]()

    def read(self, rows: Iterator[Row]) -> Table:
        table, head, above = self.table, list(islice(rows, HEAD_ROWS)), [""]
        self._survey(head)
        while head and (reason := self._above_the_samples(*head[0])):
            line, above = head.pop(0)
            table.left_out.append(LeftOut.row(line, reason))
        if not head:
            raise InputError(f"{table.path} holds no rows of numbers below its header.", "data")
        firsts = {cells[0] for _, cells in head if cells[0].isdigit() or not is_number(cells[0])}
        if not self.headers and len(above) == self.width - 1 > 1 and len(firsts) == len(head):
            self.headers = [["", *map(str.lower, above)]]  # R has no name above the rows' names
            if table.left_out[-1].reason is Reason.TITLE:
                table.left_out[-1] = LeftOut.row(line, Reason.HEADER)
        self.width: int = len(self.headers[-1]) if self.headers else self.width
        if len(headers := [cells for cells in self.headers if len(cells) == self.width]) > 1:
            table.warn(f"{len(headers)} rows are read as headings")
        table.columns = columns_of(self._samples(chain(head, rows)), self.width, headers)
        if self._is_count(above) and int(above[0]) != len(table.lines):
            problem = f"its first line promises {above[0]} words, and {len(table.lines)} follow"
            raise InputError(
                f"{table.path}: {problem}. If none is missing, remove that line.", "data"
            )
        return table

    def _survey(self, head: list[Row]) -> None:
        """What a sample looks like: its width, its columns of numbers, and their fractions."""
        rows = [x for _, x in head if any(map(_is_value, x)) and x[0].split()[:1] != ["#"]]
        if not (rows := rows[len(rows) // 2 :][-20:]):
            where = f" from row {head[0][0]}, column 1 on" if head else ""
            raise InputError(f"{self.table.path} holds no numbers{where}.", "data")
        self.width = mode(map(len, rows))
        columns = list(zip(*(cells for cells in rows if len(cells) == self.width), strict=True))
        self.numeric = {c for c, x in enumerate(columns) if 2 * sum(map(_is_value, x)) >= len(x)}
        worded = set(range(self.width)) - self.numeric
        self.seen = Counter((c, x[c].lower()) for _, x in head for c in worded if c < len(x))
        self.vocabulary = {c for c, x in enumerate(columns) if len(set(x)) == len(x)}
        values = [cell for c in self.numeric for cell in columns[c]]
        self.fractional = 2 * sum(not cell.lstrip("-").isdigit() for cell in values) > len(values)

    def _samples(self, rows: Iterator[Row]) -> Iterator[list[str]]:
        self.table.lines = lines = list[int]()
        for line, cells in rows:
            if self._is_comment(cells):
                self.table.left_out.append(LeftOut.row(line, Reason.COMMENT))
            elif len(cells) > self.width:
                problem = f"one value too many: the table has {self.width} columns"
                self.table.refuse(line, self.width + 1, f"{problem}. Mend the row, or remove it")
            else:
                lines.append(line)
                yield cells

    def _is_comment(self, cells: list[str]) -> bool:
        if not cells[0].startswith("#") or is_missing(cells[0]):
            return False
        is_a_word = 0 not in self.numeric and len(cells) == self.width and cells[0][:2] != "# "
        return not (is_a_word and any(_is_value(cells[c]) for c in self.numeric))

    def _is_count(self, cells: list[str]) -> bool:
        """word2vec's first line."""
        has_words = 0 not in self.numeric and self.width > 2
        return has_words and cells[0].isdecimal() and cells[1:] == [str(self.width - 1)]

    def _above_the_samples(self, line: int, cells: list[str]) -> Reason | None:
        """What this row is, or nothing if it is the first sample."""
        cells, spaced = list(map(str.lower, cells)), self.table.delimiter == " "
        if self._is_count(cells):
            return Reason.WORD_COUNTS
        if not ((commented := self._is_comment(cells)) or self._is_heading(line, cells)):
            return None
        # numpy writes a header as a comment.
        cells = cells[1:] if spaced and cells[0] == "#" else [cells[0].lstrip("# "), *cells[1:]]
        if len(cells) == self.width or (len(cells) > self.width and not (spaced or commented)):
            self.headers.append(cells)
            return Reason.HEADER
        return Reason.COMMENT if commented else Reason.TITLE

    def _is_heading(self, line: int, cells: list[str]) -> bool:
        words = {c: x for c, x in enumerate(cells) if not (_is_value(x) or is_missing(x))}
        misplaced, values = words.keys() & self.numeric, list(map(number, filter(is_number, cells)))
        if not any(cells[c] for c in self.numeric - misplaced if c < len(cells)):
            return True
        if not values:  # units, of which some are a dash
            return bool(misplaced) and not any(map(is_list, cells))
        whole = all(map(str.isdigit, filter(is_number, cells)))
        rising = values == sorted(set(values)) and (whole or len(values) > 7)  # as wavelengths do
        stands_out = whole and self.fractional
        numbered = whole and counts_up(values) and len(cells) == self.width
        if self.headers:
            sure, likely = False, numbered and self.fractional and len(values) > 2
        elif len(cells) != self.width:  # a title with a date
            likely = next(c for c, x in enumerate(cells) if x) in words
            sure = likely and bool(misplaced)
        else:
            names = {c for c, x in words.items() if self._is_name(x)}
            sure = bool(names & misplaced or (names and numbered))
            # "class" may be a label that other rows have too, or a word among words.
            unique = {c for c in names if self.seen[c, words[c]] < 2}
            likely = any(c not in self.vocabulary or rising or stands_out for c in unique)
            likely |= bool(names) and rising and stands_out
            likely |= numbered and (self.fractional or len(values) > 7)
            likely |= 2 * len(misplaced) > len(self.numeric) > 1
            if numbered and len(values) > 2 and not (likely or words):
                problem = f"{quoted(', '.join(cells))} may be the columns' names or a sample"
                advice = "Put a header of words in its place, or above it if it is a sample"
                self.table.refuse(line, 1, f"{problem}. {advice}")
        if likely and not sure:
            self.table.warn(f"row {line} is read as a heading")
        elif rising and (stands_out or numbered or len(values) > 4) and not (sure or self.headers):
            self.table.warn(f"row {line} is read as a sample, though it may be a header")
        return sure or likely

    def _is_name(self, word: str) -> bool:
        usual = LABEL_NAME.fullmatch(word) or INDEX_NAME.fullmatch(word)
        return bool(usual) or word in self.named or word.startswith("#")
