"""A table of runs, one a line, whose columns fit the width."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.events import Click
from textual.message import Message
from textual.widgets import Static

from rl_tui.tui.toolkit.dialogs import Options
from rl_tui.tui.toolkit.text import shortened

GAP, MARGIN = 2, 6  # the margin holds the border, padding and scroll bar
NAME_SHARE = 0.4  # of the width, at most
ROOMY, SHORT_NAME, NARROWEST = 36, 20, 8


class RunList(Options):
    @dataclass
    class Opened(Message):
        pass

    def on_click(self, event: Click) -> None:
        if event.chain == 2:
            self.post_message(self.Opened())


class RunTable(Vertical):
    DEFAULT_CSS = """
    RunTable {
        & > Static { height: 1; padding: 0 1; color: $text-muted; text-style: bold; }
        & > RunList, & > RunList:focus {
            height: 1fr; max-height: 100%;
            padding: 0; border: none;
            background: $background; background-tint: transparent;
        }
        & > * { text-wrap: nowrap; text-overflow: ellipsis; }
        RunList > .option-list--option { padding: 0 1; }
    }
    """

    def __init__(self, headers: Sequence[str]) -> None:
        super().__init__(classes="pane aside")
        self.lines = RunList(markup=False)
        self._header = Static()
        self._rows: list[Sequence[Content]] = [[Content(header) for header in headers]]
        self._drawn: list[Content] = []

    def compose(self) -> ComposeResult:
        yield from (self._header, self.lines)

    def show(self, rows: Sequence[Sequence[Content]], highlighted: int) -> None:
        self._rows[1:] = rows
        self.styles.height = max(len(rows), 2) + 3
        self._draw()
        self.lines.highlighted = min(highlighted, len(rows) - 1) if rows else None

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        widths = [
            max(cell.cell_length for cell in column) for column in zip(*self._rows, strict=True)
        ]
        widths[0] = min(widths[0], int(NAME_SHARE * self.app.size.width))
        # The name and the widest of the others give way in turn, so that the rest stay whole.
        widest = max(range(1, len(widths)), key=widths.__getitem__)
        room = self.app.size.width - MARGIN - GAP * (len(widths) - 1)
        for column, least in ((widest, ROOMY), (0, SHORT_NAME), (widest, NARROWEST)):
            widths[column] -= max(0, min(sum(widths) - room, widths[column] - least))
        header, *lines = (
            Content(" " * GAP)
            .join(map(_fitted, (shortened(row[0], widths[0]), *row[1:]), widths))
            .rstrip()
            for row in self._rows
        )
        self._header.update(header, layout=False)
        if len(lines) == len(self._drawn):
            for index, (line, old) in enumerate(zip(lines, self._drawn, strict=True)):
                if not line.is_same(old):
                    self.lines.replace_option_prompt_at_index(index, line)
        else:
            self.lines.set_options(lines)
        self._drawn = lines


def _fitted(cell: Content, width: int) -> Content:
    return cell.truncate(width, ellipsis=True, pad=True)
