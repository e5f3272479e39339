"""A whole command's wall time and peak memory."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil


def watched(
    arguments: list[str], tree: Path | None = None, output: IO[str] | None = None
) -> tuple[float, int]:
    """Peak memory counts each shared page once, over the runner and its workers.

    `tree` holds another version's source.
    """
    start, peak = time.perf_counter(), 0
    streams = {"stdout": output or subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    place = {"cwd": tree, "env": os.environ | {"PYTHONPATH": str(tree)}} if tree else {}
    with psutil.Popen([sys.executable, "-m", "rl_tui", *arguments], **streams, **place) as runner:
        while runner.poll() is None:
            with suppress(psutil.Error):
                family = (runner, *runner.children())
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            time.sleep(0.1)
    if runner.returncode:
        raise RuntimeError(f"the run ended with exit code {runner.returncode}")
    return time.perf_counter() - start, peak
