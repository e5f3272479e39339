"""From a table and its columns' roles to samples and labels."""

import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import quoted
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.readers.base import Outline, ReadOptions, Samples, Source
from rl_tui.engine.data.readers.tables import cells
from rl_tui.engine.data.readers.tables.roles import Roles, assign
from rl_tui.engine.data.readers.tables.table import Table

SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")
MEND = "Fill it in, remove the row, or pass --missing drop."


def open_table(path: Path, options: ReadOptions, parse: Callable[[Path], Table]) -> Source:
    def read(_: object) -> Samples:
        return _samples(parse(path), options)

    def survey() -> Outline:
        values = read(None).values
        return Outline.of_loaded(path, values.shape, values.dtype)

    return Source(str(path), path.name, (path,), survey, read, options.key)


def _samples(table: Table, options: ReadOptions) -> Samples:
    roles = assign(table, options)
    first, parts = roles.features[0], []
    if (
        first not in roles.values
        and len(roles.features) == 1
        and _holds_lists(table.columns[first])
    ):
        values, parts = _lists(table, first), [f"embeddings in column {first + 1}"]
    else:
        values = _matrix(table, roles, options.drops_missing)
    labels = None if roles.label is None else as_labels(table, roles.label)
    parts += [f"index in column {c + 1}" for c, why in roles.left_out.items() if why == "an index"]
    parts += [] if roles.label is None else [f"labels in column {roles.label + 1}"]
    left_out = [f"{table.title(c)}: {why}" for c, why in sorted(roles.left_out.items())]
    return Samples(
        values,
        labels,
        remark=", ".join(parts),
        warnings=tuple(table.warnings),
        left_out=(*table.left_out, *left_out),
        label_origin="" if roles.label is None else table.title(roles.label),
        row_numbers=table.lines,
        column_titles=[table.title(c) for c in roles.features]
        if not parts[:1] or "embed" not in parts[0]
        else (),
    )


def _matrix(table: Table, roles: Roles, drop: bool) -> Array:
    values = np.empty((len(table.lines), len(roles.features)))
    for j, c in enumerate(roles.features):
        values[:, j] = roles.values[c] if c in roles.values else cells.numbers(table.columns[c])
    _refuse_summaries(table, roles, values)
    for row, j in zip(*np.nonzero(~np.isfinite(values)), strict=True):
        c = roles.features[j]
        cell = table.columns[c][row].as_py()
        if isinstance(cell, str) and not cells.is_missing(cell):
            table.refuse(row, c, _not_a_number(cell, c))
        if not drop:
            what = f"{cell!r} is not a finite number" if cell else "a value is missing"
            table.refuse(row, c, f"{what}. {MEND}")
    if table.delimiter:
        _check_marks(table, roles.features)
    return values


def _not_a_number(cell: str, column: int) -> str:
    if cells.is_number(cell):
        return f"{quoted(cell)} is too large."
    return (
        f"{quoted(cell)} is not a number. If this column holds classes or names of rows, say so "
        f"with --label-column {column + 1} or --index-column {column + 1}."
    )


def _refuse_summaries(table: Table, roles: Roles, values: Array) -> None:
    """A row called "total" is a word's own vector, unless its numbers or its place say no."""
    for c in (c for c in roles.left_out if table.delimiter):
        for row, name in enumerate(table.columns[c].to_pylist()):
            if name.lower().rstrip(":") in SUMMARIES:
                sums = np.nansum(values[:row], axis=0)
                adds_up = any(
                    np.allclose(values[row], sums / n, rtol=0.02, atol=0.005) for n in (1, row or 1)
                )
                if c in roles.values or (adds_up and row):
                    table.refuse(row, c, f"{name!r} marks a summary, not a sample. Remove the row.")
                if row == len(values) - 1:
                    table.warnings.append(
                        f"{table.path}: the last row, {name!r}, is read as a sample."
                    )


