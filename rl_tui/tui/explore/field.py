"""One row of the form: a label, its value as a flag would take it, and any error."""

from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Click
from textual.message import Message
from textual.strip import Strip
from textual.suggester import SuggestFromList
from textual.widget import Widget
from textual.widgets import Input, Static

from rl_tui.engine.config.fields import Option
from rl_tui.engine.experiments.options import FURTHER_FILES
from rl_tui.tui.state.form_options import A_FILE, choices_of
from rl_tui.tui.toolkit.advice import for_the_form
from rl_tui.tui.toolkit.paths import PathSuggester
from rl_tui.tui.toolkit.text import pen_of, say
from rl_tui.views.spelling import printable

SIGNS = ("plus", "minus", "equals_sign")  # keys whose character Textual does not tell us


class ValueInput(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", "choose", show=False)]
    is_free_text = False

    def check_consume_key(self, key: str, character: str | None) -> bool:
        # Outside free text no value holds a question mark, so there it asks for help.
        asks = key == "question_mark" and not self.is_free_text
        return key in SIGNS or (not asks and super().check_consume_key(key, character))

    def render_line(self, y: int) -> Strip:
        """With an ellipsis at each end that is cut off."""
        line, width, start = super().render_line(y), self.size.width, self.scroll_offset.x
        more = Strip([Segment(pen_of(self).pick("…", "~"), self.rich_style)])
        cursor = self.cursor_position - start if self.has_focus else -1
        if y == 0 and cell_len(self.value) > start + width and cursor != width - 1:
            line = Strip.join([line.crop(0, width - 1), more])
        return Strip.join([more, line.crop(1)]) if y == 0 and start and cursor else line


class Label(Widget):
    """It fits itself as it is drawn, since it may get its width after its field does."""

    def __init__(self, field: "Field") -> None:
        super().__init__(classes="label")
        self._field = field

    def render(self) -> Content:
        field = self._field
        arrow = " ▾ " if field.offers_choices else " "
        name = say(self, (field.option.label, "$error" if field.problem else ""))
        room = max(self.size.width - len(arrow), 2)
        return name.truncate(room, ellipsis=True, pad=True) + arrow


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

    @dataclass
    class Asked(Message):
        """For its choices."""

        field: "Field"

    def __init__(self, option: Option) -> None:
        super().__init__(id=f"field-{option.name}")
        self.option = option
        self.display = False
        self.problem = ""
        self._label = Label(self)
        self._error: Static | None = None
        self.input = ValueInput(name=option.name, compact=True)
        self.input.cursor_blink = False  # a blink is a redraw, even when nobody is there
        self.input.is_free_text = option.is_text and not option.choices
        # Typing a name letter by letter would pass through other experiments and their forms.
        if option.name == "experiment":
            self.input.restrict = "(?!)"

    def appear(self, shown: bool) -> None:
        """Its parts are mounted when first shown, since each widget slows the start."""
        if shown and self.input.parent is None:
            self.mount(self._label, self.input)
            self.declare(self.option)
        self.display = shown

    def declare(self, option: Option) -> None:
        self.option = option
        names = tuple(name for name in choices_of(option) if name != A_FILE)
        takes_path = option.is_path or option.name in ("data", *FURTHER_FILES)
        self.input.suggester = PathSuggester(names) if takes_path else SuggestFromList(names)
        self._label.refresh()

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
        self._error.update(say(self, "✗ ", for_the_form(problem)))
        self._error.display = bool(problem)
        self._label.refresh()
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
        if self.offers_choices:
            self.post_message(self.Asked(self))
        else:
            self.screen.focus_next()

    def on_click(self, event: Click) -> None:
        self.input.focus()
        if self.offers_choices and (event.widget is self._label or self.input.restrict):
            self.post_message(self.Asked(self))

    @property
    def offers_choices(self) -> bool:
        return bool(choices_of(self.option)) or self.option.name in ("classes", *FURTHER_FILES)

    def take(self, text: str) -> None:
        self.show(text, self.input.placeholder)
        self.post_message(self.Edited(self.option.name, text))
