"""A summary as CSV, JSON or a figure file."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rl_tui.engine.config.config import Config, validated
from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.files import trying_to, write_atomically
from rl_tui.engine.core.results import plain
from rl_tui.engine.probe.answers import Probe
from rl_tui.engine.report.per_row import COLUMNS
from rl_tui.engine.report.summary import Row, RunSummary
from rl_tui.runs.storage import check_replaceable
from rl_tui.views.figure.options import FigureOptions
from rl_tui.views.spelling import printable

VERSION = 1
TABLES, FIGURES = (".csv", ".json"), (".png", ".pdf", ".svg")
# A spreadsheet runs a cell that starts with one of these as a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def check_target(path: Path, config: Config, *, raw: bool = False, per_row: bool = False) -> None:
    check_replaceable(path, config, "to")
    ending = path.suffix.lower()
    if ending not in TABLES + FIGURES:
        raise InputError(unknown("file ending", ending, TABLES + FIGURES), "to")
    if (raw or per_row) and ending in FIGURES:
        field = "raw" if raw else "per_row"
        raise InputError("applies to .csv and .json, not to a figure", field)
    if raw and per_row:
        raise InputError("is another table than raw, so give only one of the two", "per_row")


def export(
    summary: RunSummary,
    path: Path,
    *,
    raw: bool = False,
    per_row: bool = False,
    metric: str | None = None,
    view: str | None = None,
    **look: Any,
) -> None:
    """Write the summary in the format of `path`'s ending.

    With `raw`, each repetition instead; with `per_row`, each of the pool's rows. `look`
    holds a figure's options.
    """
    check_target(path, summary.config, raw=raw, per_row=per_row)
    ending, options = path.suffix.lower(), validated(FigureOptions, look)
    if look and ending not in FIGURES:
        raise InputError(f"applies to a figure, not to {ending}", next(iter(look)))
    with trying_to("write", path, "to"):
        path.parent.mkdir(parents=True, exist_ok=True)
        if per_row:
            write_atomically(path, _per_row_text(summary, ending))
        elif ending in TABLES:
            write_atomically(path, (as_csv if ending == ".csv" else as_json)(summary, raw=raw))
        else:
            from rl_tui.views.charts import chart
            from rl_tui.views.figure.page import save_figure

            save_figure(chart(summary, metric, view), path, options)


def as_csv(summary: RunSummary, *, raw: bool = False) -> str:
    rows = list(summary.raw_rows()) if raw else summary.rows
    return rows_as_csv(list(rows[0]) if raw and rows else summary.columns, rows)


def rows_as_csv(columns: Sequence[str], rows: Iterable[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_inert(row[column]) for column in columns] for row in rows)
    return text.getvalue()


def as_json(summary: RunSummary, *, raw: bool = False) -> str:
    document = {
        "version": VERSION,
        "config": summary.config.resolved(),
        "rows": list(summary.raw_rows()) if raw else summary.rows,
        "verdicts": summary.verdicts,
        "data": [
            each["at"] | {key: fact for key, fact in each["details"].items() if key != "rows"}
            for each in summary.results.of("source")
        ],
    }
    if summary.is_probe:
        probe = summary if isinstance(summary, Probe) else Probe.of(summary, None)
        document["answers"] = [asdict(answer) for answer in probe.answers]
        document["ranking"] = probe.ranking
    return json.dumps(plain(document), allow_nan=False) + "\n"


def _per_row_text(summary: RunSummary, ending: str) -> str:
    """Columns beyond the usual ones are there only if they tell points apart."""
    if not (rows := list(summary.per_row())):
        raise InputError(
            "no row has an error chance: that takes a pool, its classes and the resolved theory",
            "per_row",
        )
    varying = [
        key
        for key in dict.fromkeys(key for row in rows for key in row if key not in COLUMNS)
        if len({(row["source"], row.get(key)) for row in rows}) > len(summary.sources)
    ]
    columns = (*COLUMNS, *varying)
    table = ({column: row.get(column) for column in columns} for row in rows)
    if ending == ".csv":
        return rows_as_csv(
            columns, (row | {"label": printable(str(row["label"]))} for row in table)
        )
    return json.dumps({"version": VERSION, "rows": list(table)}) + "\n"


def _inert(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS):
        return f"'{value}"
    return value
