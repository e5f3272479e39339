"""Which of a table's columns are features, which is the label, and which only name the rows."""

import re
from dataclasses import dataclass

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.data.readers.table_cells import Table, is_number, whole_number
from rl_tui.engine.data.readers.table_header import INDEX_NAME, LABEL_NAME, Head, counts_up

_NONE = "none"


@dataclass(frozen=True)
class Columns:
    features: list[int]
    label: int | None
    indices: list[int]
    spacers: list[int]  # empty, and without a name
    warnings: list[str]

    @property
    def remark(self) -> str:
        parts = [f"index in column {column + 1}" for column in self.indices]
        if self.label is not None:
            parts.append(f"labels in column {self.label + 1}")
        return ", ".join(parts)


def assign_columns(
    table: Table, head: Head, label_option: str | None, index_option: str | None
) -> Columns:
    label = _chosen(head, label_option, "label_column")
    given = (_chosen(head, name.strip(), "index_column") for name in _listed(head, index_option))
    indices = list({index for index in given if index is not None})
    if label is not None and label in indices:
        raise InputError(f"column {label + 1} cannot be both label and index.", "index_column")
    spacers = [c for c in range(head.width) if not any(head.column(c) + head.names(c))]
    free = [c for c in range(head.width) if c not in (label, *indices, *spacers)]
    if label_option is None:
        label = _marked_label(table, head, free)
        free = [c for c in free if c != label]
    if index_option != _NONE:
        leading = min(set(range(head.width)) - set(spacers))
        indices += [c for c in free if _is_marked_index(head, c, c == leading)]
    features = [c for c in free if c not in indices]
    if not features:
        raise InputError(f"{table.path} has no column left for features.", "data")
    first = features[0]
    if index_option is None and len(head.body) > 3 and counts_up(head.column(first)):
        table.refuse(
            head.body[0].number,
            first,
            "this column counts the rows, so it may be an index or a feature. "
            f"Pass --index-column {first + 1} to leave it out, or --index-column none to keep it.",
        )
    warnings = _label_doubts(table, head, features) if label is label_option is None else []
    return Columns(features, label, sorted(indices), spacers, warnings)


def _listed(head: Head, option: str | None) -> list[str]:
    if option is None:
        return []
    return [option] if any(option in header for header in head.headers) else option.split(",")


def _chosen(head: Head, option: str | None, field: str) -> int | None:
    """A name in the header, else a position from 1, or from −1 at the right."""
    if option is None or option == _NONE:
        return None
    named = [c for c in range(head.width) if option in head.names(c)]
    if len(named) > 1:
        raise InputError(f"{len(named)} columns are called {option!r}. Give a position.", field)
    if named:
        return named[0]
    position = {"first": "1", "last": "-1"}.get(option, option)
    if re.fullmatch(r"-?[0-9]{1,9}", position):
        if not 1 <= abs(number := int(position)) <= head.width:
            raise InputError(
                f"there is no column {number}. Allowed: 1 to {head.width} from the left, "
                f"or -1 to -{head.width} from the right.",
                field,
            )
        return number - 1 if number > 0 else head.width + number
    names = [name for header in head.headers for name in header if name]
    message = unknown("column", option, names)
    message = message if len(names) <= 20 else message.partition(" Allowed:")[0]
    raise InputError(f"{message} Or give a position from 1 to {head.width}, or none.", field)


def _marked_label(table: Table, head: Head, free: list[int]) -> int | None:
    coordinates = any("x" in header for header in head.headers)  # x, y, z
    marked = [
        c
        for c in free
        if any(LABEL_NAME.fullmatch(n) and not (n == "y" and coordinates) for n in head.names(c))
    ]
    if len(marked) > 1:
        table.refuse(
            head.body[0].number,
            marked[1],
            f"both this and column {marked[0] + 1} are headed as labels. Choose one with "
            "--label-column, and leave the other out with --index-column.",
        )
    return marked[0] if marked else None


def _is_marked_index(head: Head, column: int, leading: bool) -> bool:
    names = head.names(column)
    if leading and names and not any(names):  # as pandas and R write it
        return True
    # "row" or "sample" above measurements is the name of a feature.
    measured = any(is_number(cell) and whole_number(cell) is None for cell in head.column(column))
    return not measured and any(INDEX_NAME.fullmatch(name) for name in names)


def _label_doubts(table: Table, head: Head, features: list[int]) -> list[str]:
    def whole(column: int) -> bool:
        return all(whole_number(cell) is not None for cell in head.column(column))

    suspects = [c for c in features if whole(c)]
    if len(suspects) != 1 or len(features) < 3 or suspects[0] not in (features[0], features[-1]):
        return []
    if not 1 < len(set(head.column(suspects[0]))) <= len(head.body) // 2:
        return []
    column = suspects[0] + 1
    return [
        f"{table.path}: column {column} looks like class labels, but is read as a feature. "
        f"Pass --label-column {column}, or --label-column none if that is right."
    ]
