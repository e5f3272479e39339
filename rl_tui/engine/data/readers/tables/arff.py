"""Weka's ARFF, dense or sparse.

No library serves: SciPy drops surplus cells and guesses the quoting from the first row, and
liac-arff cuts the decimals off an `integer` attribute and reads no dates.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.data.readers.tables.table import LABEL, Table
from rl_tui.engine.data.readers.tables.typed import from_arrow
from rl_tui.engine.data.readers.text import read_text

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(numeric|real|integer|string|date))", re.I
)
_CELL = re.compile(rf"((?: *+(?:\d+ +)?(?:{_QUOTED}))?[^,\t]*)(?:\t*,\s*|\t+|$)")
_COMMENT = re.compile(rf"({_QUOTED})|(?:^|\s)%.*")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# For each value, as a Python object and then in a table.
VALUE_BYTES = 56
Line = tuple[int, str]


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str  # numeric, nominal, string or date
    allowed: dict[str, None]  # a nominal one's values, in order


def read_arff(path: Path) -> Table:
    """As in Weka, a last attribute that is nominal is the class."""
    import pyarrow as pa

    lines = _lines(path)
    attributes = list(_attributes(path, lines))
    rows = list(lines)
    if not (rows and attributes):
        raise InputError(f"{path} holds no @attribute lines with rows below an @data line.", "data")
    require_memory(VALUE_BYTES * len(rows) * len(attributes), f"unpacking {path}")
    columns = zip(*(_row(path, attributes, *line) for line in rows), strict=True)
    arrays = [
        pa.array(cells, "float64" if its.kind == "numeric" else "string")
        for its, cells in zip(attributes, columns, strict=True)
    ]
    table = from_arrow(path, pa.table(arrays, [each.name for each in attributes]))
    table.lines = [number for number, _ in rows]
    for column, attribute in zip(table.columns, attributes, strict=True):
        if attribute.kind == "date":
            column.kind, column.type_name = "other", "date"
    if attributes[-1].kind == "nominal":
        table.columns[-1].usual_role = LABEL
    return table


def _lines(path: Path) -> Iterator[Line]:
    for number, line in enumerate(io.StringIO(read_text(path), newline=None), 1):
        if text := (_COMMENT.sub(r"\1", line) if "%" in line else line).strip():
            yield number, text


def _attributes(path: Path, lines: Iterator[Line]) -> Iterator[_Attribute]:
    """Takes the lines up to @data."""
    for number, text in lines:
        if text.lower().startswith("@data"):
            return
        if not text.lower().startswith("@attribute"):
            continue
        if not (found := _ATTRIBUTE.match(text)):
            kinds = "numeric, nominal, string and date attributes"
            _refuse(path, number, f"only {kinds} can be read, and this is {quoted(text)}")
        name, nominal, kind = found[1], found[2], (found[3] or "nominal").lower()
        allowed = dict.fromkeys(map(_unquoted, _cells(nominal or "")))
        yield _Attribute(
            _unquoted(name), "numeric" if kind in ("real", "integer") else kind, allowed
        )


def _row(path: Path, attributes: list[_Attribute], number: int, text: str) -> list[Any]:
    if text[0] == "{" and text[-1] == "}":
        return _sparse_row(path, attributes, number, text[1:-1])
    if len(cells := _cells(text)) != len(attributes):
        problem = f"this row has {len(cells)} values, and there are {len(attributes)} attributes"
        _refuse(path, number, f"{problem}. Mend the row; ARFF takes no decimal commas")
    return [_value(path, number, *pair) for pair in zip(attributes, cells, strict=True)]


def _sparse_row(path: Path, attributes: list[_Attribute], number: int, text: str) -> list[Any]:
    """What is left out is 0, or a nominal attribute's first value."""
    row = [0.0 if x.kind == "numeric" else next(iter(x.allowed), None) for x in attributes]
    for cell in _cells(text.replace("\t", " ")):
        at, _, value = cell.partition(" ")
        if not (at.isdecimal() and int(at) < len(row) and value):
            _refuse(path, number, f"{quoted(cell)} is not an attribute's number and its value")
        row[int(at)] = _value(path, number, attributes[int(at)], value.strip())
    return row


def _value(path: Path, number: int, attribute: _Attribute, cell: str) -> float | str | None:
    if cell == "?":
        return None
    text = _unquoted(cell)
    if attribute.kind == "numeric":
        try:
            return float(text)
        except ValueError:
            _refuse(path, number, f"{quoted(text)} in {quoted(attribute.name)} is not a number")
    if attribute.kind == "nominal" and text not in attribute.allowed:
        _refuse(path, number, f"{quoted(text)} is not a declared value of {quoted(attribute.name)}")
    return text


def _cells(text: str) -> list[str]:
    """Still in their quotes, and without empty ones at the end."""
    cells = [cell.strip() for cell in _CELL.findall(text)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[0] != cell[-1]:
        return cell
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])


def _refuse(path: Path, number: int, problem: str) -> NoReturn:
    raise InputError(f"{path}, line {number}: {problem}.", "data")
