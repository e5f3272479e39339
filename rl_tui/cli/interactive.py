"""`rl-tui` and `rl-tui tui`."""

import sys

from rl_tui.cli import terminal
from rl_tui.cli.arguments import Ascii, CacheDir, ConfigName, DataDir, RunsDir


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def tui_command(
    config: ConfigName = None,
    ascii: Ascii = False,
    data_dir: DataDir = None,
    cache_dir: CacheDir = None,
    runs_dir: RunsDir = None,
) -> None:
    if not has_terminal():
        message = "the app needs a terminal; `rl-tui run` works without one"
        raise terminal.fail(message, terminal.BAD_INPUT)
    from rl_tui import tui

    ascii = ascii or terminal.out.ascii
    tui.main(config, ascii=ascii, data_dir=data_dir, cache_dir=cache_dir, runs_dir=runs_dir)
