"""The last line: the keys that work now. Textual's own footer lays out the screen on each move."""

from textual.content import Content
from textual.widgets import Static

from rl_tui.tui.toolkit.keys import key_name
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
        for binding in (each.binding for each in self.screen.active_bindings.values()):
            if binding.show and binding.description:
                shown = say(self, (key_name(self, binding), KEY), f" {binding.description}")
                by_action.setdefault(
                    binding.action, clickable(shown, f"app.simulate_key({binding.key!r})")
                )
        self.update(Content("  ").join(by_action.values()), layout=False)
