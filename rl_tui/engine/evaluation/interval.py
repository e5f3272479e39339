"""How well a metric that was measured on some rows is known for fresh data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rl_tui.engine.evaluation.evaluation import rate_sem
from rl_tui.engine.evaluation.scale import Scale
from rl_tui.engine.fits.certificate import GAP

Z = 1.645  # of a 90% interval
CLEARLY = 2.33  # the standard errors by which a fit clearly beats the baseline: the 99% point
# A model's metric is already that of fresh data, as if on this many rows.
ENDLESS = 1e12
MEAN_LOSSES = ("test_error", "test_mse")


@dataclass(frozen=True)
class Evidence:
    """One metric at one point. Its numbers are costs on its scale, so lower is better."""

    scale: Scale
    cost: float
    baseline: float | None
    fits_sem: float
    count: float  # of independent rows
    rows_sem: float  # as those rows show it; 0 if that is not known
    paired_sem: float  # of the baseline less the cost, which share their rows
    left_out: bool  # whether the rows that test one fit train the others

    @classmethod
    def of(
        cls,
        row: Mapping[str, Any],
        value: float,
        scale: Scale,
        stored: Mapping[str, Any],
        left_out: bool,
    ) -> "Evidence":
        """`stored` is the point's result."""
        metric, measured = row["metric"], stored.get("details", {}).get("measured", {})
        count = measured.get("counts", {}).get(metric, ENDLESS)
        rows_sem, paired = measured.get("sems", {}).get(metric, 0.0), math.inf
        if metric in MEAN_LOSSES and "spread" in measured:
            rows_sem = measured["spread"] / math.sqrt(count) if metric == "test_mse" else 0.0
            paired = measured["gain_spread"] / math.sqrt(count)
        baseline = measured.get("baselines", {}).get(metric, stored["values"].get("baseline"))
        costs = scale.cost(value), None if baseline is None else scale.cost(baseline)
        return cls(scale, *costs, row["sem"] or 0.0, count, rows_sem, paired, left_out)

    @property
    def sem(self) -> float:
        """Because the rows are a sample."""
        floor = rate_sem(self.cost, self.count) if self.scale.is_rate else 0.0
        return max(self.rows_sem, floor)

    @property
    def interval(self) -> tuple[float, float]:
        """Of the metric's own values."""
        widening = math.sqrt(self.dependence)
        if self.scale.is_rate:
            count = self.count * (rate_sem(self.cost, self.count) / self.sem / widening) ** 2
            costs = _wilson(self.cost, count, self.fits_sem)
        else:
            half = Z * math.hypot(widening * self.sem, self.fits_sem)
            costs = self.cost - half, self.cost + half
            if self.scale.perfect is not None and self.cost > 0:  # squares have a long upper tail
                factor = math.exp(min(half / self.cost, 50))
                costs = self.cost / factor, self.cost * factor
        low, high = sorted(map(self.scale.value, costs))
        return low, high

    @property
    def clear(self) -> float:
        """The cost below which a fit clearly beats the baseline."""
        if self.baseline is None:
            return math.inf
        is_rate, size = self.scale.is_rate, abs(self.baseline)
        alone = rate_sem(self.baseline, self.count) if is_rate else self.rows_sem
        one_row = (1.0 if is_rate else size) / self.count
        sem = max(min(alone, self.paired_sem), one_row, GAP * size)
        return self.baseline - CLEARLY * math.sqrt(1 + self.left_out) * math.hypot(
            sem, self.fits_sem
        )

    @property
    def dependence(self) -> float:
        """Left-out rows depend on each other: by 2 in variance, where x tells nothing."""
        if not self.left_out:
            return 1.0
        known = self.scale.perfect is not None and self.baseline
        return 1 + (min(1.0, self.cost / self.baseline) if known and self.baseline else 1.0)


def _wilson(rate: float, count: float, sem: float) -> tuple[float, float]:
    """Wilson's interval, which holds at 0 too, widened by the fits' own standard error."""
    rate = min(max(rate, 0.0), 1.0)
    centre = (count * rate + Z**2 / 2) / (count + Z**2)
    half = Z * math.sqrt(count * rate * (1 - rate) + Z**2 / 4) / (count + Z**2)
    below, above = rate - (centre - half), centre + half - rate
    low, high = rate - math.hypot(below, Z * sem), rate + math.hypot(above, Z * sem)
    return max(round(low, 12), 0.0), min(high, 1.0)
