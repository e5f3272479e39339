"""`show`, `export` and `watch`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Group
from rich.live import Live

from rl_tui.cli.arguments import RunName, RunNames
from rl_tui.cli.flags import DISPLAY, FIGURE, FOLDERS, given, session_of, with_flags
from rl_tui.cli.printing import chosen_view, plot, print_summary
from rl_tui.cli.progress import bar, reporting
from rl_tui.cli.terminal import FAILED, INTERRUPTED, err, out, warn
from rl_tui.engine.config.session import SessionOptions
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.quantities import check_metric
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs.reopening import reopen_pool
from rl_tui.runs.storage import Places, RunFolder, RunReader, RunStore, read_runs
from rl_tui.views.decisions import check_decision, export_decision
from rl_tui.views.export import export

WATCH_SECONDS = 0.5


@with_flags([*DISPLAY, *FOLDERS])
def show_command(runs: RunNames, **flags: Any) -> None:
    """A folder that holds run folders, such as a job array's, stands for them all."""
    display = session_of(flags)
    print_summary(_open(runs, display), display)


@with_flags(["metric", "view", *FIGURE, *FOLDERS])
def export_command(
    runs: RunNames,
    to: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .json, .png, .pdf or .svg.")],
    raw: Annotated[bool, typer.Option("--raw", help="Each repetition, not the summary.")] = False,
    per_row: Annotated[
        bool, typer.Option("--per-row", help="Each row of the pool, with its chance of error.")
    ] = False,
    suspects: Annotated[
        bool, typer.Option("--suspects", help="Each row, the likeliest wrong label first.")
    ] = False,
    model: Annotated[
        bool, typer.Option("--model", help="The fit to the whole pool, as an .npz for `apply`.")
    ] = False,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose suspects or model; else the best's.")
    ] = None,
    **flags: Any,
) -> None:
    display = session_of(flags)
    summary = _open(runs, display)
    for message in summary.notices:
        warn(message)
    if suspects or model:
        check_decision(to, summary.config, suspects=suspects, model=model, others=raw or per_row)
        with reporting() as listener:
            places = Places.of(display) if given(flags).keys() & FOLDERS else None
            said = export_decision(reopen_pool(summary, source, listener, places), to, model=model)
        err.say(f"{said}\nwrote {to}")
        return
    if source:
        raise InputError("applies to --suspects and --model", "source")
    export(
        summary,
        to,
        raw=raw,
        per_row=per_row,
        metric=display.metric or None,
        view=chosen_view(display),
        **{name: value for name, value in given(flags).items() if name in FIGURE},
    )
    err.say(f"wrote {to}")


@with_flags([*DISPLAY, *FOLDERS])
def watch_command(run: RunName, **flags: Any) -> None:
    """Prints the summary when the run ends. Ctrl-C leaves it running."""
    display = session_of(flags)
    folder = RunStore(Places.of(display).runs).find(run)
    reader = RunReader(folder)
    if out.is_interactive and display.format == "table":
        _watch_plot(reader, display)
    else:
        with reporting() as listener:
            while (status := folder.status()).active:
                listener.progress(status.progress)
                time.sleep(WATCH_SECONDS)
    print_summary(reader.summary(), display)
    if (state := _warn_if_unfinished(folder)) != "done":
        raise typer.Exit(FAILED if state == "failed" else INTERRUPTED)


def _watch_plot(reader: RunReader, display: SessionOptions) -> None:
    picture, drawn_at = out.plain(""), None
    with Live(console=out, screen=True, auto_refresh=False) as live:
        while (status := reader.run.status()).active:
            began = time.monotonic()
            if (reader.poll() or drawn_at != out.size) and (summary := reader.summary()).rows:
                picture = plot(
                    summary, display.metric or None, chosen_view(display), max(out.height - 3, 5)
                )
                drawn_at = out.size
            heading = out.plain(f"{status.name}: {status.state}. Ctrl-C leaves it running.")
            live.update(Group(heading, bar(status.progress), picture), refresh=True)
            # A large run is redrawn less often, rather than taking a core from its workers.
            time.sleep(max(WATCH_SECONDS, 4 * (time.monotonic() - began)))


def _open(names: list[str], display: SessionOptions) -> RunSummary:
    runs = RunStore(Places.of(display).runs).find_all(names)
    for run in runs:
        _warn_if_unfinished(run)
    summary = read_runs(runs)
    if summary.facts:
        check_metric(display.metric, summary.facts.values())
    return summary


def _warn_if_unfinished(run: RunFolder) -> str:
    status = run.status()
    if status.state != "done":
        warn(f"{run.name} is {status.state}" + (f": {status.error}" if status.error else ""))
    return status.state
