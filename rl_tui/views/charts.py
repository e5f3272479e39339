"""A summary as a chart: panels of series, laid out as its experiment declares."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rl_tui.engine.core import quantities
from rl_tui.engine.core.results import Heatmap, grouped
from rl_tui.engine.experiments.base import SIZES
from rl_tui.engine.experiments.margins.experiment import DENSITY, POOLED
from rl_tui.engine.experiments.margins.fits import SIDES
from rl_tui.engine.forecast.result import FORECAST
from rl_tui.engine.report.forecasts import HIGH, LOW
from rl_tui.engine.report.margins import PooledMargins
from rl_tui.engine.report.summary import ESTIMATE, FINDINGS, LAST_COLUMNS, Row, RunSummary
from rl_tui.views.captions import Captions, captions_of
from rl_tui.views.gathering import Curve, gather_curves, has_theory
from rl_tui.views.histograms import histogram_panel, residual_panel
from rl_tui.views.maps import heatmaps, on_shared_scales
from rl_tui.views.naming import differing, name_of
from rl_tui.views.shades import shades_of
from rl_tui.views.shapes import Chart, Line, Mark, Panel, Series, check_view

NOT_AXES = frozenset({*FINDINGS, "note", *LAST_COLUMNS, "data", "features", "labels"})
# Beyond this many series, each row of panels starts its colours afresh.
DISTINCT_STYLES = 8
DASHED, DOTTED = 1, 2
NOTHING_TO_DRAW = {
    "curves": "Nothing to draw yet.",
    "residuals": "Residuals need a theory and two or more repetitions of a point.",
    "finite-size": "The finite-size view needs a simulation at several p: give dim a list.",
    "map": "A map needs two swept axes: give two options a list of numbers each.",
}


def available_metrics(summary: RunSummary) -> list[str]:
    """The metrics that have a value somewhere, the one shown first at the front."""
    layouts = map(summary.config.experiment.layout, summary.config.sources)
    first = [summary.config.session.metric, *(layout.metric for layout in layouts)]
    valued = (row for row in summary.rows if row["theory"] is not None or row["mean"] is not None)
    return list(dict.fromkeys([*filter(None, first), *(row["metric"] for row in valued)]))


def chart(summary: RunSummary, metric: str | None = None, view: str | None = None) -> Chart:
    view = view or summary.config.session.view
    check_view(view)
    metric = metric or summary.config.session.metric
    axes = [column for column in summary.columns if column not in NOT_AXES]
    captions = captions_of(summary)
    if summary.margins and metric in ("", DENSITY):
        return _margins_chart(summary, view, axes, captions)
    if view == "map":
        return _map_chart(summary, metric, axes, captions)
    if view != "curves" or metric in POOLED:  # a distance is one theory's own
        axes.append("theory_kind")
    curves, references = gather_curves(summary, metric, view, axes, captions)
    panels: list[Panel | Heatmap] = []
    for heatmap in on_shared_scales(summary.maps) if view == "curves" else ():
        panels.append(replace(heatmap, title=captions.reworded(heatmap.title)))
    title = _title(summary, captions, [curve.point for curve in curves], axes)
    if not curves:
        return Chart(title, panels, note=NOTHING_TO_DRAW[view])
    rows = _rows_of_panels(curves, references, axes, view, _named_theories(summary, curves))
    panels += [panel for row in rows for panel in row]
    columns = 0 if summary.maps else _columns(rows)
    mark_label = curves[0].layout.simulation_label
    counts = {row["seeds"] for curve in curves for row in curve.rows if row["mean"] is not None}
    return Chart(title, panels, columns, mark_label, repetitions=_repetitions(counts))


def _named_theories(summary: RunSummary, curves: list[Curve]) -> list[str]:
    """One usual theory for each source needs no name, unlike a quick form beside it."""
    if all(source.theory == ("auto",) for source in summary.config.sources):
        several = (each["theories"] for each in summary.facts.values() if len(each["theories"]) > 1)
        return list(dict.fromkeys(kind for theories in several for kind in theories))
    kinds = (row["theory_kind"] for curve in curves for row in curve.rows if has_theory(row))
    return [kind for kind in dict.fromkeys(kinds) if kind != FORECAST]


def _rows_of_panels(
    curves: list[Curve], references: list[Curve], axes: list[str], view: str, kinds: list[str]
) -> list[list[Panel]]:
    """A row for each value of the sources' `panel`, split as their layout declares."""
    varying = differing([curve.point for curve in curves], axes)
    groups = list(grouped(curves, lambda curve: curve.point["panel"]).values())
    legends = [_legend(group, axes) for group in groups]
    everywhere = dict(entry for legend in legends for entry in legend)
    rows: list[list[Panel]] = []
    for group, legend in zip(groups, legends, strict=True):
        listed = dict(legend) if len(everywhere) > DISTINCT_STYLES else everywhere
        styles, shades = {label: k for k, label in enumerate(listed)}, shades_of(listed)
        drawn = {
            id(curve): replace(
                _series(curve, label, styles[label], view, kinds),
                shade=shades.get(label),
                thresholds=curve.thresholds,
            )
            for curve, (label, _) in zip(group, legend, strict=True)
        }
        rows.append([])
        for members in grouped(group, _panel_key).values():
            series = [drawn[id(curve)] for curve in members]
            series += _references(references, members, axes)
            title = _panel_title(members[0], group, varying, axes)
            rows[-1].append(_panel(title, members, series, view))
    return rows


