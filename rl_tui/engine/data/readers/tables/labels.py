"""A table's column of labels or of groups. Typed cells keep their type; text is interpreted."""

import unicodedata
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import quoted
from rl_tui.engine.core.results import grouped
from rl_tui.engine.data.readers.base import Samples
from rl_tui.engine.data.readers.classes import as_text
from rl_tui.engine.data.readers.groups import distinct_names
from rl_tui.engine.data.readers.tables.cells import is_missing, is_number, number, plain
from rl_tui.engine.data.readers.tables.lists import vectors
from rl_tui.engine.data.readers.tables.table import Column, Table

# From here on, a float cannot tell neighbouring whole numbers apart.
EXACT_BELOW = 2**53


@dataclass(frozen=True, eq=False)
class Labels:
    values: np.ndarray  # NaN where one is missing
    names: tuple[str, ...] = ()  # if there are any, the values are places among them
    gap_words: tuple[str, ...] = ()  # the words, such as NA, that were read as missing
    plain_names: tuple[str, ...] = ()  # names that are numbers, in their usual spelling


def with_labels(samples: Samples, labels: Labels, origin: str) -> Samples:
    return replace(
        samples,
        labels=labels.values,
        class_names=labels.names,
        fingerprint_names=labels.plain_names,
        label_gap_words=labels.gap_words,
        label_origin=origin,
        label_problem="",
    )


def with_groups(samples: Samples, groups: Labels, origin: str) -> Samples:
    return replace(
        samples,
        groups=groups.values,
        group_origin=origin,
        group_gap_words=groups.gap_words,
        group_names=groups.names or distinct_names(groups.values),
    )


def as_labels(table: Table, column: Column, literal: bool = False) -> Labels:
    """`literal` takes a text table's cells as they are spelt."""
    stored = column.cells.type
    if column.kind == "list" or str(getattr(stored, "value_type", "")) == "bool":
        return Labels(vectors(table, column))
    if _is_interval(getattr(stored, "storage_type", stored)):
        return _intervals(getattr(column.cells, "storage", column.cells).to_pylist())
    if stored.num_fields:  # several words for each row, which are no one class
        return Labels(np.empty(len(column.cells), object))
    if column.typed is not None:
        return _typed(table, column, column.typed.to_pylist())
    cells = column.cells.to_pylist()
    if literal:
        # An accent may be stored with its letter or after it, and is the same spelling.
        return _as_spelt(table, column, [unicodedata.normalize("NFC", x) or None for x in cells])
    return _interpreted(table, column, [_tidy(cell) for cell in cells])


def _is_interval(stored: Any) -> bool:
    """As pandas stores the bins of `cut`."""
    return [stored.field(at).name for at in range(stored.num_fields)] == ["left", "right"]


def _intervals(cells: list[dict[str, Any] | None]) -> Labels:
    ends = [cell and (cell["left"], cell["right"]) for cell in cells]
    ordered = sorted({each for each in ends if each and None not in each})
    return Labels(_places(ends, ordered), tuple(f"{left} to {right}" for left, right in ordered))


def _typed(table: Table, column: Column, cells: list[Any]) -> Labels:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {float, np.float16}:
        return Labels(np.array(cells, float))
    if kinds <= {int, Decimal}:
        return _exact_numbers(cells)
    texts = (
        each.decode(errors="backslashreplace") if kinds == {bytes} and each is not None else each
        for each in cells
    )
    return _as_spelt(table, column, [None if each is None else str(each) for each in texts])


def _as_spelt(table: Table, column: Column, cells: Sequence[str | None]) -> Labels:
    """Different strings are different classes, in the order of their values if all are numbers."""
    spellings = {cell for cell in cells if cell is not None}
    tidied = {spelling: _tidy(spelling) for spelling in spellings}
    merges = len(set(tidied.values())) < len(spellings)
    name = {each: each for each in spellings} if merges else tidied
    ordered = sorted(spellings, key=name.__getitem__)
    plain_names: tuple[str, ...] = ()
    if all(map(is_number, tidied.values())):
        ordered.sort(key=lambda each: _decimal(tidied[each]))
        plain_names = as_text(np.array([number(tidied[each]) for each in ordered]))
        plain_names = plain_names if len(set(plain_names)) == len(ordered) else ()
    if "" in tidied.values():
        table.warn(f"in {column.title}, blank text is a value of its own; only a null is missing")
    _doubt_spellings(table, column, [name[each] for each in ordered])
    return Labels(_places(cells, ordered), tuple(name[each] for each in ordered), (), plain_names)


def _interpreted(table: Table, column: Column, texts: list[str]) -> Labels:
    """Numbers where all are, so that 1 and 1.0 are one class."""
    missing = {x for x in set(texts) if is_missing(x) and x.lower() not in ("none", "-")}
    classes, gap_words = sorted(set(texts) - missing), tuple(sorted(missing - {""}))
    if words := [text for text in classes if not is_number(text)]:
        if len(words) < len(classes):
            table.warn(f"among the numbers of {column.title}, {quoted(words[0])} is kept as a word")
        _doubt_spellings(table, column, words)
        return Labels(_places(texts, classes), tuple(classes), gap_words)
    values = {text: _decimal(text) for text in classes if np.isfinite(number(text))}
    if alike := _first_alike(list(values), values.__getitem__):
        table.warn(
            f"in {column.title}, {alike} are read as one number. If they are different codes,"
            " pass --literal-labels"
        )
    if any(abs(value) >= EXACT_BELOW for text, value in values.items() if _is_whole(text)):
        exact = _exact_numbers([values.get(text) for text in texts])
        return Labels(exact.values, exact.names, gap_words)
    return Labels(np.array(list(map(number, texts))), (), gap_words)


def _exact_numbers(cells: Sequence[int | Decimal | None]) -> Labels:
    ordered = sorted({cell for cell in cells if cell is not None})
    names = tuple(str(int(each) if each == int(each) else float(each)) for each in ordered)
    return Labels(_places(cells, ordered), names)


def _places(cells: Sequence[Any], ordered: Sequence[Hashable]) -> np.ndarray:
    place = {each: float(at) for at, each in enumerate(ordered)}
    return np.array([place.get(cell, np.nan) for cell in cells])


def _doubt_spellings(table: Table, column: Column, words: Sequence[str]) -> None:
    if alike := _first_alike(words, lambda word: _tidy(word).casefold().rstrip(".")):
        table.warn(f"in {column.title}, {alike} are read as different values")


def _first_alike(texts: Sequence[str], meaning: Callable[[str], Hashable]) -> str:
    pairs = (alike[:2] for alike in grouped(texts, meaning).values() if len(alike) > 1)
    return " and ".join(map(quoted, next(pairs, ())))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text.strip())


def _is_whole(text: str) -> bool:
    return plain(text).lstrip("+-").isdecimal()


def _decimal(text: str) -> Decimal:
    """Exact for a whole number of any length."""
    return Decimal(plain(text) if _is_whole(text) else number(text))
