"""A parsed table, before its columns have roles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from rl_tui.engine.core.errors import InputError, quoted, unknown

LABEL_NAME = re.compile(r"(class[ _]?)?labels?|class(es|[ _]?(id|name))?|targets?|category|y")
INDEX_NAME = re.compile(
    r"index|idx|id|.+[ _]id|row|rownames?|sample|(file)?name|file|no\.?|nr|unnamed: \d+"
)


@dataclass
class Table:
    path: Path
    columns: list[Any]  # Arrow arrays, of one length
    headers: list[list[str]]  # names, and maybe units, in lower case
    lines: Sequence[int]  # each row's number, as an editor or a spreadsheet shows it
    left_out: list[str] = field(default_factory=list)  # what is no sample, and why
    warnings: list[str] = field(default_factory=list)
    delimiter: str = ""
    indices: list[int] = field(default_factory=list)  # columns that the format marks as such
    label: int | None = None  # the column that the format would take, if no header marks one

    def names(self, column: int) -> list[str]:
        return [header[column] for header in self.headers]

    def title(self, column: int) -> str:
        name = next(filter(None, self.names(column)), "")
        return f"column {column + 1}" + (f" ({quoted(name)})" if name else "")

    def refuse(self, row: int, column: int, problem: str) -> NoReturn:
        place = f"row {self.lines[row]}, column {column + 1}"
        raise InputError(f"{self.path}, {place}: {problem}", "data")

    def find(self, option: str, field: str) -> int:
        """A name in the header, else a position from 1, or from −1 at the right."""
        option, width = option.strip().lower(), len(self.columns)
        named = [c for c in range(width) if option in self.names(c)]
        if len(named) > 1:
            raise InputError(f"{len(named)} columns are called {option!r}. Give a position.", field)
        if named:
            return named[0]
        position = {"first": "1", "last": "-1"}.get(option, option)
        if re.fullmatch(r"-?[0-9]{1,9}", position):
            if not 1 <= abs(number := int(position)) <= width:
                raise InputError(
                    f"there is no column {number}. Allowed: 1 to {width} from the left, "
                    f"or -1 to -{width} from the right.",
                    field,
                )
            return number - 1 if number > 0 else width + number
        names = [name for header in self.headers for name in header if name]
        message = unknown("column", option, names)
        message = message if len(names) <= 20 else message.partition(" Allowed:")[0]
        raise InputError(f"{message} Or give a position from 1 to {width}, or none.", field)
