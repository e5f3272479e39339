"""A chart as terminal text: a grid of panels, and a legend outside them."""

import math
from dataclasses import dataclass, replace

from rich.cells import cell_len
from rich.text import Text

from rl_tui.engine.core.results import Heatmap
from rl_tui.views.scales import thresholds_in_view
from rl_tui.views.shapes import Chart, Panel, legend_entries
from rl_tui.views.terminal.axes import Area
from rl_tui.views.terminal.canvas import FAINT, GREY, Canvas, Pen
from rl_tui.views.terminal.curves import draw_curves, line_tag
from rl_tui.views.terminal.heatmap import draw_heatmap

NARROWEST, LOWEST = 34, 10  # of a panel that is still worth reading
GAP = 3
ROOMY_LEGEND = 5  # rows


@dataclass(frozen=True)
class _Entry:
    sample: str
    colour: str
    label: str
    optional: bool = False  # left out when rows are scarce


@dataclass(frozen=True)
class Drawing:
    text: Text
    areas: list[Area]  # the panels that the cursor crosses, for the mouse


def render(
    chart: Chart, width: int, height: int, *, ascii: bool = False, color: bool = True
) -> Text:
    """Every panel, in `width` × `height` cells."""
    return draw_chart(chart, width, height, Pen(ascii, color)).text


