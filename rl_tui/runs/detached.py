"""The entry of a detached runner. Its launcher pipes in the claimed run."""

import os
import pickle
import sys
from contextlib import suppress

from rl_tui.runs.interrupts import interrupt_on_signals
from rl_tui.runs.launch import PendingRun
from rl_tui.runs.runner import Listener, Runner


def main() -> None:
    pending: PendingRun = pickle.load(sys.stdin.buffer)
    interrupt_on_signals()
    # The runner has stored the state, and logged any cause.
    with suppress(KeyboardInterrupt, Exception):
        Runner(pending.run, pending.claim, pending.job, Listener()).execute(queued=True)
    pending.claim.release()
    os._exit(0)  # without waiting for a thread that is still in a library call


if __name__ == "__main__":
    main()