def _columns(rows: list[list[Panel]]) -> int:
    """Of a regular grid; else 0."""
    sizes = set(map(len, rows))
    return sizes.pop() if len(rows) > 1 and len(sizes) == 1 and min(sizes) > 1 else 0


def _title(summary: RunSummary, captions: Captions, points: Sequence[Row], axes: list[str]) -> str:
    """The user's own, and then all that is the same everywhere."""
    same = [
        axis
        for axis in axes
        if len(found := {point.get(axis) for point in points}) == 1
        and found - {None, quantities.of(axis).usual}
    ]
    settings = name_of(points[0], same, " · ") if points else ""
    return " · ".join(filter(None, (summary.config.session.title, captions.shared, settings)))


def _repetitions(counts: set[int]) -> str:
    if max(counts, default=0) < 2:
        return "one repetition" if counts else ""
    return f"{' to '.join(map(str, sorted({min(counts), max(counts)})))} repetitions"


def _map_chart(summary: RunSummary, metric: str, axes: list[str], captions: Captions) -> Chart:
    points = [row | {"source": captions.own[row["source"]]} for row in summary.rows]
    panels: list[Panel | Heatmap] = [*heatmaps(summary, metric, axes, captions.own)]
    return Chart(_title(summary, captions, points, axes), panels, note=NOTHING_TO_DRAW["map"])


def _margins_chart(summary: RunSummary, view: str, axes: list[str], captions: Captions) -> Chart:
    """Two panels for each point: its training margins, and its test margins."""
    shown = [each for each in summary.margins if each.fits or each.theories]
    draw = {"curves": histogram_panel, "residuals": residual_panel}.get(view)
    if view == "residuals":
        shown = [each for each in shown if len(each.fits) > 1 and each.theories]
    points = [_margins_point(summary, each, captions) for each in shown]
    title = _title(summary, captions, points, axes)
    if not (draw and shown):
        reasons = (row["note"] for row in summary.rows if row["note"] and view == "curves")
        note = "This view needs another metric than the density."
        return Chart(title, [], note=next(reasons, NOTHING_TO_DRAW[view]) if draw else note)
    varying = [axis for axis in differing(points, axes) if axis != "side"]
    kinds = list(dict.fromkeys(name for each in shown for name in each.theories))
    panels: list[Panel | Heatmap] = [
        draw(each, name_of(point, ["side", *varying], " · "), kinds)
        for each, point in zip(shown, points, strict=True)
    ]
    counts = {len(each.fits) for each in shown if each.fits}
    return Chart(title, panels, len(SIDES), repetitions=_repetitions(counts))


def _margins_point(summary: RunSummary, margins: PooledMargins, captions: Captions) -> Row:
    """Of α and n, only the one that was asked for."""
    row, name = margins.scalars[0], margins.at["source"]
    following = dict.fromkeys({*SIZES} - {summary.layouts[name].size})
    return row | following | {"source": captions.own[name], "side": margins.side}


def _legend(curves: list[Curve], axes: list[str]) -> list[tuple[str, Row]]:
    """Each curve's label, and the values that set it apart within its panel."""
    varying, entries = differing([curve.point for curve in curves], axes), []
    for curve in curves:
        point, in_titles = curve.point, curve.layout.panels
        apart = {axis: point[axis] for axis in varying if axis in point and axis not in in_titles}
        entries.append((", ".join(filter(None, (name_of(apart, apart), curve.remark))), apart))
    return entries


def _panel_title(first: Curve, row: list[Curve], varying: list[str], axes: list[str]) -> str:
    """What varies over the chart, and is not named in this row's legend."""
    named = set(differing([curve.point for curve in row], axes))
    if first.point["panel"]:  # which stands for its source
        named.add("source")
    own = [axis for axis in varying if axis in first.layout.panels or axis not in named]
    return name_of(first.point, ["panel", *own], " · ")


def _panel_key(curve: Curve) -> tuple[Any, ...]:
    return curve.layout.x, curve.point["metric"], *map(curve.point.get, curve.layout.panels)


