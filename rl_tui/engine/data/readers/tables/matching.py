"""The roles of a test table's columns, which are those of the training table's."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NoReturn

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.data.readers.base import ReadOptions
from rl_tui.engine.data.readers.left_out import Omission
from rl_tui.engine.data.readers.schema import Schema, Training
from rl_tui.engine.data.readers.tables.cells import GIVEN_LABELS, LABEL_NAME
from rl_tui.engine.data.readers.tables.roles import assign_roles, is_index
from rl_tui.engine.data.readers.tables.table import FEATURE, GROUP, INDEX, LABEL, Column, Table, Use

MOST_NAMED = 5
Names = Sequence[Sequence[str]]  # for each column, one for each row of the header


def schema_of(table: Table) -> Schema:
    columns = [column for column in table.columns if column.role is not Omission.EMPTY]
    return Schema(
        tuple(tuple(column.names) for column in columns),
        tuple(column.role.name for column in columns),
        has_embedding=table.having(FEATURE)[0].kind == "list",
    )


def match_roles(table: Table, options: ReadOptions, training: Training) -> None:
    """Afterwards the table's features are in the training table's order."""
    if not training.schema.column_roles:
        assign_roles(table, _options_that_apply(table, options, training))
        return
    for column in table.columns:
        if column.kind == "empty" and not any(column.names):
            column.role = Omission.EMPTY
        elif GIVEN_LABELS in column.names:
            column.role = LABEL
    columns, roles = table.having(FEATURE), _roles(training)
    if table.having(LABEL) or options.labels_file or training.only_predicts:
        roles = [Omission.NOT_CHOSEN if role is LABEL else role for role in roles]
    own_names = [column.names for column in columns]
    by_name = _has_names(own_names) and _has_names(training.schema.column_names)
    partners = (_by_name if by_name else _by_position)(table, columns, roles, training)
    for at, column in partners.items():
        column.role = roles[at]
    matched = set(partners.values())
    _judge_others(table, [x for x in columns if x not in matched], options, training)
    features = [partners[at] for at, role in enumerate(roles) if role is FEATURE]
    for column in features:
        _check_kind(table, column, training)
    table.columns = [*features, *(x for x in table.columns if x.role is not FEATURE)]


def _options_that_apply(table: Table, options: ReadOptions, training: Training) -> ReadOptions:
    """Those that chose among the training data's arrays apply only where this table has them."""
    names = {name for column in table.columns for name in column.names}

    def if_here(option: str | None) -> str | None:
        return option if option and (training.is_named_set or option.lower() in names) else None

    return replace(
        options,
        label_column=GIVEN_LABELS if GIVEN_LABELS in names else if_here(options.label_column),
        group_column=if_here(options.group_column),
        array=if_here(options.array),
    )


def _roles(training: Training) -> list[Use | Omission]:
    known = {role.name: role for kind in (Use, Omission) for role in kind}
    if training.has_labels_file:  # its own labels were passed over
        known[LABEL.name] = Omission.NOT_CHOSEN
    return [known[name] for name in training.schema.column_roles]


def _has_names(names: Names) -> bool:
    return any(map(any, names))


def _keys(ours: Names, theirs: Names) -> tuple[list[str], list[str]]:
    """One name for each column. Of headers of unequal depth, the rows that agree best count."""

    def rows(names: Names) -> list[list[str]]:
        tidy = ([unicodedata.normalize("NFC", name) for name in each] for each in names)
        return list(map(list, zip(*tidy, strict=True)))

    def joined(header: list[list[str]]) -> list[str]:
        return [" ".join(filter(None, each)) for each in zip(*header, strict=True)]

    own, other = rows(ours), rows(theirs)
    if len(own) == len(other):
        return joined(own), joined(other)
    return max(product(own, other), key=lambda pair: len({*pair[0]} & {*pair[1]}))


