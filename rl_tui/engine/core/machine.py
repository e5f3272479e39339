"""The cores and memory that this process may use, within every limit that is set on it."""

import math
import os
import resource
import timeit
from collections.abc import Iterator
from functools import cache
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
# Operations a second in a product of matrices, on a core for which the estimates hold.
REFERENCE_RATE, TRIAL_SIZE = 1.1e11, 300


def available_cores() -> int:
    """The cores allowed by the affinity mask, by SLURM, and by every CPU quota above us."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    # Not every site binds a job to the cores that it was given.
    if (given := os.environ.get("SLURM_CPUS_PER_TASK", "")).isdecimal():
        cores = min(cores, int(given))
    for group in _groups("cpu"):
        quota = _numbers(group / "cpu.max") or (
            _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        )
        if len(quota) == 2:
            cores = min(cores, math.ceil(quota[0] / quota[1]))
    return max(cores, 1)


def available_memory() -> int:
    """The bytes that can still be allocated, on the machine and in every cgroup above us."""
    import psutil

    free = int(psutil.virtual_memory().available)
    for group in _groups("memory"):
        for limit in _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes"):
            free = min(free, limit - _unreclaimable(group))
    return max(free, 0)


def address_space() -> float:
    """The bytes that `ulimit -v` still lets us allocate or map. It binds each process alone."""
    import psutil

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY:
        return math.inf
    return max(limit - int(psutil.Process().memory_info().vms), 0)


def process_memory() -> int:
    """The bytes that this one process can still allocate."""
    return int(min(available_memory(), address_space()))


@cache
def slowness() -> float:
    """How many times as long work takes here as our estimates of it say, by a short trial."""
    import numpy as np
    from threadpoolctl import threadpool_limits

    matrix = np.ones((TRIAL_SIZE, TRIAL_SIZE))
    with threadpool_limits(1, "blas"):
        seconds = min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=40))
    return seconds * REFERENCE_RATE / (2 * TRIAL_SIZE**3)


def format_bytes(size: float) -> str:
    from rich.filesize import decimal

    return decimal(int(size)) if size < 1e21 else "over a billion TB"


def _groups(controller: str) -> Iterator[Path]:
    """Our cgroup and its ancestors, in version 1 or 2: a scheduler's limit may sit on any."""
    for line in _text(MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root = CGROUPS / controller if controllers else CGROUPS
            own = Path(name.lstrip("/"))
            yield from (root / part for part in (own, *own.parents))


def _unreclaimable(group: Path) -> int:
    # The usage counter includes the page cache, which the kernel gives back on demand.
    counters = dict(line.split() for line in _text(group / "memory.stat").splitlines())
    return int(counters.get("anon", counters.get("total_rss", 0)))


def _numbers(path: Path) -> list[int]:
    """The counts in a control file; "max" and "-1", which mean no limit, are left out."""
    return [int(word) for word in _text(path).split() if word.isdigit()]


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
