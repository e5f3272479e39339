"""A table, with the labels and groups that are given beside it in place of its own copies."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError, quoted, unknown
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.readers.tables.cells import GIVEN_LABELS, INDEX_NAME, LABEL_NAME
from rl_tui.runs.in_memory.entries import EXACT_BELOW, Entries
from rl_tui.runs.in_memory.leaks import find_leaks

LABEL_COLUMN, GROUP_COLUMN = GIVEN_LABELS, "groups given beside the table"
COLUMN_OPTIONS = ("label_column", "group_column", "index_column", "array")


def with_entries(
    table: Any,
    labels: Entries | None,
    groups: Entries | None,
    keys: Mapping[str, Any],
    notice: Callable[[str], None],
) -> tuple[Any, dict[str, str]]:
    """The table to store, and the options with which to read it."""
    if not (labels or groups):
        return table, {}
    import pyarrow as pa

    columns = _Columns(table, keys)
    options = columns.counted_from_the_left()
    if groups:
        columns.leave_out_groups(groups, labels is not None, notice)
    if labels:
        columns.leave_out_labels(labels, notice)
    for count, at in enumerate(sorted(columns.left_out)):
        # The reader skips an empty column with no name, and the others keep their positions.
        table = table.set_column(at, " " * count, pa.repeat("", len(table)))
    if labels:
        table = table.append_column(LABEL_COLUMN, labels.as_column())
        options["label_column"] = LABEL_COLUMN
    if groups:
        table = table.append_column(GROUP_COLUMN, pa.array(groups.places))
        options["group_column"] = GROUP_COLUMN
    return table, options


class _Columns:
    def __init__(self, table: Any, keys: Mapping[str, Any]) -> None:
        self.table, self.left_out = table, set[int]()
        self.names = [name.strip().lower() for name in table.column_names]
        given = {str(key).replace("-", "_"): value for key, value in keys.items()}
        self.said = {key: values.as_text(given.get(key)).strip().lower() for key in COLUMN_OPTIONS}
        self.matrix = np.empty((len(table), len(self.names)), order="F")
        for at, cells in enumerate(table.columns):
            self.matrix[:, at] = _comparable(cells)

    def counted_from_the_left(self) -> dict[str, str]:
        """The options that count from the right, where columns are about to be added."""
        return {
            key: ",".join(
                str(at + 1) if (at := self._at(word)) is not None and word[0] == "-" else word
                for word in self._words(key)
            )
            for key in COLUMN_OPTIONS
            if any(x.startswith("-") and x not in self.names for x in self._words(key))
        }

    def leave_out_groups(
        self, groups: Entries, has_labels: bool, notice: Callable[[str], None]
    ) -> None:
        labelling = self._chosen("label_column") | (set() if has_labels else self._headed())
        for at in sorted(self._copies(groups)[0] - labelling - self._chosen("index_column")):
            self.left_out.add(at)
            notice(f"The column {self._title(at)} holds the groups, so it is no feature.")

    def leave_out_labels(self, labels: Entries, notice: Callable[[str], None]) -> None:
        if (chosen := self.said["label_column"]) == "none":
            return
        if chosen and not self._chosen("label_column"):
            raise InputError(unknown("column", chosen, self.names[:20]), "label_column")
        copies, suspects = self._copies(labels)
        reasons = (
            dict.fromkeys(self._headed(), "is headed as a label")
            | dict.fromkeys(self._chosen("label_column"), "is the label_column")
            | dict.fromkeys(copies, "holds the same labels as y")
        )
        placed = self.left_out.union(*map(self._chosen, ("index_column", "group_column", "array")))
        for at in sorted(reasons.keys() - placed):
            self.left_out.add(at)
            notice(
                f"The column {self._title(at)} {reasons[at]}, so it is left out of the features,"
                " and the labels come from y. If it is a feature, pass label_column='none'."
            )
        kept = set(range(len(self.names))) - placed - self.left_out
        kept = {at for at in kept if not INDEX_NAME.fullmatch(self.names[at])}
        for doubt, doubted in (
            ("gives y away", suspects & kept),
            ("has the same name as y", self._named_like(labels) & kept - suspects),
        ):
            if doubted:
                notice(
                    f"X[{', '.join(map(self._title, sorted(doubted)[:10]))}] {doubt}, and is read"
                    " as a feature. If y was made from it, leave it out with index_column, or the"
                    " errors will be far too low."
                )

    def _copies(self, entries: Entries) -> tuple[set[int], set[int]]:
        """The columns that plainly hold these entries, and all that give them away."""
        leaks, named = find_leaks(self.matrix, entries), self._named_like(entries)
        worded = {at for at in leaks.renamed if _is_text(self.table.column(at).type)}
        copies = {*leaks.same, *worded, *(named & {*leaks.renamed, *leaks.one_hot})}
        return copies, set(leaks.columns)

    def _named_like(self, entries: Entries) -> set[int]:
        # pandas numbers the columns that have no name.
        wanted = {name.strip().lower() for name in entries.names if not name.isdecimal()}
        return {at for at, name in enumerate(self.names) if name in wanted}

    def _headed(self) -> set[int]:
        coordinate = "y" if "x" in self.names else None
        headed = {at for at, name in enumerate(self.names) if LABEL_NAME.fullmatch(name)}
        return {at for at in headed if self.names[at] != coordinate}

    def _chosen(self, key: str) -> set[int]:
        return {at for word in self._words(key) if (at := self._at(word)) is not None}

    def _words(self, key: str) -> list[str]:
        said = self.said[key]
        words = [said] if said in self.names else map(str.strip, said.split(","))
        return [word for word in words if word not in ("", "none")]

    def _at(self, word: str) -> int | None:
        """By its name, else by its position from 1, or from −1 at the right."""
        if word in self.names:
            return self.names.index(word)
        if re.fullmatch(r"[-+]?\d{1,9}", word) and 1 <= abs(at := int(word)) <= len(self.names):
            return at - 1 if at > 0 else len(self.names) + at
        return None

    def _title(self, at: int) -> str:
        return quoted(self.table.column_names[at])


def _is_text(kind: Any) -> bool:
    return str(getattr(kind, "value_type", kind)) in ("string", "large_string", "string_view")


def _comparable(cells: Any) -> Array | float:
    """Numbers that are equal where the cells are. NaN, which equals nothing, if there are none."""
    from pyarrow import ArrowException, types

    try:
        if types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        if not _is_text(cells.type):
            numbers = cells.cast("float64", safe=False).to_numpy()
            if not (types.is_integer(cells.type) and np.any(np.abs(numbers) >= EXACT_BELOW)):
                return numbers
        codes = cells.combine_chunks().dictionary_encode().indices
        return codes.to_numpy(zero_copy_only=False) + 0.5
    except ArrowException:
        return np.nan
