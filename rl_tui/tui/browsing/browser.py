"""What Jobs and History share: a table of runs, and the plot of those that are chosen."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content
from textual.message import Message

from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs.storage import RunFolder, RunStatus
from rl_tui.tui.browsing.run_table import RunTable
from rl_tui.tui.plot.captions import run_state
from rl_tui.tui.plot.pane import PlotPane
from rl_tui.tui.plot.standing import Standing
from rl_tui.tui.state.app_state import Origin, editable
from rl_tui.tui.state.monitor import Follower, Monitor
from rl_tui.tui.toolkit.background import Lane, errand, explain, flow
from rl_tui.tui.toolkit.dialogs import Confirm
from rl_tui.tui.toolkit.keys import key, key_of
from rl_tui.tui.toolkit.text import count, say, tell
from rl_tui.views.spelling import printable


class RunBrowser(Container):
    """A subclass lays out `table` and `plot`, and says what a row shows."""

    DEFAULT_CSS = """
    RunBrowser.-zoomed .aside { display: none; }
    """
    COLUMNS: ClassVar[tuple[str, ...]]
    BINDINGS: ClassVar[list[BindingType]] = [
        key("open_run", "enter", "open", "Open the plot", "open", "enter"),
        key("back", "escape", "back", "Back from the plot to the list", "back", "esc"),
        key("load", "l", "load", "Load the run's config into the form", "load"),
        key("delete", "d", "delete", "Delete the run", "delete"),
    ]

    @dataclass
    class Loaded(Message):
        origin: Origin

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.monitor = monitor
        self.table = RunTable(self.COLUMNS)
        self.plot = PlotPane(self._standing)
        self.runs: list[RunStatus] = []
        self._rows: list[tuple[RunStatus, list[Content]]] = []
        self._plotted: list[RunStatus] | None = None
        self._drawn: list[RunStatus] = []  # as they were when the plot was read
        self._follower, self._reads = Follower(), Lane(self, self._unreadable)

    def cells(self, run: RunStatus) -> list[Content]:
        raise NotImplementedError

    def chosen(self) -> list[RunStatus]:
        """The runs to plot."""
        return [self.current] if self.current else []

    @property
    def current(self) -> RunStatus | None:
        row = self.table.lines.highlighted
        return self.runs[row] if row is not None and row < len(self.runs) else None

    def take_focus(self) -> None:
        self.screen.set_focus(self.plot if self.has_class("-zoomed") else self.table.lines)

    def runs_changed(self, runs: list[RunStatus], redraw: RunStatus | None = None) -> None:
        current, row = self.current, self.table.lines.highlighted or 0
        # The highlight stays on its run, unless it was on the newest while nobody was looking.
        if current and (row or self.has_focus_within):
            row = next((k for k, run in enumerate(runs) if run.name == current.name), row)
        self.runs = runs
        known = {run.name: (run, cells) for run, cells in self._rows if run != redraw}
        self._rows = []
        for run in runs:
            before, cells = known.get(run.name, (None, []))
            self._rows.append((run, cells if before == run else self.cells(run)))
        self.table.show([cells for _, cells in self._rows], row)
        self.table.border_subtitle = count(len(runs), "run") if runs else "no runs yet"
        self.follow()

    def name_of(self, run: RunStatus) -> Content:
        return say(self, printable(run.name))

    def follow(self) -> None:
        """Bring the plot up to date with the chosen runs."""
        runs = self.chosen()
        if runs == self._plotted:
            return
        self._plotted = runs
        if runs:
            self._reads.submit(partial(self._follower.read, runs), partial(self._show, runs))
        else:
            keys = key_of(self, "explore"), key_of(self, "run")
            self._blank(
                say(self, f"No runs yet. Press {keys[0]} for Explore, then {keys[1]} to start one.")
            )
            if self.has_class("-zoomed"):
                self.action_back()

    def _show(self, runs: list[RunStatus], summary: RunSummary) -> None:
        if [run.path for run in runs] != [run.path for run in self._plotted or ()]:
            return
        self._drawn = runs
        self.plot.show(summary)
        self.plot.announce(say(self, (runs[0].error, "$error")) if len(runs) == 1 else None)
        if len(runs) == 1:
            self.plot.caption(self.name_of(runs[0]), run_state(self, runs[0]))
        else:
            self.plot.caption(say(self, f"{len(runs)} runs together"))

    def _standing(self) -> Standing:
        if [run.path for run in self._drawn] != [run.path for run in self.chosen()]:
            return Standing.BEHIND
        done = all(run.state == "done" for run in self._drawn)
        return Standing.CURRENT if done else Standing.PARTIAL

    def _unreadable(self, error: Exception) -> None:
        self._blank(say(self, (explain(error), "$error")))

    def _blank(self, why: Content) -> None:
        self.plot.show(None)
        self.plot.caption(say(self, "Plot"))
        self.plot.announce(why)

    def on_option_list_option_highlighted(self) -> None:
        self.follow()

    def on_run_list_opened(self) -> None:
        self.action_open()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        listing = self.screen.focused is self.table.lines
        if action == "back":  # escape hides the plot's cursor first
            has_cursor = self.plot.has_focus and self.plot.viewing.cursor is not None
            return not (listing or has_cursor)
        return listing or action not in ("open", "mark")

    def action_open(self) -> None:
        if self.runs:
            self.add_class("-zoomed")
            self.take_focus()

    def action_back(self) -> None:
        self.remove_class("-zoomed")
        if self.display:
            self.take_focus()

    @flow
    async def action_load(self) -> None:
        if run := self.current:
            table = await errand(lambda: editable(RunFolder(run.path).config()))
            self.post_message(self.Loaded(Origin(run.name, table)))

    @flow
    async def action_delete(self) -> None:
        if not (run := self.current):
            return
        if run.active:
            tell(self, f"{run.name} is {run.state}; cancel it first, in Jobs.", "warning")
        elif await self.app.push_screen_wait(
            Confirm("Delete", f"Delete {run.name} and its results?")
        ):
            left = await errand(self.monitor.store.delete, RunFolder(run.path))
            kept = f" Its folder still holds {count(len(left), 'file')} of yours." if left else ""
            tell(self, f"Deleted {run.name}.{kept}")
            self.monitor.look_now()
