"""A run's progress: what is done, how fast, and how long the rest should take."""

import time
from collections.abc import Iterable

from rl_tui.engine.core.results import Result, Results
from rl_tui.engine.planning.tasks import Task
from rl_tui.runs.storage.claim import Progress


class Tally:
    """Counts fits, and the points of slow theories."""

    def __init__(self, stored: Results) -> None:
        self._before = sum(fit["status"] != "skipped" for fit in stored.of("fit"))
        self._done = self._total = self._before
        self._failed = 0
        self._kinds = {"fits"} if self._before else set()
        # Tasks differ in size a hundredfold, so time left goes by their estimated seconds.
        self._weight_done = self._weight_left = 0.0
        self._began = time.monotonic()

    def expect(self, tasks: Iterable[Task]) -> bool:
        """Take in what is left to do, and say whether anything is."""
        self._total, self._weight_left, any_left = self._done, 0.0, False
        for task in tasks:
            any_left = True
            if task.slow:
                self._total += len(task.points)
                self._weight_left += task.seconds
                self._kinds.add("fits" if task.kind == "fit" else "theory points")
        return any_left

    def count(self, task: Task, results: list[Result]) -> None:
        self._failed += sum(
            each["status"] == "failed" and each["kind"] != "line" for each in results
        )
        if task.slow:
            self._done += len(results)
            self._weight_done += task.seconds
            self._weight_left -= task.seconds

    def progress(self, activities: list[str]) -> Progress:
        elapsed = time.monotonic() - self._began
        rate = left = None
        if self._weight_done:
            rate = (self._done - self._before) / elapsed
        # Before that, the workers' start would dominate the estimate.
        if self._weight_done and (elapsed > 20 or self._weight_done > 0.05 * self._weight_left):
            left = elapsed * max(self._weight_left, 0) / self._weight_done
        stage = " and ".join(sorted(self._kinds)) or "theory"
        return Progress(stage, self._done, self._total, self._failed, rate, left, activities)
