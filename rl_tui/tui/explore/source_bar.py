"""The row of the form that picks which source is edited."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from rl_tui.tui.state.draft import Draft
from rl_tui.tui.toolkit.keys import key_of
from rl_tui.tui.toolkit.text import KEY, MUTED, clickable, rewrite, say

MOST_LISTED = 8
NARROW, WIDE = (13, 28), (17, 40)  # where the form's values start, and its width


class SourceBar(Static, can_focus=True):
    HINT = "Edit all sources at once, or one: ← → choose, enter adds, delete removes."
    DEFAULT_CSS = """
    SourceBar { height: auto; }
    SourceBar:focus { background: $panel; text-style: bold; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "step(1)", "source", key_display="← →"),
        Binding("left", "step(-1)", "previous", show=False),
        Binding("enter", "screen.explore('add_source')", "add", show=False),
        Binding("delete", "screen.explore('remove_source')", "remove", show=False),
    ]

    @dataclass
    class Chosen(Message):
        scope: int | None

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._scopes: list[int | None] = [None]
        self._scope: int | None = None

    def show(self, draft: Draft, names: Sequence[str], wrong: Collection[int | None]) -> None:
        several = len(names) > 1
        self._scopes = [None, *range(len(names))] if several else [None]
        self._scope = draft.scope
        listed = several and self.screen.has_class("-tall") and len(names) <= MOST_LISTED
        indent, width = WIDE if self.screen.has_class("-wide") else NARROW
        words, lines = [], []
        for scope in self._scopes if several else ():
            style = "$error" if scope is not None and scope in wrong else "$foreground"
            style = "reverse bold $primary" if scope == draft.scope else style
            if listed and scope is not None:
                line = say(self, (f"{scope + 1} {names[scope]}", style))
                line = line.truncate(width - 2, ellipsis=True)
                lines.append("  " + clickable(line, f"choose({scope})"))
            else:
                name = "all" if scope is None else str(scope + 1)
                words.append(clickable(say(self, (name, style)), f"choose({scope})"))
        verb = " add" if several else " add another"
        add = say(self, (key_of(self, "add_source"), KEY), (verb, MUTED))
        words.append(clickable(add, "screen.explore('add_source')"))
        rows = [say(self, ("sources".ljust(indent - 1), MUTED))]
        for word in words:  # a row that is full goes on under the values, and splits no word
            if rows[-1].cell_length + 1 + word.cell_length > width:
                rows.append(Content(" " * (indent - 1)))
            rows[-1] += " " + word
        rewrite(self, Content("\n").join([*rows, *lines]))

    def action_step(self, step: int) -> None:
        position = self._scopes.index(self._scope) + step
        self.action_choose(self._scopes[position % len(self._scopes)])

    def action_choose(self, scope: int | None) -> None:
        self._scope = scope
        self.post_message(self.Chosen(scope))
