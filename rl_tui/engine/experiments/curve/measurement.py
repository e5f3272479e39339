"""A point's test metrics by fits, with as many repetitions as make them precise."""

import math
from typing import Any

import numpy as np

from rl_tui.engine.core.packing import pack_singles
from rl_tui.engine.core.reasons import FEWEST_IN_A_CLASS
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case
from rl_tui.engine.evaluation import Evaluation
from rl_tui.engine.evaluation.bootstrap import replicates, spread_of
from rl_tui.engine.evaluation.truth import ClassTruth, Rows
from rl_tui.engine.experiments.curve.held_out import PoolTester, Tested, Tester, tester_for
from rl_tui.engine.labels import judged_metric, judged_scale

# Small draws differ by rare events, such as a missing class, which a few would not show.
LEAST_SAMPLES, FEWEST_REPETITIONS, MOST_FOR_RARE_EVENTS = 4_000, 8, 60
FEWEST_IF_COSTLY = 3
MOST_REPETITIONS, MOST_SECONDS = 1_000, 20.0
NO_WAIT = 0.04  # seconds of fits that are always worth it
CONFUSIONS = 10


class Measurement:
    """`metric` is the one whose precision counts."""

    def __init__(self, metric: str, evaluation: Evaluation | None = None) -> None:
        self.metric = metric
        self.own_fits: dict[int, Outcome] = {}  # as a `Tester` has them
        self.repetitions: list[dict[str, float]] = []  # empty where a fit failed or had no test
        self._rows = _RowTally(evaluation) if evaluation else None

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
        if tested and self._rows:
            self._rows.add(tested)

    def stored(self, is_last: bool) -> dict[str, Any]:
        """As a result's details hold it. The last point of a curve has what its answer needs."""
        names = dict.fromkeys(name for values in self.repetitions for name in values)
        values = {name: [each.get(name) for each in self.repetitions] for name in names}
        return {"values": values} | (self._rows.stored(is_last) if self._rows else {})


class _RowTally:
    """What the repetitions made of each row that they were tested on."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation, self._truth = evaluation, evaluation.tested_truth
        self._tests, self._losses, self._margins = np.zeros((3, len(self._truth)))
        classes = len(self._truth.shares) if isinstance(self._truth, ClassTruth) else 0
        self._confusion = np.zeros((classes, classes), int)  # a row's class, and the one named
        self._first: Tested | None = None

    def add(self, tested: Tested) -> None:
        assert tested.places is not None and tested.scores is not None
        self._first = self._first or tested
        places, truth = tested.places, self._truth[tested.places]
        self._tests[places] += 1
        self._losses[places] += truth.losses(tested.scores)
        if isinstance(truth, ClassTruth):
            self._margins[places] += truth.margins(tested.scores)
            np.add.at(self._confusion, (truth.codes, truth.named(tested.scores)), 1)

    def stored(self, is_last: bool) -> dict[str, Any]:
        """A row that was never tested has NaN."""
        evaluation, truth, first = self._evaluation, self._truth, self._first
        tests, tested = np.where(self._tests, self._tests, np.nan), self._tests > 0
        losses = self._losses / tests
        gains = (truth.losses(truth.constant_scores()) - losses)[tested]
        units = evaluation.tested_on.units[tested]
        kept: dict[str, Any] = {"spread": _spread(losses[tested], units)}
        kept["gain_spread"] = _spread(gains, units)
        kept["counts"] = {each.name: evaluation.count(each) for each in evaluation.metrics}
        kept["baselines"] = {each.name: evaluation.baseline(each) for each in evaluation.metrics}
        if is_last and first and first.scores is not None and first.places is not None:
            kept |= self._bootstrapped(first.scores, first.places, first.levels)
        if isinstance(truth, ClassTruth):
            kept |= self._by_class()
            if not evaluation.test:
                kept["row_errors"] = pack_singles(losses)
                kept["row_margins"] = pack_singles(self._margins / tests)
        return kept

    def _bootstrapped(self, scores: Array, places: Rows, levels: Array | None) -> dict[str, Any]:
        """From one fit's scores, scaled to all the rows. The replicates pair two curves."""
        evaluation, scaled = self._evaluation, math.sqrt(len(places) / len(self._truth))
        samples = replicates(evaluation, scores, places, levels)
        sems = {name: scaled * sem for name, each in samples.items() if (sem := spread_of(each))}
        paired = samples[evaluation.metrics[0].name]
        return {"sems": sems, "replicates": [float(f"{scaled * x:.6g}") for x in paired]}

    def _by_class(self) -> dict[str, Any]:
        """A confusion is a class, the class named, and that share of the first one's tests."""
        confusion, tests = self._confusion.copy(), self._confusion.sum(axis=1)
        recalls = confusion.diagonal() / np.where(tests, tests, np.nan)
        np.fill_diagonal(confusion, 0)
        commonest = np.argsort(-confusion, axis=None, kind="stable")[:CONFUSIONS]
        pairs = zip(*np.unravel_index(commonest, confusion.shape), strict=True)
        return {
            "named": self._confusion.sum(axis=0),
            "recalls": recalls,
            "confusions": [(a, b, confusion[a, b] / tests[a]) for a, b in pairs if confusion[a, b]],
        }


def _spread(values: Array, units: Rows) -> float:
    """Over the root of the groups' effective count, it is their mean's standard error.

    Few groups cannot show how alike their rows are, so those are taken to be fully alike.
    """
    sizes = np.bincount(units)
    if len(values) ** 2 < FEWEST_IN_A_CLASS * (sizes @ sizes):
        return float(values.std())
    totals = np.bincount(units, values - values.mean())
    return math.sqrt(totals @ totals / (sizes @ sizes))


def measure(case: Case, at: Point) -> Measurement:
    """Its repetitions are the run's own, and go on beyond `seeds`."""
    tester = tester_for(case, at)
    measured = Measurement(judged_metric(case.source), tester.evaluation)
    if isinstance(tester, PoolTester) and tester.takes_whole_pool:
        measured.add(tester.whole_pool(at["lam"]))
    else:
        _repeat(tester, measured)
    measured.own_fits = tester.own_fits
    return measured


def fewest_on_a_large_pool(seeds: int) -> int:
    """Each repetition is tested on so many rows that the run's own will do."""
    return int(np.clip(seeds, FEWEST_IF_COSTLY, FEWEST_REPETITIONS))


def _repeat(tester: Tester, measured: Measurement) -> None:
    at, scale = tester.at, judged_scale(tester.case.source)
    fewest = FEWEST_IF_COSTLY if tester.is_costly else FEWEST_REPETITIONS
    if tester.is_large:
        fewest = min(fewest, fewest_on_a_large_pool(tester.case.source.seeds))
    most = int(np.clip(MOST_SECONDS / tester.seconds, fewest, MOST_REPETITIONS))
    wanted = max(LEAST_SAMPLES / at["n"], NO_WAIT / tester.seconds)
    due = np.clip(wanted, fewest, min(MOST_FOR_RARE_EVENTS, most))
    while len(measured.repetitions) < due:
        for repetition in range(len(measured.repetitions), math.ceil(due)):
            measured.add(tester.draw(repetition, at["lam"]))
        if measured.found and measured.sem:
            excess = measured.sem / scale.precision(measured.mean)
            due = min(most, len(measured.repetitions) * min(excess**2, 2))
