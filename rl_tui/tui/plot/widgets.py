"""The widgets inside the Plot pane: its banner, the chart, and the table of the same numbers."""

from dataclasses import dataclass

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.events import Click
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Static

from rl_tui.tui.toolkit.keys import key_of
from rl_tui.tui.toolkit.text import KEY, MUTED, clickable, rewrite, say
from rl_tui.views.terminal.page import Drawing

PINNED_LINES = 2  # the table's title and header


class Banner(Static):
    """Notices. Where they do not all fit, its last line names the key that shows them."""

    DEFAULT_CSS = "Banner { display: none; height: auto; color: $warning; }"

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self.whole = Content()

    def fit(self, width: int, rows: int) -> None:
        lines = [part for line in self.whole.split() for part in line.wrap(max(width, 1))]
        if len(lines) > (rows := max(rows, 1)):
            more = say(self, ("… ", MUTED), (key_of(self, "details"), KEY), (" shows all", MUTED))
            lines[rows - 1 :] = [clickable(more, "screen.plot('report')")]
        self.display = bool(self.whole)
        rewrite(self, Content("\n").join(lines))


class ChartView(Widget):
    DEFAULT_CSS = "ChartView { height: 1fr; }"
    ALLOW_SELECT = False

    class Resized(Message):
        pass

    @dataclass
    class Pointed(Message):
        x: float

    def __init__(self) -> None:
        super().__init__()
        self._drawing: Drawing | None = None
        self._lines: list[list[Segment]] = []

    def show(self, drawing: Drawing | None) -> None:
        self._drawing = drawing
        segments = drawing.text.render(self.app.console) if drawing else ()
        self._lines = list(Segment.split_lines(segments))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        line = Strip(self._lines[y] if y < len(self._lines) else [])
        return line.crop_extend(0, self.size.width, Style()).apply_style(self.rich_style)

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def on_click(self, event: Click) -> None:
        for area in self._drawing.areas if self._drawing else ():
            if event.x in area.columns and event.y in area.rows:
                share = (event.x - area.left) / (area.width - 1)
                self.post_message(self.Pointed(area.x.value(share)))


class TableView(ScrollView, can_focus=False):
    """Draws only the lines in view, so that any number of rows costs the same."""

    DEFAULT_CSS = """
    TableView { height: 1fr; display: none; overflow: auto auto; scrollbar-size-horizontal: 1; }
    """

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[str] = []

    def show(self, lines: list[str]) -> None:
        self._lines = lines
        self.virtual_size = Size(max(map(cell_len, lines[1:2]), default=0), len(lines))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        pinned, (left, top) = y < PINNED_LINES, self.scroll_offset
        index = y if pinned else y + top
        style = self.rich_style + Style(bold=pinned, underline=y == 1)
        line = Strip([Segment(self._lines[index] if index < len(self._lines) else "", style)])
        left = left if y else 0
        return line.crop_extend(left, left + self.size.width, self.rich_style)
