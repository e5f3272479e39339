"""A point's test error by fits, with as many repetitions as make it precise."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rl_tui.engine.core.packing import pack_singles
from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Case
from rl_tui.engine.experiments.curve.held_out import Tested, Tester
from rl_tui.engine.labels.truth import ClassTruth, Truth

# The standard error that is sought: of an error rate, and as shares of a small rate and of an MSE.
RATE_SEM, FINEST_RATE_SEM, RATE_SHARE, MSE_SHARE = 0.005, 0.002, 0.1, 0.02
# Small draws differ by rare events, such as a missing class, which a few would not show.
LEAST_SAMPLES, FEWEST_REPETITIONS, MOST_FOR_RARE_EVENTS = 4_000, 8, 60
MOST_REPETITIONS, MOST_SECONDS = 1_000, 20.0
NO_WAIT = 0.04  # seconds of fits that are always worth it


def precision(metric: str, error: float) -> float:
    """The standard error that a measurement of this error aims at."""
    if metric == "test_mse":
        return MSE_SHARE * error
    return min(RATE_SEM, max(RATE_SHARE * error, FINEST_RATE_SEM))


@dataclass
class Measurement:
    truth: Truth | None
    errors: list[float | None] = field(default_factory=list)  # by repetition

    def __post_init__(self) -> None:
        size = len(self.truth.constant_losses()) if self.truth else 0
        self._tests, self._losses, self._margins = np.zeros((3, size))
        self._named: Any = 0

    @property
    def found(self) -> list[float]:
        return [error for error in self.errors if error is not None]

    @property
    def mean(self) -> float:
        return float(np.mean(self.found))

    @property
    def sem(self) -> float:
        """0 for the one pass over a whole pool."""
        count = len(self.found)
        return float(np.std(self.found, ddof=1)) / math.sqrt(count) if count > 1 else 0.0

    def add(self, tested: Tested | None) -> None:
        self.errors.append(float(tested.error) if tested else None)
        if tested is None or tested.rows is None or tested.scores is None or not self.truth:
            return
        self._tests[tested.rows] += 1
        self._losses[tested.rows] += self.truth.losses(tested.scores, tested.rows)
        if isinstance(self.truth, ClassTruth):
            # A class that is missing from the draw has a score of −∞.
            margins = self.truth.margins(tested.scores, tested.rows)
            self._margins[tested.rows] += np.clip(margins, -1e30, 1e30)
            self._named += self.truth.named(tested.scores)

    def stored(self) -> dict[str, Any]:
        """As a result's details hold it. A row that was never tested has NaN."""
        if self.truth is None:
            return {"errors": self.errors}
        tests, tested = np.where(self._tests, self._tests, np.nan), self._tests > 0
        losses = self._losses / tests
        gains = (self.truth.constant_losses() - losses)[tested]
        kept = {"errors": self.errors, "spread": losses[tested].std(), "gain_spread": gains.std()}
        if isinstance(self.truth, ClassTruth):
            kept["named"] = self._named
            kept["row_errors"] = pack_singles(losses)
            kept["row_margins"] = pack_singles(self._margins / tests)
        return kept


def measure(case: Case, at: Point) -> Measurement:
    """Its repetitions are the run's own, and go on beyond `seeds`."""
    tester = Tester(case, at)
    measured = Measurement(tester.truth)
    if tester.takes_whole_pool:
        measured.add(tester.whole_pool(at["lam"]))
        return measured
    most = int(np.clip(MOST_SECONDS / tester.seconds, FEWEST_REPETITIONS, MOST_REPETITIONS))
    wanted = max(LEAST_SAMPLES / at["n"], NO_WAIT / tester.seconds)
    due = np.clip(wanted, FEWEST_REPETITIONS, min(MOST_FOR_RARE_EVENTS, most))
    while len(measured.errors) < due:
        for repetition in range(len(measured.errors), math.ceil(due)):
            measured.add(tester.draw(repetition, at["lam"]))
        if measured.found and measured.sem:
            excess = measured.sem / precision(tester.labels.metric, measured.mean)
            due = min(most, len(measured.errors) * min(excess**2, 2))
    return measured
