"""A chart as a figure file for a paper: PNG, PDF or SVG."""

import math
import textwrap
import threading
import warnings
from pathlib import Path
from typing import Any

from rl_tui.engine.errors import InputError, unknown
from rl_tui.engine.results import Heatmap
from rl_tui.views.scales import (
    Scale,
    colour_scale,
    drawable,
    off_scale,
    panel_scales,
    thresholds_in_view,
)
from rl_tui.views.shapes import Chart, Panel, Series, legend_entries
from rl_tui.views.spelling import printable

FORMATS = ("png", "pdf", "svg")
# Okabe and Ito's palette, which stays distinct with colour blindness; markers differ too.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999933")
MARKERS = "os^Dv<>PX"
DASHES = ("-", "--", ":", "-.")
TRACE_COLOURS = ("white", "#D55E00", "#E69F00", "#56B4E9")
GREY = "0.4"
PANEL_INCHES = (3.5, 2.8)
MOST_ENTRIES = 24
STYLE = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "rl-tui",
    "text.usetex": False,
}
# matplotlib's settings are global while a figure is drawn.
_SETTINGS = threading.Lock()


def save_figure(chart: Chart, path: Path) -> None:
    import matplotlib

    path = Path(path)
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(unknown("figure format", kind, FORMATS), "to")
    if not chart.panels:
        raise InputError(chart.note, "to")
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    with _SETTINGS, matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _figure(chart).savefig(
                path, format=kind, dpi=200, metadata=undated, bbox_inches="tight"
            )
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}", "to") from None


def _figure(chart: Chart) -> Any:
    from matplotlib.figure import Figure

    count = len(chart.panels)
    columns = chart.columns or (2 if count == 4 else min(count, 3))
    rows = math.ceil(count / columns)
    width, height = (1.4 * side if count == 1 else side for side in PANEL_INCHES)
    width += 0.5 * (len(chart.curves) < count)
    figure = Figure((columns * width, rows * height + 0.6), layout="constrained")
    for position, panel in enumerate(chart.panels):
        axes = figure.add_subplot(rows, columns, position + 1)
        axes.set_title(_literal(textwrap.fill(panel.title, 44)))
        axes.set(xlabel=_literal(panel.x_label), ylabel=_literal(panel.y_label))
        if isinstance(panel, Heatmap):
            _draw_heatmap(axes, panel)
        else:
            _draw_curves(axes, panel)
            if not chart.shares_legend:
                _legend(axes, _series_keys([panel]), loc="best")
    keys = _series_keys(chart.curves) if chart.shares_legend else []
    sample = Series("", chart.only_style)
    for label, dash in chart.dashes.items():
        keys.append((label, {"color": _colour(sample), "linestyle": _dash(dash)}))
    if chart.marks_key:
        look = _marker(Series("", sample.style or 0)) | {"color": _colour(sample), "linestyle": ""}
        keys.append((chart.marks_key, look))
    longest = max((len(label) for label, _ in keys), default=0)
    across = max(1, int(columns * width / (0.6 + 0.065 * longest)))
    _legend(figure, keys, loc="outside lower center", ncols=across)
    if chart.title:
        figure.suptitle(
            _literal(textwrap.fill(chart.title, int(13 * columns * width)), longest=1000),
            fontsize=10,
        )
    return figure


def _draw_curves(axes: Any, panel: Panel) -> None:
    def shown(x: float, y: float) -> bool:
        return drawable(x, panel.log_x) and drawable(y, panel.log_y)

    across, up = panel_scales(panel)
    axes.set(xscale="log" if panel.log_x else "linear", yscale="log" if panel.log_y else "linear")
    axes.update_datalim([(across.low, up.low), (across.high, up.high)])
    for level in panel.levels:
        axes.axhline(level, color="0.7", linewidth=0.7, linestyle=":" if level else "-")
    for x in thresholds_in_view(panel):
        axes.axvline(x, color="0.7", linewidth=0.7, linestyle=":")
    for series in panel.series:
        colour = _colour(series)
        for line in series.lines:
            xs = [across.low, across.high] if line.is_level else line.x
            points = [at if shown(*at) else (math.nan,) * 2 for at in zip(xs, line.y, strict=True)]
            look = {"linestyle": _dash(line.dash), "marker": "_" if len(points) == 1 else ""}
            width = 1.3 if line.label else 0.6
            axes.plot(
                [x for x, _ in points], [y for _, y in points], color=colour, lw=width, **look
            )
        if marks := [mark for mark in series.marks if shown(mark.x, mark.y)]:
            axes.errorbar(
                [mark.x for mark in marks],
                [mark.y for mark in marks],
                [abs(mark.error or 0) if drawable(mark.error) else 0 for mark in marks],
                color=colour,
                elinewidth=0.9,
                linestyle="",
                zorder=3,
                **_marker(series),
            )
    if missing := off_scale(panel):
        axes.set_title(f"{axes.get_title()} ({missing} off scale)".strip())
    axes.autoscale_view()
    if panel.from_zero and not panel.log_x:
        axes.set_xlim(left=0)
        axes.locator_params(axis="x", nbins=5)


