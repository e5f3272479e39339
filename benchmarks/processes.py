"""A whole command's wall time and peak memory."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil


def watched(arguments: list[str]) -> tuple[float, int]:
    """Peak memory counts each shared page once, over the runner and its workers."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen([sys.executable, "-m", "rl_tui", *arguments], **quiet) as runner:
        while runner.poll() is None:
            with suppress(psutil.Error):
                family = (runner, *runner.children())
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            time.sleep(0.1)
    if runner.returncode:
        raise RuntimeError(f"the run ended with exit code {runner.returncode}")
    return time.perf_counter() - start, peak
