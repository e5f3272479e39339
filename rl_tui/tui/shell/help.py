"""The help page: the keys as they are declared, and what the symbols and metrics mean."""

from collections.abc import Mapping

from rich.table import Table
from rich.text import Text
from textual.dom import DOMNode
from textual.widget import Widget
from textual.widgets import Static

from rl_tui.engine.core.quantities import AXES, METRICS
from rl_tui.tui.shell.settings import settings_path
from rl_tui.tui.toolkit.dialogs import TextPage
from rl_tui.tui.toolkit.keys import described_keys, key_name
from rl_tui.tui.toolkit.text import pen_of, say

INTRODUCTION = (
    "Lines are the replica theory, and points are fits with their standard errors. The theory"
    " follows the form as you type. Runs go on after you quit. To change a key, give the name in"
    " brackets another under [keys] in {}."
)
FORM_KEYS = {
    "↑ ↓": "Move between the fields",
    "a,b,c": "A list of numbers. So are from:to:count and from:to:count:log",
    "enter": "List the choices of a field marked ▾",
    "→": "Accept the suggested value",
}
VIEWS = {
    "residuals": "z = (simulation − theory) / standard error. Noise alone mostly stays within ±2.",
    "finite-size": "Simulation − theory against 1/p, when the dimension is a list.",
    "threshold": "The α up to which random labels are fitted exactly at λ = 0.",
    "verdict": "Whether a curve agrees with its theory, allowing for noise and finite size.",
}


def help_page(node: DOMNode, keys: Mapping[str, type[DOMNode]]) -> TextPage:
    sections = {
        title: {
            key_name(node, x): f"{x.tooltip}  [{x.id}]" if x.id else x.tooltip
            for x in described_keys(kind)
        }
        for title, kind in keys.items()
    }
    sections["In the form"] = FORM_KEYS
    sections["Symbols"] = {each.label: each.meaning for each in AXES.values()}
    sections["Metrics"] = {each.label: each.meaning for each in METRICS.values()}
    sections["Reading a plot"] = VIEWS
    spell, accent = pen_of(node).spell, f"bold {node.app.current_theme.accent}"
    parts: list[Widget] = [Static(say(node, INTRODUCTION.format(settings_path())))]
    for title, entries in sections.items():
        table = Table.grid(padding=(0, 2))
        table.add_column(style=accent, min_width=12)
        table.add_column()
        for name, meaning in entries.items():
            table.add_row(Text(spell(name)), Text(spell(meaning)))
        parts += [Static(say(node, (f"\n{title}", "bold $secondary"))), Static(table)]
    return TextPage("Help", *parts)
