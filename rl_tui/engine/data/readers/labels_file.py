"""Labels in a file of their own, one for each row of the samples, in the same order."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.data.readers.base import Samples, Source, reading
from rl_tui.engine.data.readers.named_arrays import find_array
from rl_tui.engine.data.readers.npz import Archive, read_npy
from rl_tui.engine.data.readers.tables.cells import INDEX_NAME, LABEL_NAME, is_number
from rl_tui.engine.data.readers.tables.delimited import columns_of, split
from rl_tui.engine.data.readers.tables.samples import as_labels
from rl_tui.engine.data.readers.tables.table import Column, Table
from rl_tui.engine.data.readers.tables.typed import TYPED_TABLES
from rl_tui.engine.data.readers.text import read_text
from rl_tui.engine.data.spec import Workbench


def with_labels_file(source: Source, path: Path, column: str | None) -> Source:
    if not path.is_file():
        raise InputError(f"there is no file {path}.", "labels_file")

    def read(bench: Workbench) -> Samples:
        samples = source.read(bench)
        count = len(samples.values)
        labels, warnings = _read(path, column, count)
        if count not in labels.shape[:2]:
            problem = f"{path} holds {len(np.atleast_1d(labels)):,} labels"
            problem += f", and {source.name} has {count:,} samples."
            raise InputError(problem, "labels_file")
        own = (
            [f"{samples.label_origin}: labels come from {path.name}"]
            if samples.label_origin
            else []
        )
        parts = (part for part in samples.remark.split(", ") if part and "labels in" not in part)
        return replace(
            samples,
            labels=labels,
            class_names=(),
            remark=", ".join([*parts, f"labels in {path.name}"]),
            warnings=(*samples.warnings, *warnings),
            left_out=(*samples.left_out, *own),
            label_origin=path.name,
            label_problem="",
        )

    return replace(
        source, files=(*source.files, path), read=read, options=(*source.options, column)
    )


def _read(path: Path, column: str | None, count: int) -> tuple[np.ndarray, list[str]]:
    ending = path.suffix.lower()
    if ending == ".npy":
        return read_npy(path), []
    if ending == ".npz":
        archive = Archive(path)
        if not column and len(archive.names) != 1:
            raise InputError(f"{path} holds several arrays. Choose one.", "label_column")
        return archive.array(find_array(archive, column or archive.names[0], "label_column")), []
    table = TYPED_TABLES[ending](path) if ending in TYPED_TABLES else _text(path, count)
    chosen = table.find(column, "label_column") if column else _label_column(table)
    if len(table.columns) > 1:
        table.warn(f"{chosen.title} is matched to the samples by its order")
    return as_labels(table, chosen), table.warnings


def _text(path: Path, count: int) -> Table:
    """One label a line, or a table; a line more than there are samples is its header."""
    lines = io.StringIO(read_text(path), newline=None).readlines()
    lines = [line for line in lines if line.strip() and not line.startswith("# ")]
    with reading(path, "a text file"):
        splits = ([cells for _, cells in split(lines, delimiter)] for delimiter in "\t;,")
        rows = next((each for each in splits if each and min(map(len, each[-count:])) > 1), None)
        rows = rows or [cells for _, cells in split(lines, " " if len(lines) == 1 else "\t")]
    if len(rows) == 1:  # all on one line
        rows = [[cell] for cell in rows[0]]
    table, headers = Table(path), []
    width = max(map(len, rows), default=1)
    while len(rows) > count + 1 and len(rows[0]) < width:
        table.warn(f"{quoted(' '.join(rows.pop(0)))} is read as a title")
    rows = [row + [""] * (width - len(row)) for row in rows]
    # A word that no other row has; or the 0 that pandas puts above a column with no name.
    if len(rows) == count + 1 and (
        rows[0][-1] == "0"
        or not (is_number(rows[0][-1]) or rows[0][-1] in {row[-1] for row in rows[1:]})
    ):
        headers = [[cell.lower() for cell in rows.pop(0)]]
        if not any(map(LABEL_NAME.fullmatch, headers[0])):
            table.warn("the first row is read as a heading")
    table.lines = range(1, len(rows) + 1)
    table.columns = columns_of(iter(rows), width, headers)
    return table


def _label_column(table: Table) -> Column:
    columns = table.columns
    marked = [x for x in columns if any(map(LABEL_NAME.fullmatch, x.names))]
    unnamed = [x for x in columns if not any(not n or INDEX_NAME.fullmatch(n) for n in x.names)]
    repeating = [x for x in unnamed if len(x.cells.unique()) < len(x.cells)]
    for found in (columns, marked, unnamed, repeating):
        if len(found) == 1:
            return found[0]
    raise InputError(
        f"{table.path} has {len(columns)} columns. Say which holds the labels.", "label_column"
    )
