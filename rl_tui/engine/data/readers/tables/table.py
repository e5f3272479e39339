"""A parsed table, and its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, Literal, NoReturn

import numpy as np

from rl_tui.engine.core.errors import InputError, quoted, unknown
from rl_tui.engine.data.readers.base import one_line
from rl_tui.engine.data.readers.left_out import LeftOut, Reason
from rl_tui.engine.data.readers.tables.cells import is_list, is_missing, numbers


class Use(Enum):
    """What a column is read as. One that is left out has a `Reason` for its role instead."""

    FEATURE = auto()
    LABEL = auto()
    GROUP = auto()


FEATURE, LABEL, GROUP, INDEX = Use.FEATURE, Use.LABEL, Use.GROUP, Reason.INDEX
Kind = Literal["number", "text", "list", "empty", "other"]


class Column:
    def __init__(self, at: int, names: list[str], cells: Any, kind: Kind = "text") -> None:
        """`at` counts from 1, and `cells` is an Arrow array. Text is judged by what it says."""
        self.at, self.names, self.cells, self.kind = at, names, cells, kind
        self.title = f"column {at}" + next((f" ({quoted(name)})" for name in names if name), "")
        self.role: Use | Reason = FEATURE
        self.usual_role: Use | Reason = FEATURE  # by the custom of its format
        self.type_name = ""  # for messages, if its kind is "other"
        self.typed: Any = None  # the cells as stored, in a format that gives their type
        self.values = numbers(cells) if kind in ("number", "text") else np.zeros(0)
        if kind == "text":
            others = cells.filter(~np.isfinite(self.values)).to_pylist()
            words = [cell for cell in others if not is_missing(cell)]
            if len(words) <= len(cells) - len(others):
                self.kind = "number" if len(others) < len(cells) or any(others) else "empty"
            elif is_list(words[0]):
                self.kind = "list"
        self.has_fractions = self.kind == "number" and np.any(self.values > np.floor(self.values))

    @property
    def left_out(self) -> LeftOut | None:
        if isinstance(self.role, Use):
            return None
        return LeftOut(self.title, self.role, self.type_name)


@dataclass
class Table:
    path: Path
    columns: list[Column] = field(default_factory=list)
    lines: Sequence[int] = ()  # each row's number, as an editor or a spreadsheet shows it
    left_out: list[LeftOut] = field(default_factory=list)  # the lines that are no sample
    warnings: list[str] = field(default_factory=list)
    delimiter: str = ""

    def having(self, role: Use | Reason) -> list[Column]:
        return [column for column in self.columns if column.role == role]

    def warn(self, doubt: str) -> None:
        self.warnings.append(f"{self.path}: {doubt}.")

    def refuse(self, line: int, at: int, problem: str) -> NoReturn:
        raise InputError(f"{self.path}, row {line}, column {at}: {problem}.", "data")

    def option_for(self, column: Column) -> str:
        """What `find` takes for this column and no other: its name if possible."""
        taken = {
            "",
            "none",
            *(x for each in self.columns if each is not column for x in each.names),
        }
        choices = (*column.names, str(column.at), str(column.at - len(self.columns) - 1))
        return next((x for x in choices if x not in taken and x.isprintable()), str(column.at))

    def find(self, option: str, field: str) -> Column:
        """By a name in the header, else by a position from 1, or from −1 at the right."""
        option, width = option.strip().lower(), len(self.columns)
        named = [column for column in self.columns if option in column.names]
        if len(named) > 1:
            raise InputError(f"{len(named)} columns are called {option!r}. Give a position.", field)
        position = {"first": "1", "last": "-1"}.get(option, option)
        if re.fullmatch(r"-?[0-9]{1,9}", position):
            if 1 <= abs(at := int(position)) <= width:
                named.append(self.columns[at - 1 if at > 0 else at])
            elif not named:
                allowed = f"1 to {width} from the left, or -1 to -{width} from the right"
                raise InputError(f"there is no column {at}. Allowed: {allowed}.", field)
        if len(set(named)) > 1:
            self.warn(f"{option} is taken as the name of column {named[0].at}, not as a position")
        if named:
            return named[0]
        names = [one_line(x) for each in self.columns for x in each.names if x]
        message = unknown("column", option, names, listed=width <= 20)
        raise InputError(f"{message} Or give a position from 1 to {width}, or none.", field)
