"""The lines above the form and the plot: what is being asked, and how to read the answer."""

from textual.content import Content
from textual.dom import DOMNode

from rl_tui.engine.core.quantities import AXES
from rl_tui.engine.forecast.result import FORECAST
from rl_tui.tui.toolkit.keys import key_of
from rl_tui.tui.toolkit.text import KEY, MUTED, Part, pen_of, say
from rl_tui.views.histograms import MARGIN
from rl_tui.views.scales import thresholds_in_view
from rl_tui.views.shapes import THRESHOLD_MEANING, Chart


def guide(node: DOMNode, chart: Chart, width: int) -> Content:
    """A line for each, or one paragraph where either would not fit."""
    if not chart.panels:
        return Content()
    if not chart.curves:
        heatmap = chart.panels[0]
        over = f"{heatmap.x_label} and {heatmap.y_label}"
        return say(node, f"How does the {getattr(heatmap, 'z_label', '')} vary with {over}?")
    panel = chart.curves[0]
    meanings = (each.meaning for each in AXES.values() if each.label == panel.x_label)
    meaning = next((f" ({text[0].lower()}{text[1:-1]})" for text in meanings), "")
    points = "fits" if chart.mark_label == "simulation" else chart.mark_label
    question = say(node, f"How does the {panel.y_label} vary with {panel.x_label}{meaning}?")
    shapes = "Points"
    if panel.x_label == MARGIN:
        shapes = "Points" if any(panel.levels) else "Bars"  # residuals have levels at ±2
        question = say(node, f"Is the {MARGIN}{meaning} distributed as the theory says?")
    parts: list[Part] = [
        (f"Lines: theory. {shapes}: {points} (", MUTED),
        (key_of(node, "run"), KEY),
        (").", MUTED),
    ]
    if FORECAST in {line.label for series in panel.series for line in series.lines}:
        parts.append((" Shaded: the forecast.", MUTED))
    if any(map(thresholds_in_view, chart.curves)):
        parts.append((f" {pen_of(node).pick('┊', ':')} {THRESHOLD_MEANING}.", MUTED))
    lines = [question, say(node, *parts)]
    return Content("\n" if all(x.cell_length <= width for x in lines) else " ").join(lines)
