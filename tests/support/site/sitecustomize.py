"""Loaded into the processes that tests start, to hold, kill or disguise them at a chosen moment."""

import os
import signal
import socket
import sys
import time
from pathlib import Path

if host := os.environ.get("TEST_HOSTNAME"):
    socket.gethostname = lambda: host

if "worker" in " ".join(sys.orig_argv[:5]) or "--multiprocessing-fork" in sys.orig_argv:
    from rl_tui.engine import labels

    real_draw = labels.draw

    def draw(case, n, repetition, at=None):
        if str(n) == os.environ.get("TEST_DEADLY_N"):
            os.kill(os.getpid(), signal.SIGKILL)
        gate = Path(os.environ.get("TEST_GATE", "/nonexistent"))
        if repetition > 0 and gate.exists():
            gate.with_name(f"held-{os.getpid()}").touch()
            while gate.exists():
                time.sleep(0.02)
        return real_draw(case, n, repetition, at)

    labels.draw = draw

    if deliveries := os.environ.get("TEST_NO_SHARED_DISK"):
        from rl_tui.engine.data.cache import pool_file
        from rl_tui.runs.executors import base

        real_hold = base.hold

        def hold(data):
            with Path(deliveries).open("a") as log:
                log.write(f"{os.getpid()}\n")
            real_hold(data)

        def unreachable(*arguments):
            raise FileNotFoundError("this worker cannot see the cache folder")

        base.hold, pool_file.read = hold, unreachable
