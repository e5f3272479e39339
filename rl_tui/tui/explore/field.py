"""One row of the form: a label, its value as a flag would take it, and any error."""

from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.events import Click
from textual.message import Message
from textual.suggester import SuggestFromList
from textual.widget import Widget
from textual.widgets import Input, Static

from rl_tui.engine.config.fields import Option
from rl_tui.tui.state.form_options import A_FILE, choices_of
from rl_tui.tui.toolkit.background import flow
from rl_tui.tui.toolkit.dialogs import AskPath, Choose
from rl_tui.tui.toolkit.text import say
from rl_tui.views.spelling import printable

SIGNS = ("plus", "minus", "equals_sign")  # keys whose character Textual does not tell us


class ValueInput(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", "choose", show=False)]
    is_free_text = False

    def check_consume_key(self, key: str, character: str | None) -> bool:
        # Outside free text no value holds a question mark, so there it asks for help.
        asks = key == "question_mark" and not self.is_free_text
        return key in SIGNS or (not asks and super().check_consume_key(key, character))


class Field(Widget):
    DEFAULT_CSS = """
    Field {
        height: auto;
        layout: grid; grid-size: 2; grid-columns: 13 1fr; grid-rows: 1 auto;
        .label { color: $text-muted; text-wrap: nowrap; text-overflow: ellipsis; }
        .label.-current { color: $primary; text-style: bold; }
        .error { column-span: 2; color: $error; padding-left: 1; }
        ValueInput:focus { background: $panel; }
    }
    """

    @dataclass
    class Edited(Message):
        key: str
        text: str

    def __init__(self, option: Option) -> None:
        super().__init__(id=f"field-{option.name}")
        self.option = option
        self.display = False
        self.problem = ""
        self._label = Static(classes="label")
        self._error: Static | None = None  # made when needed: each widget slows the start
        self.input = ValueInput(name=option.name, compact=True)
        self.input.cursor_blink = False  # a blink is a redraw, even when nobody is there
        self.input.is_free_text = option.is_text and not option.choices
        # Typing a name letter by letter would pass through other experiments and their forms.
        if option.name == "experiment":
            self.input.restrict = "(?!)"

    def compose(self) -> ComposeResult:
        yield from (self._label, self.input)

    def on_mount(self) -> None:
        self.declare(self.option)

    def on_resize(self) -> None:
        self._draw_label()

    def declare(self, option: Option) -> None:
        self.option = option
        self.input.suggester = SuggestFromList(
            [name for name in choices_of(option) if name != A_FILE]
        )
        self._draw_label()

    def _draw_label(self) -> None:
        arrow = " ▾ " if choices_of(self.option) else " "
        room = max(self._label.size.width - len(arrow), 2)
        label = say(self, (self.option.label, "$error" if self.problem else ""))
        self._label.update(label.truncate(room, ellipsis=True, pad=True) + arrow, layout=False)

    def show(self, text: str | None, placeholder: str) -> None:
        """Set the value without counting it as an edit. None leaves it as it is typed."""
        self.input.placeholder = placeholder
        if text is not None and printable(text) != self.input.value:
            with self.input.prevent(Input.Changed):
                self.input.value = printable(text)
            self.input.cursor_position = len(text) if self.input.has_focus else 0

    def complain(self, problem: str) -> None:
        if problem == self.problem:
            return
        self.problem = problem
        if self._error is None:
            self._error = Static(classes="error")
            self.mount(self._error)
        self._error.update(say(self, "✗ ", problem))
        self._error.display = bool(problem)
        self._draw_label()
        if problem and self.input.has_focus:
            self.call_after_refresh(self.scroll_visible, animate=False)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self.post_message(self.Edited(self.option.name, event.value))

    def on_descendant_focus(self) -> None:
        self._label.add_class("-current")

    def on_input_blurred(self) -> None:
        self._label.remove_class("-current")
        self.input.cursor_position = 0  # so that a long value shows its start

    def on_input_submitted(self) -> None:
        if choices_of(self.option):
            self._choose()
        else:
            self.screen.focus_next()

    def on_click(self, event: Click) -> None:
        self.input.focus()
        if choices_of(self.option) and (event.widget is self._label or self.input.restrict):
            self._choose()

    @flow
    async def _choose(self) -> None:
        if (text := await choose_value(self, self.option, self.input.value)) is not None:
            self.show(text, self.input.placeholder)
            self.post_message(self.Edited(self.option.name, text))


async def choose_value(widget: Widget, option: Option, current: str = "") -> str | None:
    many = bool(option.choices and option.choices.many)
    ticked = [part.strip() for part in current.split(",")]
    chosen = await widget.app.push_screen_wait(
        Choose(option.label, choices_of(option), ticked, many)
    )
    if chosen == [A_FILE]:
        forms = (
            "A pool (idx, .npy, .npz, HDF5, CSV, a folder of images) or a Gaussian model (.npz)."
        )
        return await widget.app.push_screen_wait(AskPath("Data", forms)) or None
    return None if chosen is None else ",".join(chosen)
