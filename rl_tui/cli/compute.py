"""`run`, `theory`, `probe` and `resume`."""

import shlex
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from rl_tui.cli import terminal
from rl_tui.cli.arguments import ConfigName, RunName, complete_data
from rl_tui.cli.flags import DISPLAY, FOLDERS, SESSION, SOURCE, given, with_flags
from rl_tui.cli.printing import chosen_view, print_hints, print_plan, print_report, print_summary
from rl_tui.cli.progress import reporting
from rl_tui.cli.terminal import FAILED, INTERRUPTED, err, out, warn
from rl_tui.engine.config.config import Config, session_options
from rl_tui.engine.config.file import save_config
from rl_tui.engine.config.session import SessionOptions, Slurm
from rl_tui.engine.core.results import Result
from rl_tui.engine.experiments.curve.options import CurveOptions
from rl_tui.engine.planning.estimate import estimate
from rl_tui.engine.probe.answers import Probe
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs.configuring import configure
from rl_tui.runs.errors import ResultsLostError, RunCancelledError, RunError
from rl_tui.runs.interrupts import interrupt_on_signals
from rl_tui.runs.launch import (
    PendingRun,
    amended,
    check_cluster_extra,
    create_run,
    predict_alone,
    reopen_run,
)
from rl_tui.runs.probing import assemble_probe, checked_target
from rl_tui.runs.runner import Listener
from rl_tui.runs.storage import Places, RunFolder, RunReader, RunStore, check_replaceable
from rl_tui.views.export import check_target, export
from rl_tui.views.glance import glance_lines

Reading = Callable[[RunSummary], RunSummary]

NOT_OF_A_PROBE = {"data", "alpha", "experiment", "probe", "control"}
PROBE_OPTIONS = {*CurveOptions.model_fields, *SESSION} - NOT_OF_A_PROBE
TRYING = "Trying whether another loss or preparation does clearly better…"

Quick = Annotated[bool, typer.Option("--quick", help="A small version: lower p, fewer points.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the plan and its cost, and stop.")]
Detach = Annotated[bool, typer.Option("--detach", help="Run in the background; print the name.")]
SaveConfig = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the session as TOML.")]
To = Annotated[Path | None, typer.Option(metavar="FILE", help="Also export, as `export` does.")]


@with_flags([*SOURCE, *SESSION])
def run_command(
    config: ConfigName = None,
    quick: Quick = False,
    dry_run: DryRun = False,
    detach: Detach = False,
    save_config: SaveConfig = None,
    to: To = None,
    **flags: Any,
) -> None:
    """A LIST is a,b,c or start:stop:count or start:stop:count:log. Flags override the config."""
    loaded = _configure(config, {**given(flags), "quick": quick}, save_config, to)
    _run(loaded, dry_run, detach, to)


@with_flags([*SOURCE, *(name for name in SESSION if name not in ("out", "shard"))])
def theory_command(
    config: ConfigName = None,
    quick: Quick = False,
    dry_run: DryRun = False,
    save_config: SaveConfig = None,
    to: To = None,
    **flags: Any,
) -> None:
    """It takes the options of `run`, and stores no run."""
    loaded = _configure(config, {**given(flags), "quick": quick}, save_config, to)
    if dry_run:
        _dry_run(loaded, simulated=False)
        return
    try:
        with reporting() as listener:
            summary = predict_alone(loaded, listener)
    except RunError as error:
        raise terminal.fail(str(error), FAILED) from None
    _report(summary, loaded.session, to)


@with_flags([name for name in (*SOURCE, *SESSION) if name in PROBE_OPTIONS])
def probe_command(
    data: Annotated[
        list[str],
        typer.Argument(
            help="A file, a data set or a model. Several are ranked.", autocompletion=complete_data
        ),
    ],
    target_error: Annotated[
        str | None, typer.Option(metavar="E", help="Also say which n reaches this test error.")
    ] = None,
    quick: Quick = False,
    dry_run: DryRun = False,
    detach: Detach = False,
    save_config: SaveConfig = None,
    to: To = None,
    **flags: Any,
) -> None:
    """By default: every class, the square loss, a learned bias, the best λ, and ten n."""
    target = checked_target(target_error)
    terminal.choose_charset(bool(flags.get("ascii")))
    interrupt_on_signals()
    with reporting() as listener:
        named = data if len(data) > 1 else data[0]
        loaded = assemble_probe({**given(flags), "data": named, "quick": quick}, listener)
    _check_and_save(loaded, given(flags), save_config, to)
    _run(loaded, dry_run, detach, to, partial(Probe.of, target_error=target))