def _panel(title: str, curves: list[Curve], series: list[Series], view: str) -> Panel:
    layout, name = curves[0].layout, quantities.label(curves[0].point["metric"])
    if view == "finite-size":
        return Panel(title, "1/p", f"{name} − theory", series, levels=(0.0,), from_zero=True)
    thresholds = {threshold for curve in curves for threshold in curve.thresholds}
    x_label = quantities.label(layout.x or "")
    panel = Panel(title, x_label, name, series, layout.log_x, thresholds=tuple(sorted(thresholds)))
    if view == "residuals":
        return replace(panel, y_label=f"z of {name}", levels=(-2.0, 0.0, 2.0))
    metric = curves[0].point["metric"]
    log_y, never_negative = layout.log_y and metric == layout.metric, quantities.is_error(metric)
    return replace(panel, log_y=log_y, never_negative=never_negative)


def _series(curve: Curve, label: str, style: int | None, view: str, kinds: list[str]) -> Series:
    x = curve.layout.x or ""
    if view == "finite-size":
        rows = sorted(curve.rows, key=lambda row: -row["dim"])
        gaps = [Mark(1 / row["dim"], row["mean"] - row["theory"], row["sem"]) for row in rows]
        return Series(label, style, gaps, [Line([m.x for m in gaps], [m.y for m in gaps])])
    # A word on a numeric axis, such as a learned bias, is drawn as a level.
    level = x in curve.point
    if view == "residuals":
        return Series(label, style, [Mark(row[x], row["z"]) for row in curve.rows if not level])
    simulated = {row[x]: row for row in curve.rows if row["mean"] is not None and not level}
    marks = [Mark(at, row["mean"], row["sem"]) for at, row in sorted(simulated.items())]
    return Series(label, style, marks, _lines(curve, kinds))


def _lines(curve: Curve, kinds: list[str]) -> list[Line]:
    """One for each theory, and one for its estimate."""
    x, lines = curve.layout.x or "", []
    level = x in curve.point
    for kind, rows in grouped(curve.rows, lambda row: row["theory_kind"]).items():
        if kind == FORECAST and not level:
            lines.append(_forecast(sorted(rows, key=lambda row: row[x]), x))
            continue
        known = {row[x]: row["theory"] for row in rows if has_theory(row)}
        read = {row[x]: row[ESTIMATE] for row in rows if row.get(ESTIMATE) is not None}
        if read := {} if level else dict(sorted(read.items())):
            lines.append(Line([*read], [*read.values()], ESTIMATE))
        if not known:
            continue
        if level:
            known = dict.fromkeys((-math.inf, math.inf), next(iter(known.values())))
        along = sorted(known if level else {row[x] for row in rows})
        name = FORECAST if kind == FORECAST else curve.layout.theory_label
        dash = (kinds.index(kind) if kind in kinds else 0) + (DOTTED if read else 0)
        y = [known.get(at, math.nan) for at in along]
        name = f"{quantities.of(kind).label} {name}" if len(kinds) > 1 else name
        lines.append(Line(along, y, name, dash, curve.for_all_data(kind)))
    return lines


def _forecast(rows: list[Row], x: str) -> Line:
    along, y, low, high = ([row[key] for row in rows] for key in (x, "theory", LOW, HIGH))
    return Line(along, y, FORECAST, DASHED, band=None if None in low else (low, high))


def _references(references: list[Curve], members: list[Curve], axes: list[str]) -> list[Series]:
    """The metrics beside a panel's curves. One that several curves share is drawn once."""
    points = [curve.point | {"metric": None} for curve in members]
    drawn = [
        (curve.point, _series(curve, "", None, "curves", []))
        for curve in references
        if curve.point | {"metric": None} in points and curve.layout.x not in curve.point
    ]
    series: list[Series] = []
    for of_metric in grouped(drawn, lambda pair: pair[0]["metric"]).values():
        alike = grouped(of_metric, lambda pair: _outline(pair[1])).values()
        fixed = [a for a in axes if all(len({p.get(a) for p, _ in same}) == 1 for same in alike)]
        varying = differing([same[0][0] for same in alike], fixed)
        for point, first in (max(same, key=lambda pair: len(pair[1].marks)) for same in alike):
            label = ", ".join(
                filter(None, (quantities.label(point["metric"]), name_of(point, varying)))
            )
            lines = [Line(line.x, line.y, label, len(series) + 1) for line in first.lines[:1]]
            series.append(Series(label, None, first.marks, lines, len(series)))
    return series


def _outline(series: Series) -> tuple[str, ...]:
    """Its theory, if it has one: its marks may be lacking where a curve is not simulated."""
    heights = series.lines[0].y if series.lines else [mark.y for mark in series.marks]
    return tuple(f"{y:.6g}" for y in heights)
