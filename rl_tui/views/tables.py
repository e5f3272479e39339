"""A summary as text: its table, what its data was, and its verdicts."""

import math
from collections import Counter
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from rich.text import Text

from rl_tui.engine.core import quantities
from rl_tui.engine.core.results import NO_CONTROL
from rl_tui.engine.experiments.base import SIZES
from rl_tui.engine.experiments.margins.experiment import DISTANCE, LIMIT
from rl_tui.engine.experiments.margins.fits import ATOM, TRAINING
from rl_tui.engine.forecast.result import FORECAST
from rl_tui.engine.report.summary import (
    BASIS,
    ESTIMATE,
    FINDINGS,
    LAST_COLUMNS,
    POOL_SEM,
    Row,
    RunSummary,
)
from rl_tui.engine.report.verdict import AGREES, DEVIATES

VERDICT_STYLES = {AGREES: "green", DEVIATES: "bold red"}
MOST_DATA_LINES = 4  # of one source
MARGIN_HEADINGS = {
    "error": "h ≤ 0",
    "error_theory": "h ≤ 0",
    ATOM: "atom",
    "atom_theory": "atom",
    DISTANCE: "distance",
    LIMIT: "limit",
}
NEVER_SHOWN = ("data", "features", "labels", "note", *LAST_COLUMNS, *FINDINGS)


@dataclass(frozen=True)
class TextTable:
    headers: list[str]
    rows: list[list[str]]
    text_columns: int  # the first ones; the others hold numbers
    left_out: int


def shown_rows(summary: RunSummary, metric: str | None = None) -> list[Row]:
    """The rows of one metric: `metric`, the config's, or else each source's own."""
    layout = summary.config.experiment.layout
    chosen = metric or summary.config.session.metric
    own = {name: chosen or layout(source).metric for name, source in summary.sources.items()}
    return [row for row in summary.rows if row["metric"] == own[row["source"]]]


def with_best_lam(summary: RunSummary, rows: list[Row]) -> list[Row]:
    """Each row with the λ that `best` chose there, or None."""
    place = itemgetter(*_axes(summary))
    chosen = {place(row): row["theory"] for row in summary.rows if row["metric"] == "best_lam"}
    return [
        row | {"best_lam": None if row["metric"] == "best_lam" else chosen.get(place(row))}
        for row in rows
    ]


def summary_table(
    summary: RunSummary, metric: str | None = None, most: int | None = None
) -> TextTable:
    """One line for each point and theory. Columns that never change are left to `table_title`."""
    if _is_overview(summary, metric):
        return _margins_table(summary, most)
    rows = with_best_lam(summary, shown_rows(summary, metric))
    rows = [row | {"theory": None} if row.get(BASIS) == FORECAST else row for row in rows]
    varying = _varying(summary, rows)
    words = [column for column in varying if all(isinstance(row[column], str) for row in rows)]
    columns = list(dict.fromkeys([*words, *varying, *_findings(summary, rows)]))
    headers = [heading(column) for column in columns]
    is_rough = summary.is_probe and all(row["metric"] != "test_mse" for row in rows)
    decimals = _decimals(rows) - is_rough  # a probe measures a rate to about 0.005
    lines = [[cell(column, row[column], decimals) for column in columns] for row in rows[:most]]
    layout = summary.config.experiment.layout(summary.config.sources[0])
    if layout.x is None and rows:
        # With no curves to draw them in, the metrics that belong beside it become columns.
        headers = [
            quantities.label(rows[0]["metric"]) if each == "simulation" else each
            for each in headers
        ]
        for other in (each for each in layout.beside if each != rows[0]["metric"]):
            headers.append(quantities.label(other))
            for line, row in zip(lines, shown_rows(summary, other), strict=False):
                line.append(cell("mean", row["mean"]))
    if any(row["status"] != "ok" for row in rows):
        headers.append("status")
        for line, row in zip(lines, rows, strict=False):
            line.append(row["status"])
    return TextTable(headers, lines, len(words), len(rows) - len(lines))


def _is_overview(summary: RunSummary, metric: str | None) -> bool:
    """Whether the table is that of whole histograms. Their bins are listed only on request."""
    return bool(summary.margins) and not (metric or summary.config.session.metric)


