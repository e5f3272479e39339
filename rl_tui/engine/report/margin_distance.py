"""How far simulated margins lie from a theory's. docs/margins.md has the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from rl_tui.engine.core.results import Point
from rl_tui.engine.experiments.margins.histogram import Histogram, cumulative
from rl_tui.engine.report.verdict import (
    AGREES,
    DEVIATES,
    FEWEST_TO_AGREE,
    FEWEST_TO_DEVIATE,
    TOO_FEW,
)

# The chance that noise alone makes a histogram deviate. It is shared among as many places as a
# cumulative share has that vary independently.
FALSE_ALARMS, PLACES = 0.01, 4
FINITE_SIZE = 1.0  # times 1/min(n, p)
# Agreement is claimed only if this distance would have shown.
COARSEST = 0.05
UNEXPLAINED = dict.fromkeys(("cause", "advice", "explained_by"))


@dataclass(frozen=True)
class Distance:
    """Kolmogorov's, from the fits' mean distribution to a theory's."""

    gap: float  # the fits' share up to `margin`, less the theory's, where they differ most
    margin: float
    noise: float | None  # what the repetitions' scatter explains; None if they are too few
    allowance: float  # what finite size explains
    repetitions: int

    @property
    def value(self) -> float:
        return abs(self.gap)

    @property
    def limit(self) -> float | None:
        return None if self.noise is None else min(self.noise + self.allowance, 1.0)

    def verdict(self) -> dict[str, Any]:
        word, message = self._judged()
        found = {"verdict": word, "message": message, "distance": self.value, "limit": self.limit}
        return found | {"at": self.margin, "gap": self.gap} | UNEXPLAINED

    def _judged(self) -> tuple[str, str]:
        limit, size = self.limit, f"at a distance of {self.value:.4f}"
        if limit is not None and self.value > limit:
            more = "more" if self.gap > 0 else "fewer"
            where = f"the fits have {more} margins below {self.margin:.3g}"
            return DEVIATES, f"{size}, over the limit of {limit:.4f}: {where}"
        if limit is None or self.noise is None or self.repetitions < FEWEST_TO_AGREE:
            return TOO_FEW, f"to tell, each point needs {FEWEST_TO_AGREE} or more"
        if limit > COARSEST:
            vain = "but more would not help: at this n and p, " if self.allowance > COARSEST else ""
            return TOO_FEW, f"{vain}a distance of {limit:.2g} would go unseen"
        excused = ", which only finite size excuses" if self.value > self.noise else ""
        return AGREES, f"{size}{excused}; the limit is {limit:.4f}"


def distance_between(
    fits: Sequence[Histogram], theory: Histogram, at: Point, blur: float
) -> Distance:
    """The margins of one fit depend on each other, so only the repetitions tell the noise."""
    h, table = cumulative([theory, *fits])
    gaps, count, noise = table[1:] - table[0], len(fits), None
    if count >= FEWEST_TO_DEVIATE:
        t = -float(scipy.special.stdtrit(count - 1, FALSE_ALARMS / (2 * PLACES)))
        noise = t * float(gaps.std(axis=0, ddof=1).max()) / math.sqrt(count)
    mean = gaps.mean(axis=0)
    worst, allowance = np.argmax(np.abs(mean)), blur + FINITE_SIZE / min(at["n"], at["dim"])
    return Distance(float(mean[worst]), float(h[worst]) + 0.0, noise, allowance, count)
