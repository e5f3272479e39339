"""A summary or a plan, on stdout."""

import json
from typing import Any

from rich.text import Text

from rl_tui.cli.terminal import PIPED_WIDTH, err, out, warn, write_data
from rl_tui.engine.config.session import SessionOptions
from rl_tui.engine.core.machine import format_bytes
from rl_tui.engine.planning.estimate import Estimate
from rl_tui.engine.probe.answers import Probe
from rl_tui.engine.report.summary import RunSummary
from rl_tui.views import tables
from rl_tui.views.export import VERSION, as_csv, as_json, rows_as_csv
from rl_tui.views.phrases import duration
from rl_tui.views.probe import caution_lines, detail_lines, hint_lines, lead_lines

LONGEST_TABLE = 400


def print_summary(summary: RunSummary, display: SessionOptions) -> None:
    print_report(summary, display)
    print_hints(summary, display)


def print_hints(summary: RunSummary, display: SessionOptions) -> None:
    """What a probe's trials found. Other formats have had it with their cautions."""
    if display.format == "table" and summary.is_probe:
        for hint in hint_lines(Probe.of(summary, None)):
            out.say(hint)


def print_report(summary: RunSummary, display: SessionOptions) -> None:
    if summary.is_probe and not isinstance(summary, Probe):
        summary = Probe.of(summary, None)
    for message in summary.notices:
        warn(message)
    if display.format != "table":
        for caution in caution_lines(summary) if isinstance(summary, Probe) else ():
            err.say(caution)
        write_data((as_csv if display.format == "csv" else as_json)(summary))
        return
    metric = display.metric or None
    if isinstance(summary, Probe) and (lead := lead_lines(summary)):
        out.say(Text("\n").join([*lead, Text()]))
    if summary.rows:
        out.say(plot(summary, metric, chosen_view(display)))
        out.say("")
    for line in tables.data_lines(summary):
        out.say(line, "dim")
    out.say(tables.table_title(summary, metric), "bold")
    table = tables.summary_table(summary, metric, most=LONGEST_TABLE)
    if table.rows:
        out.table(table.headers, table.rows, left=table.text_columns)
    if table.left_out:
        out.say(f"and {table.left_out:,} more lines; --format csv prints all", "dim")
    for line in tables.note_lines(summary, metric):
        out.say(line, "yellow")
    if verdicts := tables.verdict_lines(summary):
        out.say("")
        out.say(Text("\n").join(verdicts[:LONGEST_TABLE]))
    if isinstance(summary, Probe) and (details := detail_lines(summary)):
        out.say("")
        out.say(Text("\n").join(details))


def chosen_view(display: SessionOptions) -> str | None:
    """None leaves it to the run's own config."""
    return display.view if "view" in display.model_fields_set else None


def plot(
    summary: RunSummary, metric: str | None, view: str | None, height: int | None = None
) -> Text:
    from rl_tui.views.charts import chart
    from rl_tui.views.terminal.page import natural_height, render

    drawn, width = chart(summary, metric, view), out.width if out.is_terminal else PIPED_WIDTH
    height = height or natural_height(drawn, width)
    color = out.is_terminal and not out.no_color
    return render(drawn, width, height, ascii=out.ascii, color=color)


def print_plan(found: Estimate, format: str) -> None:
    rows: list[dict[str, Any]] = [
        {
            "source": case.source.name,
            "dim": case.shape.dim,
            "pool": case.shape.rows,
            "data": "ready"
            if case.shape.prepared
            else "to prepare"
            if case.shape.available
            else "to download",
            "points": case.points,
            "skipped": case.skipped,
            "fits": case.fits,
        }
        for case in found.cases
    ]
    if format == "csv":
        write_data(rows_as_csv(list(rows[0]), rows))
    elif format == "json":
        totals = {key: getattr(found, key) for key in ("fits", "workers", "seconds", "memory")}
        write_data(json.dumps({"version": VERSION, "plan": rows, **totals}) + "\n")
    else:
        out.table(list(rows[0]), [[tables.cell(*item) for item in row.items()] for row in rows])
        out.say(
            f"{found.fits:,} fits on {found.workers} worker(s): roughly {duration(found.seconds)}"
            f" and {format_bytes(found.memory)} of memory, once the data is ready"
        )
