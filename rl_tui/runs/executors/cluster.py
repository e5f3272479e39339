"""Dask workers: a local cluster, an existing scheduler, or SLURM jobs. No disk need be shared.

We choose each task's worker ourselves, so that data goes only where a task needs it. A worker
that joins late, or is restarted, is simply one that holds nothing yet.
"""

import logging
import os
import queue
import re
import secrets
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import dask
import distributed

import rl_tui
from rl_tui.engine.config.session import Slurm
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.results import Result
from rl_tui.engine.data import GaussianClusters, Pool, content_key
from rl_tui.engine.planning.tasks import Task
from rl_tui.runs.executors import delivery, tls
from rl_tui.runs.executors.base import ClusterError, WorkerLostError, Workers, perform_held
from rl_tui.runs.executors.slurm import NO_DASHBOARD, start_cluster
from rl_tui.runs.executors.slurm_watch import JobWatch
from rl_tui.threads import ONE_THREAD

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10
CLOSE_SECONDS = 1.0
CENSUS_SECONDS = 1.0
OWN_DELIVERIES = 2  # of each pool, at a time
# A scheduler takes minutes to miss a crashed node, which would use up one task's attempts.
SHUN_SECONDS = 60.0
GONE = (OSError, CancelledError, WorkerLostError, distributed.KilledWorker)
WITHOUT_IT = "--cluster none runs on this machine instead"
SCHEDULER_LOST = f"lost the Dask scheduler; {WITHOUT_IT}"


@dataclass
class _Remote:
    """One worker, as we know it."""

    address: str
    threads: int
    sent: set[str] = field(default_factory=set)
    sending: threading.Lock = field(default_factory=threading.Lock)
    given: list[Future[list[Result]]] = field(default_factory=list)
    shunned_until: float = 0.0

    @property
    def slots(self) -> int:
        return 0 if time.monotonic() < self.shunned_until else self.threads

    @property
    def is_free(self) -> bool:
        return sum(not future.done() for future in self.given) < self.slots


