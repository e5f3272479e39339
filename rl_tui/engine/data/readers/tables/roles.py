"""Which of a table's columns are features, which is the label, and which are left out."""

from dataclasses import dataclass, field

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.readers.base import ReadOptions
from rl_tui.engine.data.readers.tables.cells import counts_up, is_list, is_missing, numbers
from rl_tui.engine.data.readers.tables.table import INDEX_NAME, LABEL_NAME, Table

NONE = "none"
SAMPLED_CELLS = 1000
# Beyond this many, columns of a few whole numbers are the table's kind of feature.
MOST_SUSPECTS = 3


@dataclass
class Roles:
    features: list[int]
    label: int | None
    values: dict[int, Array]  # of each column of numbers
    left_out: dict[int, str] = field(default_factory=dict)  # with the reason


def assign(table: Table, options: ReadOptions) -> Roles:
    kinds, values = _kinds(table)
    label = (
        None
        if options.label_column in (None, NONE)
        else table.find(options.label_column, "label_column")
    )
    left_out = dict.fromkeys(_given_indices(table, options.index_column), "an index")
    if label in left_out:
        raise InputError(f"column {label + 1} cannot be both label and index.", "index_column")
    free = [c for c in kinds if c != label and c not in left_out]
    left_out |= {c: "empty" for c in free if kinds[c] == "empty" and not any(table.names(c))}
    free = [c for c in free if c not in left_out]
    if options.label_column is None:
        label = _marked_label(table, [c for c in free if kinds[c] != "list"])
    if options.index_column != NONE:
        leading = min([*free, *(c for c, why in left_out.items() if why != "empty")], default=0)
        marked = (c for c in free if c != label and kinds[c] != "list")
        left_out |= {
            c: "an index" for c in marked if _is_index(table, c, values.get(c), c == leading)
        }
    free = [c for c in free if c != label and c not in left_out]

    texts = [c for c in free if kinds[c] == "text"]
    distinct = {c: len(table.columns[c].unique()) for c in texts}
    repeating = [c for c in texts if 1 < distinct[c] <= len(table.lines) / 2]
    if label is options.label_column is None and len(repeating) == 1:
        label = repeating[0]
        table.warnings.append(
            f"{table.path}: {table.title(label)}, of repeated words, is taken as the label."
        )
    if embedding := _embedding(table, [c for c in free if kinds[c] == "list"], options.array):
        guessed = {c: "beside the embedding" for c in free if c not in embedding}
    else:
        guessed = {c: "names of rows" for c in texts if c not in repeating and len(table.lines) > 3}
        guessed |= {c: "one word throughout" for c in guessed if distinct[c] == 1}
        guessed |= {c: "words, beside the label" for c in repeating if label is not None}
        guessed |= {c: f"of type {table.columns[c].type}"[:40] for c in free if kinds[c] == "other"}
    guessed.pop(label, None)  # type: ignore[arg-type]
    table.warnings += [
        f"{table.path}: {table.title(c)} is left out ({why})." for c, why in guessed.items()
    ]
    features = [c for c in free if c != label and c not in guessed]
    if not features:
        raise InputError(f"{table.path} has no column left for features.", "data")
    roles = Roles(features, label, values, left_out | guessed)
    _doubt(table, roles, options)
    return roles


