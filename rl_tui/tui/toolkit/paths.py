"""Asking for a path, with completion."""

import os
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Input, Static

from rl_tui.tui.toolkit.background import Lane, errand
from rl_tui.tui.toolkit.dialogs import Confirm, Dialog
from rl_tui.tui.toolkit.text import MUTED, say

MOST_SHOWN = 30


def completions(typed: str) -> list[str]:
    """The paths that start so. A folder ends in a slash."""
    folder, slash, stem = typed.rpartition("/")
    try:
        with os.scandir(Path(folder + slash).expanduser()) as entries:
            found = [
                folder + slash + entry.name + ("/" if entry.is_dir() else "")
                for entry in entries
                if entry.name.startswith(stem) and (stem or entry.name[0] != ".")
            ]
    except (OSError, ValueError, RuntimeError):
        return []
    return sorted(filter(str.isprintable, found))


class PathSuggester(Suggester):
    """One of `names` if any starts so, else a path."""

    def __init__(self, names: tuple[str, ...] = ()) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._names = names

    async def get_suggestion(self, value: str) -> str | None:
        named = [name for name in self._names if name.startswith(value)]
        found = named or ([] if value.endswith("/") else await errand(completions, value))
        return found[0] if found else None


class AskPath(Dialog[str]):
    DEFAULT_CSS = """
    AskPath #matches { height: 1; text-wrap: nowrap; text-overflow: ellipsis; }
    AskPath #path { margin-bottom: 0; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete", priority=True)]
    keys = "tab complete · enter accept · esc cancel"

    def __init__(self, heading: str, message: str, suggestion: str = "") -> None:
        super().__init__(heading)
        self._message = message
        self.path = Input(suggestion, suggester=PathSuggester(), compact=True, id="path")
        self.path.cursor_blink = False
        self._matches = Static(id="matches")
        self._listings = Lane(self, lambda _: None)

    def body(self) -> ComposeResult:
        yield from (Static(say(self, self._message), classes="message"), self.path, self._matches)

    def on_mount(self) -> None:
        self._look_for_matches()

    def on_input_changed(self) -> None:
        self._look_for_matches()

    def _look_for_matches(self) -> None:
        typed = self.path.value
        self._listings.submit(lambda: completions(typed), self._list)

    def _list(self, paths: list[str]) -> None:
        start = self.path.value.rfind("/") + 1
        names = (path[start:] for path in paths[:MOST_SHOWN] if path != self.path.value)
        self._matches.update(say(self, ("  ".join(names), MUTED)), layout=False)

    async def action_complete(self) -> None:
        if not self.path.has_focus:
            self.focus_next()
        elif found := await errand(completions, self.path.value):
            self.path.value = os.path.commonprefix(found)  # noqa: RUF071 (letter by letter)
            self.path.cursor_position = len(self.path.value)

    def on_input_submitted(self) -> None:
        self.accept()

    def accept(self) -> None:
        self.dismiss(self.path.value.strip())


async def ask_where_to_write(widget: Widget, question: AskPath) -> Path | None:
    """A path that is free, or that the user agrees to overwrite."""
    if not (answer := await widget.app.push_screen_wait(question)):
        return None
    path = Path(answer).expanduser().absolute()
    if await errand(path.exists):
        overwrite = Confirm("Overwrite", f"{path} exists. Overwrite it?")
        return path if await widget.app.push_screen_wait(overwrite) else None
    return path
