"""The History tab: earlier runs, one at a time or overlaid."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from rl_tui.runs.storage import RunStatus
from rl_tui.tui.browsing.browser import RunBrowser
from rl_tui.tui.state.monitor import Monitor
from rl_tui.tui.state.run_settings import what_differs
from rl_tui.tui.toolkit.keys import key
from rl_tui.tui.toolkit.text import KEY, MUTED, STATE_STYLES, say
from rl_tui.views.phrases import short_time
from rl_tui.views.spelling import printable


class History(RunBrowser):
    DEFAULT_CSS = """
    History RunTable { max-height: 35%; }
    """
    COLUMNS = ("  run", "state", "about", "started")
    BINDINGS: ClassVar[list[BindingType]] = [
        key("overlay", "space", "mark", "Mark runs, to overlay them", "overlay"),
        key("export", "w", "screen.plot('export')", "Export a figure or the data", "export"),
    ]

    def __init__(self, monitor: Monitor) -> None:
        super().__init__(monitor)
        self._marked: list[str] = []
        self._differences: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        self.table.border_title = "History"
        yield self.table
        yield self.plot

    def cells(self, run: RunStatus) -> list[Content]:
        apart = printable(self._differences[run.name])
        about = say(self, (f"{apart} · " if apart else "", "bold"), printable(run.about))
        return [
            say(self, ("✓" if run.name in self._marked else " ", KEY), " ") + self.name_of(run),
            say(self, (run.state, STATE_STYLES.get(run.state, "$error"))),
            about,
            say(self, (short_time(run.created), MUTED)),
        ]

    def runs_changed(self, runs: list[RunStatus], redraw: RunStatus | None = None) -> None:
        differences = dict(zip((run.name for run in runs), what_differs(runs), strict=True))
        if differences != self._differences:
            self._differences, self._rows = differences, []
        super().runs_changed(runs, redraw)

    def chosen(self) -> list[RunStatus]:
        by_name = {run.name: run for run in self.runs}
        return [by_name[name] for name in self._marked if name in by_name] or super().chosen()

    def action_mark(self) -> None:
        if run := self.current:
            others = [name for name in self._marked if name != run.name]
            self._marked = others if run.name in self._marked else [*others, run.name]
            self.runs_changed(self.runs, redraw=run)
