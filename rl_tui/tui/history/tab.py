"""The History tab: earlier runs, one at a time or overlaid."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from rl_tui.runs.storage.folder import RunStatus
from rl_tui.tui.browsing.browser import RunBrowser
from rl_tui.tui.state.monitor import Monitor
from rl_tui.tui.toolkit.keys import key
from rl_tui.tui.toolkit.text import KEY, MUTED, STATE_STYLES, say
from rl_tui.views.phrases import local_time
from rl_tui.views.spelling import printable


class History(RunBrowser):
    DEFAULT_CSS = """
    History RunTable { max-height: 35%; }
    """
    COLUMNS = ("  run", "state", "started", "experiment", "about")
    BINDINGS: ClassVar[list[BindingType]] = [
        key("space", "mark", "Mark runs, to overlay them", "overlay"),
        key("w", "screen.plot('export')", "Export a figure or the data", "export"),
    ]

    def __init__(self, monitor: Monitor) -> None:
        super().__init__(monitor)
        self._marked: list[str] = []

    def compose(self) -> ComposeResult:
        self.table.border_title = "History"
        yield self.table
        yield self.plot

    def cells(self, run: RunStatus) -> list[Content]:
        return [
            say(self, ("✓" if run.name in self._marked else " ", KEY), " ") + self.name_of(run),
            say(self, (run.state, STATE_STYLES.get(run.state, "$error"))),
            say(self, (local_time(run.created), MUTED)),
            say(self, run.experiment),
            say(self, printable(run.about)).truncate(100, ellipsis=True),
        ]

    def chosen(self) -> list[RunStatus]:
        by_name = {run.name: run for run in self.runs}
        return [by_name[name] for name in self._marked if name in by_name] or super().chosen()

    def action_mark(self) -> None:
        if run := self.current:
            others = [name for name in self._marked if name != run.name]
            self._marked = others if run.name in self._marked else [*others, run.name]
            self.runs_changed(self.runs, redraw=run)
