"""One panel of a figure: curves, or a heatmap."""

import math
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import scipy

from rl_tui.engine.core.results import Heatmap
from rl_tui.views.figure.legend import add_legend
from rl_tui.views.figure.lettering import literal
from rl_tui.views.figure.style import THRESHOLD, Palette
from rl_tui.views.scales import Scale, colour_scale, drawable, panel_scales, thresholds_in_view
from rl_tui.views.shapes import Line, Mark, Panel

TRACE_COLOURS = ("#0072B2", "#D55E00", "white", "#56B4E9")
# A theory with fewer points is a slow one, known only where it is simulated.
FINE_GRID, STEPS_BETWEEN = 45, 12


def draw_curves(axes: Any, panel: Panel, palette: Palette) -> None:
    across, up = panel_scales(panel)
    _set_scales(axes, panel)
    axes.update_datalim([(across.low, up.low), (across.high, up.high)])
    for level in panel.levels:
        axes.axhline(level, color="0.7", linewidth=0.7, linestyle=":" if level else "-")
    for x in thresholds_in_view(panel):
        owner = panel.owner_of(x)
        axes.axvline(x, **THRESHOLD | ({"color": palette.colour(owner)} if owner else {}))
    for series in panel.series:
        for line in series.lines:
            look = palette.line(series, line) | ({} if line.label else {"linewidth": 0.6})
            _draw_line(axes, line, panel, across, look)
            if line.band:
                axes.fill_between(line.x, *line.band, color=look["color"], alpha=0.2, linewidth=0)
        if marks := [mark for mark in series.marks if _is_shown(mark.x, mark.y, panel)]:
            _draw_marks(axes, marks, palette.marker(series))
        if bars := [(mark.x, mark.y, mark.width) for mark in marks if mark.width]:
            axes.bar(
                *zip(*bars, strict=True), color=palette.colour(series), alpha=0.18, linewidth=0
            )
    axes.autoscale_view()
    if panel.from_zero and not panel.log_x:
        axes.set_xlim(left=0)
        axes.locator_params(axis="x", nbins=5)


def _is_shown(x: float, y: float, panel: Panel) -> bool:
    return drawable(x, panel.log_x) and drawable(y, panel.log_y)


def _draw_line(axes: Any, line: Line, panel: Panel, across: Scale, look: dict[str, Any]) -> None:
    points = zip([across.low, across.high] if line.is_level else line.x, line.y, strict=True)
    for is_shown, run in groupby(points, key=lambda at: _is_shown(at[0], at[1], panel)):
        if is_shown:
            xs, ys = np.array(list(run)).T
            if line.label and not line.band and 2 < len(xs) < FINE_GRID:
                xs, ys = _smoothed(xs, ys, panel)
            axes.plot(xs, ys, marker="_" if len(xs) == 1 else "", **look)


def _draw_marks(axes: Any, marks: list[Mark], look: dict[str, Any]) -> None:
    axes.errorbar(
        [mark.x for mark in marks],
        [mark.y for mark in marks],
        [abs(mark.error or 0) if drawable(mark.error) else 0 for mark in marks],
        elinewidth=0.8,
        linestyle="",
        zorder=3,
        **look,
    )


def _smoothed(xs: Any, ys: Any, panel: Panel) -> tuple[Any, Any]:
    """Through every point, and monotone between neighbours, so that it invents no peak or dip."""
    x, y = np.log(xs) if panel.log_x else xs, np.log(ys) if panel.log_y else ys
    if not np.all(np.diff(x) > 0):
        return xs, ys
    fine = np.append(np.linspace(x[:-1], x[1:], STEPS_BETWEEN, endpoint=False).T, x[-1])
    heights = scipy.interpolate.pchip_interpolate(x, y, fine)
    return np.exp(fine) if panel.log_x else fine, np.exp(heights) if panel.log_y else heights


def draw_heatmap(axes: Any, heatmap: Heatmap, with_bar: bool) -> None:
    from matplotlib.colors import PowerNorm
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
        # Low values are light. A landscape, which has paths, spends most colours on its valley.
        cmap="RdBu_r" if heatmap.matrix else "viridis_r",
        norm=PowerNorm(0.5 if heatmap.traces else 1, scale.low, scale.high),
        rasterized=True,
    )
    if with_bar:
        axes.figure.colorbar(mesh, ax=axes, label=literal(heatmap.z_label), shrink=0.85)
    if heatmap.traces and min(len(heatmap.x), len(heatmap.y)) > 1:
        heights = mesh.norm.inverse(np.linspace(0, 1, 12)[1:-1])
        axes.contour(heatmap.x, heatmap.y, z, heights, colors="black", linewidths=0.25, alpha=0.5)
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
            look |= {
                "marker": "*",
                "markersize": 9,
                "markeredgewidth": 0.6,
                "markeredgecolor": "black",
                "linestyle": "",
            }
            inside = across.low <= trace.x[0] <= across.high and up.low <= trace.y[0] <= up.high
            look["clip_on"] = not inside  # whole, even on the edge
        else:
            look["path_effects"] = [withStroke(linewidth=2.2, foreground="white")]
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
