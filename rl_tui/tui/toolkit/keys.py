"""Keys, each declared once for the footer, the help and the command palette."""

from textual.binding import Binding
from textual.dom import DOMNode


def key(
    keys: str, action: str, about: str, footer: str = "", shown_as: str | None = None
) -> Binding:
    """`about` names the key in the help and the palette; `footer` puts it in the footer."""
    # Priority, to come before a widget's own keys. A field still gets the characters it takes.
    return Binding(
        keys, action, footer, bool(footer), key_display=shown_as, priority=True, tooltip=about
    )


def described_keys(kind: type[DOMNode]) -> list[Binding]:
    declared = (
        each
        for base in kind.__mro__
        if base.__module__.startswith("rl_tui")
        for each in vars(base).get("BINDINGS", ())
    )
    return [each for each in declared if each.tooltip]


def key_name(binding: Binding) -> str:
    return binding.key_display or binding.key.replace(",", "  ")