def _draw_heatmap(axes: Any, heatmap: Heatmap) -> None:
    from matplotlib.patheffects import withStroke

    scale = colour_scale(heatmap)
    z = [[value if drawable(value) else math.nan for value in row] for row in heatmap.z]
    if not (heatmap.x and heatmap.y):
        return
    axes.set(
        xscale="log" if heatmap.log_x else "linear", yscale="log" if heatmap.log_y else "linear"
    )
    mesh = axes.pcolormesh(
        heatmap.x,
        heatmap.y,
        z,
        shading="nearest",
        cmap="RdBu_r" if heatmap.matrix else "viridis",
        vmin=scale.low,
        vmax=scale.high,
        rasterized=True,
    )
    axes.figure.colorbar(mesh, ax=axes, label=_literal(heatmap.z_label), shrink=0.85)
    corners = mesh.get_coordinates()
    edges = [(corners[..., k].min(), corners[..., k].max()) for k in (0, 1)]
    across, up = Scale.around(heatmap.x, heatmap.log_x), Scale.around(heatmap.y, heatmap.log_y)
    axes.set_xlim((across.low, across.high) if heatmap.log_x else edges[0])
    axes.set_ylim((up.low, up.high) if heatmap.log_y else edges[1])
    if heatmap.matrix:
        axes.invert_yaxis()
        axes.set_aspect("equal")
    keys = []
    for number, trace in enumerate(heatmap.traces):
        look: dict[str, Any] = {"color": TRACE_COLOURS[number % len(TRACE_COLOURS)]}
        if len(trace.x) == 1:
            look |= {"marker": "*", "markersize": 11, "markeredgecolor": "black", "linestyle": ""}
            inside = across.low <= trace.x[0] <= across.high and up.low <= trace.y[0] <= up.high
            look["clip_on"] = not inside  # whole, even on the edge
        else:
            look["path_effects"] = [withStroke(linewidth=2.6, foreground="black")]
        axes.plot(trace.x, trace.y, **look)
        keys.append((trace.label, look))
    _legend(axes, keys, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)


def _series_keys(panels: list[Panel]) -> list[tuple[str, dict[str, Any]]]:
    keys = []
    for series in legend_entries(panels):
        dash = series.lines[0].dash if series.lines and series.style is None else 0
        look = {"color": _colour(series), "linestyle": _dash(dash) if series.lines else ""}
        keys.append((series.label, look | (_marker(series) if series.marks else {})))
    return keys


def _legend(owner: Any, keys: list[tuple[str, dict[str, Any]]], **placing: Any) -> None:
    from matplotlib.lines import Line2D

    if len(keys) > MOST_ENTRIES:
        keys = [*keys[:MOST_ENTRIES], (f"and {len(keys) - MOST_ENTRIES} more", {"linestyle": ""})]
    if keys:
        plain: dict[str, Any] = {"color": GREY, "linewidth": 1.3, "markersize": 4}
        handles = [Line2D([], [], **plain | look) for _, look in keys]
        legend = owner.legend(handles, ["x"] * len(keys), **placing)
        # Set afterwards, since a legend takes a leading underscore to mean "leave this out".
        for text, (label, _) in zip(legend.get_texts(), keys, strict=True):
            text.set_text(_literal(label))


def _colour(series: Series) -> str:
    return GREY if series.style is None else COLOURS[series.style % len(COLOURS)]


def _marker(series: Series) -> dict[str, Any]:
    shape = (
        "+x1"[series.variant % 3] if series.style is None else MARKERS[series.style % len(MARKERS)]
    )
    return {"marker": shape, "markersize": 4.5, "markerfacecolor": "none", "markeredgewidth": 1}


def _dash(dash: int) -> str:
    return DASHES[dash % len(DASHES)]


def _literal(text: str, longest: int = 70) -> str:
    lines = (
        line if len(line) <= longest else line[: longest - 1] + "…" for line in text.split("\n")
    )
    return "\n".join(map(printable, lines)).replace("$", r"\$")
