"""Labels in a file of their own, one for each row of the samples, in the same order."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.data.readers.base import Place, ReadOptions, Samples, StoredSamples, reading
from rl_tui.engine.data.readers.left_out import LeftOut, Omission
from rl_tui.engine.data.readers.named_arrays import find_array
from rl_tui.engine.data.readers.npz import Archive, read_npy
from rl_tui.engine.data.readers.schema import Training
from rl_tui.engine.data.readers.split_names import LABELS, counterpart
from rl_tui.engine.data.readers.tables import TYPED_TABLES
from rl_tui.engine.data.readers.tables.cells import INDEX_NAME, LABEL_NAME, is_number
from rl_tui.engine.data.readers.tables.delimited import columns_of, split
from rl_tui.engine.data.readers.tables.labels import Labels, as_labels, with_groups, with_labels
from rl_tui.engine.data.readers.tables.roles import is_index, row_ids
from rl_tui.engine.data.readers.tables.table import Column, Table
from rl_tui.engine.data.readers.text import read_text
from rl_tui.engine.data.spec import Callbacks


def with_labels_file(stored: StoredSamples, path: Path, options: ReadOptions) -> StoredSamples:
    """The options' label column and group column are this file's."""
    if not path.is_file():
        raise InputError(f"there is no file {path}.", "labels_file")

    def read(callbacks: Callbacks) -> Samples:
        samples = stored.read(callbacks)
        count = len(samples.values)
        labels, groups, warnings, ids = _read(path, options, count)
        if count not in labels.values.shape[:2]:
            problem = f"{path} holds {len(np.atleast_1d(labels.values)):,} labels"
            problem += f", and {stored.name} has {count:,} samples."
            raise InputError(problem, "labels_file")
        own = LeftOut(samples.label_origin, Omission.OTHER_LABELS, path.name)
        places = (place for place in samples.places if place.part != "labels")
        if groups:
            origin = f"{quoted(options.group_column or '')} in {path.name}"
            samples = with_groups(samples, groups, origin)
        return replace(
            with_labels(samples, labels, path.name),
            places=(*places, Place("labels", path.name)),
            ids=samples.ids or ids,
            warnings=(*samples.warnings, *warnings),
            left_out=(*samples.left_out, own) if samples.label_origin else samples.left_out,
        )

    return replace(
        stored, files=(*stored.files, path), read=read, options=(*stored.options, *options.key)
    )


def _read(
    path: Path, options: ReadOptions, count: int
) -> tuple[Labels, Labels | None, list[str], list[Any]]:
    """The labels, the groups, any warnings, and the rows' ids."""
    ending, column, group = path.suffix.lower(), options.label_column, options.chosen_group
    if ending == ".npy":
        if group and not options.training:
            raise InputError(
                f"{path.name} has no columns or arrays to choose from.", "group_column"
            )
        return Labels(read_npy(path)), None, [], []
    if ending == ".npz":
        archive = Archive(path)
        if options.training:
            column, group = _for_testing(archive, column, group)
        return *_from_archive(archive, column, group), [], []
    table = TYPED_TABLES[ending](path) if ending in TYPED_TABLES else _text(path, count)
    if options.training:
        column, group = _that_apply(table, column, group, options.training)
    grouping = table.find(group, "group_column") if group else None
    free = [each for each in table.columns if each is not grouping]
    chosen = table.find(column, "label_column") if column else _label_column(table.path, free)
    if chosen is grouping:
        raise InputError(f"{chosen.title} cannot be both label and group.", "group_column")
    if len(table.columns) > 1:
        table.warn(f"{chosen.title} is matched to the samples by its order")
    groups = as_labels(table, grouping, options.literal_labels) if grouping else None
    ids = row_ids(table, [x for x in free if x is not chosen and is_index(x, x.at == 1)])
    return as_labels(table, chosen, options.literal_labels), groups, table.warnings, ids


def _for_testing(
    archive: Archive, label: str | None, group: str | None
) -> tuple[str | None, str | None]:
    """The test set's arrays, where one archive holds the labels of both sets."""
    paired = counterpart(label or "", archive.names, LABELS)
    here = {name.lower(): name for name in archive.names}
    if paired:
        return paired, group and counterpart(group, archive.names)
    return here.get((label or "").lower()), here.get((group or "").lower())


def _that_apply(
    table: Table, label: str | None, group: str | None, training: Training
) -> tuple[str | None, str | None]:
    """To the labels of a test file. A position counts only if it was one in a file of labels."""
    names = {name for column in table.columns for name in column.names}
    is_alike = len(table.columns) > 1 and (training.has_labels_file or training.is_named_set)
    return (
        label if label and (is_alike or label.lower() in names) else None,
        group if group and group.lower() in names else None,
    )


def _from_archive(
    archive: Archive, label: str | None, group: str | None
) -> tuple[Labels, Labels | None]:
    group = group and find_array(archive, group, "group_column")
    free = [name for name in archive.names if name != group]
    if not label and len(free) != 1:
        raise InputError(f"{archive.path} holds several arrays. Choose one.", "label_column")
    if (label := find_array(archive, label or free[0], "label_column")) == group:
        raise InputError(f"array {quoted(label)} cannot be both label and group.", "group_column")
    return Labels(archive.array(label)), Labels(archive.array(group)) if group else None


def _text(path: Path, count: int) -> Table:
    """One label a line, or a table; a line more than there are samples is its header."""
    rows = _rows(path, count)
    table, headers = Table(path), []
    width = max(map(len, rows), default=1)
    while len(rows) > count + 1 and len(rows[0]) < width:
        table.warn(f"{quoted(' '.join(rows.pop(0)))} is read as a title")
    rows = [row + [""] * (width - len(row)) for row in rows]
    if len(rows) == count + 1 and _starts_with_a_header(rows):
        headers = [[cell.lower() for cell in rows.pop(0)]]
        if not any(map(LABEL_NAME.fullmatch, headers[0])):
            table.warn("the first row is read as a heading")
    table.lines = range(1, len(rows) + 1)
    table.columns = columns_of(iter(rows), width, headers)
    return table


def _rows(path: Path, count: int) -> list[list[str]]:
    lines = io.StringIO(read_text(path), newline=None).readlines()
    lines = [line for line in lines if line.strip() and not line.startswith("# ")]
    with reading(path, "a text file"):
        splits = ([cells for _, cells in split(lines, delimiter)] for delimiter in "\t;,")
        rows = next((each for each in splits if each and min(map(len, each[-count:])) > 1), None)
        rows = rows or [cells for _, cells in split(lines, " " if len(lines) == 1 else "\t")]
    return [[cell] for cell in rows[0]] if len(rows) == 1 else rows  # all on one line


def _starts_with_a_header(rows: list[list[str]]) -> bool:
    """A word that no other row has; or the 0 that pandas puts above a column with no name."""
    top = rows[0][-1]
    return top == "0" or not (is_number(top) or top in {row[-1] for row in rows[1:]})


def _label_column(path: Path, columns: list[Column]) -> Column:
    marked = [x for x in columns if any(map(LABEL_NAME.fullmatch, x.names))]
    unnamed = [x for x in columns if not any(not n or INDEX_NAME.fullmatch(n) for n in x.names)]
    repeating = [x for x in unnamed if len(x.cells.unique()) < len(x.cells)]
    for found in (columns, marked, unnamed, repeating):
        if len(found) == 1:
            return found[0]
    raise InputError(
        f"{path} has {len(columns)} columns. Say which holds the labels.", "label_column"
    )
