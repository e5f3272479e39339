"""What the runner needs of an executor beyond `concurrent.futures`, and what its workers hold."""

import os
import sys
from abc import ABC, abstractmethod
from concurrent.futures import Executor, Future

from rl_tui.engine.core.results import Result
from rl_tui.engine.data import GaussianClusters, Pool, content_key
from rl_tui.engine.planning.tasks import Task, perform
from rl_tui.threads import ONE_THREAD

# Else glibc returns each large array to the system, and the next fit faults its pages in again.
KEEP_FREED_MEMORY = dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(2**27))
# numpy and scipy each have a pool of threads. An idle one must sleep, not spin beside the other.
SLEEP_WHEN_IDLE = {"OPENBLAS_THREAD_TIMEOUT": "18"}

# In a worker: the data that it has been sent, by fingerprint.
HELD: dict[str, GaussianClusters | Pool] = {}


class WorkerLostError(RuntimeError):
    """The worker died before it finished the task."""


class ClusterError(RuntimeError):
    """The cluster can take no more work; the run can be resumed."""


class Workers(Executor, ABC):
    """`shutdown` does not wait for running tasks: it ends them."""

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many tasks can run at once just now."""

    @property
    def waiting_for(self) -> str:
        """While there is no slot: what would bring one, in words; empty until that is known."""
        return ""

    @abstractmethod
    def share(self, data: GaussianClusters | Pool) -> None:
        """Let tasks use `data`, on any worker, present or future. None is sent it twice."""

    def perform(self, task: Task) -> Future[list[Result]]:
        """Start a task in a free slot. It raises WorkerLostError if its worker dies."""
        return self.submit(perform_held, task)


def hold(data: GaussianClusters | Pool) -> None:
    HELD[content_key(data)] = data


def warm_up() -> None:
    """Load what nearly every task needs, while the runner is still loading the data."""
    import scipy.linalg
    import scipy.special  # noqa: F401


def perform_held(task: Task) -> list[Result]:
    if task.fingerprint not in HELD:
        raise WorkerLostError("its worker was restarted")
    if task.threads == 1:
        return perform(task, HELD[task.fingerprint])
    from threadpoolctl import threadpool_limits

    warm_up()  # only the libraries that are loaded get the limit
    with threadpool_limits(task.threads, "blas"):
        return perform(task, HELD[task.fingerprint])


def python_command(module: str) -> list[str]:
    return [sys.executable, "-P", "-m", module]


def child_environment() -> dict[str, str]:
    """A child imports exactly what we do, on one BLAS thread."""
    paths = (path or os.getcwd() for path in sys.path)  # noqa: PTH109
    inherited = KEEP_FREED_MEMORY | SLEEP_WHEN_IDLE | dict(os.environ)
    return inherited | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(paths)}
