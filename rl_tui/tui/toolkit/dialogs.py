"""Questions over the workspace. Escape closes each with None."""

from typing import Any, ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, OptionList, Static

from rl_tui.tui.toolkit.text import say

T = TypeVar("T")


class Options(OptionList):
    def _move_page(self, direction: Any) -> None:
        # With no room it has laid out no lines, and Textual's own paging would raise KeyError.
        if (self.highlighted or 0) in self._index_to_line:
            super()._move_page(direction)


class Dialog(ModalScreen[T]):
    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 60%;
        & > Vertical {
            width: 76; max-width: 100%; height: auto; max-height: 100%;
            padding: 0 1;
            background: $surface;
            border: round $primary;
            border-title-style: bold;
            border-subtitle-color: $text-muted;
        }
        OptionList, OptionList:focus {
            height: auto; max-height: 80vh;
            padding: 0; border: none;
            background: $surface; background-tint: transparent;
            text-wrap: nowrap; text-overflow: ellipsis;
        }
        Input { margin: 1 0; background: $panel; }
        Horizontal { height: 1; margin: 1 0; align-horizontal: right; }
        Button { margin-left: 2; }
        .message { margin-top: 1; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "close")]
    keys = "esc close"

    def __init__(self, heading: str) -> None:
        super().__init__()
        self._heading = heading

    def compose(self) -> ComposeResult:
        with Vertical() as box:
            box.border_title = say(self, self._heading)
            box.border_subtitle = say(self, self.keys)
            yield from self.body()

    def body(self) -> ComposeResult:
        raise NotImplementedError


class Confirm(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "yes"),
        Binding("n", "dismiss(False)", "no"),
        Binding("left,right", "app.focus_next", "other"),
    ]
    AUTO_FOCUS = "#no"
    keys = "y yes · n no"

    def __init__(self, verb: str, question: str) -> None:
        super().__init__(verb)
        self._question = question

    def body(self) -> ComposeResult:
        yield Static(say(self, self._question), classes="message")
        with Horizontal():
            yield Button(self._heading, "error", id="yes", compact=True)
            yield Button("Keep", id="no", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "yes")


class TextPage(Dialog[None]):
    """A page of text that scrolls."""

    DEFAULT_CSS = """
    TextPage {
        & > Vertical { width: 110; }
        VerticalScroll { height: auto; max-height: 85vh; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,enter,question_mark,i", "dismiss", "close")]
    keys = "↑ ↓ scroll · esc close"

    def __init__(self, heading: str, *parts: Widget) -> None:
        super().__init__(heading)
        self._parts = parts

    def body(self) -> ComposeResult:
        yield VerticalScroll(*self._parts)
