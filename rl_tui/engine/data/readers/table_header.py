"""Where a table's data begin, below any titles, and what its columns are called."""

import re
from dataclasses import dataclass, field
from itertools import islice
from statistics import mode

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.readers.table_cells import Row, Table, is_missing, is_number, whole_number

LABEL_NAME = re.compile(r"(class[ _]?)?labels?|class(es|[ _]?(id|name))?|targets?|category|y")
INDEX_NAME = re.compile(r"index|idx|id|.+[ _]id|row|sample|(file)?name|file|no\.?|nr|unnamed: \d+")
_HEAD_ROWS = 200


@dataclass
class Head:
    """The top of a table."""

    body: list[Row]  # its first rows of data
    width: int
    headers: list[list[str]] = field(default_factory=list)  # names, and maybe units, in lower case
    warnings: list[str] = field(default_factory=list)

    def column(self, column: int) -> list[str]:
        return [row.cells[column].strip() if column < len(row.cells) else "" for row in self.body]

    def names(self, column: int) -> list[str]:
        return [header[column] for header in self.headers]


def counts_up(cells: list[str]) -> bool:
    """0, 1, 2, … or 1, 2, 3, …"""
    numbers = list(map(whole_number, cells))
    return len(cells) > 1 and any(numbers == [*range(at, at + len(cells))] for at in (0, 1))


def read_head(table: Table, options: list[str]) -> Head:
    """A row that may be data is taken as data, so that a fault in it is reported, not skipped."""
    rows = list(islice(table.rows(), _HEAD_ROWS))
    typical = [row.cells for row in rows if any(map(is_number, row.cells)) and not is_comment(row)]
    if not typical:
        where = f" from row {rows[0].number}, column 1 on" if rows else ""
        raise InputError(f"{table.path} holds no numbers{where}.", "data")
    typical = typical[len(typical) // 2 :][-20:]
    finder = _Finder(table, typical, options)
    first = next((index for index, row in enumerate(rows) if finder.is_data(row)), None)
    if first is None:
        raise InputError(f"{table.path} holds no rows of numbers below its header.", "data")
    return finder.head([row for row in rows[first:] if not is_comment(row)], rows[:first])


def is_comment(row: Row) -> bool:
    first = row.cells[0].strip()
    return first == "#" or first.startswith("# ")


class _Finder:
    def __init__(self, table: Table, typical: list[list[str]], options: list[str]) -> None:
        self.table, self.options = table, options
        self.width = mode(len(cells) for cells in typical)
        typical = [cells for cells in typical if len(cells) == self.width]
        self.numeric = {
            column
            for column in range(self.width)
            if 2 * sum(is_number(cells[column]) for cells in typical) >= len(typical)
        }
        numbers = [cells[column].strip() for cells in typical for column in self.numeric]
        self.fractional = 2 * sum(not text.lstrip("-").isdigit() for text in numbers) > len(numbers)
        self.words = {
            (column, cells[column].strip().lower())
            for cells in typical
            for column in set(range(self.width)) - self.numeric
        }
        self.headers: list[tuple[int, list[str]]] = []
        self.warnings: list[str] = []

    def is_data(self, row: Row) -> bool:
        cells = [cell.strip().lower() for cell in row.cells]
        commented = cells[0].startswith("#") and not is_missing(cells[0])
        if commented:  # numpy writes a header as a comment
            cells[0] = cells[0].lstrip("# ")
            cells = cells[1:] if self.table.delimiter == " " and not cells[0] else cells
        elif self.table.delimiter == " " and len(cells) > self.width and not is_number(cells[0]):
            cells = cells if self._values(cells) == len(self.numeric) else []  # a sentence
        full = len(cells) >= self.width and any(cells)
        if not commented and self._values(cells) and not self._is_heading(row, cells, full):
            return True
        if len(cells) == self.width or (full and self.table.delimiter != " " and not commented):
            self.headers.append((row.number, cells))
        return False

    def _values(self, cells: list[str]) -> int:
        found = [cell for column, cell in enumerate(cells) if column in self.numeric]
        return sum(is_number(cell) or is_missing(cell) for cell in found)

    def _is_heading(self, row: Row, cells: list[str], full: bool) -> bool:
        """Of a row that holds some numbers: a title with a date, or numbers as names."""
        numbers = [cell for cell in cells if is_number(cell)]
        numbered = full and counts_up(numbers) and all(map(str.isdigit, numbers))
        if self.headers and not numbers:  # units, of which some are a dash
            return any(self._is_word(cells, column) for column in self.numeric)
        if self.headers:
            return numbered and self.fractional and len(numbers) > 2 and self._guess(row)
        words = [(at, cell) for at, cell in enumerate(cells) if cell and not is_number(cell)]
        if full and any(self._marks(at, word) for at, word in words):
            return True
        if numbered and (self.fractional or len(numbers) >= 8):
            return self._guess(row)
        if numbered and len(numbers) > 2 and not words:
            self.table.refuse(
                row.number,
                0,
                f"{', '.join(numbers)} may be the columns' names or a sample. "
                "Put a header of words in its place, or above it if it is a sample.",
            )
        start = next(at for at, cell in enumerate(cells) if cell)
        if is_number(cells[start]) or is_missing(cells[start]):
            return False
        if 2 * self._values(cells) < len(self.numeric) and (len(words) > 1 or not full):
            return self._guess(row)
        return start in self.numeric and not full

    @staticmethod
    def _is_word(cells: list[str], column: int) -> bool:
        return column < len(cells) and bool(cells[column]) and not is_missing(cells[column])

    def _marks(self, column: int, word: str) -> bool:
        if (column, word) in self.words:  # a class that is called "target"
            return False
        known = column in self.numeric and INDEX_NAME.fullmatch(word)
        return bool(known or word in self.options or (word != "y" and LABEL_NAME.fullmatch(word)))

    def _guess(self, row: Row) -> bool:
        self.warnings.append(f"{self.table.path}: row {row.number} is read as a heading.")
        return True

    def head(self, body: list[Row], above: list[Row]) -> Head:
        head = Head(body, self.width, warnings=self.warnings)
        if self.headers:
            head.width = len(self.headers[-1][1])
            kept = [header for header in self.headers if len(header[1]) == head.width]
            head.headers = [cells for _, cells in kept]
            if len(kept) > 1:
                numbers = " and ".join(str(number) for number, _ in kept)
                head.warnings.append(f"{self.table.path}: rows {numbers} are read as headings.")
        elif above and len(above[-1].cells) == self.width - 1 > 1:
            first = head.column(0)  # R writes no name above the rows' names
            if counts_up(first) or (0 not in self.numeric and len(set(first)) == len(first)):
                head.headers = [["", *(cell.strip().lower() for cell in above[-1].cells)]]
        return head
