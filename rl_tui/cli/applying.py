"""`apply`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from rl_tui.cli import terminal
from rl_tui.cli.progress import reporting
from rl_tui.cli.terminal import err
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.probe.model import read_model
from rl_tui.engine.probe.predictions import predictions, read_new_rows
from rl_tui.views.decisions import check_ending, rows_as_text, write_rows
from rl_tui.views.export import TABLES


def apply_command(
    model: Annotated[Path, typer.Argument(help="A file from `export --model`.")],
    data: Annotated[Path, typer.Argument(help="New rows, in any format that a probe reads.")],
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .csv or .json; else CSV is printed.")
    ] = None,
    least_sure: Annotated[
        int | None, typer.Option(metavar="K", min=1, help="Only the K rows to label next.")
    ] = None,
    array: Annotated[str | None, typer.Option(help="The array that holds the rows.")] = None,
    missing: Annotated[
        Literal["refuse", "drop"], typer.Option(help="What to do with rows that lack a value.")
    ] = "refuse",
) -> None:
    """Each line has a row's number from 0, its predicted label, and its margin."""
    model, data = model.expanduser(), data.expanduser()
    if to:
        check_ending(to, TABLES)
        if to.resolve() == data.resolve():
            raise InputError(f"{to} is the data itself; choose another name", "to")
    fitted = read_model(model)
    with reporting() as listener:
        file = read_new_rows(fitted, data, listener.callbacks, array, missing)
    rows = predictions(fitted, file, least_sure)
    if to:
        write_rows(rows, to)
        err.say(f"wrote {to}")
    else:
        terminal.write_data(rows_as_text(rows))
