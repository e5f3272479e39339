"""Tell that files have changed, without reading them."""

import time
from collections.abc import Iterable
from pathlib import Path

from rl_tui.engine.data.cache.digests import digest


def stamp(files: Iterable[Path]) -> str:
    """A digest that any later change to these files alters."""
    marks, settled = [], 0.0
    for file in files:
        try:
            status = file.stat()
        except OSError:
            continue
        changed = status.st_ctime_ns
        marks.append((str(file), status.st_ino, status.st_size, status.st_mtime_ns, changed))
        tick = 2.0 if changed % 10**9 == 0 else 0.02
        # A second write within one tick of the file system's clock would leave no trace.
        if (age := time.time() - changed / 1e9) > -tick:
            settled = max(settled, tick - age)
    time.sleep(settled)
    return digest(marks)