def _check_marks(table: Table, features: list[int]) -> None:
    """A table has one decimal mark, and some number must show that it is no thousands mark."""
    import pyarrow.compute as pc

    found: dict[str, tuple[int, int, str]] = {}
    sure = False
    for c in features:
        for mark in ".,":
            marked = pc.match_substring(table.columns[c], mark)
            if not marked.true_count or (sure and mark in found):
                continue
            for row in np.flatnonzero(marked.to_numpy(zero_copy_only=False)).tolist():
                if mark in (text := cells.plain(table.columns[c][row].as_py())) and cells.is_number(
                    text
                ):
                    found.setdefault(mark, (row, c, text))
                    if sure := sure or not cells.THOUSANDS_OR_DECIMALS.fullmatch(text):
                        break
    advice = "Save the table with one decimal mark and no thousands separators."
    if len(found) > 1:
        row, c, text = max(found.values())
        table.refuse(row, c, f"{text!r} has another mark than earlier numbers. {advice}")
    for mark, (row, c, text) in found.items():
        if sure or mark + table.delimiter in (",;", ".,"):  # each one's usual company
            return
        if mark == ",":
            table.refuse(
                row,
                c,
                f"{text!r} may be {text.replace(',', '.')} or {text.replace(',', '')}. {advice}",
            )
        where = f"{table.path}, row {table.lines[row]}, column {c + 1}"
        table.warnings.append(
            f"{where}: {text} is read with a decimal point, not as {text.replace('.', '')}."
        )


def _holds_lists(column: Any) -> bool:
    first = column.drop_null()[:1].to_pylist()
    return bool(first) and (isinstance(first[0], list) or cells.is_list(str(first[0])))


def _lists(table: Table, c: int) -> Array:
    """One embedding a row. A row that has none gets NaN."""
    import pyarrow.compute as pc

    column = table.columns[c]
    if not hasattr(column.type, "value_type"):
        if (cut := pc.index(pc.match_substring(column, "..."), True).as_py()) >= 0:
            table.refuse(cut, c, "this list was shortened with ... when it was saved.")
        bare = pc.utf8_trim(pc.if_else(pc.starts_with(column, "["), column, None), "[], \n")
        column = pc.split_pattern_regex(bare, r"[,\s]+")
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    width = int(np.bincount(lengths)[1:].argmax()) + 1
    if (wrong := np.flatnonzero((lengths != width) & (lengths > 0))).size:
        problem = f"this list has {lengths[wrong[0]]} numbers, and most have {width}."
        table.refuse(int(wrong[0]), c, problem)
    values = np.full((len(lengths), width), np.nan)
    values[lengths > 0] = cells.numbers(column.flatten()).reshape(-1, width)
    return values


def as_labels(table: Table, c: int) -> np.ndarray:
    """Numbers where all are, so that 1 and 1.0 are one class. Missing ones are NaN or empty."""
    given = table.columns[c].to_pylist()
    if isinstance(next((each for each in given if each is not None), ""), list):
        return _lists(table, c)
    texts = [
        "" if each is None else unicodedata.normalize("NFKC", str(each).strip()) for each in given
    ]
    classes = sorted(set(texts))
    missing = {
        text for text in classes if cells.is_missing(text) and text.lower() not in ("none", "-")
    }
    words = [text for text in classes if not (text in missing or cells.is_number(text))]
    if not words:
        return np.array([cells.number(text) for text in texts])
    if len(words) + len(missing) < len(classes):
        problem = (
            f"the label {quoted(words[0])} is a class of its own, among labels that are numbers"
        )
        table.warnings.append(f"{table.path}: {problem}.")
    seen: dict[str, str] = {}
    for text in words:
        if (other := seen.setdefault(text.casefold().rstrip("."), text)) != text:
            problem = f"the labels {quoted(other)} and {quoted(text)} are read as different classes"
            table.warnings.append(f"{table.path}: {problem}.")
            break
    return np.array(["" if text in missing else text for text in texts])
