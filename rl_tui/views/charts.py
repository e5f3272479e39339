"""A summary as a chart: panels of series, laid out as its experiment declares."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from rl_tui.engine.core import quantities
from rl_tui.engine.core.results import Heatmap, grouped
from rl_tui.engine.experiments.base import Layout
from rl_tui.engine.report.summary import ESTIMATE, FINDINGS, LAST_COLUMNS, Row, RunSummary
from rl_tui.views.captions import Captions, captions_of
from rl_tui.views.maps import heatmaps, on_shared_scales
from rl_tui.views.naming import differing, is_number, name_of
from rl_tui.views.shades import shades_of
from rl_tui.views.shapes import Chart, Line, Mark, Panel, Series, check_view

NOT_AXES = frozenset({*FINDINGS, "note", *LAST_COLUMNS, "data", "features", "labels"})
# Beyond this many series, each row of panels starts its colours afresh.
DISTINCT_STYLES = 8
NOTHING_TO_DRAW = {
    "curves": "Nothing to draw yet.",
    "residuals": "Residuals need a theory and two or more repetitions of a point.",
    "finite-size": "The finite-size view needs a simulation at several p: give dim a list.",
    "map": "A map needs two swept axes: give two options a list of numbers each.",
}


@dataclass
class _Curve:
    point: Row  # the values that stay fixed along it
    layout: Layout
    thresholds: Iterable[float]
    for_all_data: Callable[[str], bool]  # of a theory
    rows: list[Row] = field(default_factory=list)
    remark: str = ""  # for its legend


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
    if view == "map":
        return _map_chart(summary, metric, axes, captions)
    if view != "curves":
        axes.append("theory_kind")
    curves, references = _curves(summary, metric, view, axes, captions)
    panels: list[Panel | Heatmap] = []
    for heatmap in on_shared_scales(summary.maps) if view == "curves" else ():
        panels.append(replace(heatmap, title=captions.reworded(heatmap.title)))
    if not curves:
        return Chart(_title(summary, captions, [], axes), panels, note=NOTHING_TO_DRAW[view])

    varying = differing([curve.point for curve in curves], axes)
    kinds = list(dict.fromkeys(r["theory_kind"] for c in curves for r in c.rows if _predicted(r)))
    if all(source.theory == ("auto",) for source in summary.config.sources):
        # One usual theory for each source needs no name, unlike a quick form beside it.
        several = (each["theories"] for each in summary.facts.values() if len(each["theories"]) > 1)
        kinds = list(dict.fromkeys(kind for theories in several for kind in theories))
    groups = grouped(curves, lambda curve: curve.point["panel"]).values()
    named_by = [_what_differs(group, axes) for group in groups]
    labels = {key: name_of(point, point) for each in named_by for key, point in each.items()}
    for curve in curves:
        labels[id(curve)] = ", ".join(filter(None, (labels[id(curve)], curve.remark)))
    everywhere = {labels[key]: point for each in named_by for key, point in each.items()}
    sizes = set()
    for group, apart in zip(groups, named_by, strict=True):
        listed = everywhere
        if len(everywhere) > DISTINCT_STYLES:
            listed = {labels[key]: point for key, point in apart.items()}
        styles, shades = {label: k for k, label in enumerate(listed)}, shades_of(listed)
        within = differing([curve.point for curve in group], axes)
        # A panel's name stands for its source.
        named = {"source"} if group[0].point["panel"] else set()
        split = grouped(group, _panel_key).values()
        sizes.add(len(split))
        for members in split:
            own = [
                a for a in varying if a in members[0].layout.panels or a not in {*within, *named}
            ]
            title = name_of(members[0].point, ["panel", *own], " · ")
            series = [
                replace(_series(curve, label, styles[label], view, kinds), shade=shades.get(label))
                for curve, label in ((each, labels[id(each)]) for each in members)
            ]
            series += _references(references, members, axes)
            panels.append(_panel(title, members, series, view))

    title = _title(summary, captions, [curve.point for curve in curves], axes)
    regular = len(groups) > 1 and len(sizes) == 1 and min(sizes) > 1 and not summary.maps
    columns, mark_label = sizes.pop() if regular else 0, curves[0].layout.simulation_label
    return Chart(title, panels, columns, mark_label, repetitions=_repetitions(curves))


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


def _repetitions(curves: list[_Curve]) -> str:
    counts = {row["seeds"] for curve in curves for row in curve.rows if row["mean"] is not None}
    if max(counts, default=0) < 2:
        return "one repetition" if counts else ""
    return f"{' to '.join(map(str, sorted({min(counts), max(counts)})))} repetitions"


def _map_chart(summary: RunSummary, metric: str, axes: list[str], captions: Captions) -> Chart:
    points = [row | {"source": captions.own[row["source"]]} for row in summary.rows]
    panels: list[Panel | Heatmap] = [*heatmaps(summary, metric, axes, captions.own)]
    return Chart(_title(summary, captions, points, axes), panels, note=NOTHING_TO_DRAW["map"])


def _curves(
    summary: RunSummary, metric: str, view: str, axes: list[str], captions: Captions
) -> tuple[list[_Curve], list[_Curve]]:
    """The curves of the metric, and those of the metrics that are drawn beside it."""
    main: dict[Any, _Curve] = {}
    others: dict[Any, _Curve] = {}
    remarks: dict[Any, str] = {}
    experiment = summary.config.experiment
    for row in (*summary.rows, *(summary.lines if view == "curves" else ())):
        source, layout = summary.sources[row["source"]], summary.layouts[row["source"]]
        wanted = metric or layout.metric
        beside = view == "curves" and wanted == layout.metric and row["metric"] in layout.beside
        noted = view == "curves" and wanted != row["metric"] == layout.noted and _predicted(row)
        drawn = (beside or row["metric"] == wanted) and _shows(row, view)
        if layout.x is None or not (drawn or noted):
            continue
        point = {key: row.get(key) for key in (*axes, "data", "features", "labels", "metric")}
        point |= layout.rounded(row) | {"panel": source.panel, "source": captions.own[source.name]}
        # Of α and n, the one that follows the other names no curve.
        follower = "n" if layout.size == "alpha" else "alpha"
        point[layout.size if layout.x == follower and view != "finite-size" else follower] = None
        if view == "finite-size":
            del point["dim"]
            if point["alpha"] is not None:  # each p rounds α in its own way
                point["alpha"] = min(source.alpha, key=lambda alpha: abs(alpha - row["alpha"]))
        elif is_number(row[layout.x]):
            del point[layout.x]
        elif row[layout.x] is None:
            point[layout.x] = quantities.of(layout.x).absent or "none"
        if noted:
            key = tuple((point | {"metric": wanted}).items())
            remarks[key] = f"{quantities.label(layout.noted)} {row['theory']:.3f}"
            continue
        found = others if beside else main
        if (key := tuple(point.items())) not in found:
            for_all_data = partial(experiment.reporting.holds_for_all_data, source)
            found[key] = _Curve(
                point, layout, experiment.reporting.thresholds(source, point), for_all_data
            )
        found[key].rows.append(row)
    for key in remarks.keys() & main.keys():
        main[key].remark = remarks[key]
    curves, references = (
        [c for c in each.values() if any(_predicted(r) or r["mean"] is not None for r in c.rows)]
        for each in (main, others)
    )
    if view == "finite-size":
        curves = [curve for curve in curves if len({row["dim"] for row in curve.rows}) > 1]
    return curves, references


def _shows(row: Row, view: str) -> bool:
    if view == "residuals":
        return row["z"] is not None
    return view == "curves" or (_predicted(row) and row["mean"] is not None)


def _what_differs(curves: list[_Curve], axes: list[str]) -> dict[int, Row]:
    """The values that set each curve apart within its panel, by the curve's identity."""
    varying = differing([curve.point for curve in curves], axes)
    return {
        id(curve): {
            a: curve.point[a] for a in varying if a in curve.point and a not in curve.layout.panels
        }
        for curve in curves
    }


