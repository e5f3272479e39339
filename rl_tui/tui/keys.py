"""Keys, each declared once for the footer, the help and the command palette."""

from textual.binding import Binding
from textual.dom import DOMNode


def key(
    keys: str, action: str, about: str, footer: str = "", shown_as: str | None = None
) -> Binding:
    """`about` names the key in the help and the palette; `footer` puts it in the footer."""
    return Binding(keys, action, footer, show=bool(footer), key_display=shown_as, tooltip=about)


def described_keys(kind: type[DOMNode]) -> list[Binding]:
    return [each for each in kind.BINDINGS if isinstance(each, Binding) and each.tooltip]


def key_name(binding: Binding) -> str:
    return binding.key_display or binding.key.replace(",", "  ")
