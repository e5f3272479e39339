"""Statistics over a point's repetitions, and how many of them it is due."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from rl_tui.engine.core.results import AVERAGED, Result
from rl_tui.engine.experiments.options import SourceOptions


def mean_and_std(samples: Sequence[float]) -> tuple[float, float | None]:
    """The standard deviation has ddof 1. Exact sums make both independent of the order."""
    mean = math.fsum(samples) / len(samples)
    if len(samples) < 2:
        return mean, None
    return mean, math.sqrt(
        math.fsum([(x - mean) * (x - mean) for x in samples]) / (len(samples) - 1)
    )


def statistics_of(samples: Sequence[float]) -> dict[str, Any]:
    """As the columns of a summary's row. Empty if there are no samples."""
    if not samples:
        return {}
    mean, std = mean_and_std(samples)
    sem = None if std is None else std / math.sqrt(len(samples))
    return {"mean": mean, "std": std, "sem": sem, "seeds": len(samples)}


def due(source: SourceOptions, metric: str, fits: Mapping[int | str, Result]) -> int:
    """The repetitions that a point should have, given those it has.

    With a target, the count grows in rounds that look only at repetitions 0 to count − 1, so it
    does not depend on the workers, on the order of arrival, or on interruptions.
    """
    count = source.seeds
    while source.target_sem and count < source.max_seeds and all(k in fits for k in range(count)):
        averaged = (fits[k]["values"] for k in range(count) if fits[k]["status"] in AVERAGED)
        samples = [found[metric] for found in averaged if metric in found]
        if not samples:
            break
        _, std = mean_and_std(samples)
        needed = 2 * count if std is None else count / len(samples) * (std / source.target_sem) ** 2
        if needed <= count:
            break
        count = math.ceil(min(needed, 2 * count, source.max_seeds))
    return count
