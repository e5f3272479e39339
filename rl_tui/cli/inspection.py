"""`inspect`."""

from typing import Annotated, Any

import typer

from rl_tui.cli import terminal
from rl_tui.cli.arguments import complete_data
from rl_tui.cli.flags import given, with_flags
from rl_tui.cli.progress import reporting
from rl_tui.cli.terminal import out, write_data
from rl_tui.engine.config.config import Config
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import account_of
from rl_tui.runs.interrupts import interrupt_on_signals
from rl_tui.runs.storage import Places
from rl_tui.views.account import account_json, account_lines

READING = (
    "label_column",
    "group_column",
    "index_column",
    "labels_file",
    "array",
    "missing",
    "literal_labels",
    "test",
    "test_labels_file",
)


@with_flags([*READING, "format", "ascii", "data_dir"])
def inspect_command(
    data: Annotated[
        str, typer.Argument(help="A file, a folder or a data set.", autocompletion=complete_data)
    ],
    **flags: Any,
) -> None:
    """Rows, features, the label, what is left out and why. Nothing is stored."""
    own_labels = {"labels": "class"} if flags.get("test") else {}  # which a test file calls for
    config = Config(data=data, **own_labels, **given(flags))
    terminal.choose_charset(config.session.ascii)
    if config.session.format == "csv":
        raise InputError("an account is no table; use table or json", "format")
    interrupt_on_signals()
    with reporting() as listener:
        spec, folders = config.sources[0].data_spec(1), Places.of(config.session).folders
        account = account_of(spec, folders, listener.callbacks)
    if config.session.format == "json":
        write_data(account_json(account))
        return
    for heading, text in account_lines(account):
        out.say(f"{heading:<11} {text}", "yellow" if heading.strip() == "notice" else "")
