"""A run's progress: what is done, how fast, and how long the rest should take."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rl_tui.engine.core.results import Result, Results
from rl_tui.engine.planning.tasks import Task
from rl_tui.runs.storage.claim import Progress

SECONDS_AN_ENTRY = 1e-6  # of a slow theory's p × p, where its task has no estimate
LAST_SHARE = 0.2  # a task that is overdue needs this share of its time again


@dataclass
class _Pace:
    """Tasks differ in size a hundredfold, so time goes by their weights."""

    left: float = 0.0
    done: float = 0.0
    seconds: float = 0.0  # that workers took for what is done

    def of(self, weight: float) -> float:
        return weight * self.seconds / self.done if self.done else 0.0


class Tally:
    """Counts fits, and the points of slow theories. Each of the two has a pace of its own."""

    def __init__(self, stored: Results) -> None:
        self._before = sum(fit["status"] != "skipped" for fit in stored.of("fit"))
        self._done = self._total = self._before
        self._failed = 0
        self._paces = defaultdict(_Pace, {"fits": _Pace()} if self._before else {})
        self._began = time.monotonic()

    def expect(self, tasks: Iterable[Task]) -> bool:
        """Take in what is left to do, and say whether anything is."""
        self._total, any_left = self._done, False
        for pace in self._paces.values():
            pace.left = 0.0
        for task in tasks:
            any_left = True
            if task.slow:
                self._total += len(task.points)
                self._pace_of(task).left += _weight(task, len(task.points))
        return any_left

    def count(self, task: Task, results: list[Result], seconds: float) -> None:
        """Results from the cache took no `seconds`, and say nothing of the pace."""
        self._failed += sum(
            each["status"] == "failed" and each["kind"] != "line" for each in results
        )
        if task.slow:
            self._done += len(results)
            pace, weight = self._pace_of(task), _weight(task, len(results))
            pace.left -= weight
            pace.done += weight if seconds else 0.0
            pace.seconds += seconds

    def progress(self, running: Sequence[tuple[Task, float]] = (), awaited: str = "") -> Progress:
        """`running` holds the tasks in hand, each with the seconds that it has had."""
        elapsed, paces = time.monotonic() - self._began, self._paces.values()
        rate = left = None
        if any(pace.done for pace in paces):
            rate = (self._done - self._before) / elapsed
        # Before that, the workers' start would dominate the estimate.
        share, ahead = 0.0 if elapsed > 20 else 0.05, [pace for pace in paces if pace.left > 1e-9]
        if running and all(pace.done > share * pace.left for pace in ahead):
            whole = [self._seconds_for(task) for task, _ in running]
            rests = [
                max(x - had, LAST_SHARE * had) for x, (_, had) in zip(whole, running, strict=True)
            ]
            queued = sum(pace.of(pace.left) for pace in ahead) - sum(whole)
            left = max((queued + sum(rests)) / len(running), *rests)
        activities = [task.label for task, _ in running] or ([awaited] if awaited else [])
        stage = " and ".join(sorted(self._paces)) or "theory"
        return Progress(stage, self._done, self._total, self._failed, rate, left, activities)

    def _seconds_for(self, task: Task) -> float:
        return self._pace_of(task).of(_weight(task, len(task.points))) if task.slow else 0.0

    def _pace_of(self, task: Task) -> _Pace:
        return self._paces["fits" if task.kind == "fit" else "theory points"]


def _weight(task: Task, points: int) -> float:
    if task.kind == "fit":
        return task.seconds
    if task.seconds:
        return task.seconds * points / len(task.points)
    return points * SECONDS_AN_ENTRY * float(task.points[0]["dim"]) ** 2