def _margins_table(summary: RunSummary, most: int | None) -> TextTable:
    rows = [row for each in summary.margins for row in each.overview()]
    varying = _varying(summary, rows)
    words = [column for column in varying if all(isinstance(row[column], str) for row in rows)]
    held = [key for key in MARGIN_HEADINGS if any(row[key] is not None for row in rows)]
    places = list(dict.fromkeys([*words, *varying]))
    headers = [heading(key) for key in places]
    for key in held:  # a theory's column follows that of the fits, if there is one
        fitted = key.removesuffix("_theory")
        headers.append("theory" if fitted != key and fitted in held else MARGIN_HEADINGS[key])
    lines = [
        [cell(key, row[key]) for key in places]
        + ["" if row[key] is None else f"{row[key]:.4f}" for key in held]
        for row in rows[:most]
    ]
    return TextTable(headers, lines, len(words), len(rows) - len(lines))


def _findings(summary: RunSummary, rows: list[Row]) -> list[str]:
    """The columns of results that hold anything. A probe's answer gives the pool's own error."""
    theory = [ESTIMATE, BASIS, "theory"] if summary.is_probe else ["theory", POOL_SEM]
    columns = ["best_lam", *theory, "mean", "sem", "seeds"]
    columns += ["z"] if summary.config.experiment.judged else []
    return [column for column in columns if any(row.get(column) is not None for row in rows)]


def table_title(summary: RunSummary, metric: str | None = None) -> str:
    """The metric, and what all lines of the table share."""
    rows = shown_rows(summary, metric)
    if is_overview := _is_overview(summary, metric):
        rows = [row for each in summary.margins for row in each.overview()]
    if not rows:
        if summary.maps and not summary.rows:
            return "the table comes from the simulation, which has no results here"
        return "no results for this metric" if summary.rows else "no results yet"
    varying = _varying(summary, rows)
    shared = {column: rows[0][column] for column in _axes(summary) if column not in varying}
    shared = {column: its for column, its in shared.items() if its != quantities.of(column).usual}
    if any(row["alpha"] != shared.get("alpha") for row in rows):
        shared.pop("alpha", None)
    if summary.is_probe:  # whose data has a line of its own
        shared = {key: its for key, its in shared.items() if key not in ("source", "dim")}
    names = dict.fromkeys(quantities.label(row["metric"]) for row in rows)
    subject = "margins" if is_overview else " and ".join(names)
    return f"{subject}: {_in_words(shared)}".removesuffix(": ")


def note_lines(summary: RunSummary, metric: str | None = None, most: int = 8) -> list[str]:
    """Each distinct note once, with the number of points that carry it."""
    of_margins = [row for x in summary.margins if x.side == TRAINING for row in x.overview()]
    counts = Counter(
        row["note"] if row["status"] == "ok" else f"{row['status']}: {row['note']}"
        for row in of_margins or shown_rows(summary, metric)
        if row["note"]
    )
    lines = [f"{note} ({n} {'point' if n == 1 else 'points'})" for note, n in counts.items()]
    if len(lines) > most:
        lines[most:] = [f"and {len(lines) - most} more notes, in the CSV"]
    return lines


def data_lines(summary: RunSummary) -> list[str]:
    """What each source's data was. Its scale decides what λ means."""
    lines = []
    for (name, dim), facts in summary.facts.items():
        dims = [p for source, p in summary.facts if source == name]
        if (swept := len(dims) > MOST_DATA_LINES) and dim != max(dims):
            continue
        parts = [facts["origin"], f"preprocess {facts['preprocess']}"] if "origin" in facts else []
        parts.append(
            f"p from {min(dims):,} to {dim:,}, and at the last" if swept else f"p = {dim:,}"
        )
        if "rank" in facts:
            parts.append(f"rank {facts['rank']:,}")
        if facts["trace"] is not None:
            parts.append(f"tr Σ/p = {cell('trace', facts['trace'])}")
        if "split" in facts:
            parts.append(f"labels {facts['split']}")
        if "groups" in facts:
            parts.append(f"in {facts['groups']:,} groups")
        if "tested" in facts:
            some = "" if facts["tested"] == facts["test_size"] else f"{facts['tested']:,} of "
            parts.append(f"tested on {some}{facts['test_origin']}")
        said = ", ".join(parts)
        lines.append(said if said.startswith(f"{name}, ") else f"{name}: {said}")
    for (name, dim, control), facts in summary.case_facts.items():
        if control != NO_CONTROL and dim == max(p for its, p in summary.facts if its == name):
            spreads = (_spread(of, control, facts) for of in ("norm", "leverage"))
            lines.append(f"{name}, {control} twin: {', and '.join(spreads)}")
    return lines


