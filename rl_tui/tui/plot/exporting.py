"""The question that an export asks: the file, and how a figure is to look."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid
from textual.events import DescendantFocus
from textual.widgets import Input, Static

from rl_tui.engine.config.config import ConfigError, validated
from rl_tui.engine.config.fields import options_of
from rl_tui.tui.toolkit.paths import AskPath
from rl_tui.tui.toolkit.text import MUTED, say
from rl_tui.views.figure.options import FigureOptions

OPTIONS = options_of(FigureOptions)
ENDINGS = (
    "The ending picks the format: .png, .pdf or .svg for the figure as it is shown, .csv or .json"
    " for every number."
)
OF_A_PROBE = " .csv can also hold the suspect labels, and .npz is the model."


class AskExport(AskPath):
    DEFAULT_CSS = """
    AskExport {
        Grid { height: 4; grid-size: 4; grid-columns: 11 1fr; grid-gutter: 0 1; grid-rows: 1; }
        Grid Input { margin: 0; }
        #about { height: 2; margin-top: 1; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "app.focus_next"),
        Binding("up", "app.focus_previous"),
    ]
    keys = "↑ ↓ field · tab complete · enter write · esc cancel"

    def __init__(self, suggestion: str, look: dict[str, str], is_probe: bool = False) -> None:
        """`look` holds the figure's options as they were last typed, and is updated."""
        super().__init__("Export", ENDINGS + (OF_A_PROBE if is_probe else ""), suggestion)
        self._look, self._about = look, Static(id="about")
        self._inputs = {
            name: Input(look.get(name, ""), each.default or "auto", name=name, compact=True)
            for name, each in OPTIONS.items()
        }

    def body(self) -> ComposeResult:
        yield from super().body()
        with Grid():
            for name, field in self._inputs.items():
                field.cursor_blink = False
                yield from (Static(say(self, (OPTIONS[name].label, MUTED))), field)
        yield self._about

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        option, about = OPTIONS.get(event.widget.name or ""), ""
        if option:
            listed = (
                ["true", "false"] if option.is_switch else option.choices and option.choices.names
            )
            about = option.help + (f" ({', '.join(listed)})" if listed else "")
        self._about.update(say(self, (about, MUTED)))

    def accept(self) -> None:
        typed = {name: text for name, x in self._inputs.items() if (text := x.value.strip())}
        try:
            validated(FigureOptions, typed)
        except ConfigError as error:
            label = OPTIONS[(error.field or "").partition(".")[0]].label
            self._about.update(say(self, (f"✗ {label}: {error.message}", "$error")))
            return
        self._look.clear()
        self._look.update(typed)
        super().accept()
