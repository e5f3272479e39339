"""Sending data to one Dask worker, in pieces, so that neither end holds a second copy.

`send` runs in the runner. The other functions run on a worker's event loop, and so need no lock.
"""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import threadpoolctl
from numpy.typing import NDArray

import rl_tui
from rl_tui.engine.core.machine import format_bytes
from rl_tui.engine.data import GaussianClusters, Pool, content_key
from rl_tui.runs.executors.base import HELD, ClusterError, hold, warm_up

PIECE_BYTES = 2**22

# In a worker, which several runs may share: what is coming for each run, and who uses each key.
_ARRIVING: dict[str, list[NDArray[np.uint8]]] = {}
_ARRIVED: dict[str, list[NDArray[np.uint8]]] = {}  # the very memory of the held data
_USERS: defaultdict[str, set[str]] = defaultdict(set)


def send(
    data: GaussianClusters | Pool, run: str, call: Callable[..., Any], peer: str | None = None
) -> None:
    """`call(function, *arguments)` runs a function in the worker. One `send` at a time for each.

    The worker copies from `peer`, the address of one that holds the data, if it can.
    """
    arrays: list[pickle.PickleBuffer] = []
    outline = pickle.dumps(data, protocol=5, buffer_callback=arrays.append)
    parts = [memoryview(outline), *(array.raw() for array in arrays)]
    key, sizes = content_key(data), [part.nbytes for part in parts]
    if not call(_expect, run, key, sum(sizes), rl_tui.__version__):
        return
    if not (peer and call(_copy, run, key, peer)):
        call(_make_room, run, sizes)
        for number, start in _pieces(sizes):
            call(_receive, run, number, start, bytes(parts[number][start : start + PIECE_BYTES]))
    call(_assemble, run, key)


def release(run: str) -> None:
    """Drop whatever no other run uses."""
    _ARRIVING.pop(run, None)
    for key, users in list(_USERS.items()):
        users.discard(run)
        if not users:
            del _USERS[key], _ARRIVED[key]
            HELD.pop(key, None)


def _pieces(sizes: list[int]) -> Iterator[tuple[int, int]]:
    for number, size in enumerate(sizes):
        for start in range(0, size, PIECE_BYTES):
            yield number, start


def _expect(run: str, key: str, size: int, version: str, dask_worker: Any) -> bool:
    """Whether the data must be sent. Raises ClusterError if this worker cannot take it."""
    if rl_tui.__version__ != version:
        raise ClusterError(f"it has rl-tui {rl_tui.__version__}, and needs {version}")
    if key in _ARRIVED:
        _USERS[key].add(run)
        return False
    # Dask pauses a worker near its limit until memory is freed, which held data never is.
    limits = dask_worker.memory_manager
    pause = (limits.memory_limit or 0) * (limits.memory_pause_fraction or 0)
    needed = dask_worker.monitor.get_process_memory() + size
    if 0 < pause < needed:
        raise ClusterError(
            f"it would hold {format_bytes(needed)}, and Dask pauses it at {format_bytes(pause)};"
            " raise its --memory-limit"
        )
    return True


def _make_room(run: str, sizes: list[int]) -> None:
    _ARRIVING[run] = [np.empty(size, np.uint8) for size in sizes]


async def _copy(run: str, key: str, peer: str, dask_worker: Any) -> bool:
    """Fetch the data from another worker, and say whether that worked."""

    async def ask(function: Callable[..., Any], *arguments: Any) -> Any:
        request = {"function": pickle.dumps(function), "args": pickle.dumps(arguments)}
        return (await dask_worker.rpc(peer).run(**request))["result"]

    try:
        sizes = await ask(_sizes, key)
        _make_room(run, sizes)
        for number, start in _pieces(sizes):
            _receive(run, number, start, await ask(_piece, key, number, start))
    except (OSError, KeyError):  # it has died, or has been restarted empty
        _ARRIVING.pop(run, None)
        return False
    return True


def _sizes(key: str) -> list[int]:
    return [part.size for part in _ARRIVED[key]]


def _piece(key: str, number: int, start: int) -> NDArray[np.uint8]:
    return _ARRIVED[key][number][start : start + PIECE_BYTES]


def _receive(run: str, number: int, start: int, piece: bytes | NDArray[np.uint8]) -> None:
    _ARRIVING[run][number][start : start + len(piece)] = np.frombuffer(piece, np.uint8)


def _assemble(run: str, key: str) -> None:
    outline, *arrays = _ARRIVING.pop(run)
    hold(pickle.loads(outline.data, buffers=arrays))
    _ARRIVED[key] = [outline, *arrays]
    _USERS[key].add(run)
    warm_up()  # the thread limit reaches only libraries already loaded
    threadpoolctl.threadpool_limits(1)
