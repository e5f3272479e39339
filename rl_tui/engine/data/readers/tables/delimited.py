"""CSV, TSV and other text tables. Every line becomes a sample, or is accounted for."""

import csv
import io
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.readers.base import reading
from rl_tui.engine.data.readers.left_out import LeftOut, Reason
from rl_tui.engine.data.readers.tables.cells import is_list, is_number
from rl_tui.engine.data.readers.tables.headings import Headings, Row
from rl_tui.engine.data.readers.tables.table import Column, Table
from rl_tui.engine.data.readers.text import read_text

DELIMITERS = "\t;|, "  # the first wins a tie
HEAD_ROWS = BLOCK_ROWS = 200


def read_delimited(path: Path, named: list[str]) -> Table:
    """`named` are columns that the user has named, so a row that holds one is the header."""
    lines = io.StringIO(read_text(path), newline=None).readlines()
    with reading(path, "a text table"):
        delimiter = max(DELIMITERS, key=lambda each: _share_of_numbers(lines[:60], each))
        rows = split(lines, delimiter, _quotes_pair_up(lines, delimiter))
        _fill(table := Table(path, delimiter=delimiter), rows, named)
    return table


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


def _fill(table: Table, rows: Iterator[Row], named: list[str]) -> None:
    head = list(islice(rows, HEAD_ROWS))
    headings = Headings(table, head, named)
    above = headings.remove_from(head)
    samples = _samples(table, chain(head, rows), headings)
    table.columns = columns_of(samples, headings.width, headings.headers)
    if headings.is_word_count(above) and int(above[0]) != len(table.lines):
        problem = f"its first line promises {above[0]} words, and {len(table.lines)} follow"
        raise InputError(f"{table.path}: {problem}. If none is missing, remove that line.", "data")


def _samples(table: Table, rows: Iterator[Row], headings: Headings) -> Iterator[list[str]]:
    table.lines = lines = list[int]()
    for line, cells in rows:
        if headings.is_comment(cells):
            table.left_out.append(LeftOut.row(line, Reason.COMMENT))
        elif len(cells) > headings.width:
            problem = f"one value too many: the table has {headings.width} columns"
            table.refuse(line, headings.width + 1, f"{problem}. Mend the row, or remove it")
        else:
            lines.append(line)
            yield cells
