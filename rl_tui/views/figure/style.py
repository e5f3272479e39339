"""How series, legends and text look in a figure."""

from typing import Any

from rl_tui.views.shapes import Panel, Series, legend_entries
from rl_tui.views.spelling import printable

# Okabe and Ito's palette, which stays distinct with colour blindness; markers differ too.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999933")
MARKERS = "os^Dv<>PX"
DASHES = ("-", "--", ":", "-.")
GREY = "0.4"
MOST_ENTRIES = 24


def series_keys(panels: list[Panel]) -> list[tuple[str, dict[str, Any]]]:
    keys = []
    for series in legend_entries(panels):
        dash = series.lines[0].dash if series.lines and series.style is None else 0
        look = {"color": colour_of(series), "linestyle": line_style(dash) if series.lines else ""}
        keys.append((series.label, look | (marker_of(series) if series.marks else {})))
    return keys


def add_legend(owner: Any, keys: list[tuple[str, dict[str, Any]]], **placing: Any) -> None:
    from matplotlib.lines import Line2D

    if len(keys) > MOST_ENTRIES:
        keys = [*keys[:MOST_ENTRIES], (f"and {len(keys) - MOST_ENTRIES} more", {"linestyle": ""})]
    if keys:
        plain: dict[str, Any] = {"color": GREY, "linewidth": 1.3, "markersize": 4}
        handles = [Line2D([], [], **plain | look) for _, look in keys]
        legend = owner.legend(handles, ["x"] * len(keys), **placing)
        # Set afterwards, since a legend takes a leading underscore to mean "leave this out".
        for text, (label, _) in zip(legend.get_texts(), keys, strict=True):
            text.set_text(literal(label))


def colour_of(series: Series) -> str:
    return GREY if series.style is None else COLOURS[series.style % len(COLOURS)]


def marker_of(series: Series) -> dict[str, Any]:
    style = series.style
    shape = "+x1"[series.variant % 3] if style is None else MARKERS[style % len(MARKERS)]
    return {"marker": shape, "markersize": 4.5, "markerfacecolor": "none", "markeredgewidth": 1}


def line_style(dash: int) -> str:
    return DASHES[dash % len(DASHES)]


def literal(text: str, longest: int = 70) -> str:
    lines = (
        line if len(line) <= longest else line[: longest - 1] + "…" for line in text.split("\n")
    )
    return "\n".join(map(printable, lines)).replace("$", r"\$")
