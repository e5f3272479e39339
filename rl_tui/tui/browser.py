"""What Jobs and History share: a table of runs, and the plot of those that are chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content
from textual.coordinate import Coordinate
from textual.message import Message
from textual.widgets import DataTable

from rl_tui.engine.summary import Summary
from rl_tui.runs.folder import RunFolder, RunStatus
from rl_tui.tui.background import Lane, errand, explain, flow
from rl_tui.tui.captions import run_state
from rl_tui.tui.dialogs import Confirm
from rl_tui.tui.keys import key
from rl_tui.tui.monitor import Follower, Monitor
from rl_tui.tui.plot import PlotPane
from rl_tui.tui.session import Origin, editable
from rl_tui.tui.text import count, say, tell

LONGEST_NAME = 48


class RunTable(DataTable[Content]):
    DEFAULT_CSS = """
    RunTable, RunTable:focus {
        background-tint: transparent;
        & > .datatable--header { background: $background; background-tint: transparent; color: $text-muted; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [key("enter", "select_cursor", "Open the plot", "open")]


class RunBrowser(Container):
    """A subclass lays out `table` and `plot`, and says what a row shows."""

    DEFAULT_CSS = """
    RunBrowser.-zoomed .aside { display: none; }
    """
    COLUMNS: ClassVar[tuple[str, ...]]
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "back", "Back from the plot to the list", "back", "esc"),
        key("l", "load", "Load the run's config into the form", "load"),
        key("d", "delete", "Delete the run", "delete"),
    ]

    @dataclass
    class Loaded(Message):
        origin: Origin

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.monitor = monitor
        self.table = RunTable(cursor_type="row", cursor_foreground_priority="renderable")
        self.table.add_class("pane", "aside")
        self.plot = PlotPane()
        self.runs: list[RunStatus] = []
        self._rows: dict[str, list[Content]] = {}
        self._plotted: list[RunStatus] | None = None
        self._follower, self._reads = Follower(), Lane(self, self._unreadable)

    def cells(self, run: RunStatus) -> list[Content]:
        raise NotImplementedError

    def chosen(self) -> list[RunStatus]:
        """The runs to plot."""
        return [self.current] if self.current else []

    @property
    def current(self) -> RunStatus | None:
        row = self.table.cursor_row
        return self.runs[row] if 0 <= row < len(self.runs) else None

    def take_focus(self) -> None:
        (self.plot if self.has_class("-zoomed") else self.table).focus()

    def runs_changed(self, runs: list[RunStatus]) -> None:
        current, before, self.runs = self.current, self.runs, runs
        names = [run.name for run in runs]
        if names == list(self._rows) and self.table.columns:
            self.redraw([run for run, old in zip(runs, before, strict=True) if run != old])
        else:
            row = self.table.cursor_row
            self.table.clear(columns=True).add_columns(*self.COLUMNS)
            self._rows = {run.name: self.cells(run) for run in runs}
            self.table.add_rows(self._rows.values())
            self.table.move_cursor(
                row=names.index(current.name) if current and current.name in names else row
            )
        self.table.border_subtitle = count(len(runs), "run") if runs else "no runs yet"
        self.follow()

    def redraw(self, runs: Sequence[RunStatus]) -> None:
        for run in runs:
            row, cells = self.runs.index(run), self.cells(run)
            for column, (cell, old) in enumerate(zip(cells, self._rows[run.name], strict=True)):
                if not cell.is_same(old):
                    wider = cell.cell_length > old.cell_length
                    self.table.update_cell_at(Coordinate(row, column), cell, update_width=wider)
            self._rows[run.name] = cells

    def name_of(self, run: RunStatus) -> Content:
        return say(self, run.name.replace("\n", " ")).truncate(LONGEST_NAME, ellipsis=True)

    def follow(self) -> None:
        """Bring the plot up to date with the chosen runs."""
        if (runs := self.chosen()) == self._plotted:
            return
        self._plotted = runs
        if runs:
            self._reads.submit(partial(self._follower.read, runs), partial(self._show, runs))
        else:
            self._blank(say(self, "No runs yet. Press 1 for Explore, then r to start one."))
            self.action_back()

    def _show(self, runs: list[RunStatus], summary: Summary) -> None:
        if [run.path for run in runs] != [run.path for run in self._plotted or ()]:
            return
        self.plot.show(summary)
        self.plot.announce(say(self, (runs[0].error, "$error")) if len(runs) == 1 else None)
        if len(runs) == 1:
            self.plot.caption(self.name_of(runs[0]), run_state(self, runs[0]))
        else:
            self.plot.caption(say(self, f"{len(runs)} runs together"))

    def _unreadable(self, error: Exception) -> None:
        self._blank(say(self, (explain(error), "$error")))

    def _blank(self, why: Content) -> None:
        self.plot.show(None)
        self.plot.caption(say(self, "Plot"))
        self.plot.announce(why)

    def on_data_table_row_highlighted(self) -> None:
        self.follow()

    def on_data_table_row_selected(self) -> None:
        self.add_class("-zoomed")
        self.plot.focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "back" or not self.table.has_focus

    def action_back(self) -> None:
        self.remove_class("-zoomed")
        if self.has_focus_within:
            self.table.focus()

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
            kept = f" Its folder still holds {count(len(left), 'file')} of yours." * bool(left)
            tell(self, f"Deleted {run.name}.{kept}")
            self.monitor.look_now()
