"""The commands: each parses, calls and prints."""

import gc
import os
import sys

from rl_tui.threads import ONE_THREAD


def main() -> None:
    for variable, value in ONE_THREAD.items():
        os.environ.setdefault(variable, value)
    from rl_tui.cli.app import app

    # Commands keep what they read, so frequent collections would only walk it again and again.
    gc.set_threshold(100_000)
    try:
        app(prog_name="rl-tui")
    except SystemExit as stop:
        if stop.code != 130:
            raise
        # At once, without waiting for a thread that is still in a library call.
        sys.stderr.flush()
        os._exit(130)
