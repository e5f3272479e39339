"""A list to choose from, which narrows as its user types."""

from collections.abc import Collection, Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.events import Key, Paste
from textual.widgets import Static

from rl_tui.tui.toolkit.dialogs import Dialog, Options
from rl_tui.tui.toolkit.text import KEY, MUTED, say


def matches(typed: str, choices: Mapping[str, str]) -> list[str]:
    """The names that hold the text, the closest first; then those whose meaning holds it."""
    text = typed.strip().casefold()

    def closeness(name: str) -> tuple[bool, ...]:
        own = name.casefold()
        return own == text, own.startswith(text), text in own, text in choices[name].casefold()

    found = (name for name in choices if any(closeness(name)))
    return sorted(found, key=lambda name: closeness(name).index(True))


class Choose(Dialog[list[str]]):
    """One of `choices`, which map names to what they mean; with `many`, any number of them."""

    DEFAULT_CSS = "Choose #typed { height: auto; background: $panel; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "accept", priority=True),
        Binding("backspace", "erase(1)"),
        Binding("ctrl+u", "erase"),
    ]

    def __init__(
        self,
        heading: str,
        choices: Mapping[str, str],
        chosen: Collection[str] = (),
        many: bool = False,
    ) -> None:
        super().__init__(heading)
        self._choices, self._many = choices, many
        self._names, self._typed = list(choices), ""  # the names on show, and why
        self._chosen = {name for name in choices if name in chosen}
        self._options, self._filter = Options(markup=False), Static(id="typed")
        self.keys = (
            "space tick · enter accept · esc cancel" if many else "enter choose · esc cancel"
        )

    def body(self) -> ComposeResult:
        self._narrow("")
        yield from (self._filter, self._options)

    def _narrow(self, typed: str) -> None:
        self._typed, self._names = typed, matches(typed, self._choices)
        self._options.set_options(map(self._prompt, self._names))
        ticked = (k for k, name in enumerate(self._names) if name in self._chosen and not typed)
        self._options.highlighted = next(ticked, 0) if self._names else None
        if not typed:
            self._filter.update(say(self, ("Type to narrow the list.", MUTED)))
        else:
            lack = "" if self._names else "  Nothing matches; backspace erases."
            self._filter.update(say(self, (typed, KEY), (lack, "$warning")))

    def _prompt(self, name: str) -> Content:
        box = ""
        if self._many:
            box = "[x] " if name in self._chosen else "[ ] "
        width = max(map(len, self._choices)) + 2
        return say(self, box + name.ljust(width), (self._choices[name], MUTED))

    def on_key(self, event: Key) -> None:
        if event.key == "space" and self._many:
            self._tick()
        elif event.is_printable and event.character:
            self._narrow(self._typed + event.character)
        else:
            return
        event.stop()

    def on_paste(self, event: Paste) -> None:
        self._narrow(self._typed + " ".join(event.text.split()))

    def action_erase(self, letters: int | None = None) -> None:
        self._narrow(self._typed[:-letters] if letters else "")

    def _tick(self) -> None:
        """The whole list then comes back, so that the next name can be typed."""
        if (index := self._options.highlighted) is None:
            return
        name = self._names[index]
        self._chosen ^= {name}
        if self._typed:
            self._narrow("")
            self._options.highlighted = self._names.index(name)
        else:
            self._options.replace_option_prompt_at_index(index, self._prompt(name))

    def action_accept(self) -> None:
        """Of many, one that was typed counts as ticked."""
        if (index := self._options.highlighted) is None:
            return
        if not self._many:
            self.dismiss([self._names[index]])
            return
        chosen = self._chosen | ({self._names[index]} if self._typed else set())
        self.dismiss([name for name in self._choices if name in chosen])

    def on_option_list_option_selected(self) -> None:
        if self._many:
            self._tick()
        else:
            self.action_accept()
