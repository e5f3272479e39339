"""Tell a text table's titles, headers and comments from its samples. In doubt, it is a sample."""

from collections import Counter
from dataclasses import dataclass
from statistics import mode

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.data.readers.left_out import LeftOut, Reason
from rl_tui.engine.data.readers.tables.cells import (
    INDEX_NAME,
    LABEL_NAME,
    counts_up,
    is_list,
    is_missing,
    is_number,
    number,
)
from rl_tui.engine.data.readers.tables.table import Table

Row = tuple[int, list[str]]  # its last line's number; its cells, without empty ones at the end
SURVEYED_ROWS = 20
LONG_RUN = 7  # more numbers than this are not in order by chance


@dataclass(frozen=True)
class _Signs:
    """What sets a row apart from the samples."""

    cells: list[str]
    words: dict[int, str]  # by column
    misplaced: set[int]  # the columns of numbers in which it has a word
    values: list[float]
    rising: bool  # as wavelengths are
    stands_out: bool  # whole numbers, above fractions
    numbered: bool  # it counts the columns


class Headings:
    """`named` are columns that the user has named, so a row that holds one is the header."""

    def __init__(self, table: Table, head: list[Row], named: list[str]) -> None:
        self.table, self.named, self.headers = table, named, list[list[str]]()
        # What a sample looks like: its width, its columns of numbers, and their fractions.
        rows = _surest_samples(table, head)
        self.width = mode(map(len, rows))
        columns = list(zip(*(cells for cells in rows if len(cells) == self.width), strict=True))
        self.numeric = {c for c, x in enumerate(columns) if 2 * sum(map(_is_value, x)) >= len(x)}
        worded = set(range(self.width)) - self.numeric
        self.seen = Counter((c, x[c].lower()) for _, x in head for c in worded if c < len(x))
        self.vocabulary = {c for c, x in enumerate(columns) if len(set(x)) == len(x)}
        values = [cell for c in self.numeric for cell in columns[c]]
        self.fractional = 2 * sum(not cell.lstrip("-").isdigit() for cell in values) > len(values)

    def remove_from(self, head: list[Row]) -> list[str]:
        """Take off the rows above the first sample, and return the cells of the last."""
        table, above = self.table, [""]
        while head and (reason := self._above_the_samples(*head[0])):
            line, above = head.pop(0)
            table.left_out.append(LeftOut.row(line, reason))
        if not head:
            raise InputError(f"{table.path} holds no rows of numbers below its header.", "data")
        if not self.headers and self._is_header_of_r(above, head):
            self.headers = [["", *map(str.lower, above)]]
            if table.left_out[-1].reason is Reason.TITLE:
                table.left_out[-1] = LeftOut.row(line, Reason.HEADER)
        self.width = len(self.headers[-1]) if self.headers else self.width
        self.headers = [cells for cells in self.headers if len(cells) == self.width]
        if len(self.headers) > 1:
            table.warn(f"{len(self.headers)} rows are read as headings")
        return above

    def is_comment(self, cells: list[str]) -> bool:
        if not cells[0].startswith("#") or is_missing(cells[0]):
            return False
        is_a_word = 0 not in self.numeric and len(cells) == self.width and cells[0][:2] != "# "
        return not (is_a_word and any(_is_value(cells[c]) for c in self.numeric))

    def is_word_count(self, cells: list[str]) -> bool:
        """word2vec's first line."""
        has_words = 0 not in self.numeric and self.width > 2
        return has_words and cells[0].isdecimal() and cells[1:] == [str(self.width - 1)]

    def _is_header_of_r(self, cells: list[str], below: list[Row]) -> bool:
        """R has no name above the rows' names."""
        firsts = {x[0] for _, x in below if x[0].isdigit() or not is_number(x[0])}
        return len(cells) == self.width - 1 > 1 and len(firsts) == len(below)

    def _above_the_samples(self, line: int, cells: list[str]) -> Reason | None:
        """What this row is, or nothing if it is the first sample."""
        cells, spaced = list(map(str.lower, cells)), self.table.delimiter == " "
        if self.is_word_count(cells):
            return Reason.WORD_COUNTS
        if not ((commented := self.is_comment(cells)) or self._is_heading(line, cells)):
            return None
        # numpy writes a header as a comment.
        cells = cells[1:] if spaced and cells[0] == "#" else [cells[0].lstrip("# "), *cells[1:]]
        if len(cells) == self.width or (len(cells) > self.width and not (spaced or commented)):
            self.headers.append(cells)
            return Reason.HEADER
        return Reason.COMMENT if commented else Reason.TITLE

    def _is_heading(self, line: int, cells: list[str]) -> bool:
        row = self._signs(cells)
        if not any(cells[c] for c in self.numeric - row.misplaced if c < len(cells)):
            return True
        if not row.values:  # units, of which some are a dash
            return bool(row.misplaced) and not any(map(is_list, cells))
        if self._is_sure_heading(row):
            return True
        if self._is_likely_heading(row):
            self.table.warn(f"row {line} is read as a heading")
            return True
        if not self.headers:
            self._doubt_first_sample(line, row)
        return False

    def _signs(self, cells: list[str]) -> _Signs:
        words = {c: x for c, x in enumerate(cells) if not (_is_value(x) or is_missing(x))}
        numbers = list(filter(is_number, cells))
        values, whole = list(map(number, numbers)), all(map(str.isdigit, numbers))
        return _Signs(
            cells,
            words,
            words.keys() & self.numeric,
            values,
            rising=values == sorted(set(values)) and (whole or len(values) > LONG_RUN),
            stands_out=whole and self.fractional,
            numbered=whole and counts_up(values) and len(cells) == self.width,
        )

    def _is_sure_heading(self, row: _Signs) -> bool:
        if self.headers:
            return False
        if len(row.cells) != self.width:  # a title with a date
            return _starts_with_a_word(row) and bool(row.misplaced)
        names = self._names_in(row)
        return bool(names & row.misplaced or (names and row.numbered))

    def _is_likely_heading(self, row: _Signs) -> bool:
        if self.headers:
            return row.numbered and self.fractional and len(row.values) > 2
        if len(row.cells) != self.width:
            return _starts_with_a_word(row)
        counts_columns = row.numbered and (self.fractional or len(row.values) > LONG_RUN)
        mostly_words = 2 * len(row.misplaced) > len(self.numeric) > 1
        return counts_columns or mostly_words or self._has_a_telling_name(row)

    def _has_a_telling_name(self, row: _Signs) -> bool:
        names = self._names_in(row)
        if names and row.rising and row.stands_out:
            return True
        # "class" may be a label that other rows have too, or a word among words.
        unique = {c for c in names if self.seen[c, row.words[c]] < 2}
        return any(c not in self.vocabulary or row.rising or row.stands_out for c in unique)

    def _doubt_first_sample(self, line: int, row: _Signs) -> None:
        """No header stands above it, so it may be one."""
        if row.numbered and len(row.values) > 2 and not row.words:
            problem = f"{quoted(', '.join(row.cells))} may be the columns' names or a sample"
            advice = "Put a header of words in its place, or above it if it is a sample"
            self.table.refuse(line, 1, f"{problem}. {advice}")
        if row.rising and (row.stands_out or row.numbered or len(row.values) > 4):
            self.table.warn(f"row {line} is read as a sample, though it may be a header")

    def _names_in(self, row: _Signs) -> set[int]:
        """The columns in which it has a word that columns are called by."""
        return {c for c, word in row.words.items() if self._is_name(word)}

    def _is_name(self, word: str) -> bool:
        usual = LABEL_NAME.fullmatch(word) or INDEX_NAME.fullmatch(word)
        return bool(usual) or word in self.named or word.startswith("#")


def _surest_samples(table: Table, head: list[Row]) -> list[list[str]]:
    """The last rows of the head that hold numbers."""
    rows = [x for _, x in head if any(map(_is_value, x)) and x[0].split()[:1] != ["#"]]
    if not rows:
        where = f" from row {head[0][0]}, column 1 on" if head else ""
        raise InputError(f"{table.path} holds no numbers{where}.", "data")
    return rows[len(rows) // 2 :][-SURVEYED_ROWS:]


def _starts_with_a_word(row: _Signs) -> bool:
    return next(c for c, cell in enumerate(row.cells) if cell) in row.words


def _is_value(cell: str) -> bool:
    return is_number(cell) or bool(is_list(cell))
