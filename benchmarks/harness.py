"""What every benchmark returns, and the clocks that they share."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

T = TypeVar("T")
# Repeated work goes on for this long, since a few milliseconds are at the machine's mercy.
LEAST_SECONDS = 0.15


@dataclass(frozen=True)
class Comparison:
    """One piece of work, done by us and by a peer."""

    work: str
    peer: str
    our_seconds: float
    peer_seconds: float
    our_accuracy: str = ""
    peer_accuracy: str = ""
    # The least acceptable `ratio`. "At most twice the peer's time" is 0.5.
    target: float | None = None
    # The peer was stopped before it finished, so the ratio is a lower bound.
    at_least: bool = False

    @property
    def ratio(self) -> float:
        """How many times as fast as the peer we are."""
        return self.peer_seconds / self.our_seconds

    @property
    def missed(self) -> bool:
        return self.target is not None and self.ratio < self.target


@dataclass(frozen=True)
class Timed(Generic[T]):
    value: T
    seconds: float


def cpu_time(work: Callable[[], T], repeats: int = 1) -> Timed[T]:
    """The median CPU time of this process: for one-thread work, and steady on a busy machine."""
    return _timed(work, repeats, time.process_time)


def wall_time(work: Callable[[], T], repeats: int = 1) -> Timed[T]:
    """The median elapsed time: for work in other processes, or on several cores."""
    return _timed(work, repeats, time.perf_counter)


def geometric_mean(work: str, cells: Sequence[Comparison], target: float | None) -> Comparison:
    """One row whose times, and so whose ratio, are the geometric means of the cells'."""
    return Comparison(
        work,
        cells[0].peer,
        statistics.geometric_mean(cell.our_seconds for cell in cells),
        statistics.geometric_mean(cell.peer_seconds for cell in cells),
        target=target,
        at_least=any(cell.at_least for cell in cells),
    )


def overall(
    work: str, cells: Sequence[Comparison], mean: float | None, worst: float | None
) -> list[Comparison]:
    """The geometric mean and the worst cell, with their targets."""
    least = min(cells, key=lambda cell: cell.ratio)
    return [
        replace(
            geometric_mean(f"{work}, geometric mean of {len(cells)}", cells, mean),
            peer="the fastest in each cell",
        ),
        replace(least, work=f"worst: {least.work}", target=worst),
    ]


def _timed(work: Callable[[], T], repeats: int, clock: Callable[[], float]) -> Timed[T]:
    times: list[float] = []
    while len(times) < repeats or (repeats > 1 and sum(times) < LEAST_SECONDS):
        start = clock()
        value = work()
        times.append(clock() - start)
    return Timed(value, statistics.median(times))
