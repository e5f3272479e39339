"""A summary's rows, gathered into the curves of one metric."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from rl_tui.engine.core import quantities
from rl_tui.engine.experiments.base import SIZES, Layout
from rl_tui.engine.report.summary import Row, RunSummary
from rl_tui.views.captions import Captions
from rl_tui.views.naming import is_number


@dataclass
class Curve:
    point: Row  # the values that stay fixed along it
    layout: Layout
    thresholds: tuple[float, ...]
    for_all_data: Callable[[str], bool]  # of a theory
    rows: list[Row] = field(default_factory=list)
    remark: str = ""  # for its legend


def gather_curves(
    summary: RunSummary, metric: str, view: str, axes: list[str], captions: Captions
) -> tuple[list[Curve], list[Curve]]:
    """The curves of the metric, and those of the metrics that are drawn beside it."""
    main: dict[Any, Curve] = {}
    others: dict[Any, Curve] = {}
    remarks: dict[Any, str] = {}
    point_of = partial(_fixed_values, summary, view, axes, captions)
    for row in (*summary.rows, *(summary.lines if view == "curves" else ())):
        layout = summary.layouts[row["source"]]
        wanted = metric or layout.metric
        if layout.x is None:
            continue
        beside = view == "curves" and wanted == layout.metric and row["metric"] in layout.beside
        if view == "curves" and wanted != row["metric"] == layout.noted and has_theory(row):
            key = tuple((point_of(row) | {"metric": wanted}).items())
            remarks[key] = f"{quantities.label(layout.noted)} {row['theory']:.3f}"
        elif (beside or row["metric"] == wanted) and _shows(row, view):
            _add(others if beside else main, summary, point_of(row), row)
    for key in remarks.keys() & main.keys():
        main[key].remark = remarks[key]
    return _worth_drawing(main.values(), view), _worth_drawing(others.values(), view)


def has_theory(row: Row) -> bool:
    return row["theory"] is not None


def _shows(row: Row, view: str) -> bool:
    if view == "residuals":
        return row["z"] is not None
    return view == "curves" or (has_theory(row) and row["mean"] is not None)


def _fixed_values(
    summary: RunSummary, view: str, axes: list[str], captions: Captions, row: Row
) -> Row:
    """Those that the row shares with the rest of its curve."""
    source, layout = summary.sources[row["source"]], summary.layouts[row["source"]]
    x = layout.x or ""
    point = {key: row.get(key) for key in (*axes, "data", "features", "labels", "metric")}
    point |= layout.rounded(row) | {"panel": source.panel, "source": captions.own[source.name]}
    # Of the sizes, those that follow another name no curve.
    leader = x if x in SIZES and view != "finite-size" else layout.size
    point |= {size: None for size in SIZES if size != leader and (size != "shots" or size in axes)}
    if view == "finite-size":
        del point["dim"]
        if point["alpha"] is not None:  # each p rounds α in its own way
            point["alpha"] = min(source.alpha, key=lambda alpha: abs(alpha - row["alpha"]))
    elif is_number(row[x]):
        del point[x]
    elif row[x] is None:
        point[x] = quantities.of(x).absent or "none"
    return point


def _add(curves: dict[Any, Curve], summary: RunSummary, point: Row, row: Row) -> None:
    if (key := tuple(point.items())) not in curves:
        source, layout = summary.sources[row["source"]], summary.layouts[row["source"]]
        experiment = summary.config.experiment
        for_all_data = partial(experiment.reporting.holds_for_all_data, source)
        # Rows that span only r of the p dimensions behave as if α were n/r.
        rank = summary.facts[row["source"], row["dim"]].get("rank", row["dim"])
        share = rank / row["dim"] if layout.x == "alpha" else 1.0
        thresholds = tuple(share * x for x in experiment.reporting.thresholds(source, point))
        curves[key] = Curve(point, layout, thresholds, for_all_data)
    curves[key].rows.append(row)


def _worth_drawing(curves: Iterable[Curve], view: str) -> list[Curve]:
    valued = [c for c in curves if any(has_theory(r) or r["mean"] is not None for r in c.rows)]
    if view == "finite-size":
        return [curve for curve in valued if len({row["dim"] for row in curve.rows}) > 1]
    return valued