class DaskWorkers(Workers):
    def __init__(
        self, where: str | Slurm, local_workers: int, notice: Callable[[str], None]
    ) -> None:
        self._where, self._local = where, where == "local"
        self._cluster: Any = None
        self._jobs: JobWatch | None = None
        self._run = secrets.token_hex(8)
        self._data: dict[str, GaussianClusters | Pool] = {}
        self._remotes: dict[str, _Remote] = {}
        self._census_due = 0.0
        # Who is free to send each pool: a worker that has it, or None for ourselves.
        self._senders: dict[str, queue.LifoQueue[str | None]] = {}
        self._closed = False
        security = tls.security("client") if str(where).startswith("tls://") else None
        try:
            if isinstance(where, Slurm):
                self._cluster, self._jobs = start_cluster(where, notice)
            elif self._local:
                self._cluster = _local_cluster(local_workers)
            self._client = distributed.Client(
                self._cluster or where,
                timeout=CONNECT_SECONDS,
                security=security,
                set_as_default=False,
            )
        except (InputError, ClusterError):
            raise
        except (OSError, ValueError, RuntimeError) as error:
            if self._cluster:
                self._cluster.close()
            message = f"cannot reach or start the cluster: {error}; {WITHOUT_IT}"
            raise InputError(message, "cluster") from None

    @property
    def slots(self) -> int:
        if time.monotonic() > self._census_due:
            self._take_census()
            self._census_due = time.monotonic() + CENSUS_SECONDS
        return sum(remote.slots for remote in self._remotes.values())

    @property
    def waiting_for(self) -> str:
        if self._jobs:
            return self._jobs.waiting_for
        return f"workers to join {'the local cluster' if self._local else self._where}"

    def share(self, data: GaussianClusters | Pool) -> None:
        key = content_key(data)
        self._data[key], self._senders[key] = data, queue.LifoQueue()
        for _ in range(OWN_DELIVERIES):
            self._senders[key].put(None)

    def perform(self, task: Task) -> Future[list[Result]]:
        remote = max(
            self._remotes.values(), key=lambda each: (each.is_free, task.fingerprint in each.sent)
        )
        future: Future[list[Result]] = Future()
        remote.given = [*(each for each in remote.given if not each.done()), future]
        threading.Thread(target=self._tend, args=(remote, task, future), daemon=True).start()
        return future

    def _take_census(self) -> None:
        try:
            threads = self._client.nthreads()
        except Exception as error:
            raise ClusterError(SCHEDULER_LOST) from error
        for address in self._remotes.keys() - threads.keys():
            for future in self._remotes.pop(address).given:
                with suppress(InvalidStateError):
                    future.set_exception(WorkerLostError(f"its worker {address} died"))
        for address, count in threads.items():
            self._remotes.setdefault(address, _Remote(address, count))
        if self._jobs:
            self._jobs.check(workers=len(threads))

    def _tend(self, remote: _Remote, task: Task, future: Future[list[Result]]) -> None:
        # The census may have settled the future already.
        with suppress(InvalidStateError):
            try:
                self._deliver(remote, task.fingerprint)
                future.set_result(self._compute(remote, task, future))
            except Exception as error:
                future.set_exception(self._explain(remote, error))

    def _explain(self, remote: _Remote, error: Exception) -> Exception:
        if self._client.status != "running":
            return ClusterError(SCHEDULER_LOST)
        if not isinstance(error, GONE):
            return error
        remote.sent.clear()
        self._census_due = 0.0
        if isinstance(error, OSError):
            remote.shunned_until = time.monotonic() + SHUN_SECONDS
            return WorkerLostError(f"its worker {remote.address} did not answer")
        return WorkerLostError(f"its worker {remote.address} died")

    def _deliver(self, remote: _Remote, key: str) -> None:
        def call(function: Callable[..., Any], *arguments: Any) -> Any:
            if self._closed or remote.address not in self._remotes:
                raise CancelledError
            answers = self._client.run(function, *arguments, workers=[remote.address])
            return answers[remote.address]

        with remote.sending:
            if key in remote.sent:
                return
            data = self._data[key]
            # Workers of a local cluster map the one cached pool, for as long as it is there.
            if isinstance(data, Pool) and not (self._local and data.is_on_disk()):
                data = data.in_memory()
            sender = self._next_sender(key)
            try:
                delivery.send(data, self._run, call, sender)
            except GONE:
                raise
            except Exception as error:
                # Dask hands on a failure to unpickle as mere text.
                missing = re.match("ModuleNotFoundError|ImportError|AttributeError", str(error))
                advice = f"; it needs rl-tui {rl_tui.__version__}" if missing else ""
                message = f"worker {remote.address} cannot take the data: {error}{advice}"
                raise ClusterError(message) from None
            finally:
                self._senders[key].put(sender)
            remote.sent.add(key)
            if not self._local:
                self._senders[key].put(remote.address)

    def _next_sender(self, key: str) -> str | None:
        """Each worker passes a pool on, so that hundreds need not wait for our one link."""
        while True:
            sender = self._senders[key].get()
            holder = self._remotes.get(sender or "")
            if sender is None or (holder and key in holder.sent):
                return sender

    def _compute(self, remote: _Remote, task: Task, future: Future[list[Result]]) -> list[Result]:
        running = self._client.submit(perform_held, task, workers=[remote.address], pure=False)
        # Else the scheduler would keep the task of a dead worker waiting for it.
        future.add_done_callback(lambda _: running.release())
        while not future.done():
            with suppress(TimeoutError):
                results: list[Result] = running.result(timeout=CENSUS_SECONDS)
                return results
        raise CancelledError

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed = True
        nannies = list(self._cluster.workers.values()) if self._local else []
        processes = [nanny.pid for nanny in nannies if nanny.pid]
        closing = threading.Thread(target=self._close, daemon=True)
        closing.start()
        # SLURM jobs must be cancelled however long that takes; local workers can just be ended.
        closing.join(None if self._jobs else CLOSE_SECONDS)
        if closing.is_alive():
            for pid in processes:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def _close(self) -> None:
        if not self._cluster:
            with suppress(Exception):
                workers = list(self._remotes)
                self._client.run(delivery.release, self._run, workers=workers, on_error="ignore")
        with suppress(Exception):
            self._client.close()
        if self._cluster:
            with suppress(Exception):
                self._cluster.close()


def _local_cluster(workers: int) -> Any:
    security = tls.security("client", "scheduler", "worker") if tls.is_configured() else None
    with dask.config.set({"distributed.nanny.pre-spawn-environ": ONE_THREAD}):
        return distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=LOOPBACK,
            security=security,
            dashboard_address=NO_DASHBOARD,
            scheduler_kwargs={"dashboard": False},
            worker_dashboard_address=NO_DASHBOARD,
            memory_limit=0,  # the runner has already fitted the workers to the memory
            silence_logs=logging.CRITICAL,
        )
