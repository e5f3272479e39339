"""The one loop: prepare the data, then hand tasks to workers until the plan has none left."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from rl_tui.engine.config.config import Config
from rl_tui.engine.core.machine import available_cores
from rl_tui.engine.core.results import Result, Results
from rl_tui.engine.data import Callbacks, load
from rl_tui.engine.experiments.base import Case, content_key
from rl_tui.engine.experiments.controls import controlled_cases
from rl_tui.engine.planning.plan import Plan
from rl_tui.engine.planning.tasks import Task, perform
from rl_tui.runs.executors.base import WorkerLostError, Workers, warm_up
from rl_tui.runs.executors.local import LocalWorkers
from rl_tui.runs.storage.claim import Progress
from rl_tui.runs.storage.places import Places
from rl_tui.runs.storage.theory_cache import TheoryCache
from rl_tui.runs.tally import Tally

ATTEMPTS = 3
POLL_SECONDS = 0.2
THREADED_SECONDS = 1.0  # for a shorter task, threads cost more than they save

Record = Callable[[Task, list[Result], float], None]  # with the seconds that a worker took


class StoppedError(Exception):
    """Unwinds the loop once a stop has been asked for."""


@dataclass(frozen=True)
class Job:
    config: Config
    places: Places
    workers: int
    simulated: bool = True


def _is_known(result: Result, results: Results) -> bool:
    return result["variant"] in results.at(result["kind"], result["at"])


class Work:
    """`run` blocks. Other threads may read `progress` and call `stop`."""

    def __init__(self, job: Job, notice: Callable[[str], None], log: Path | None = None) -> None:
        self.progress = Progress()
        self.is_answered = False  # all is stored but the trials
        self._job, self._notice = job, notice
        self._stopping = threading.Event()
        self._local = LocalWorkers(job.workers, log)
        self._workers: Workers = self._local
        self._cache = TheoryCache(job.places.cache)
        self._stage_began = time.monotonic()
        self._awaited = ""

    def stop(self) -> None:
        self._stopping.set()
        self._local.shutdown()
        self._workers.shutdown()

    def prepare(self) -> Plan:
        """Load every source, so that bad data shows before any result is stored."""
        if self._job.simulated and not self._job.config.session.cluster:
            for _ in range(self._job.workers):
                self._local.submit(warm_up)
        plan = Plan(self._job.config, self.load())
        for message in plan.notices():
            self._notice(message)
        return plan

    def load(self) -> list[Case]:
        job, loaded, cases = self._job, {}, []
        notice = cache(self._notice)  # sources may share a file of labels
        callbacks = Callbacks(self._map, self._report, notice)
        for source in job.config.sources:
            for spec in map(source.data_spec, source.dim):
                with job.config.naming(source):
                    if spec not in loaded:
                        self._report(f"loading {source.name}", 0, 0)
                        loaded[spec] = load(spec, job.places.folders, callbacks)
                    cases += controlled_cases(
                        Case(source, loaded[spec], job.simulated),
                        job.config.experiment.controls(source),
                        lambda twin: twin.load(job.places.cache, callbacks),
                    )
        return cases

    def run(self, plan: Plan, results: Results, store: Callable[[list[Result]], None]) -> None:
        """Compute what `results` lacks, passing each new batch to `store` and adding it there."""
        tally = Tally(results)

        def record(task: Task, new: list[Result], seconds: float) -> None:
            self._check_stop()
            store(new)
            results.extend(new)
            tally.count(task, new, seconds)
            if within := [x for x in plan.fits_within(new) if not _is_known(x, results)]:
                record(replace(task, kind="fit", seconds=0.0), within, 0.0)

        data = {content_key(case.data): case.data for case in plan.cases}
        started = False
        while tally.expect(plan.tasks(results, waiting=True)):
            self.progress = tally.progress()
            self.is_answered = plan.has_only_trials_left(results)
            for_workers = self._do_at_once(plan.tasks(results), data, record)
            if (first := next(for_workers, None)) is not None:
                if not started:
                    self._start_workers(data.values())
                    started = True
                self._dispatch(itertools.chain([first], for_workers), record, tally)
        self.progress = tally.progress()

    def _do_at_once(
        self,
        tasks: Iterable[Task],
        data: dict[str, Any],
        record: Record,
    ) -> Iterator[Task]:
        """Settle what needs no worker, and yield the rest."""
        for task in tasks:
            if task.slow and task.kind != "fit":
                cached, missing = self._cache.split(task)
                record(task, cached, 0.0)
                yield from [missing] if missing else []
            elif self._job.simulated:
                yield task
            else:
                record(task, perform(task, data[task.fingerprint]), 0.0)

    def _start_workers(self, data: Iterable[Any]) -> None:
        if cluster := self._job.config.session.cluster:
            from rl_tui.runs.executors.cluster import DaskWorkers

            self._report("starting the cluster", 0, 0)
            self._local.shutdown()
            self._workers = DaskWorkers(cluster, self._job.workers, self._notice)
            if self._stopping.is_set():
                self._workers.shutdown()
        for each in data:
            self._check_stop()
            self._workers.share(each)

    def _dispatch(self, tasks: Iterator[Task], record: Record, tally: Tally) -> None:
        running: dict[Future[list[Result]], tuple[Task, int, float]] = {}
        ready: deque[tuple[Task, int]] = deque()
        while True:
            self._check_stop()
            # A few ahead, to know whether there are fewer tasks than cores.
            lacking = max(0, self._job.workers + 1 - len(ready))
            ready.extend((task, 1) for task in itertools.islice(tasks, lacking))
            if not ready and not running:
                return
            if len(running) < self._workers.slots and ready:
                task, attempt = ready.popleft()
                others = [*(each for each, _, _ in running.values()), *(each for each, _ in ready)]
                threads = self._threads(task, others, are_all=len(ready) < self._job.workers)
                future = self._workers.perform(replace(task, threads=threads))
                running[future] = (task, attempt, time.monotonic())
                continue
            if not running:
                self._await_workers(tally)
                continue
            now = time.monotonic()
            self.progress = tally.progress([(x, now - began) for x, _, began in running.values()])
            for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                self._check_stop()
                task, attempt, began = running.pop(future)
                if (error := future.exception()) is None:
                    record(task, future.result(), time.monotonic() - began)
                    if task.slow and task.kind != "fit":
                        self._cache.store(task, future.result())
                elif not isinstance(error, WorkerLostError):
                    raise error
                elif attempt < ATTEMPTS:
                    self._notice(f"{task.label}: {error}; trying again")
                    ready.append((task, attempt + 1))
                else:
                    record(task, task.failed(f"{error} on each of {ATTEMPTS} attempts"), 0.0)

    def _threads(self, task: Task, others: list[Task], are_all: bool) -> int:
        """A long fit's share of the cores that no other task will take."""
        config, slots = self._job.config, self._job.workers
        long_fit = task.kind == "fit" and task.seconds >= THREADED_SECONDS
        if config.session.cluster or not (long_fit and config.experiment.takes_threads):
            return 1
        cores = min(config.session.workers or available_cores(), available_cores())
        busy = min(slots, 1 + sum(each.slow for each in others)) if are_all else slots
        return max(1, cores // busy)

    def _await_workers(self, tally: Tally) -> None:
        awaited = self._workers.waiting_for
        if awaited and awaited != self._awaited:
            self._notice(f"waiting for {awaited}")
        self._awaited = awaited
        self.progress = tally.progress(awaited=f"waiting for {awaited or 'workers to join'}")
        self._stopping.wait(POLL_SECONDS)

    def _map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """An ordered map over the local workers, which holds few items at a time."""
        ahead: deque[tuple[Any, Future[Any]]] = deque()
        for item in items:
            ahead.append((item, self._local.submit(function, item)))
            if len(ahead) > self._local.slots:
                yield self._outcome(function, *ahead.popleft())
        while ahead:
            yield self._outcome(function, *ahead.popleft())

    def _outcome(self, function: Callable[[Any], Any], item: Any, future: Future[Any]) -> Any:
        for _ in range(ATTEMPTS - 1):
            if not isinstance(future.exception(), WorkerLostError):
                break
            self._check_stop()
            future = self._local.submit(function, item)
        return future.result()

    def _report(self, stage: str, done: int, total: int | None) -> None:
        self._check_stop()
        if stage != self.progress.stage:
            self._stage_began = time.monotonic()
        left = None
        if done and total:
            left = (time.monotonic() - self._stage_began) * (total - done) / done
        self.progress = Progress(stage, done, total or 0, seconds_left=left)

    def _check_stop(self) -> None:
        if self._stopping.is_set():
            raise StoppedError
