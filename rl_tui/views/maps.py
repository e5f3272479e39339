"""A metric over two swept axes, as heatmaps."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from rl_tui.engine.core import quantities
from rl_tui.engine.core.results import Heatmap, group
from rl_tui.engine.experiments.base import Layout
from rl_tui.engine.report.summary import Row, RunSummary
from rl_tui.views.naming import differing, is_number, name_of

LOG_SPAN = 20


def heatmaps(
    summary: RunSummary, metric: str, axes: list[str], names: Mapping[str, str]
) -> list[Heatmap]:
    """The theories and the simulation, for each setting of the other axes, on one colour scale."""
    found = []
    for name, layout in summary.layouts.items():
        rows = _rows_of(summary, name, metric or layout.metric, names[name])
        if plane := _plane(rows, layout, axes):
            rows = [row for row in rows if all(is_number(row[axis]) for axis in plane)]
            others = [axis for axis in axes if axis not in plane]
            found += [(sheet, plane, others) for sheet in group(rows, others)]
    corners = [sheet[0] | dict.fromkeys(plane) for sheet, plane, _ in found]
    varying = differing(corners, axes)
    maps = [
        heatmap
        for sheet, plane, others in found
        for heatmap in _of_sheet(
            sheet, plane, name_of(sheet[0], [a for a in varying if a in others])
        )
    ]
    return on_shared_scales(maps)


def on_shared_scales(maps: list[Heatmap]) -> list[Heatmap]:
    """The heatmaps of one metric take one colour scale."""
    return [replace(each, limits=_limits(maps, each.z_label)) for each in maps]


def _rows_of(summary: RunSummary, name: str, metric: str, caption: str) -> list[Row]:
    """One source's, on a grid that all its dimensions share."""
    source, layout = summary.sources[name], summary.layouts[name]
    if len(source.dim) > 1 and layout.size == "alpha":
        layout = replace(layout, nominal=source.alpha)
    follower = "n" if layout.size == "alpha" else "alpha"
    rows = (row for row in summary.rows if (row["source"], row["metric"]) == (name, metric))
    return [row | layout.rounded(row) | {follower: None, "source": caption} for row in rows]


def _plane(rows: list[Row], layout: Layout, axes: list[str]) -> tuple[str, str] | None:
    """The curves' own axis, and of the others the one with most values."""
    counts = {axis: len({row[axis] for row in rows if is_number(row[axis])}) for axis in axes}
    swept = sorted((a for a in axes if counts[a] > 1), key=lambda a: (a != layout.x, -counts[a]))
    return (swept[0], swept[1]) if len(swept) > 1 else None


def _of_sheet(rows: list[Row], plane: tuple[str, str], title: str) -> Iterator[Heatmap]:
    (xs, log_x), (ys, log_y) = (_grid({row[axis] for row in rows}) for axis in plane)
    kinds = group(rows, ["theory_kind"])
    layers = [
        ("theory" if len(kinds) == 1 else f"{each[0]['theory_kind']} theory", each, "theory")
        for each in kinds
    ]
    hidden = [
        f"{quantities.label(a)} = 0 is off scale"
        for a, log in zip(plane, (log_x, log_y), strict=True)
        if log and any(row[a] == 0 for row in rows)
    ]
    for name, layer, column in (*layers, ("simulation", kinds[0], "mean")):
        values = {(row[plane[0]], row[plane[1]]): row[column] for row in layer}
        if any(value is not None for value in values.values()):
            z = [[values.get((x, y)) for x in xs] for y in ys]
            labels = map(quantities.label, (*plane, rows[0]["metric"]))
            heading = " · ".join(filter(None, (name, title, *hidden)))
            yield Heatmap(heading, xs, ys, z, *labels, log_x=log_x, log_y=log_y)  # type: ignore[misc,arg-type]


def _grid(values: set[float]) -> tuple[list[float], bool]:
    """Logarithmic if the values are many decades apart, and not evenly spaced."""
    positive = sorted(value for value in values if value > 0)
    wide = min(values) >= 0 and len(positive) > 2 and positive[-1] > LOG_SPAN * positive[0]
    log = wide and positive[-1] - positive[-2] > 2 * (positive[1] - positive[0])
    return (positive, True) if log else (sorted(values), False)


def _limits(maps: list[Heatmap], label: str) -> tuple[float, float] | None:
    values = [
        x for each in maps if each.z_label == label for row in each.z for x in row if x is not None
    ]
    return (min(values), max(values)) if values else None
