"""A figure's legends: its series, and what the lines, the points and the threshold are."""

import math
from typing import Any

from rl_tui.views.figure.lettering import inches, literal
from rl_tui.views.figure.style import GREY, THRESHOLD, Palette, line_style
from rl_tui.views.scales import thresholds_in_view
from rl_tui.views.shapes import THRESHOLD_MEANING, Chart, Panel, Series, legend_entries

Keys = list[tuple[str, dict[str, Any]]]
MOST_ENTRIES = 24


def series_keys(panels: list[Panel], palette: Palette) -> Keys:
    keys = []
    for series in legend_entries(panels):
        own = [line for line in series.lines if not palette.is_neutral(series, line)]
        look = palette.line(series, own[0]) if own else {"linestyle": ""}
        keys.append((series.label, look | (palette.marker(series) if series.marks else {})))
    return keys


def chart_keys(chart: Chart, palette: Palette) -> Keys:
    keys = series_keys(chart.curves, palette) if chart.shares_legend else []
    if len(keys) > MOST_ENTRIES:
        keys = [*keys[:MOST_ENTRIES], (f"and {len(keys) - MOST_ENTRIES} more", {"linestyle": ""})]
    alone = Series("", chart.only_style or 0)
    colour = palette.neutral if chart.only_style is None else palette.colour(alone)
    for label, dash in chart.dashes.items():
        keys.append((label, {"color": colour, "linestyle": line_style(dash)}))
    if chart.marks_key:
        label = ", ".join(filter(None, (chart.marks_key, chart.repetitions)))
        keys.append((label, palette.marker(alone) | {"color": colour, "linestyle": ""}))
    if any(thresholds_in_view(panel) for panel in chart.curves):
        keys.append((THRESHOLD_MEANING, THRESHOLD))
    return keys


def legend_shape(keys: Keys, room: float) -> tuple[int, int]:
    """The fewest rows, and their columns, in which a legend is at most `room` inches wide."""
    import matplotlib
    from matplotlib.font_manager import FontProperties

    settings = matplotlib.rcParams
    size = FontProperties(size=settings["legend.fontsize"]).get_size_in_points()
    parts: Any = ("legend.handlelength", "legend.handletextpad", "legend.columnspacing")
    handle = sum(settings[part] for part in parts) * size / 72
    widths = [handle + inches(label[:90], size) for label, _ in keys]
    for columns in range(len(keys), 1, -1):
        # matplotlib fills the columns in turn, and gives the first ones any entries left over.
        least, longer = divmod(len(keys), columns)
        starts = [column * least + min(column, longer) for column in range(columns + 1)]
        if sum(max(widths[starts[c] : starts[c + 1]]) for c in range(columns)) <= room:
            return math.ceil(len(keys) / columns), columns
    return len(keys), 1


def add_legend(owner: Any, keys: Keys, **placing: Any) -> None:
    from matplotlib.lines import Line2D

    if keys:
        handles = [Line2D([], [], **{"color": GREY} | look) for _, look in keys]  # type: ignore[arg-type]
        legend = owner.legend(handles, ["x"] * len(keys), **placing)
        # Set afterwards, since a legend takes a leading underscore to mean "leave this out".
        for text, (label, _) in zip(legend.get_texts(), keys, strict=True):
            text.set_text(literal(label))