@with_flags([*SOURCE, "workers", "cluster", *DISPLAY, *FOLDERS])
def resume_command(run: RunName, detach: Detach = False, to: To = None, **flags: Any) -> None:
    """Computes only what is missing or failed. --seeds and the lists add to what is there."""
    changes = given(flags)
    session = session_options(changes)
    places = Places.of(session)
    folder = RunStore(places.runs).find(run)
    _check_output(session, folder.config(), to)
    changes = {key: value for key, value in changes.items() if key not in DISPLAY}
    if to:  # nor may it replace a file that is named anew
        check_replaceable(to, amended(folder.config(), changes), "to")
    pending = reopen_run(folder, places, **changes)
    _start(pending, session, detach, to)


def _configure(
    config: str | None, flags: dict[str, Any], save_to: Path | None, to: Path | None
) -> Config:
    terminal.choose_charset(bool(flags.get("ascii")))
    loaded = configure(config, flags, Listener(notice=warn))
    _check_and_save(loaded, flags, save_to, to)
    return loaded


def _check_and_save(
    loaded: Config, flags: dict[str, Any], save_to: Path | None, to: Path | None
) -> None:
    _check_output(loaded.session, loaded, to)
    if save_to:
        check_replaceable(save_to, loaded, "save_config")
        # How this one call prints, and where it writes, are no part of the session.
        transient = {"out", "shard", "format", "ascii"} & flags.keys()
        save_config(
            Config(**{k: v for k, v in loaded.table.items() if k not in transient}), save_to
        )
        err.say(f"saved {save_to}")


def _check_output(session: SessionOptions, config: Config, to: Path | None) -> None:
    terminal.choose_charset(session.ascii)
    interrupt_on_signals()
    if to:
        check_target(to, config)


def _dry_run(config: Config, *, simulated: bool) -> None:
    found = estimate(config, Places.of(config.session).folders, simulated=simulated)
    for message in found.notices:
        warn(message)
    print_plan(found, config.session.format)
    if isinstance(config.session.cluster, Slurm) and config.session.format == "table":
        check_cluster_extra()
        from rl_tui.runs.executors.slurm import batch_script

        out.say(f"\nEach of {config.session.cluster.jobs} SLURM job(s) would run:\n")
        out.say(batch_script(config.session.cluster))


def _run(
    config: Config, dry_run: bool, detach: bool, to: Path | None, read: Reading | None = None
) -> None:
    if dry_run:
        _dry_run(config, simulated=True)
        return
    if detach and to:
        raise terminal.fail("to: a detached run exports nothing; use `export` after", 2)
    _start(create_run(config, Places.of(config.session)), config.session, detach, to, read)


def _start(
    pending: PendingRun,
    display: SessionOptions,
    detach: bool,
    to: Path | None,
    read: Reading | None = None,
) -> None:
    for message in pending.notices:
        warn(message)
    handle = command_name(pending.run)
    if detach:
        pending.detach()
        terminal.write_data(f"{shlex.split(handle)[0]}\n")
        err.say(f"Started in the background. Follow it with: rl-tui watch {handle}")
        return
    to_resume = f"What has finished is stored. Resume with: rl-tui resume {handle}"
    read, is_printed = read or (lambda summary: summary), False
    try:
        with ExitStack() as bar:
            listener = bar.enter_context(reporting())

            def print_early() -> None:
                nonlocal is_printed
                if display.format == "table" and not is_printed:
                    bar.close()
                    is_printed = True
                    print_report(read(RunReader(pending.run).summary()), display)
                    err.say(TRYING, "dim")

            def print_glance(glance: Result) -> None:
                for line in glance_lines(glance, named=len(pending.job.config.sources) > 1):
                    err.say(line)

            announce = partial(err.say, f"run: {pending.run.path}", "dim")
            summary = pending.execute(
                replace(listener, started=announce, glanced=print_glance, answered=print_early)
            )
    except (KeyboardInterrupt, RunCancelledError) as stop:
        err.say(f"{'Cancelled' if isinstance(stop, RunError) else 'Interrupted'}. {to_resume}")
        raise typer.Exit(INTERRUPTED) from None
    except ResultsLostError as error:
        raise terminal.fail(str(error), FAILED) from None
    except RunError as error:
        raise terminal.fail(f"{error}. {to_resume}", FAILED) from None
    _report(read(summary), display, to, is_printed)


def command_name(run: RunFolder) -> str:
    """The run as a later command finds it: by name in the usual folder, and else by path."""
    usual = run.path.parent == Places.find().runs.resolve() and not run.name.startswith("-")
    return shlex.quote(run.name if usual else str(run.path))


def _report(
    summary: RunSummary, display: SessionOptions, to: Path | None, is_printed: bool = False
) -> None:
    (print_hints if is_printed else print_summary)(summary, display)
    if to:
        export(summary, to, metric=display.metric or None, view=chosen_view(display))
        err.say(f"wrote {to}")
    if failures := summary.failures:
        first = failures[0].get("note", "no cause given")
        raise terminal.fail(f"{len(failures)} result(s) failed; the first: {first}", FAILED)
