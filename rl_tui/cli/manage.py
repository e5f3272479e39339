"""`list`, `cancel` and `delete`."""

import json
import sys
import time
from typing import Annotated, Any

import typer

from rl_tui.cli.arguments import RunName, RunNames
from rl_tui.cli.flags import FOLDERS, session_of, with_flags
from rl_tui.cli.terminal import err, out, warn, write_data
from rl_tui.runs.storage import Places, RunStore
from rl_tui.views.export import rows_as_csv
from rl_tui.views.phrases import local_time
from rl_tui.views.spelling import printable

CANCEL_SECONDS = 10.0
LIST_COLUMNS = ("name", "state", "done", "total", "created", "experiment", "about", "host", "path")


@with_flags(["format", "ascii", *FOLDERS])
def list_command(**flags: Any) -> None:
    session = session_of(flags)
    store = RunStore(Places.of(session).runs)
    statuses = store.statuses()
    if session.format != "table":
        found = (vars(each) | vars(each.progress) | {"path": str(each.path)} for each in statuses)
        rows = [{column: each[column] for column in LIST_COLUMNS} for each in found]
        as_csv = session.format == "csv"
        write_data(rows_as_csv(LIST_COLUMNS, rows) if as_csv else json.dumps(rows) + "\n")
    elif statuses:
        lines = [
            [
                each.name,
                each.state,
                f"{each.progress.done:,}/{each.progress.total:,}" if each.progress.total else "",
                local_time(each.created),
                each.about or each.error,
            ]
            for each in statuses
        ]
        out.table(["run", "state", "progress", "created", "about"], lines, left=5)
    else:
        err.say(f"No runs yet in {store.root}. Try: rl-tui run quickstart")


@with_flags(FOLDERS)
def cancel_command(run: RunName, **flags: Any) -> None:
    """What has finished stays stored, and `resume` takes it up again."""
    folder = _store(flags).find(run)
    folder.request_cancel()
    deadline = time.monotonic() + CANCEL_SECONDS
    while (status := folder.status()).active and time.monotonic() < deadline:
        time.sleep(0.05)
    if status.active:
        warn(f"asked {run} to stop; its runner on {status.host} has not answered yet")
    else:
        err.say(f"{run} is {status.state}")


@with_flags(FOLDERS)
def delete_command(
    runs: RunNames,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    **flags: Any,
) -> None:
    """Asks first on a terminal. Files in a run's folder that are not ours are left there."""
    store = _store(flags)
    for folder in dict.fromkeys([store.find(name) for name in runs]):
        question = printable(f"Delete {folder.path}?")
        if yes or not sys.stdin.isatty() or typer.confirm(question, err=True):
            left = store.delete(folder)
            kept = f"; left {', '.join(left)} in {folder.path}" if left else ""
            err.say(f"deleted {folder.name}{kept}")


def _store(flags: dict[str, Any]) -> RunStore:
    return RunStore(Places.of(session_of(flags)).runs)
