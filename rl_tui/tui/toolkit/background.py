"""Work off the interface's thread."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from textual.widget import Widget

from rl_tui.engine.core.errors import InputError
from rl_tui.tui.toolkit.advice import for_the_form
from rl_tui.tui.toolkit.text import tell

T = TypeVar("T")
P = ParamSpec("P")
WidgetT = TypeVar("WidgetT", bound=Widget)


class Lane:
    """Jobs of which only the newest matters, such as previews.

    They run one at a time and their results arrive in order, so an old result never replaces a
    newer one. A job that is still waiting when the next comes is dropped.
    """

    def __init__(
        self, owner: Widget, failed: Callable[[Exception], object], pause: float = 0
    ) -> None:
        self._owner, self._failed, self._pause = owner, failed, pause
        self._lock = threading.Lock()
        self._waiting: tuple[Callable[[], Any], Callable[[Any], object]] | None = None
        self._busy = self._has_run = False

    def submit(self, work: Callable[[], T | None], done: Callable[[T], object]) -> None:
        """Call `done` on the interface's thread with the result of `work`, unless that is None."""
        with self._lock:
            self._waiting = (work, done)
            if not self._busy:
                self._busy = True
                # A daemon, so that quitting never waits for a theory.
                threading.Thread(target=self._drain, daemon=True).start()

    def is_stale(self) -> bool:
        """Whether the running job may as well give up."""
        return self._waiting is not None or not self._owner.is_running

    def _drain(self) -> None:
        while True:
            # It lets a burst of keys become one job. The first job comes from no key.
            time.sleep(self._pause if self._has_run else 0)
            self._has_run = True
            with self._lock:
                job, self._waiting = self._waiting, None
                if job is None:
                    self._busy = False
                    return
            work, done = job
            try:
                if (result := work()) is not None:
                    deliver(self._owner, done, result)
            except Exception as error:
                if not self.is_stale():
                    deliver(self._owner, self._failed, error)


def deliver(owner: Widget, callback: Callable[[T], object], value: T) -> None:
    """From any thread, have `owner` call back. Nothing happens once the app has closed."""

    def call() -> None:
        if owner.is_attached:
            callback(value)

    with suppress(RuntimeError):
        owner.call_later(call)


async def errand(work: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
    """Work that is finished even if the app quits, such as a launch or a save."""
    return await asyncio.wrap_future(_errands().submit(work, *arguments, **keywords))


def finish_errands() -> None:
    _errands().shutdown()


@cache
def _errands() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(4, "errand")


def flow(
    steps: Callable[Concatenate[WidgetT, P], Awaitable[None]],
) -> Callable[Concatenate[WidgetT, P], None]:
    """Run a method beside the message loop, so that it may ask questions. Errors become notices."""

    @wraps(steps)
    def start(widget: WidgetT, /, *arguments: P.args, **keywords: P.kwargs) -> None:
        async def guarded() -> None:
            try:
                await steps(widget, *arguments, **keywords)
            except Exception as error:
                tell(widget, explain(error), "error")

        widget.run_worker(guarded)  # type: ignore[arg-type]

    return start


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        unnamed = error.field in ("config", "save_config", "to")
        return for_the_form(error.message if unnamed else str(error))
    if isinstance(error, OSError):
        return str(error)
    return f"unexpected {type(error).__name__}: {error}"
