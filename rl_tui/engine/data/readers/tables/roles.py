"""Which of a table's columns are features, which is the label, and which are left out."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.readers.base import ReadOptions
from rl_tui.engine.data.readers.left_out import Omission
from rl_tui.engine.data.readers.tables.cells import INDEX_NAME, LABEL_NAME, counts_up, is_missing
from rl_tui.engine.data.readers.tables.lists import embedding_of
from rl_tui.engine.data.readers.tables.table import FEATURE, GROUP, INDEX, LABEL, Column, Table

# Beyond this many, columns of a few whole numbers are the table's kind of feature.
MOST_SUSPECTS = 3
FEWEST_UNMARKED_GROUPS = 10
ADVICE = "Pass --{0}-column {1}, or --{0}-column none if it is a feature"


def assign_roles(table: Table, options: ReadOptions) -> None:
    """By the user's word, else by the header, else by the cells. The last is announced."""
    _mark_chosen(table, options)
    for column in table.having(FEATURE):
        column.role = (
            Omission.EMPTY if column.kind == "empty" and not any(column.names) else FEATURE
        )
    leading = next((x for x in table.columns if x.role in (FEATURE, INDEX, GROUP)), None)
    if options.label_column is None:
        _mark_label(table)
    for column in table.having(FEATURE) if options.index_column != "none" else ():
        column.role = INDEX if is_index(column, column is leading) else FEATURE
    _judge_by_cells(table, options)
    if not table.having(FEATURE):
        raise InputError(f"{table.path} has no column left for features.", "data")
    _refuse_row_counter(table, options)
    _doubt_features(table, options)


def repeating_ids(table: Table) -> tuple[str, ...]:
    """The columns that were left out as ids and whose values repeat, as an option names them."""
    return tuple(table.option_for(x) for x in table.columns if _holds_repeating_ids(x))


def row_ids(table: Table, others: Sequence[Column] = ()) -> list[Any]:
    """The cells of the left-out column that best tells the rows apart."""
    named = [*table.having(INDEX), *table.having(Omission.ROW_NAMES), *others]

    def merit(column: Column) -> tuple[int, bool, bool]:
        return (
            len(column.cells.unique()),
            column.role is INDEX and any(column.names),
            any(column.names),
        )

    return max(named, key=merit).cells.to_pylist() if named else []


def _holds_repeating_ids(column: Column) -> bool:
    is_id = column.role in (INDEX, Omission.ROW_NAMES)
    is_words = column.role in (Omission.WORDS, Omission.BESIDE_EMBEDDING) and column.kind == "text"
    if not (is_id or is_words) or column.has_fractions or column.kind not in ("number", "text"):
        return False
    cells = ("" if cell is None else str(cell) for cell in column.cells.to_pylist())
    counts = [count for cell, count in Counter(cells).items() if not is_missing(cell)]
    # Words that nothing marks are a category, unless they make many small groups.
    fewest = 2 if is_id else max(FEWEST_UNMARKED_GROUPS, sum(counts) ** 0.5)
    return fewest <= len(counts) < sum(counts)


def _mark_chosen(table: Table, options: ReadOptions) -> None:
    label, index = options.label_column, options.index_column
    if index not in (None, "none"):
        for name in [index] if any(index in x.names for x in table.columns) else index.split(","):
            table.find(name, "index_column").role = INDEX
    if label not in (None, "none"):
        if (column := table.find(label, "label_column")).role == INDEX:
            raise InputError(f"column {column.at} cannot be both label and index.", "index_column")
        column.role = LABEL
    if options.chosen_group:
        if (column := table.find(options.chosen_group, "group_column")).role == LABEL:
            raise InputError(f"column {column.at} cannot be both label and group.", "group_column")
        column.role = GROUP


def _mark_label(table: Table) -> None:
    coordinates = {"y"} if any("x" in column.names for column in table.columns) else set()
    free = table.having(FEATURE)
    headed = [x for x in free if any(map(LABEL_NAME.fullmatch, set(x.names) - coordinates))]
    if len(headed) > 1:
        problem = f"both this and column {headed[0].at} are headed as labels"
        advice = "Choose one with --label-column, and leave the other out with --index-column"
        table.refuse(table.lines[0], headed[1].at, f"{problem}. {advice}")
    for column in headed or [column for column in free if column.usual_role == LABEL]:
        column.role = LABEL


def is_index(column: Column, leading: bool) -> bool:
    unnamed = leading and bool(column.names) and not any(column.names)  # as by pandas and R
    # "row" or "sample" above measurements is the name of a feature.
    headed = any(map(INDEX_NAME.fullmatch, column.names)) and not column.has_fractions
    return column.kind != "list" and (column.usual_role == INDEX or unnamed or headed)


def _judge_by_cells(table: Table, options: ReadOptions) -> None:
    free, N = table.having(FEATURE), len(table.lines)
    distinct = {column: len(column.cells.unique()) for column in free if column.kind == "text"}
    repeating = [column for column, count in distinct.items() if 1 < count <= N / 2]
    if len(repeating) == 1 and not (options.label_column or table.having(LABEL)):
        repeating[0].role = LABEL
        table.warn(f"{repeating[0].title}, of repeated words, is taken as the label")
    embedding = embedding_of(table, options.array)
    for column in table.having(FEATURE):
        if embedding not in (None, column):
            column.role = Omission.BESIDE_EMBEDDING
        elif column in repeating and table.having(LABEL):
            column.role = Omission.WORDS
        elif column in distinct and column not in repeating and N > 3:
            column.role = Omission.ROW_NAMES if distinct[column] > 1 else Omission.ONE_WORD
        elif column.kind == "other":
            column.role = Omission.OTHER_TYPE
        if left_out := column.left_out:
            table.warn(f"{column.title} is left out ({left_out.why})")


def _is_whole(column: Column) -> bool:
    return column.kind == "number" and not column.has_fractions


def _refuse_row_counter(table: Table, options: ReadOptions) -> None:
    first, *others = table.having(FEATURE)
    may_be_index = options.index_column is None and others
    if may_be_index and len(table.lines) > 3 and _is_whole(first) and counts_up(first.values):
        problem = "this column counts the rows, so it may be an index or a feature"
        table.refuse(table.lines[0], first.at, f"{problem}. {ADVICE.format('index', first.at)}")


def _doubt_features(table: Table, options: ReadOptions) -> None:
    """Those that look like an id or a label."""
    N, features = len(table.lines), table.having(FEATURE)
    whole = list(filter(_is_whole, features))
    distinct = {column: len(np.unique(column.values)) for column in whole}
    has_labels = table.having(LABEL) or options.label_column or options.labels_file
    most_classes = 0 if has_labels or len(features) == 1 else max(2, N // 4)
    ids = [x for x in whole if distinct[x] >= max(0.98 * N, 8) and options.index_column != "none"]
    labels = [x for x in whole if 1 < distinct[x] <= most_classes]
    for suspects, what, flag in ((ids, "ids", "index"), (labels, "class labels", "label")):
        for column in suspects:
            if len(suspects) <= MOST_SUSPECTS or column in (features[0], features[-1]):
                doubt = f"column {column.at} looks like {what}, but is read as a feature"
                table.warn(f"{doubt}. {ADVICE.format(flag, column.at)}")
