"""CSV, TSV and other text tables, with one sample a row."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rl_tui.engine.data.readers.base import Outline, Samples, Source
from rl_tui.engine.data.readers.table_cells import Numbers, Row, Table, is_missing, is_number
from rl_tui.engine.data.readers.table_columns import assign_columns
from rl_tui.engine.data.readers.table_header import is_comment, read_head
from rl_tui.engine.data.spec import Workbench

_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")


def open_table(path: Path, label_column: str | None, index_column: str | None) -> Source:
    label, index = (
        None if option is None else str(option).strip().lower() or None
        for option in (label_column, index_column)
    )
    return Source(
        str(path),
        path.name,
        (path,),
        lambda: _Reader(path, label, index).outline(),
        lambda bench: _Reader(path, label, index).read(bench),
        options=(label, index),
    )


class _Reader:
    def __init__(self, path: Path, label: str | None, index: str | None) -> None:
        self.table = Table(path)
        self.head = read_head(self.table, [name for name in (label, index) if name])
        self.columns = assign_columns(self.table, self.head, label, index)

    def outline(self) -> Outline:
        shape = (sum(1 for _ in self._body()), len(self.columns.features))
        return Outline.of(self.table.path, shape, np.dtype(float))

    def read(self, bench: Workbench) -> Samples:
        outline, columns, numbers = self.outline(), self.columns, Numbers(self.table)
        values = np.empty((outline.rows, *outline.shape))
        labels = []
        for count, row in enumerate(self._body()):
            self._check(row)
            values[count] = numbers.read(row, columns.features)
            if columns.label is not None:
                labels.append(self._label(row, columns.label))
            if count % 1000 == 0 or count + 1 == outline.rows:
                bench.progress(f"reading {self.table.path.name}", count + 1, outline.rows)
        spelling = [f"{self.table.path}: {doubt}" for doubt in _misspelt(labels)]
        warnings = (*self.head.warnings, *columns.warnings, *numbers.finish(), *spelling)
        return Samples(values, _as_labels(labels), remark=columns.remark, warnings=warnings)

    def _body(self) -> Iterator[Row]:
        first = self.head.body[0].number
        return (row for row in self.table.rows() if row.number >= first and not is_comment(row))

    def _check(self, row: Row) -> None:
        width, cells = self.head.width, row.cells
        if len(cells) != width:
            self.table.refuse(
                row.number,
                min(width, len(cells)),
                f"{'a value is missing' if len(cells) < width else 'one value too many'}: the "
                f"table has {width} columns, and this row fills {len(cells)}. "
                "Mend the row, or remove it if it is no sample.",
            )
        for column in self.columns.spacers:
            if cells[column].strip():
                self.table.refuse(self.head.body[0].number, column, "the cell is empty.")
        for column in self.columns.indices:
            if cells[column].strip().lower().rstrip(":") in _SUMMARIES:
                problem = f"{cells[column]!r} marks a summary, not a sample. Remove the row."
                self.table.refuse(row.number, column, problem)

    def _label(self, row: Row, column: int) -> str:
        text = unicodedata.normalize("NFKC", row.cells[column].strip())
        if not text or (is_missing(text) and text.lower() not in ("none", "-")):
            self.table.refuse(row.number, column, f"the label is missing ({text!r}).")
        return text


def _misspelt(labels: list[str]) -> list[str]:
    classes = sorted(set(labels))
    words = [text for text in classes if not is_number(text)]
    if 0 < len(words) < len(classes):
        return [f"the label {words[0]!r} is a class of its own, among labels that are numbers."]
    seen: dict[str, str] = {}
    for text in words:
        if (other := seen.setdefault(text.casefold().rstrip("."), text)) != text:
            return [f"the labels {other!r} and {text!r} are read as different classes."]
    return []


def _as_labels(texts: list[str]) -> np.ndarray | None:
    """As numbers where they all are, so that 1 and 1.0 are one class, and 10 follows 9."""
    if not texts:
        return None
    if all(map(is_number, set(texts))):
        try:
            return np.array([float(text.replace(",", ".").replace("−", "-")) for text in texts])
        except ValueError:
            pass
    return np.array(texts)
