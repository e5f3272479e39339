"""What a forecast says of a target, and of what holds the user back."""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from rl_tui.engine.evaluation.scale import Scale
from rl_tui.engine.forecast.result import Forecast

# Of the cost, the share that the forecast's last n removes.
SMALL_GAIN, LARGE_GAIN = 0.1, 0.25


class Limit(StrEnum):
    LABELS = "labels"
    BOTH = "both"
    FEATURES = "features"


def limited_by(now: float, then: float) -> Limit | None:
    """From the costs at N and at the forecast's last n. None for a perfect fit."""
    if now <= 0:
        return None
    gain = 1 - then / now
    return (
        Limit.LABELS if gain >= LARGE_GAIN else Limit.FEATURES if gain < SMALL_GAIN else Limit.BOTH
    )


def outlook(forecast: Forecast, scale: Scale, missed_target: float | None) -> dict[str, Any]:
    """As fields of an `Answer`."""
    costs = [scale.cost(value) for value in forecast.value]
    limit = limited_by(costs[0], costs[-1])
    found = {"limited_by": limit and limit.value, "best_possible": forecast.limit}
    if missed_target is None:
        return found
    target, ends = scale.cost(missed_target), (forecast.low, forecast.high)
    best, worst = sorted([scale.cost(value) for value in end] for end in ends)
    return found | {
        "forecast_n": first_n(forecast.n, costs, target),
        "forecast_n_low": first_n(forecast.n, best, target),
        "forecast_n_high": first_n(forecast.n, worst, target),
        "out_of_reach": forecast.limit is not None and target < scale.cost(forecast.limit),
    }


def first_n(sizes: Sequence[int], costs: Sequence[float], target: float) -> int | None:
    """At which the cost meets the target. Between two sizes, it is linear in log n."""
    if (k := next((k for k, cost in enumerate(costs) if cost <= target), None)) is None:
        return None
    if k == 0:
        return sizes[0]
    share = (costs[k - 1] - target) / (costs[k - 1] - costs[k])
    return min(sizes[k], math.ceil(sizes[k - 1] * (sizes[k] / sizes[k - 1]) ** share))
