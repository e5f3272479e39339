"""A point's test error by fits, with as many repetitions as make it precise."""

import math
from typing import Any

import numpy as np

from rl_tui.engine.core.packing import pack_singles
from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Case
from rl_tui.engine.evaluation.truth import ClassTruth, Truth
from rl_tui.engine.experiments.curve.held_out import PoolTester, Tested, tester_for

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


class Measurement:
    """`metric` is the one whose precision counts."""

    def __init__(self, metric: str, truth: Truth | None = None) -> None:
        self.metric, self._truth = metric, truth
        self.repetitions: list[dict[str, float]] = []  # empty where a fit failed or had no test
        self._tests, self._losses, self._margins = np.zeros((3, len(truth) if truth else 0))
        self._named = np.zeros(len(truth.shares) if isinstance(truth, ClassTruth) else 0, int)

    @property
    def found(self) -> list[float]:
        return [values[self.metric] for values in self.repetitions if values]

    @property
    def mean(self) -> float:
        return float(np.mean(self.found))

    @property
    def sem(self) -> float:
        """0 for the one pass over a whole pool."""
        count = len(self.found)
        return float(np.std(self.found, ddof=1)) / math.sqrt(count) if count > 1 else 0.0

    def add(self, tested: Tested | None) -> None:
        self.repetitions.append(tested.values if tested else {})
        if not (tested and self._truth) or tested.places is None or tested.scores is None:
            return
        places, truth = tested.places, self._truth[tested.places]
        self._tests[places] += 1
        self._losses[places] += truth.losses(tested.scores)
        if isinstance(truth, ClassTruth):
            self._margins[places] += truth.margins(tested.scores)
            self._named += np.bincount(truth.named(tested.scores), minlength=len(self._named))

    def stored(self) -> dict[str, Any]:
        """As a result's details hold it. A row that was never tested has NaN."""
        names = dict.fromkeys(name for values in self.repetitions for name in values)
        kept: dict[str, Any] = {
            "values": {name: [values.get(name) for values in self.repetitions] for name in names}
        }
        if (truth := self._truth) is None:
            return kept
        tests, tested = np.where(self._tests, self._tests, np.nan), self._tests > 0
        losses = self._losses / tests
        gains = (truth.losses(truth.constant_scores()) - losses)[tested]
        kept |= {"spread": losses[tested].std(), "gain_spread": gains.std()}
        if isinstance(truth, ClassTruth):
            kept["named"] = self._named
            kept["row_errors"] = pack_singles(losses)
            kept["row_margins"] = pack_singles(self._margins / tests)
        return kept


def measure(case: Case, at: Point) -> Measurement:
    """Its repetitions are the run's own, and go on beyond `seeds`."""
    tester = tester_for(case, at)
    measured = Measurement(tester.metric, tester.evaluation.truth if tester.evaluation else None)
    if isinstance(tester, PoolTester) and tester.takes_whole_pool:
        measured.add(tester.whole_pool(at["lam"]))
        return measured
    most = int(np.clip(MOST_SECONDS / tester.seconds, FEWEST_REPETITIONS, MOST_REPETITIONS))
    wanted = max(LEAST_SAMPLES / at["n"], NO_WAIT / tester.seconds)
    due = np.clip(wanted, FEWEST_REPETITIONS, min(MOST_FOR_RARE_EVENTS, most))
    while len(measured.repetitions) < due:
        for repetition in range(len(measured.repetitions), math.ceil(due)):
            measured.add(tester.draw(repetition, at["lam"]))
        if measured.found and measured.sem:
            excess = measured.sem / precision(tester.metric, measured.mean)
            due = min(most, len(measured.repetitions) * min(excess**2, 2))
    return measured
