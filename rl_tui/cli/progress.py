"""Progress on stderr: a live bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.live import Live
from rich.text import Text

from rl_tui.cli.terminal import err, warn
from rl_tui.runs.runner import Listener
from rl_tui.runs.storage import Progress
from rl_tui.views.phrases import counts

BAR_WIDTH = 24
FIRST_LINE_SECONDS, LONGEST_PAUSE_SECONDS = 2.0, 60.0


def bar(progress: Progress) -> Text:
    filled = BAR_WIDTH * progress.done // progress.total if progress.total else 0
    full, empty = "#-" if err.ascii or not err.is_terminal else "━─"
    parts = ((full * filled, "cyan"), (empty * (BAR_WIDTH - filled), "dim"))
    return Text.assemble(*parts, " ", err.plain(counts(progress)), no_wrap=True, overflow="crop")


@contextmanager
def reporting() -> Iterator[Listener]:
    if err.is_interactive:
        live = Live(console=err, transient=True, auto_refresh=False, redirect_stdout=False)

        def redraw(progress: Progress) -> None:
            with suppress(OSError):  # a terminal that has hung up
                live.update(bar(progress), refresh=True)

        live.start()
        try:
            yield Listener(redraw, warn)
        finally:
            with suppress(OSError):
                live.stop()
        return
    began, due, last = time.monotonic(), FIRST_LINE_SECONDS, Progress()

    def log(progress: Progress) -> None:
        nonlocal due, last
        elapsed = time.monotonic() - began
        ended = progress.rate and progress.done == progress.total != last.done
        if elapsed > due or ended:
            due, last = elapsed + min(elapsed, LONGEST_PAUSE_SECONDS), progress
            err.say(bar(progress))

    yield Listener(log, warn)
