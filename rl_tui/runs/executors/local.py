"""Local worker processes.

`ProcessPoolExecutor` does not serve: it cannot stop a running task, one killed worker breaks the
whole pool, and its workers import the user's script again.
"""

import queue
import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import Any

from rl_tui.engine.data import GaussianClusters, Pool
from rl_tui.engine.data.pool import map_pool
from rl_tui.engine.data.test_file.rows import map_test_rows
from rl_tui.runs.executors.base import (
    WorkerLostError,
    Workers,
    child_environment,
    hold,
    python_command,
)

Call = tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]


def _hold_mapped(descriptor: int, outline: dict[str, Any]) -> None:
    hold(map_pool(descriptor, outline))


def _hold_both_mapped(
    descriptor: int, test_descriptor: int, outline: dict[str, Any], test_outline: dict[str, Any]
) -> None:
    hold(map_pool(descriptor, outline | {"test": map_test_rows(test_descriptor, test_outline)}))


class _Process:
    def __init__(self, log: Path | None) -> None:
        ours, theirs = socket.socketpair()
        with theirs, (log or Path("/dev/null")).open("ab") as output:
            self._popen = subprocess.Popen(
                [*python_command("rl_tui.runs.executors.worker"), str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno()],
                env=child_environment(),
                process_group=0,  # Ctrl-C is the runner's to handle
            )
        self._connection = Connection(ours.detach())
        self.data_sent = 0

    def give(self, data: GaussianClusters | Pool) -> None:
        # The open files rather than their names, which `cache clear` may have removed.
        if not (isinstance(data, Pool) and data.opened):
            self.call((hold, (data,), {}))
        elif data.test and data.test.opened:
            outlines = (data.outline() | {"test": None}, data.test.outline())
            descriptors = [data.opened.descriptor, data.test.opened.descriptor]
            self.call((_hold_both_mapped, outlines, {}), descriptors)
        else:
            self.call((_hold_mapped, (data.outline(),), {}), [data.opened.descriptor])
        self.data_sent += 1

    def call(self, call: Call, descriptors: Sequence[int] = ()) -> Any:
        """The worker's copies of `descriptors` become the call's first arguments."""
        try:
            self._connection.send(len(descriptors))
            for descriptor in descriptors:
                send_handle(self._connection, descriptor, self._popen.pid)
            self._connection.send(call)
            value, error = self._connection.recv()
        except (EOFError, OSError):
            code = self.kill()
            how = f"signal {signal.Signals(-code).name}" if code < 0 else f"exit code {code}"
            raise WorkerLostError(f"its worker died ({how})") from None
        if error is not None:
            raise error
        return value

    def kill(self) -> int:
        self._popen.kill()
        return self._popen.wait()

    def close(self) -> None:
        self.kill()
        self._connection.close()
        if self._popen.stdin:
            self._popen.stdin.close()


class LocalWorkers(Workers):
    """One thread tends each worker. Workers start when first needed, and again after dying."""

    def __init__(self, count: int, log: Path | None = None) -> None:
        self._count, self._log = count, log
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Call] | None] = queue.SimpleQueue()
        self._data: list[GaussianClusters | Pool] = []
        self._processes: list[_Process] = []
        self._lock = threading.Lock()
        self._closed = False
        for _ in range(count):
            threading.Thread(target=self._tend, daemon=True).start()

    @property
    def slots(self) -> int:
        return self._count

    def share(self, data: GaussianClusters | Pool) -> None:
        self._data.append(data)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        with self._lock:
            if self._closed:
                raise RuntimeError("the workers have been shut down")
            self._jobs.put((future, (fn, args, kwargs)))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            self._closed = True
            for _ in range(self._count):
                self._jobs.put(None)
            for process in self._processes:
                process.kill()

    def _start(self) -> _Process:
        with self._lock:
            if self._closed:
                raise WorkerLostError("the run was stopped")
            self._processes.append(_Process(self._log))
            return self._processes[-1]

    def _tend(self) -> None:
        process = None
        while job := self._jobs.get():
            future, call = job
            if not future.set_running_or_notify_cancel():
                continue
            try:
                process = process or self._start()
                for data in self._data[process.data_sent :]:
                    process.give(data)
                future.set_result(process.call(call))
            except Exception as error:
                if process and isinstance(error, WorkerLostError):
                    process.close()
                    process = None
                future.set_exception(error)
        if process:
            with suppress(OSError):
                process.close()