def _panel_key(curve: _Curve) -> tuple[Any, ...]:
    return curve.layout.x, curve.point["metric"], *map(curve.point.get, curve.layout.panels)


def _panel(title: str, curves: list[_Curve], series: list[Series], view: str) -> Panel:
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


def _series(curve: _Curve, label: str, style: int | None, view: str, kinds: list[str]) -> Series:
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
    lines = []
    for rows in grouped(curve.rows, lambda row: row["theory_kind"]).values():
        known = {row[x]: row["theory"] for row in rows if _predicted(row)}
        read = {row[x]: row[ESTIMATE] for row in rows if row.get(ESTIMATE) is not None}
        if read := {} if level else dict(sorted(read.items())):
            lines.append(Line([*read], [*read.values()], ESTIMATE))
        if not known:
            continue
        if level:
            known = dict.fromkeys((-math.inf, math.inf), next(iter(known.values())))
        along = sorted(known if level else {row[x] for row in rows})
        kind, name = rows[0]["theory_kind"], curve.layout.theory_label
        dash = (kinds.index(kind) if kind in kinds else 0) + bool(read)
        y = [known.get(at, math.nan) for at in along]
        name = f"{quantities.of(kind).label} {name}" if len(kinds) > 1 else name
        lines.append(Line(along, y, name, dash, curve.for_all_data(kind)))
    return Series(label, style, marks, lines)


def _references(references: list[_Curve], members: list[_Curve], axes: list[str]) -> list[Series]:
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


def _predicted(row: Row) -> bool:
    return row["theory"] is not None
