"""Leaving when the terminal is gone. Textual would spin on the dead terminal, or hang on it."""

import asyncio
import os
import select
import signal
import threading

from textual.app import App

from rl_tui.tui.toolkit.background import finish_errands

HUNG_UP = 128 + signal.SIGHUP


def exit_with_terminal(app: App) -> None:
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, app.exit)
    signal.signal(signal.SIGHUP, lambda *_: _leave())
    # The signal comes from the shell, and not every shell passes it on.
    threading.Thread(target=_watch_terminal, daemon=True).start()


def _watch_terminal() -> None:
    terminal = select.poll()
    terminal.register(0, 0)  # a hang-up is reported without asking
    if any(event & select.POLLHUP for _, event in terminal.poll()):
        _leave()


def _leave() -> None:
    finish_errands()
    os._exit(HUNG_UP)