def draw_chart(
    chart: Chart, width: int, height: int, pen: Pen, cursor: float | None = None
) -> Drawing:
    """As `render`, with a line at x = `cursor` in the panels that have the first one's x axis."""
    canvas, areas = Canvas(width, height, pen), []
    chart = _with_shared_y_label(chart, width, height, pen)
    top = 1 if chart.title else 0
    canvas.write(0, 0, chart.title, "bold")
    if not chart.panels:
        canvas.write(0, top, chart.note, GREY)
        return Drawing(canvas.text(), [])
    legend = _legend(_chart_entries(chart, pen), width, max(1, height // 4), pen)
    canvas.paste(legend, 0, max(0, height - legend.height))
    room = height - top - legend.height
    columns = _columns(chart, width, room)
    rows = math.ceil(len(chart.panels) / columns)
    each_width = (width + GAP) // columns - GAP
    spacing = 1 if rows > 1 and room // rows > LOWEST else 0
    each_height = (room + spacing) // rows - spacing
    for position, panel in enumerate(chart.panels):
        drawn = Canvas(each_width, each_height, pen)
        row, column = divmod(position, columns)
        left, upper = column * (drawn.width + GAP), top + row * (drawn.height + spacing)
        if isinstance(panel, Heatmap):
            draw_heatmap(drawn, panel)
        else:
            entries = [] if chart.shares_legend else _series_entries([panel], pen)
            own = _legend(entries, each_width, each_height // 4, pen)
            plot = Canvas(each_width, each_height - own.height, pen)
            followed = panel.x_label == chart.curves[0].x_label
            area = draw_curves(plot, panel, cursor if followed else None)
            if area and followed:
                areas.append(replace(area, left=left + area.left, top=upper + area.top))
            drawn.paste(plot, 0, 0)
            drawn.paste(own, 0, plot.height)
        canvas.paste(drawn, left, upper)
    return Drawing(canvas.text(), areas)


def natural_height(chart: Chart, width: int) -> int:
    """The height at which all panels read well, for output that may scroll."""
    top = 1 if chart.title else 0
    if not chart.panels:
        return top + 1
    columns = _columns(chart, width)
    each = min(22, max(16, width // columns // 3)) + (0 if chart.shares_legend else 1)
    legend = _legend(_chart_entries(chart, Pen(ascii=True)), width, 6, Pen(ascii=True))
    return top + math.ceil(len(chart.panels) / columns) * each + legend.height


def has_room(chart: Chart, width: int, height: int) -> bool:
    """Whether all panels can be read at once in this space."""
    count, room = len(chart.panels), height - 3
    return count < 2 or room // math.ceil(count / _columns(chart, width, room)) >= LOWEST


def _with_shared_y_label(chart: Chart, width: int, height: int, pen: Pen) -> Chart:
    """Where the panels' titles leave no room for the metric, the chart's title names it."""
    labels = {panel.y_label for panel in chart.panels}
    if len(labels) != 1 or not chart.curves:
        return chart
    label, room = labels.pop(), width // _columns(chart, width, height - 3) - GAP
    if all(cell_len(pen.spell(f"{label}  {panel.title}")) <= room for panel in chart.panels):
        return chart
    panels = [replace(panel, y_label="") for panel in chart.panels]
    return replace(chart, title=" · ".join(filter(None, (label, chart.title))), panels=panels)


def _columns(chart: Chart, width: int, height: int | None = None) -> int:
    count, most = len(chart.panels), max(1, (width + GAP) // (NARROWEST + GAP))
    if 0 < chart.columns <= most:
        return chart.columns
    even = [c for c in range(1, min(count, most) + 1) if chart.columns % c == 0]
    if height is None:
        return min(even, key=lambda columns: (math.ceil(count / columns), columns))

    def merit(columns: int) -> float:
        # A cell is twice as tall as wide, and a panel reads best half as wide again as tall.
        rows = math.ceil(count / columns)
        return min(width / columns / 3, height / rows) * count / (rows * columns)

    roomy = [c for c in even if height // math.ceil(count / c) >= LOWEST]
    return max(roomy or even, key=merit)


def _series_entries(panels: list[Panel], pen: Pen) -> list[_Entry]:
    entries = []
    for series in legend_entries(panels):
        stroke = pen.stroke(series.lines[0].dash if series.lines and series.style is None else 0)
        sample = pen.marker(series.style, series.variant) if series.marks else stroke
        if tag := line_tag(series, pen):
            sample = stroke[:2] + tag
        entries.append(_Entry(sample, pen.colour(series.style), series.label))
    return entries


def _chart_entries(chart: Chart, pen: Pen) -> list[_Entry]:
    entries = _series_entries(chart.curves, pen) if chart.shares_legend else []
    colour = pen.colour(chart.only_style)
    for label, dash in chart.dashes.items():
        entries.append(_Entry(pen.stroke(dash), colour, label, optional=label == "theory"))
    if any(mark.width for panel in chart.curves for each in panel.series for mark in each.marks):
        entries.append(_Entry(pen.pick("░", "~"), FAINT, chart.mark_label))
    elif chart.marks_key:
        usual = chart.mark_label == "simulation"
        entries.append(_Entry(pen.marker(chart.only_style or 0), colour, chart.marks_key, usual))
    if any(thresholds_in_view(panel) for panel in chart.curves):
        entries.append(_Entry(pen.pick("┊", ":"), FAINT, "threshold", True))
    return entries


def _legend(entries: list[_Entry], width: int, most_rows: int, pen: Pen) -> Canvas:
    rows: list[list[_Entry]] = []
    used = width
    for entry in entries:
        size = len(entry.sample) + 1 + cell_len(pen.spell(entry.label))
        if used + size > width:
            if entry.optional and rows and most_rows < ROOMY_LEGEND:
                continue
            rows.append([])
            used = 0
        rows[-1].append(entry)
        used += size + 2
    if 0 < most_rows < len(rows):
        left_out = 1 + sum(map(len, rows[most_rows:]))
        rows[most_rows - 1][-1] = _Entry("+", GREY, f"{left_out} more")
    canvas = Canvas(width, min(len(rows), most_rows), pen)
    for row, in_row in enumerate(rows[:most_rows]):
        column = 0
        for entry in in_row:
            column = canvas.write(column, row, entry.sample, entry.colour) + 1
            column = canvas.write(column, row, entry.label) + 2
    return canvas
