"""How a metric's values are read: which way is better, and what is a fine difference."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# The standard error that fits aim at: for a rate, and as shares of a small rate and of an MSE.
RATE_SEM, FINEST_RATE_SEM, RATE_SHARE, MSE_SHARE = 0.005, 0.002, 0.1, 0.02


@dataclass(frozen=True)
class Scale:
    higher_is_better: bool = False
    perfect: float | None = None  # the best value that there can be, if it is known
    is_rate: bool = False  # it falls short of that by a share of some rows or pairs

    def cost(self, value: float) -> float:
        """Lower is better, and 0 is perfect if anything is."""
        gap = value - (self.perfect or 0.0)
        return -gap if self.higher_is_better else gap

    def value(self, cost: float) -> float:
        return (self.perfect or 0.0) + (-cost if self.higher_is_better else cost)

    def precision(self, value: float) -> float:
        """The standard error that a measurement of this value aims at."""
        size = abs(self.cost(value))
        if not self.is_rate and (self.perfect is not None or size > 1):
            return MSE_SHARE * size
        return min(RATE_SEM, max(RATE_SHARE * size, FINEST_RATE_SEM))

    @classmethod
    def stored(cls, facts: Mapping[str, Any], metric: str) -> "Scale | None":
        """That of a metric that is not ours, which a stored run may have to do without."""
        found = facts.get("scales", {}).get(metric)
        return None if found is None else cls(**found)
