"""Sending data to one Dask worker, in pieces, so that neither end holds a second copy.

`send` runs in the runner. The other functions run in the worker, one after another on its event
loop, and so need no lock.
"""

import pickle
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import threadpoolctl
from numpy.typing import NDArray

import rl_tui
from rl_tui.engine.data import GaussianModel, Pool
from rl_tui.engine.experiments.base import content_key
from rl_tui.engine.resources import format_bytes
from rl_tui.runs.executor import HELD, ClusterError, hold, warm_up

PIECE_BYTES = 2**22

# In a worker, which several runs may share: what is on its way, and which runs use what it holds.
_ARRIVING: dict[str, list[NDArray[np.uint8]]] = {}
_USERS: defaultdict[str, set[str]] = defaultdict(set)


def send(data: GaussianModel | Pool, run: str, call: Callable[..., Any]) -> None:
    """`call(function, *arguments)` runs a function in the worker. One `send` at a time for each."""
    arrays: list[pickle.PickleBuffer] = []
    outline = pickle.dumps(data, protocol=5, buffer_callback=arrays.append)
    parts = [memoryview(outline), *(array.raw() for array in arrays)]
    key = content_key(data)
    if not call(_expect, run, key, [part.nbytes for part in parts], rl_tui.__version__):
        return
    for number, part in enumerate(parts):
        for start in range(0, part.nbytes, PIECE_BYTES):
            call(_receive, run, number, start, bytes(part[start : start + PIECE_BYTES]))
    call(_assemble, run, key)


def release(run: str) -> None:
    """Drop whatever no other run uses."""
    _ARRIVING.pop(run, None)
    for key, users in list(_USERS.items()):
        users.discard(run)
        if not users:
            del _USERS[key]
            HELD.pop(key, None)


def _expect(run: str, key: str, sizes: list[int], version: str, dask_worker: Any) -> bool:
    """Make room for the data, and say whether it must be sent."""
    if rl_tui.__version__ != version:
        raise ClusterError(f"it has rl-tui {rl_tui.__version__}, and needs {version}")
    if key in HELD:
        _USERS[key].add(run)
        return False
    # Dask pauses a worker near its limit until memory is freed, which held data never is.
    limits = dask_worker.memory_manager
    pause = (limits.memory_limit or 0) * (limits.memory_pause_fraction or 0)
    needed = dask_worker.monitor.get_process_memory() + sum(sizes)
    if 0 < pause < needed:
        raise ClusterError(
            f"it would hold {format_bytes(needed)}, and Dask pauses it at {format_bytes(pause)};"
            " raise its --memory-limit"
        )
    _ARRIVING[run] = [np.empty(size, np.uint8) for size in sizes]
    return True


def _receive(run: str, number: int, start: int, piece: bytes) -> None:
    _ARRIVING[run][number][start : start + len(piece)] = np.frombuffer(piece, np.uint8)


def _assemble(run: str, key: str) -> None:
    outline, *arrays = _ARRIVING.pop(run)
    hold(pickle.loads(outline.data, buffers=arrays))
    _USERS[key].add(run)
    warm_up()  # the thread limit reaches only libraries already loaded
    threadpoolctl.threadpool_limits(1)
