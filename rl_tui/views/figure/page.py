"""A chart as a figure file for a paper: PNG, PDF or SVG."""

import io
import math
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from rl_tui.engine.core import quantities
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.files import trying_to
from rl_tui.engine.core.results import Heatmap
from rl_tui.views.figure.legend import (
    MOST_ENTRIES,
    add_legend,
    chart_keys,
    legend_shape,
    series_keys,
)
from rl_tui.views.figure.lettering import literal, wrapped
from rl_tui.views.figure.options import WIDTHS, FigureOptions
from rl_tui.views.figure.panels import draw_curves, draw_heatmap
from rl_tui.views.figure.style import Palette, styled
from rl_tui.views.scales import off_scale
from rl_tui.views.shapes import Chart, Panel

USUAL = FigureOptions()
NARROWEST_PANEL = 15  # in heights of the font
DPI = 300


def save_figure(chart: Chart, path: Path, options: FigureOptions = USUAL) -> None:
    if not chart.panels:
        raise InputError(chart.note, "to")
    write_figure(chart, drawn := io.BytesIO(), path.suffix.lower().removeprefix("."), options)
    with trying_to("write", path, "to"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(drawn.getvalue())


def write_figure(
    chart: Chart, target: IO[bytes], kind: str, options: FigureOptions = USUAL
) -> None:
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    with styled(options):
        figure = _figure(chart, options)
        dpi = min(DPI, 8000 / max(figure.get_size_inches()))
        figure.savefig(target, format=kind, dpi=dpi, metadata=undated)


def draw_figure(chart: Chart, options: FigureOptions = USUAL) -> Any:
    """A matplotlib figure that pyplot does not know of, and that a notebook can show."""
    if not chart.panels:
        raise InputError(chart.note, "view")
    with styled(options):
        figure = _figure(chart, options)

    def as_png() -> bytes:
        with styled(options):
            figure.savefig(png := io.BytesIO(), format="png", dpi=150)
        return png.getvalue()

    figure._repr_png_ = as_png
    return figure


def _figure(chart: Chart, options: FigureOptions) -> Any:
    import matplotlib
    from matplotlib.figure import Figure

    chart = replace(chart, panels=[_with_axes(panel, options) for panel in chart.panels])
    count, settings = len(chart.panels), matplotlib.rcParams
    width = options.width or WIDTHS["column" if count == 1 else "page"]
    em = settings["font.size"] / 72
    most = max(1, int(width / (NARROWEST_PANEL * em)))
    columns = min(chart.columns or (2 if count == 4 else min(count, 3)), most)
    rows, each = math.ceil(count / columns), width / columns
    palette = Palette(len(chart.dashes) > 1)
    keys = chart_keys(chart, palette)
    key_rows, key_columns = legend_shape(keys, width - em)
    title = "" if options.no_title else chart.title
    title = title and wrapped(title, width - 2 * em, settings["figure.titlesize"])
    under_maps = 4 * em if any(getattr(panel, "traces", ()) for panel in chart.panels) else 0
    text_rows = 1.2 * key_rows + (1.3 * (1 + title.count("\n")) if title else 0)
    height = rows * (0.62 * each + 4.5 * em) + under_maps + em * (text_rows + 1)
    figure = Figure((width, height), layout="constrained")

    leaders: dict[tuple[str, bool], Any] = {}
    for position, panel in enumerate(chart.panels):
        axes = figure.add_subplot(rows, columns, position + 1)
        column = position % columns
        row = chart.panels[position - column :][:columns]
        heading = _draw_panel(axes, chart, row, column, palette)
        if options.share_y and isinstance(panel, Panel):
            leader = leaders.setdefault((panel.y_label, panel.log_y), axes)
            _share_y(axes, leader, labelled=not column or row[column - 1].y_label != panel.y_label)
        axes.set_title(wrapped(heading.strip(), each - 4 * em, settings["axes.titlesize"]))
    for axes, panel in zip(_panel_axes(figure), chart.panels, strict=True):
        _set_limits(axes, panel, options)
    add_legend(figure, keys, loc="outside lower center", ncols=key_columns)
    if title:
        figure.suptitle(title)
    return figure


def _draw_panel(
    axes: Any, chart: Chart, row: list[Panel | Heatmap], column: int, palette: Palette
) -> str:
    """Returns its heading."""
    panel = row[column]
    x_label, y_label = (literal(quantities.spelt_out(x)) for x in (panel.x_label, panel.y_label))
    axes.set(xlabel=x_label, ylabel=y_label)
    if isinstance(panel, Heatmap):
        shares_bar = column + 1 < len(row) and _one_scale(panel, row[column + 1])
        draw_heatmap(axes, panel, with_bar=not shares_bar)
        return panel.title
    draw_curves(axes, panel, palette)
    if not chart.shares_legend:
        _add_own_legend(axes, panel, row, palette)
    return panel.title + (f" ({off_scale(panel)} off scale)" if off_scale(panel) else "")


def _share_y(axes: Any, leader: Any, labelled: bool) -> None:
    if leader is not axes:
        axes.sharey(leader)
        axes.autoscale(axis="y")
        if not labelled:
            axes.set_ylabel("")
            axes.tick_params(labelleft=False)


def _set_limits(axes: Any, panel: Panel | Heatmap, options: FigureOptions) -> None:
    if isinstance(panel, Panel) and panel.never_negative and axes.get_ylim()[0] < 0:
        axes.set_ylim(bottom=0)
    if not getattr(panel, "matrix", False):
        _limit(axes.set_xlim, options.xlim, panel.log_x, "xlim")
        _limit(axes.set_ylim, options.ylim, panel.log_y, "ylim")


def _add_own_legend(axes: Any, panel: Panel, row: list[Panel | Heatmap], palette: Palette) -> None:
    """Beside the row, where it hides nothing, if it serves the whole row."""
    keys = series_keys([panel], palette)
    if not all(isinstance(each, Panel) and series_keys([each], palette) == keys for each in row):
        add_legend(axes, keys[:MOST_ENTRIES], loc="best")
    elif panel is row[-1]:
        add_legend(axes, keys[:MOST_ENTRIES], loc="center left", bbox_to_anchor=(1, 0.5))


def _panel_axes(figure: Any) -> list[Any]:
    return [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]


def _with_axes(panel: Panel | Heatmap, options: FigureOptions) -> Panel | Heatmap:
    if options.log == "auto":
        return panel
    log_x, log_y = "x" in options.log, "y" in options.log
    if isinstance(panel, Heatmap):  # whose cells cannot be left out
        log_x, log_y = log_x and min(panel.x, default=0) > 0, log_y and min(panel.y, default=0) > 0
    return replace(panel, log_x=log_x, log_y=log_y)


def _one_scale(heatmap: Heatmap, other: Panel | Heatmap) -> bool:
    return isinstance(other, Heatmap) and (other.z_label, other.limits) == (
        heatmap.z_label,
        heatmap.limits,
    )


def _limit(apply: Any, limits: tuple[float | None, float | None], log: bool, field: str) -> None:
    if log and any(end is not None and end <= 0 for end in limits):
        raise InputError("must lie above 0, since this axis is logarithmic", field)
    if limits != (None, None):
        apply(*limits)
