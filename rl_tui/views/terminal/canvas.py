"""A grid of terminal cells, and the colours and characters that plots put in it."""

import itertools
import string
from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text

from rl_tui.views.colours import nth_colour
from rl_tui.views.spelling import printable, to_ascii

# Of middle lightness, so that each reads on a dark and on a light background.
COLOURS = ("#3b9ae1", "#e8870e", "#12a87a", "#d96aa7", "#9580ee", "#e5533d", "#25aec4", "#a3a022")
FAINT, GREY = "#6f7785", "#828a99"


@dataclass(frozen=True)
class Pen:
    """What the terminal can show."""

    ascii: bool = False
    color: bool = True

    def pick(self, unicode: str, ascii: str) -> str:
        return ascii if self.ascii else unicode

    def spell(self, text: str) -> str:
        return to_ascii(printable(text)) if self.ascii else printable(text)

    def colour(self, style: int | None) -> str:
        return GREY if style is None else nth_colour(COLOURS, style)

    def marker(self, style: int | None, variant: int = 0) -> str:
        if style is None:
            return self.pick("+×*", "+XO")[variant % 3]
        markers = self.pick("●■▲◆▼○□△◇", "ox*#@%&sv")
        return markers[style] if style < len(markers) else letter(style)

    def stroke(self, dash: int) -> str:
        """The sample of a kind of line in a legend."""
        samples = ("...", "---", ":::") if self.ascii else ("───", "─ ─", "· ·")
        return samples[terminal_dash(dash)]


def letter(style: int) -> str:
    """None of them is also a marker in ASCII."""
    letters = string.ascii_uppercase + "abcdefghijkmnpqrtuwyz"
    return letters[style % len(letters)]


def terminal_dash(dash: int) -> int:
    """0 is solid. The others take turns at 1, dashed, and 2, dotted."""
    return 1 + (dash - 1) % 2 if dash else 0


class Canvas:
    def __init__(self, width: int, height: int, pen: Pen) -> None:
        self.width, self.height, self.pen = max(width, 0), max(height, 0), pen
        self._cells = [[(" ", "")] * self.width for _ in range(self.height)]

    def put(self, column: int, row: int, char: str, style: str = "") -> None:
        if 0 <= row < self.height and 0 <= column < self.width:
            self._cells[row][column] = (char, style)

    def write(
        self, column: int, row: int, text: str, style: str = "", room: int | None = None
    ) -> int:
        """Write text, cut to `room` cells or at the edge. Return the column after it."""
        end = self.width if room is None else min(self.width, column + room)
        text = self.pen.spell(text)
        if cell_len(text) > end - column:
            while text and cell_len(text) >= end - column:
                text = text[:-1]
            if end > column:
                text += self.pen.pick("…", "~")
        for char in text:
            # A wide character leaves an empty cell behind it, and one of no width is dropped.
            for part in (char, "")[: cell_len(char)]:
                self.put(column, row, part, style)
                column += 1
        return column

    def paste(self, other: "Canvas", column: int, row: int) -> None:
        for target, cells in zip(self._cells[row:], other._cells, strict=False):
            target[column : column + other.width] = cells[: max(self.width - column, 0)]

    def text(self) -> Text:
        text = Text(no_wrap=True, overflow="crop")
        for row, cells in enumerate(self._cells):
            if row:
                text.append("\n")
            last = len(cells)
            while last and cells[last - 1] == (" ", ""):
                last -= 1
            for style, run in itertools.groupby(cells[:last], key=lambda cell: cell[1]):
                text.append("".join(char for char, _ in run), style if self.pen.color else "")
        return text
