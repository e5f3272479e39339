"""The slow theory of a preview, point by point, in a worker that a change of mind can end."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from dataclasses import replace

from rl_tui.engine.core.results import Result, Results, case_of
from rl_tui.engine.data import content_key
from rl_tui.runs.executors.base import WorkerLostError
from rl_tui.runs.executors.local import LocalWorkers
from rl_tui.runs.preview import KEPT_DATA, Pending, Preview
from rl_tui.runs.storage.places import Places
from rl_tui.runs.storage.theory_cache import TheoryCache

POLL_SECONDS = 0.05
# A worker takes about this long to start, so a stale point may take as long to end.
GRACE_SECONDS = 0.5


class Refiner:
    """Call `refine` from one thread at a time, and `close` from any."""

    def __init__(self) -> None:
        self._worker: LocalWorkers | None = None
        self._shared: set[str] = set()

    def close(self) -> None:
        worker, self._worker, self._shared = self._worker, None, set()
        if worker:
            worker.shutdown()

    def refine(
        self, preview: Preview, places: Places, is_stale: Callable[[], bool]
    ) -> Iterator[Preview]:
        """The preview again after each point. The last has nothing pending, and no quick form."""
        cache = TheoryCache(places.cache)
        final, quick = Results(preview.summary.results), list[Result]()
        for position, pending in enumerate(preview.pending, 1):
            results, missing = cache.split(pending.task)
            if missing and not is_stale():
                computed = self._compute(replace(pending, task=missing), is_stale)
                cache.store(missing, computed)
                results += computed
            if is_stale():
                return
            (quick if pending.quick else final).extend(results)
            left = preview.pending[position:]
            shown = _with_quick_forms(final, quick if left else [])
            yield replace(preview, summary=replace(preview.summary, results=shown), pending=left)

    def _compute(self, pending: Pending, is_stale: Callable[[], bool]) -> list[Result]:
        if len(self._shared) > KEPT_DATA:
            self.close()
        worker = self._worker = self._worker or LocalWorkers(1)
        if content_key(pending.data) not in self._shared:
            self._shared.add(content_key(pending.data))
            worker.share(pending.data)
        future, wanted_at = worker.perform(pending.task), time.monotonic()
        while not wait([future], POLL_SECONDS).done:
            if not is_stale():
                wanted_at = time.monotonic()
            elif time.monotonic() - wanted_at > GRACE_SECONDS:
                self.close()
                return []
        try:
            return future.result()
        except WorkerLostError as error:
            return pending.task.failed(str(error))


def _with_quick_forms(final: Results, quick: list[Result]) -> Results:
    """A copy in which the quick results stand under their own theory's name."""
    shown = Results([*final, *quick])
    for facts in final.of("source"):
        forms = (each["variant"] for each in quick if facts["at"] == case_of(each["at"]))
        theories = list(dict.fromkeys([*facts["details"]["theories"], *forms]))
        shown.extend([{**facts, "details": facts["details"] | {"theories": theories}}])
    return shown
