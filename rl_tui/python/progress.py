"""A progress bar in a notebook. Elsewhere a Python call is silent."""

import html
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from rl_tui.runs.runner import Listener
from rl_tui.runs.storage.claim import Progress
from rl_tui.views.phrases import counts

REDRAW_SECONDS = 0.3
WARNINGS = Listener(notice=lambda message: warnings.warn(message, stacklevel=2))


@contextmanager
def listening(given: Listener | None) -> Iterator[Listener]:
    if given is not None or not _in_a_kernel():
        yield given or WARNINGS
        return
    from IPython.display import HTML, display

    handle, drawn_at = display(HTML(""), display_id=True), 0.0

    def draw(progress: Progress) -> None:
        nonlocal drawn_at
        if time.monotonic() - drawn_at > REDRAW_SECONDS:
            drawn_at = time.monotonic()
            filled = f' value="{progress.done}" max="{progress.total}"' if progress.total else ""
            handle.update(HTML(f"<progress{filled}></progress> {html.escape(counts(progress))}"))

    try:
        yield replace(WARNINGS, progress=draw)
    finally:
        handle.update(HTML(""))


def _in_a_kernel() -> bool:
    ipython: Any = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