def _by_name(
    table: Table, columns: list[Column], roles: list[Use | Omission], training: Training
) -> dict[int, Column]:
    """For each training column that this table has too, by its place, this table's."""
    own, wanted = _keys([column.names for column in columns], training.schema.column_names)
    known = set(wanted)
    spelt = {name.casefold(): name for name in wanted}  # in capitals, ß is SS
    own = [name if name in known else spelt.get(name.casefold(), name) for name in own]
    used = {name for name, role in zip(wanted, roles, strict=True) if role in (FEATURE, LABEL)}
    repeated = [x for names in (wanted, own) for x, n in Counter(names).items() if n > 1]
    if repeated := [name for name in repeated if name in used]:
        problem = f"several columns are called {quoted(repeated[0])}"
        if own != wanted[: len(own)] or FEATURE in roles[len(own) :]:
            _refuse(table, f"{problem}, so they cannot be matched. Give each a name of its own")
        table.warn(f"{problem}, and are matched to those of {training.name} by their order")
        return dict(enumerate(columns))
    named = dict(zip(own, columns, strict=True))
    features = [name for name, role in zip(wanted, roles, strict=True) if role is FEATURE]
    if missing := [quoted(name) for name in features if name not in named]:
        problem = f"it lacks {_listed(missing)}, which {training.name} has among its features"
        if others := [quoted(name) for name in own if name not in known]:
            problem += f". Only this file has {_listed(others)}"
        _refuse(table, problem)
    return {at: named[name] for at, name in enumerate(wanted) if name in named}


def _by_position(
    table: Table, columns: list[Column], roles: list[Use | Omission], training: Training
) -> dict[int, Column]:
    names = training.schema.column_names
    first_row = {str(column.cells[0].as_py()).lower() for column in columns}
    if _has_names(names) and first_row == {each[-1] for each in names}:
        _refuse(table, "its header cannot be told from a sample. Head the labels with 'label'")
    # The group may be absent, and so may a label that is given in another way.
    absent: list[tuple[Use | Omission, ...]] = [(), (GROUP,), (Omission.NOT_CHOSEN,)]
    absent += [(GROUP, Omission.NOT_CHOSEN)]
    for lacking in absent:
        places = [at for at, role in enumerate(roles) if role not in lacking]
        if len(places) == len(columns):
            break
    else:
        raise InputError(
            f"{table.path} has {len(columns):,} columns, and {training.name} has {len(roles):,}."
            " Give both the same columns, or give both a header.",
            "data",
        )
    if lacking or _has_names(names) or _has_names([column.names for column in columns]):
        without = ", without its groups" if GROUP in lacking and GROUP in roles else ""
        table.warn(
            f"for want of two headers, the columns are taken to be in the order of"
            f" {training.name}{without}"
        )
    return dict(zip(places, columns, strict=True))


def _judge_others(
    table: Table, others: list[Column], options: ReadOptions, training: Training
) -> None:
    """The columns that the training table lacks: the labels, or else no feature."""
    chosen = [column for column in others if options.label_column in column.names]
    headed = [x for x in others if x.usual_role == LABEL or any(map(LABEL_NAME.fullmatch, x.names))]
    is_settled = table.having(LABEL) or options.labels_file or training.only_predicts
    if not is_settled and len(labels := chosen or headed) == 1:
        labels[0].role = LABEL
        table.warn(f"{labels[0].title}, which {training.name} lacks, is taken as the label")
    cannot_matter = training.schema.has_embedding or training.only_predicts
    for column in (each for each in others if each.role is FEATURE):
        if is_index(column, column.at == 1):
            column.role = INDEX
        elif column.kind != "number" or cannot_matter or column in headed:
            column.role = Omission.NOT_IN_TRAINING
            table.warn(f"{column.title} is left out ({column.role.value})")
    if extra := [quoted(" ".join(x.names)) for x in others if x.role is FEATURE]:
        advice = "Remove that from the test file, or give it the name that it has in training"
        _refuse(table, f"it has {_listed(extra)}, which {training.name} lacks. {advice}")


def _check_kind(table: Table, column: Column, training: Training) -> None:
    if column.kind == "other" or (column.kind == "list") != training.schema.has_embedding:
        held = "a list of numbers" if training.schema.has_embedding else "one number"
        _refuse(table, f"{column.title} must hold {held} in each row, as in {training.name}")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return f"the column{'s' * (len(names) > 1)} {', '.join(names[:MOST_NAMED])}{more}"


def _refuse(table: Table, problem: str) -> NoReturn:
    raise InputError(f"{table.path}: {problem}.", "data")