def _spread(of: str, control: str, facts: Row) -> str:
    if control != f"equal-{of}":
        return f"{of}s differ by {facts[f'{of}_spread']:.0%}"
    left = facts["unequalised"]
    return f"all {of}s{f' but {left:,}' if left else ''} are equal"


def verdict_lines(summary: RunSummary) -> list[Text]:
    verdicts = summary.verdicts
    axes = [axis for axis in _axes(summary) if axis != "metric"]
    if summary.is_probe and all(len(source.dim) == 1 for source in summary.sources.values()):
        axes.remove("dim")  # which the data's own line has given
    if summary.margins:  # whose verdicts are for points, where n only follows α, or α follows n
        asked = {layout.size for layout in summary.layouts.values()}
        axes = [axis for axis in axes if axis in asked or axis not in SIZES]
    among = [row for each in summary.margins for row in each.overview()] or verdicts
    varying = [axis for axis in axes if len({each.get(axis) for each in among}) > 1]
    if len(verdicts) > 1 and len({(each["verdict"], each["message"]) for each in verdicts}) == 1:
        every = "every histogram" if summary.margins else "every curve"
        verdicts, varying = [verdicts[0] | {"source": every}], ["source"]
    lines = []
    explained = None
    for each in verdicts:
        curve = _in_words({axis: each.get(axis) for axis in varying or ["source"]})
        style = VERDICT_STYLES.get(each["verdict"], "yellow")
        line = Text.assemble(f"{curve}: ", (each["verdict"], style), f", {each['message']}")
        cause = f"likely cause: {each['cause']}" if each["cause"] else "no cause was found"
        explanation = "; ".join(filter(None, (cause, each["advice"])))
        if each["verdict"] == DEVIATES and explanation != explained:
            line.append(f"\n  {explanation}", "dim")
            explained = explanation
        lines.append(line)
    return lines


def _in_words(point: dict[str, Any]) -> str:
    """Such as "mnist, hinge, λ = 0.1"."""
    words = []
    for column, value in point.items():
        if value is None:
            continue
        if column in ("source", "loss"):
            words.append(str(value))
        elif column == "theory_kind":
            words.append(f"{value} theory")
        elif column == "side":
            words.append(f"{value} margins")
        else:
            words.append(f"{heading(column)} = {cell(column, value)}")
    return ", ".join(words)


def heading(column: str) -> str:
    own = {"theory_kind": "kind", "mean": "simulation", POOL_SEM: "± pool"}
    return own.get(column) or quantities.label(column)


def _decimals(rows: list[Row]) -> int:
    """An MSE has its targets' units, so its decimals go by its size: five digits for the least."""
    errors = (row for row in rows if row["metric"] == "test_mse")
    least = min((row[key] for row in errors for key in ("theory", "mean") if row[key]), default=0.5)
    return 5 if 0.01 <= least < 10 else min(max(0, 4 - math.floor(math.log10(least))), 8)


def cell(column: str, value: Any, decimals: int = 5) -> str:
    if value is None:
        return ""
    if not isinstance(value, float):
        return str(value)
    if column == "z":
        return f"{value:+.1f}"
    if column in ("theory", POOL_SEM, ESTIMATE, "mean", "sem"):
        if value == 0 or 10 ** (1 - decimals) <= abs(value) < 1e9:
            return f"{value:.{decimals}f}"
        return f"{value:.1e}" if decimals == 5 and abs(value) < 1 else f"{value:.4g}"
    return f"{value:.4g}"


def _axes(summary: RunSummary) -> list[str]:
    return [column for column in summary.columns if column not in NEVER_SHOWN] + ["theory_kind"]


def _varying(summary: RunSummary, rows: list[Row]) -> list[str]:
    layout = summary.config.experiment.layout
    along = {layout(source).x for source in summary.config.sources}
    values = {column: {row[column] for row in rows} for column in (*_axes(summary), "metric")}
    values["theory_kind"].discard(FORECAST)  # which the basis tells
    if all(each.size != "alpha" and each.x != "alpha" for each in summary.layouts.values()):
        del values["alpha"]
    return [c for c, found in values.items() if len(found) > 1 or (c in along and found != {None})]
