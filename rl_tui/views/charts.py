"""A summary as a chart: panels of series, laid out as its experiment declares."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from rl_tui.engine.core import quantities
from rl_tui.engine.core.results import Heatmap
from rl_tui.engine.experiments.base import Layout
from rl_tui.engine.report.summary import FINDINGS, POOL_SEM, Row, Summary
from rl_tui.views.maps import heatmaps
from rl_tui.views.naming import differing, name_of
from rl_tui.views.shapes import Chart, Line, Mark, Panel, Series, check_view

T = TypeVar("T")

NOT_AXES = frozenset({*FINDINGS, "note", POOL_SEM, "data", "features", "labels"})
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
    rows: list[Row] = field(default_factory=list)


def available_metrics(summary: Summary) -> list[str]:
    """The metrics that have a value somewhere, the one shown first at the front."""
    layouts = map(summary.config.experiment.layout, summary.config.sources)
    first = [summary.config.session.metric, *(layout.metric for layout in layouts)]
    valued = (row for row in summary.rows if row["theory"] is not None or row["mean"] is not None)
    return list(dict.fromkeys([*filter(None, first), *(row["metric"] for row in valued)]))


def chart(summary: Summary, metric: str | None = None, view: str | None = None) -> Chart:
    view = view or summary.config.session.view
    check_view(view)
    metric = metric or summary.config.session.metric
    axes = [column for column in summary.columns if column not in NOT_AXES]
    if view == "map":
        return _map_chart(summary, metric, axes)
    if view != "curves":
        axes.append("theory_kind")
    curves, references = _curves(summary, metric, view, axes)
    panels: list[Panel | Heatmap] = list(summary.maps) if view == "curves" else []
    if not curves:
        return Chart(summary.config.session.title, panels, note=NOTHING_TO_DRAW[view])

    varying = differing([curve.point for curve in curves], axes)
    kinds = list(dict.fromkeys(r["theory_kind"] for c in curves for r in c.rows if _predicted(r)))
    if all(source.theory == ("auto",) for source in summary.config.sources):
        # One usual theory for each source needs no name, unlike a quick form beside it.
        several = (each["theories"] for each in summary.facts.values() if len(each["theories"]) > 1)
        kinds = list(dict.fromkeys(kind for theories in several for kind in theories))
    groups = _grouped(curves, lambda curve: curve.point["panel"])
    names = [_series_names(group, axes) for group in groups]
    everywhere = list(dict.fromkeys(label for each in names for label in each.values()))
    sizes = set()
    for group, name in zip(groups, names, strict=True):
        styles = everywhere
        if len(everywhere) > DISTINCT_STYLES:
            styles = list(dict.fromkeys(name.values()))
        within = differing([curve.point for curve in group], axes)
        # A panel's name stands for its source.
        named = {"source"} if group[0].point["panel"] else set()
        split = _grouped(group, _panel_key)
        sizes.add(len(split))
        for members in split:
            own = [
                a for a in varying if a in members[0].layout.panels or a not in {*within, *named}
            ]
            title = name_of(members[0].point, ["panel", *own], " · ")
            series = [
                _series(curve, name[id(curve)], styles.index(name[id(curve)]), view, kinds)
                for curve in members
            ]
            series += _references(references, members, axes)
            panels.append(_panel(title, members, series, view))

    points = [curve.point for curve in curves]
    shared = [a for a in axes if {point.get(a) for point in points} == {points[0].get(a)} != {None}]
    shared = [axis for axis in shared if points[0][axis] != quantities.of(axis).usual]
    title = " · ".join(
        filter(None, (summary.config.session.title, name_of(points[0], shared, " · ")))
    )
    regular = len(groups) > 1 and len(sizes) == 1 and min(sizes) > 1 and not summary.maps
    return Chart(title, panels, sizes.pop() if regular else 0, curves[0].layout.simulation_label)


def _map_chart(summary: Summary, metric: str, axes: list[str]) -> Chart:
    rows = summary.rows
    same = [
        a
        for a in axes
        if len(found := {row[a] for row in rows}) == 1 and found - {None, quantities.of(a).usual}
    ]
    parts = summary.config.session.title, name_of(rows[0], same, " · ") if rows else ""
    panels: list[Panel | Heatmap] = [*heatmaps(summary, metric, axes)]
    return Chart(" · ".join(filter(None, parts)), panels, note=NOTHING_TO_DRAW["map"])


def _curves(
    summary: Summary, metric: str, view: str, axes: list[str]
) -> tuple[list[_Curve], list[_Curve]]:
    """The curves of the metric, and those of the metrics that are drawn beside it."""
    main: dict[Any, _Curve] = {}
    others: dict[Any, _Curve] = {}
    for row in (*summary.rows, *(summary.lines if view == "curves" else ())):
        source, layout = summary.sources[row["source"]], summary.layouts[row["source"]]
        wanted = metric or layout.metric
        beside = view == "curves" and wanted == layout.metric and row["metric"] in layout.beside
        if layout.x is None or not (beside or row["metric"] == wanted) or not _shows(row, view):
            continue
        point = {key: row.get(key) for key in (*axes, "data", "features", "labels", "metric")}
        point |= layout.rounded(row) | {"panel": source.panel}
        # Of α and n, the one that follows the other names no curve.
        follower = "n" if layout.size == "alpha" else "alpha"
        point[layout.size if layout.x == follower and view != "finite-size" else follower] = None
        if view == "finite-size":
            del point["dim"]
            if point["alpha"] is not None:  # each p rounds α in its own way
                point["alpha"] = min(source.alpha, key=lambda alpha: abs(alpha - row["alpha"]))
        elif _is_number(row[layout.x]):
            del point[layout.x]
        elif row[layout.x] is None:
            point[layout.x] = quantities.of(layout.x).absent or "none"
        found = others if beside else main
        if (key := tuple(point.items())) not in found:
            found[key] = _Curve(point, layout, summary.config.experiment.thresholds(source, point))
        found[key].rows.append(row)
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


def _series_names(curves: list[_Curve], axes: list[str]) -> dict[int, str]:
    varying = differing([curve.point for curve in curves], axes)
    return {
        id(curve): name_of(
            curve.point, [a for a in varying if a in curve.point and a not in curve.layout.panels]
        )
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
    return replace(panel, log_y=layout.log_y and curves[0].point["metric"] == layout.metric)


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
    for rows in _grouped(curve.rows, lambda row: row["theory_kind"]):
        known = {row[x]: row["theory"] for row in rows if _predicted(row)}
        if not known:
            continue
        if level:
            known = dict.fromkeys((-math.inf, math.inf), next(iter(known.values())))
        along = sorted(known if level else {row[x] for row in rows})
        kind, name = rows[0]["theory_kind"], curve.layout.theory_label
        dash = kinds.index(kind) if kind in kinds else 0
        y = [known.get(at, math.nan) for at in along]
        lines.append(Line(along, y, f"{kind} {name}" if len(kinds) > 1 else name, dash))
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
    for of_metric in _grouped(drawn, lambda pair: pair[0]["metric"]):
        alike = _grouped(of_metric, lambda pair: _outline(pair[1]))
        fixed = [a for a in axes if all(len({p.get(a) for p, _ in same}) == 1 for same in alike)]
        varying = differing([same[0][0] for same in alike], fixed)
        for point, first in (same[0] for same in alike):
            label = ", ".join(
                filter(None, (quantities.label(point["metric"]), name_of(point, varying)))
            )
            lines = [Line(line.x, line.y, label, len(series) + 1) for line in first.lines[:1]]
            series.append(Series(label, None, first.marks, lines, len(series)))
    return series


def _outline(series: Series) -> tuple[str, ...]:
    heights = [mark.y for mark in series.marks] + [y for line in series.lines[:1] for y in line.y]
    return tuple(f"{y:.6g}" for y in heights)


def _grouped(items: Iterable[T], key: Callable[[T], Any]) -> Sequence[list[T]]:
    groups: dict[Any, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def _predicted(row: Row) -> bool:
    return row["theory"] is not None


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)
