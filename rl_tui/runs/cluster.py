"""Dask workers: a local cluster, an existing scheduler, or SLURM jobs. No disk need be shared."""

import logging
import os
import secrets
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import dask
import distributed
import threadpoolctl

import rl_tui
from rl_tui.engine.data import GaussianModel, Pool
from rl_tui.engine.errors import InputError
from rl_tui.engine.experiments.base import content_key
from rl_tui.engine.session import Slurm
from rl_tui.runs.executor import HELD, ClusterError, Workers, hold
from rl_tui.runs.slurm import start_cluster
from rl_tui.threads import ONE_THREAD

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10
CLOSE_SECONDS = 1.0
CENSUS_SECONDS = 1.0

# In a worker: how many runs use each piece of data.
_USERS: Counter[str] = Counter()


class _Delivery(distributed.WorkerPlugin):
    """The scheduler keeps a plugin and hands it once to each worker, whenever that joins."""

    def __init__(self, data: GaussianModel | Pool) -> None:
        self.data, self.version = data, rl_tui.__version__

    def setup(self, worker: Any) -> None:
        import scipy.linalg  # noqa: F401 (the thread limit reaches only libraries already loaded)

        if rl_tui.__version__ != self.version:
            raise RuntimeError(f"a worker has rl-tui {rl_tui.__version__}, not {self.version}")
        threadpoolctl.threadpool_limits(1)
        hold(self.data)
        _USERS[content_key(self.data)] += 1

    def teardown(self, worker: Any) -> None:
        _USERS[content_key(self.data)] -= 1
        if _USERS[content_key(self.data)] <= 0:
            HELD.pop(content_key(self.data), None)


class DaskWorkers(Workers):
    def __init__(self, where: str | Slurm, local_workers: int) -> None:
        self._local = where == "local"
        self._cluster = None
        self._deliveries: list[str] = []
        self._census = (-CENSUS_SECONDS, 0)
        try:
            if isinstance(where, Slurm):
                self._cluster = start_cluster(where)
            elif self._local:
                self._cluster = _local_cluster(local_workers)
            self._client = distributed.Client(
                self._cluster or where, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach or start the cluster: {error}", "cluster") from None
        self._executor = self._client.get_executor(pure=False)

    @property
    def slots(self) -> int:
        if time.monotonic() - self._census[0] > CENSUS_SECONDS:
            try:
                threads = sum(self._client.nthreads().values())
            except Exception as error:
                raise ClusterError(f"lost the Dask scheduler: {error}") from None
            self._census = (time.monotonic(), threads)
        return self._census[1]

    def share(self, data: GaussianModel | Pool) -> None:
        name = f"rl-tui-{secrets.token_hex(8)}"
        self._deliveries.append(name)
        # Workers of a local cluster map the one cached pool, like any local worker.
        whole = data.in_memory() if isinstance(data, Pool) and not self._local else data
        try:
            self._client.register_plugin(_Delivery(whole), name=name)
        except Exception as error:
            raise ClusterError(
                f"the workers cannot take the data ({error!r}); each needs this version of rl-tui"
            ) from None

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = self._executor.submit(fn, *args, **kwargs)
        return future

    def is_lost(self, error: BaseException) -> bool:
        return isinstance(error, distributed.KilledWorker)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        nannies = list(self._cluster.workers.values()) if self._cluster and self._local else []
        processes = [nanny.pid for nanny in nannies if nanny.pid]
        closing = threading.Thread(target=self._close, daemon=True)
        closing.start()
        # SLURM jobs must be cancelled however long that takes; local workers can just be ended.
        closing.join(CLOSE_SECONDS if self._local or not self._cluster else None)
        if closing.is_alive():
            for pid in processes:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def _close(self) -> None:
        with suppress(Exception):
            for name in () if self._cluster else self._deliveries:
                self._client.unregister_worker_plugin(name)
        with suppress(Exception):
            self._client.close()
        if self._cluster:
            with suppress(Exception):
                self._cluster.close()


def _local_cluster(workers: int) -> Any:
    with dask.config.set({"distributed.nanny.pre-spawn-environ": ONE_THREAD}):
        return distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            worker_dashboard_address=f"{LOOPBACK}:0",
            memory_limit=0,  # the runner has already fitted the workers to the memory
            silence_logs=logging.CRITICAL,
        )
