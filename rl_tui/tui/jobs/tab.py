"""The Jobs tab: every run's progress, its workers and its log."""

import math
from dataclasses import replace
from datetime import datetime
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from rl_tui.runs.launch import reopen_run
from rl_tui.runs.storage import RunFolder, RunStatus
from rl_tui.tui.browsing.browser import RunBrowser
from rl_tui.tui.plot.captions import run_state
from rl_tui.tui.state.app_state import AppState
from rl_tui.tui.state.monitor import Monitor
from rl_tui.tui.toolkit.background import Lane, errand, explain, flow
from rl_tui.tui.toolkit.keys import key
from rl_tui.tui.toolkit.text import MUTED, STATE_STYLES, Part, pen_of, say, tell
from rl_tui.views.phrases import duration

BAR_CELLS = 7
LOG_LINES = 200
HEADING = "bold $secondary"


class Jobs(RunBrowser):
    DEFAULT_CSS = """
    Jobs {
        RunTable { max-height: 40%; }
        Horizontal { height: 1fr; }
        #details { width: 1fr; padding: 0 1; }
        PlotPane { width: 2fr; }
    }
    """
    COLUMNS = ("run", "state", "progress", "fits/s", "left", "failed")
    BINDINGS: ClassVar[list[BindingType]] = [
        key("cancel", "c", "cancel", "Cancel the run; it keeps its results", "cancel"),
        key("resume", "r", "resume", "Resume the run", "resume"),
    ]

    def __init__(self, app_state: AppState, monitor: Monitor) -> None:
        super().__init__(monitor)
        self.app_state = app_state
        self._details = Static()
        self._logs = Lane(self, lambda error: tell(self, explain(error), "error"))

    def compose(self) -> ComposeResult:
        self.table.border_title = "Jobs"
        yield self.table
        with Horizontal():
            with VerticalScroll(id="details", classes="pane aside") as details:
                details.border_title = "Details"
                yield self._details
            yield self.plot

    def cells(self, run: RunStatus) -> list[Content]:
        progress, style = run.progress, STATE_STYLES.get(run.state, "$error")
        share = 1.0 if run.state == "done" else 0.0
        if progress.total:
            share = min(progress.done / progress.total, 1)
        filled = int(share * BAR_CELLS)
        full, empty = pen_of(self).pick("━", "#"), pen_of(self).pick("─", ".")
        bar = (full * filled, style), (empty * (BAR_CELLS - filled), "$border-blurred")
        rate = ""
        if progress.rate and progress.stage == "fits":
            rate = f"{progress.rate:.1f}" if progress.rate < 100 else f"{progress.rate:,.0f}"
        return [
            self.name_of(run),
            Content.assemble((run.state, style)),
            Content.assemble(*bar, f" {math.floor(100 * share):3}%"),
            Content(rate),
            Content(duration(progress.seconds_left) if progress.seconds_left else ""),
            Content.assemble((f"{progress.failed:,}" if progress.failed else "", "$error")),
        ]

    def follow(self) -> None:
        super().follow()
        if run := self.current:
            self._logs.submit(RunFolder(run.path).log_tail, lambda log: self._describe(run, log))
        else:
            self._logs.submit(
                lambda: "Runs appear here, wherever they were started.", self._details.update
            )

    def _describe(self, run: RunStatus, log: str) -> None:
        parts: list[Part] = [(f"\n{run.about}", "bold"), (f"\n{run.path}", MUTED)]
        if run.host and run.active:
            parts.append((f" on {run.host}", MUTED))
        if run.error:
            parts.append((f"\n{run.error}", "$error"))
        if run.progress.activities:
            parts.append(("\nWorkers", HEADING))
            for number, activity in enumerate(run.progress.activities, 1):
                parts += [(f"\n{number:>2} ", MUTED), activity]
        parts.append(("\nLog, newest first", HEADING))
        for entry in reversed(_entries(log)[-LOG_LINES:]):
            parts += entry
        self._details.update(run_state(self, run) + say(self, *parts))

    @flow
    async def action_cancel(self) -> None:
        if run := self.current:
            await errand(RunFolder(run.path).request_cancel)
            self.monitor.look_now()

    @flow
    async def action_resume(self) -> None:
        if not (run := self.current):
            return
        if run.active:
            tell(self, f"{run.name} is already {run.state}.", "warning")
        else:
            places = replace(self.app_state.places, runs=self.monitor.store.root)
            folder, given = RunFolder(run.path), self.app_state.start.folders
            await errand(lambda: reopen_run(folder, places, **given).detach())
            self.monitor.look_now()


def _entries(log: str) -> list[list[Part]]:
    """Each entry with its local time. A line with none, as in a traceback, continues the last."""
    entries: list[list[Part]] = []
    for line in log.splitlines():
        stamp, _, message = line.partition(" ")
        try:
            entries.append(
                [(f"\n{datetime.fromisoformat(stamp).astimezone():%X} ", MUTED), message]
            )
        except (ValueError, OverflowError):
            entries = entries or [[]]
            entries[-1].append(f"\n{line}")
    return entries
