"""Keys, each declared once for the footer, the help, the command palette and the settings file."""

from textual.binding import Binding
from textual.dom import DOMNode

DECLARED: dict[str, Binding] = {}


def key(
    name: str, keys: str, action: str, about: str, footer: str = "", shown_as: str | None = None
) -> Binding:
    """`name` is for the settings file, `about` for the help; `footer` puts it in the footer."""
    # Priority, to come before a widget's own keys. A field still gets the characters it takes.
    DECLARED[name] = Binding(
        keys, action, footer, bool(footer), shown_as, priority=True, tooltip=about, id=name
    )
    return DECLARED[name]


def described_keys(kind: type[DOMNode]) -> list[Binding]:
    declared = (
        each
        for base in kind.__mro__
        if base.__module__.startswith("rl_tui")
        for each in vars(base).get("BINDINGS", ())
    )
    return [each for each in declared if each.tooltip]


def key_of(node: DOMNode, name: str) -> str:
    """The key that does this, as it is shown: the user's choice, or ours."""
    if chosen := node.app.chosen_keys.get(name):  # type: ignore[attr-defined]
        return str(chosen[0].replace("ctrl+", "^"))
    return DECLARED[name].key_display or DECLARED[name].key


def key_name(node: DOMNode, binding: Binding) -> str:
    if binding.id:
        return key_of(node, binding.id)
    return binding.key_display or binding.key.replace(",", "  ")
