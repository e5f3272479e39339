"""The last line: the keys that work now. Textual's own footer lays out the screen on each move."""

from textual.content import Content
from textual.widgets import Static

from rl_tui.tui.toolkit.keys import DECLARED, key_name
from rl_tui.tui.toolkit.text import KEY, clickable, say


class Footer(Static):
    DEFAULT_CSS = """
    Footer { height: 1; padding: 0 1; background: $surface; text-wrap: nowrap; }
    """

    def on_mount(self) -> None:
        self.auto_links = False
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._draw())
        self._draw()

    def _draw(self) -> None:
        by_action: dict[str, Content] = {}
        active = list(self.screen.active_bindings.values())
        active = [each for each in active if each.binding.show and each.binding.description]
        owners, names = [each.node for each in active], [None, *DECLARED]
        # As they are declared: a key that is remapped would otherwise come last.
        active.sort(key=lambda each: (owners.index(each.node), names.index(each.binding.id)))
        for binding in (each.binding for each in active):
            shown = say(self, (key_name(self, binding), KEY), f" {binding.description}")
            pressing = f"app.simulate_key({binding.key!r})"
            by_action.setdefault(binding.action, clickable(shown, pressing))
        self.update(Content("  ").join(by_action.values()), layout=False)
