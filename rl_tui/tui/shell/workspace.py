"""The main screen: the three tabs, and the one watch over the runs that feeds them."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult, SystemCommand
from textual.binding import BindingType
from textual.containers import Container, Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from rl_tui.engine.core.errors import InputError
from rl_tui.runs.storage import RunStatus
from rl_tui.tui.browsing.browser import RunBrowser
from rl_tui.tui.explore.tab import Explore
from rl_tui.tui.history.tab import History
from rl_tui.tui.jobs.tab import Jobs
from rl_tui.tui.plot.pane import PlotPane
from rl_tui.tui.shell.footer import Footer
from rl_tui.tui.shell.help import help_page
from rl_tui.tui.shell.settings import as_keymap, read_keys
from rl_tui.tui.shell.themes import DARK, LIGHT
from rl_tui.tui.state.app_state import AppState, open_state
from rl_tui.tui.state.monitor import Monitor
from rl_tui.tui.toolkit.background import deliver, errand, flow
from rl_tui.tui.toolkit.keys import described_keys, key, key_name, key_of
from rl_tui.tui.toolkit.text import (
    MUTED,
    STATE_STYLES,
    clickable,
    clickable_text,
    pen_of,
    rewrite,
    say,
    shortened,
    tell,
)

__all__ = ["Workspace", "open_state"]

Tab = Explore | Jobs | History
PADDING = 2  # of the status


class Workspace(Screen[None]):
    AUTO_FOCUS = "PlotPane"
    SCOPED_CSS = False
    DEFAULT_CSS = """
    #top { height: 1; background: $surface; }
    #tabs { width: auto; }
    #status { width: 1fr; padding: 0 1; text-align: right; text-wrap: nowrap; }
    #body { height: 1fr; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        key("help", "question_mark,f1", "help", "Help", "help", "?"),
        key("quit", "q", "app.quit", "Quit; runs go on", "quit"),
        key("explore", "1", "tab(0)", "Explore: the form and its plot"),
        key("jobs", "2", "tab(1)", "Jobs: progress, workers and logs"),
        key("history", "3", "tab(2)", "History: earlier runs"),
        key("find", "ctrl+p", "app.command_palette", "Find any command or preset", "find", "^p"),
        key("theme", "ctrl+t", "theme", "Light or dark theme", shown_as="^t"),
    ]

    def __init__(self, app_state: AppState) -> None:
        super().__init__()
        self.app_state = app_state
        self.runs: list[RunStatus] = []
        self._monitor = Monitor(app_state.places.runs, partial(deliver, self, self._runs_changed))
        self.explore = Explore(app_state, self._monitor)
        jobs, history = Jobs(app_state, self._monitor), History(self._monitor)
        self.tabs: list[Tab] = [self.explore, jobs, history]
        self.tab: Tab = self.explore

    def compose(self) -> ComposeResult:
        yield Horizontal(clickable_text("tabs"), Static(id="status"), id="top")
        yield Container(self.explore, id="body")
        yield Footer()

    def on_mount(self) -> None:
        self._monitor.start()
        self._remap_keys()
        self.watch(self, "focused", self._mark_current_pane)
        self._draw_top()
        if self.app_state.notice:
            tell(self, self.app_state.notice, "warning")

    def on_unmount(self) -> None:
        self._monitor.stop()

    def _remap_keys(self) -> None:
        together = (
            [x.id for kind in (Workspace, tab, PlotPane) for x in described_keys(kind) if x.id]
            for tab in (Explore, Jobs, History)
        )
        try:
            chosen = read_keys(together)
        except InputError as error:
            tell(self, f"{error.message}. The usual keys apply.", "error")
        else:
            self.app.chosen_keys = chosen  # type: ignore[attr-defined]
            self.app.set_keymap(as_keymap(chosen))

    def _mark_current_pane(self) -> None:
        # In place of :focus-within, with which each move restyles every field of the form.
        for pane in self.query(".pane") if self.focused else ():
            if pane.has_focus_within != pane.has_class("-current"):
                pane.set_class(pane.has_focus_within, "-current", update=False)
                self.app.stylesheet.apply(pane)

    def _runs_changed(self, runs: list[RunStatus]) -> None:
        were_active = {run.path for run in self.runs if run.active}
        self.runs = runs
        for tab in {self.explore, self.tab}:
            tab.runs_changed(runs)
        self._draw_top()
        for run in runs:
            if run.path in were_active and run.state in ("failed", "interrupted"):
                tell(self, f"{run.name}: {run.state}. {run.error}", "error")

    def _draw_top(self) -> None:
        parts = [say(self, (" rl-tui ", "bold $accent"))]
        for number, tab in enumerate(self.tabs):
            title = type(tab).__name__
            style = "bold reverse $primary" if tab is self.tab else MUTED
            name = say(self, (f" {key_of(self, title.lower())} {title} ", style))
            parts.append(clickable(name, f"screen.tab({number})"))
        rewrite(self.query_one("#tabs", Static), tabs := Content("").join(parts))
        active = Counter(run.state for run in self.runs if run.active)
        states = [(f"{active[s]} {s}  ", STATE_STYLES[s]) for s in sorted(active, reverse=True)]
        jobs = say(self, *states)
        edited = say(self, (" (edited)" if self.app_state.edited else "", MUTED))
        room = self.app.size.width - PADDING - sum(x.cell_length for x in (tabs, jobs, edited))
        name = shortened(say(self, self.app_state.origin.name), room)
        self.query_one("#status", Static).update(jobs + name + edited, layout=False)

    def on_resize(self) -> None:
        self._draw_top()

    def on_explore_edited(self) -> None:
        self._draw_top()

    async def on_run_browser_loaded(self, event: RunBrowser.Loaded) -> None:
        self.explore.files.take(event.origin)
        await self.action_tab(0)

    async def action_tab(self, number: int) -> None:
        tab = self.tabs[number]
        if not tab.is_mounted:  # on first use, so that the start need not wait for it
            await self.query_one("#body").mount(tab)
        self.tab = tab
        for each in self.tabs:
            each.display = each is tab
        tab.runs_changed(self.runs)
        tab.take_focus()
        self._draw_top()

    async def action_explore(self, action: str) -> None:
        await self.app.run_action(action, self.explore)

    async def action_plot(self, action: str) -> None:
        await self.app.run_action(action, self.tab.plot)

    @flow
    async def action_theme(self) -> None:
        theme = LIGHT if self.app.current_theme.dark else DARK
        self.app.theme = self.app_state.theme = theme.name
        await errand(self.app_state.remember)

    def action_help(self) -> None:
        others = [tab for tab in self.tabs if tab is not self.tab]
        kinds = [type(self.tab), PlotPane, *map(type, others)]
        keys = {"Everywhere": Workspace} | {
            kind.__name__.removesuffix("Pane"): kind for kind in kinds
        }
        self.app.push_screen(help_page(self, keys))

    def commands(self) -> Iterator[SystemCommand]:
        """Every key that works in this tab, and every preset."""
        spell, seen = pen_of(self).spell, {"app.command_palette", "screen.plot('export')"}
        for owner in (self.tab, self.tab.plot, self):
            for binding in described_keys(type(owner)):
                if binding.action not in seen and owner.check_action(binding.action, ()):
                    seen.add(binding.action)
                    act = partial(self.app.run_action, binding.action, owner)
                    yield SystemCommand(
                        spell(f"{binding.tooltip}  ({key_name(self, binding)})"), "", act
                    )
        for preset in self.app_state.presets:
            title = spell(f"Preset {preset.name}: {preset.title}")
            yield SystemCommand(title, "", partial(self._open_preset, preset.name))

    async def _open_preset(self, name: str) -> None:
        await self.action_tab(0)
        self.explore.files.open(name)
