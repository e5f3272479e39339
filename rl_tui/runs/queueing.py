"""Detached runners on one host take turns, in the order of their launch."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rl_tui.engine.data.cache import locks
from rl_tui.runs.storage.claim import is_running, start_mark

POLL_SECONDS = 0.2


def take_ticket(pid: int) -> None:
    (_folder() / f"{time.time_ns():020d}_{pid}_{start_mark(pid):.4f}.ticket").touch()


@contextmanager
def turn(while_waiting: Callable[[], None]) -> Iterator[None]:
    """Wait for earlier tickets, then hold the host's lock. `while_waiting` may raise to give up.

    Where there are no locks, the tickets alone keep the order.
    """
    try:
        while _first_in_line() not in (os.getpid(), None):
            while_waiting()
            time.sleep(POLL_SECONDS)
        with locks.turn(_folder() / "turn.lock", while_waiting):
            yield
    finally:
        for ticket in _folder().glob(f"*_{os.getpid()}_*.ticket"):
            ticket.unlink(missing_ok=True)


def _first_in_line() -> int | None:
    for ticket in sorted(_folder().glob("*.ticket")):
        _, pid, started = ticket.stem.split("_")
        if is_running(int(pid), float(started)):
            return int(pid)
        ticket.unlink(missing_ok=True)
    return None


def _folder() -> Path:
    # On the host's own disk: the home folder may be shared with other hosts.
    folder = Path(tempfile.gettempdir()) / f"rl-tui-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user; set TMPDIR to a folder of yours")
    return folder
