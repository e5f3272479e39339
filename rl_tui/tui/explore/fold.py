"""The heading of the seldom-used fields, which folds them away."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import Static

from rl_tui.tui.toolkit.text import MUTED, pen_of, rewrite, say


class Fold(Static, can_focus=True):
    HINT = (
        "Seldom-used options; enter shows or hides them. Those that change a result stay in view."
    )
    DEFAULT_CSS = "Fold:focus { background: $panel; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "flip", "open or fold")]

    class Flipped(Message):
        pass

    def __init__(self, title: str) -> None:
        super().__init__(classes="section")
        self.heading, self.is_open = title, False

    def show(self, hidden: int) -> None:
        sign = pen_of(self).pick("▾", "v") if self.is_open else pen_of(self).pick("▸", ">")
        more = f"  {hidden} folded" if hidden else ""
        rewrite(self, say(self, f"{sign} {self.heading}", (more, f"not bold {MUTED}")))

    def on_click(self) -> None:
        self.action_flip()

    def action_flip(self) -> None:
        self.is_open = not self.is_open
        self.post_message(self.Flipped())
