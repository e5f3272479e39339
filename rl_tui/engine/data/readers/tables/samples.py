"""From a table whose columns have their roles to samples and labels."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from rl_tui.engine.core.errors import quoted
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.cache.digests import stamp
from rl_tui.engine.data.readers.base import Outline, Place, ReadOptions, Samples, StoredSamples
from rl_tui.engine.data.readers.tables.cells import is_missing, is_number, plain
from rl_tui.engine.data.readers.tables.labels import as_labels, with_groups, with_labels
from rl_tui.engine.data.readers.tables.lists import vectors
from rl_tui.engine.data.readers.tables.matching import match_roles, schema_of
from rl_tui.engine.data.readers.tables.roles import assign_roles, repeating_ids, row_ids
from rl_tui.engine.data.readers.tables.table import FEATURE, GROUP, INDEX, LABEL, Table

PAIR = re.compile(r"(qid|\d+):[-+]?[\d.,]+(e[-+]?\d+)?", re.I)
SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.I)
THOUSANDS_OR_DECIMALS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")

# A table's shape is known only once it is parsed, so the last two wait here to be read:
# the training table and the test table.
_SURVEYED: dict[object, Samples] = {}


def open_table(path: Path, options: ReadOptions, parse: Callable[[Path], Table]) -> StoredSamples:
    key = stamp([path]), options.key

    def read(_: object = None) -> Samples:
        return _SURVEYED.pop(key, None) or _samples(parse(path), options)

    def survey() -> Outline:
        samples = read()
        for older in list(_SURVEYED)[:-1]:
            _SURVEYED.pop(older, None)
        _SURVEYED[key] = samples
        outline = Outline.of_loaded(path, samples.values.shape, np.dtype(float))
        return replace(outline, schema=samples.schema)

    return StoredSamples(str(path), path.name, (path,), survey, read, options.key)


def _samples(table: Table, options: ReadOptions) -> Samples:
    if table.delimiter:
        _refuse_libsvm(table)
    if options.training:
        match_roles(table, options, options.training)
    else:
        assign_roles(table, options)
    features = table.having(FEATURE)
    embedded = features[0].kind == "list"
    samples = Samples(
        vectors(table, features[0]) if embedded else _matrix(table, options),
        places=(
            *(Place("embeddings", f"column {x.at}") for x in features if embedded),
            *(Place("index", f"column {x.at}") for x in table.having(INDEX)),
            *(Place("labels", f"column {x.at}") for x in table.having(LABEL)),
            *(Place("groups", f"column {x.at}") for x in table.having(GROUP)),
        ),
        left_out=(*table.left_out, *filter(None, (x.left_out for x in table.columns))),
        row_numbers=table.lines,
        column_titles=() if embedded else [column.title for column in features],
        repeating_ids=() if options.group_column else repeating_ids(table),
        schema=schema_of(table),
        ids=row_ids(table),
    )
    for column in table.having(LABEL)[:1]:
        labels = as_labels(table, column, options.literal_labels)
        samples = with_labels(samples, labels, column.title)
    for column in table.having(GROUP)[:1]:
        groups = as_labels(table, column, options.literal_labels)
        samples = with_groups(samples, groups, column.title)
    return replace(samples, warnings=tuple(table.warnings))


def _refuse_libsvm(table: Table) -> None:
    """Its pairs would be left out as words, and its label would be the only feature."""
    rows = (
        " ".join(x.cells[row].as_py() for x in table.columns[1:])
        for row in range(min(20, len(table.lines)))
    )
    pairs = [row.split() for row in rows]
    if max(map(len, pairs)) > 1 and all(PAIR.fullmatch(each) for row in pairs for each in row):
        problem = "these are index:value pairs, as in LIBSVM's format"
        advice = "Name the file .libsvm, with numbers for labels and spaces between the pairs"
        table.refuse(table.lines[0], 2, f"{problem}. {advice}")


def _matrix(table: Table, options: ReadOptions) -> Array:
    features = table.having(FEATURE)
    values = np.column_stack([column.values for column in features])
    if table.delimiter:
        _refuse_summaries(table, values)
    for row, j in np.argwhere(~np.isfinite(values)).tolist():
        line, at, cell = table.lines[row], features[j].at, features[j].cells[row].as_py()
        if isinstance(cell, str) and not is_missing(cell):
            advice = "If this column holds classes or names of rows, say so with"
            problem = f"not a number. {advice} --label-column {at} or --index-column {at}"
            if options.training and options.training.schema.column_roles:
                problem = f"not a number, and this column is a feature of {options.training.name}"
            problem = "too large" if is_number(cell) else problem
            table.refuse(line, at, f"{quoted(cell)} is {problem}")
        if not options.drops_missing:
            what = f"{quoted(str(cell))} is not a finite number" if cell else "a value is missing"
            table.refuse(line, at, f"{what}. Fill it in, remove the row, or pass --missing drop")
    if table.delimiter:
        _check_marks(table)
    return values


def _refuse_summaries(table: Table, values: Array) -> None:
    """A row called "total" is a word's own vector, unless its numbers or its place say no."""
    for column in (each for each in table.columns if each.role not in (FEATURE, LABEL)):
        names = enumerate(column.cells.to_pylist())
        for row, name in ((row, name) for row, name in names if SUMMARY.fullmatch(name)):
            sums = np.nansum(values[:row], axis=0)
            adds_up = row and any(np.allclose(values[row], sums / n, 0.02, 0.005) for n in (1, row))
            if adds_up or column.kind == "number":
                problem = f"{name!r} marks a summary, not a sample. Remove the row"
                table.refuse(table.lines[row], column.at, problem)
            if row == len(values) - 1:
                table.warn(f"the last row, {name!r}, is read as a sample")


def _check_marks(table: Table) -> None:
    """A table has one decimal mark, and some number must show that it is no thousands mark."""
    from pyarrow.compute import match_substring

    first: dict[str, tuple[int, int, str]] = {}
    sure = False
    for column, mark in product(table.having(FEATURE), ".,"):
        known = sure and mark in first
        for row in [] if known else np.flatnonzero(match_substring(column.cells, mark)).tolist():
            if mark in (text := plain(column.cells[row].as_py())) and is_number(text):
                first.setdefault(mark, (table.lines[row], column.at, text))
                if sure := sure or not THOUSANDS_OR_DECIMALS.fullmatch(text):
                    break
    advice = "Save the table with one decimal mark and no thousands separators"
    line, at, text = max(first.values(), default=(0, 0, ""))
    if len(first) > 1:
        table.refuse(line, at, f"{text!r} has another mark than earlier numbers. {advice}")
    if "," in first and not sure and table.delimiter != ";":  # its usual company
        readings = f"{text.replace(',', '.')} or {text.replace(',', '')}"
        table.refuse(line, at, f"{text!r} may be {readings}. {advice}")
    if "." in first and not sure and table.delimiter != ",":
        place = f"in row {line}, column {at}"
        table.warn(f"{place}, {text} is read with a decimal point, not as {text.replace('.', '')}")
