"""The app's shell. It draws its first frame at once, and loads the numerics behind it."""

import asyncio
import gc
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.events import Event
from textual.filter import LineFilter, Monochrome
from textual.screen import Screen
from textual.widgets import Static

from rl_tui.engine.core.errors import InputError
from rl_tui.tui.shell.hangup import exit_with_terminal
from rl_tui.tui.shell.keyboard import Keyboard
from rl_tui.tui.shell.themes import DARK, LIGHT, AsciiOnly, Colourless, Inert
from rl_tui.tui.state import Start
from rl_tui.views.terminal.canvas import Pen

if TYPE_CHECKING:
    from rl_tui.tui.shell.workspace import Workspace

_SIZES = ("-narrow", "-wide", "-cramped", "-short", "-tall")


class LabApp(App[InputError]):
    """Its result is the error that kept it from opening, if one did."""

    TITLE = "rl-tui"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-cramped"), (20, "-short"), (34, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "quit", "quit", show=False, id="quit"),
        Binding("ctrl+c", "quit", "quit", show=False, priority=True),
    ]

    def __init__(self, start: Start) -> None:
        self._plainer: list[LineFilter] = [Inert()]
        super().__init__()
        self.start = start
        self.keyboard = Keyboard(self)
        self.chosen_keys: dict[str, list[str]] = {}
        self.workspace: Workspace | None = None
        self.pen = Pen(color=not self.no_color)
        if self.no_color:
            self._plainer.append(Colourless())
        if start.ascii:
            self._use_ascii()
        self.animation_level = "none"  # each frame of one is traffic over SSH
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = DARK.name

    def compose(self) -> ComposeResult:
        yield Static("[b]rl-tui[/b]\n[dim]loading the theory...[/dim]", id="splash")

    def on_mount(self) -> None:
        if not self.is_headless:
            exit_with_terminal(self)
        self.run_worker(self.keyboard.release_in_turn())
        self.call_after_refresh(self.run_worker, self._load)

    async def on_event(self, event: Event) -> None:
        if not self.keyboard.holds_back(event):
            await super().on_event(event)

    async def _load(self) -> None:
        module = await asyncio.to_thread(import_module, "rl_tui.tui.shell.workspace")
        try:
            app_state = await asyncio.to_thread(module.open_state, self.start)
        except InputError as error:
            self.exit(error)
            return
        if app_state.draft.table.get("ascii") is True:
            self._use_ascii()
        if app_state.theme in (DARK.name, LIGHT.name):
            self.theme = app_state.theme
        if not self.is_headless:
            gc.freeze()  # else each full collection walks all the libraries, and keys stutter
        self.workspace = module.Workspace(app_state)
        # Those of the terminal's size, now rather than by restyling every widget later.
        self.workspace.add_class(
            *(name for name in self.screen.classes if name in _SIZES), update=False
        )
        await self.push_screen(self.workspace)

    def _use_ascii(self) -> None:
        self.pen = Pen(True, self.pen.color)
        self._plainer.append(AsciiOnly())

    def get_line_filters(self) -> Sequence[LineFilter]:
        usual = (each for each in super().get_line_filters() if not isinstance(each, Monochrome))
        return [*usual, *self._plainer]

    def get_system_commands(self, screen: Screen) -> Iterable[SystemCommand]:
        if self.workspace is screen:
            yield from self.workspace.commands()