def _kinds(table: Table) -> tuple[dict[int, str], dict[int, Array]]:
    """Each column is of numbers, text, lists, some other type, or empty; and the numbers."""
    from pyarrow import types

    kinds, values = {}, {}
    for c, column in enumerate(table.columns):
        of = column.type
        if types.is_string(of) or types.is_large_string(of) or types.is_string_view(of):
            values[c] = numbers(column)
            others = column.filter(~np.isfinite(values[c]))
            words = [
                cell for cell in others[:SAMPLED_CELLS].to_pylist() if cell and not is_missing(cell)
            ]
            wordy = len(others) * len(words) / min(len(others) or 1, SAMPLED_CELLS)
            kinds[c] = (
                "number"
                if wordy <= len(column) - len(others)
                else "list"
                if is_list(words[0])
                else "text"
            )
            if len(others) == len(column) and others.unique().to_pylist() == [""]:
                kinds[c] = "empty"
        elif any(
            test(of)
            for test in (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean)
        ):
            kinds[c], values[c] = "number", numbers(column)
        else:
            inner = getattr(of, "value_type", None)
            kinds[c] = (
                "list"
                if inner and (types.is_floating(inner) or types.is_integer(inner))
                else "other"
            )
    return kinds, {c: found for c, found in values.items() if kinds[c] == "number"}


def _given_indices(table: Table, option: str | None) -> list[int]:
    if option in (None, NONE):
        return []
    names = [option] if any(option in header for header in table.headers) else option.split(",")
    return [table.find(name, "index_column") for name in names]


def _marked_label(table: Table, free: list[int]) -> int | None:
    coordinates = any("x" in header for header in table.headers)  # x, y, z
    marked = [
        c
        for c in free
        if any(LABEL_NAME.fullmatch(n) and not (n == "y" and coordinates) for n in table.names(c))
    ]
    if len(marked) > 1:
        table.refuse(
            0,
            marked[1],
            f"both this and column {marked[0] + 1} are headed as labels. Choose one with "
            "--label-column, and leave the other out with --index-column.",
        )
    return marked[0] if marked else table.label if table.label in free else None


def _is_index(table: Table, column: int, values: Array | None, leading: bool) -> bool:
    names = table.names(column)
    if column in table.indices or (leading and names and not any(names)):  # pandas and R
        return True
    # "row" or "sample" above measurements is the name of a feature.
    measured = values is not None and _has_fractions(values)
    return not measured and any(INDEX_NAME.fullmatch(name) for name in names)


def _has_fractions(values: Array) -> bool:
    return bool(np.any(values > np.floor(values)))


def _embedding(table: Table, lists: list[int], chosen: str | None) -> list[int]:
    if chosen:
        if (column := table.find(chosen, "array")) not in lists:
            raise InputError(
                f"{table.title(column)} holds no list of numbers in each row.", "array"
            )
        return [column]
    if len(lists) > 1:
        names = " and ".join(map(table.title, lists[:5]))
        raise InputError(f"{table.path} has lists in {names}. Choose with --array.", "data")
    return lists


def _doubt(table: Table, roles: Roles, options: ReadOptions) -> None:
    """Of features that look like an id or a label."""
    N, first = len(table.lines), roles.features[0]
    whole = {
        c: found
        for c in roles.features
        if (found := roles.values.get(c)) is not None and not _has_fractions(found)
    }
    if options.index_column is None and N > 3 and first in whole and counts_up(whole[first]):
        table.refuse(
            0,
            first,
            "this column counts the rows, so it may be an index or a feature. "
            f"Pass --index-column {first + 1} to leave it out, or --index-column none to keep it.",
        )
    distinct = {c: len(np.unique(found)) for c, found in whole.items()}
    ids = [c for c in whole if distinct[c] >= max(0.98 * N, 8) and options.index_column != NONE]
    labels = [c for c in whole if 1 < distinct[c] <= max(2, N // 4) and len(roles.features) > 1]
    if roles.label is not None or options.label_column or options.labels_file:
        labels = []
    edges = (first, roles.features[-1])
    for suspects, what, flag in ((ids, "ids", "index"), (labels, "class labels", "label")):
        for c in (
            suspects if len(suspects) <= MOST_SUSPECTS else (c for c in suspects if c in edges)
        ):
            table.warnings.append(
                f"{table.path}: column {c + 1} looks like {what}, but is read as a feature. "
                f"Pass --{flag}-column {c + 1}, or --{flag}-column none if that is right."
            )
