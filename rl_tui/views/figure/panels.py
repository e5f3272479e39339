"""One panel of a figure: curves, or a heatmap."""

import math
from itertools import pairwise
from typing import Any

from rl_tui.engine.core.results import Heatmap
from rl_tui.views.figure.style import (
    add_legend,
    colour_of,
    line_style,
    literal,
    marker_of,
)
from rl_tui.views.scales import (
    Scale,
    colour_scale,
    drawable,
    off_scale,
    panel_scales,
    thresholds_in_view,
)
from rl_tui.views.shapes import Panel

TRACE_COLOURS = ("white", "#D55E00", "#E69F00", "#56B4E9")


def draw_curves(axes: Any, panel: Panel) -> None:
    def shown(x: float, y: float) -> bool:
        return drawable(x, panel.log_x) and drawable(y, panel.log_y)

    across, up = panel_scales(panel)
    _set_scales(axes, panel)
    axes.update_datalim([(across.low, up.low), (across.high, up.high)])
    for level in panel.levels:
        axes.axhline(level, color="0.7", linewidth=0.7, linestyle=":" if level else "-")
    for x in thresholds_in_view(panel):
        axes.axvline(x, color="0.7", linewidth=0.7, linestyle=":")
    for series in panel.series:
        colour = colour_of(series)
        for line in series.lines:
            xs = [across.low, across.high] if line.is_level else line.x
            points = [at if shown(*at) else (math.nan,) * 2 for at in zip(xs, line.y, strict=True)]
            look = {"linestyle": line_style(line.dash), "marker": "_" if len(points) == 1 else ""}
            width = 1.3 if line.label else 0.6
            axes.plot([x for x, _ in points], [y for _, y in points], c=colour, lw=width, **look)
        if marks := [mark for mark in series.marks if shown(mark.x, mark.y)]:
            axes.errorbar(
                [mark.x for mark in marks],
                [mark.y for mark in marks],
                [abs(mark.error or 0) if drawable(mark.error) else 0 for mark in marks],
                color=colour,
                elinewidth=0.9,
                linestyle="",
                zorder=3,
                **marker_of(series),
            )
    if missing := off_scale(panel):
        axes.set_title(f"{axes.get_title()} ({missing} off scale)".strip())
    axes.autoscale_view()
    if panel.from_zero and not panel.log_x:
        axes.set_xlim(left=0)
        axes.locator_params(axis="x", nbins=5)


def draw_heatmap(axes: Any, heatmap: Heatmap) -> None:
    from matplotlib.patheffects import withStroke

    scale = colour_scale(heatmap)
    z = [[value if drawable(value) else math.nan for value in row] for row in heatmap.z]
    if not (heatmap.x and heatmap.y):
        return
    _set_scales(axes, heatmap)
    mesh = axes.pcolormesh(
        _edges(heatmap.x, heatmap.log_x),
        _edges(heatmap.y, heatmap.log_y),
        z,
        shading="flat",
        cmap="RdBu_r" if heatmap.matrix else "viridis",
        vmin=scale.low,
        vmax=scale.high,
        rasterized=True,
    )
    axes.figure.colorbar(mesh, ax=axes, label=literal(heatmap.z_label), shrink=0.85)
    corners = mesh.get_coordinates()
    edges = [(corners[..., k].min(), corners[..., k].max()) for k in (0, 1)]
    across, up = Scale.around(heatmap.x, heatmap.log_x), Scale.around(heatmap.y, heatmap.log_y)
    axes.set(xlim=edges[0], ylim=edges[1])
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
    add_legend(axes, keys, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)


def _edges(centres: list[float], log: bool) -> list[float]:
    """Halfway between neighbours, on the axis's own scale."""
    places = [math.log(x) for x in centres] if log else centres
    reach = (places[1] - places[0], places[-1] - places[-2]) if len(places) > 1 else (1, 1)
    padded = [places[0] - reach[0], *places, places[-1] + reach[1]]
    edges = [(before + after) / 2 for before, after in pairwise(padded)]
    return [math.exp(edge) for edge in edges] if log else edges


def _set_scales(axes: Any, panel: Panel | Heatmap) -> None:
    axes.set(xscale="log" if panel.log_x else "linear", yscale="log" if panel.log_y else "linear")
