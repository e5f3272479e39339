"""Fits to draws of one size, tested on the rows that they did not see."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rl_tui.engine.core.linalg import Matrix, tall_times
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case
from rl_tui.engine.evaluation import Evaluation
from rl_tui.engine.evaluation.evaluation import noise_for
from rl_tui.engine.evaluation.truth import Rows
from rl_tui.engine.experiments.curve.fits import (
    cost,
    counts,
    fit_all,
    is_softmax,
    outcomes_of,
    request_at,
)
from rl_tui.engine.fits import Fit
from rl_tui.engine.fits.outputs.softmax_path import SoftmaxPath
from rl_tui.engine.fits.smooth.left_out import leave_one_out
from rl_tui.engine.fits.smooth.ridge_path import RidgePath
from rl_tui.engine.labels import LABELS, TrainingSet, draw, judged_metric, judged_scale
from rl_tui.engine.predictors.best_lam import BEST

SECONDS_AN_ENTRY, SECONDS_A_PRODUCT = 1e-9, 1e-10  # of the test rows
# A fit that takes longer is large, so few of its kind are precise enough.
COSTLY_SECONDS, COSTLY_SOFTMAX_SECONDS = 1.5, 0.3
COSTED_CLASSES, LEAST_COST = 10, 0.3  # a softmax fit's cost was measured with so many classes

Path = Callable[[Sequence[float]], list[float]]


@dataclass(frozen=True, eq=False)
class Tested:
    """One repetition's metrics. On a pool it has the places that were tested, and their scores."""

    values: dict[str, float]
    places: Rows | None = None
    scores: Array | None = None
    levels: Array | None = None  # as `Evaluation.of_scores` takes them


class Tester:
    """Of a model, or of labels that measure a fit in their own way."""

    evaluation: Evaluation | None = None

    def __init__(self, case: Case, at: Point) -> None:
        self.case, self.at, self.labels = case, at, LABELS[case.source.labels]
        self.metric, self._request = judged_metric(case.source), request_at(at)
        self.is_softmax = is_softmax(case.source, at)
        self.own_fits: dict[int, Outcome] = {}  # by repetition: those that the run would make too

    @property
    def seconds(self) -> float:
        """The rough cost of one fit and its test. It depends on no clock, so counts repeat."""
        return cost(self.case.source, [self.at]).seconds

    @property
    def is_costly(self) -> bool:
        limit = COSTLY_SOFTMAX_SECONDS if self.is_softmax else COSTLY_SECONDS
        return self.seconds > limit and self._request.loss != "square"

    def draw(self, repetition: int, lam: float) -> Tested | None:
        """None if the fit failed, or the draw left nothing to test on."""
        training = self._training(repetition)
        fit = next(self._fits(training, [lam]))
        return self._tested(training, fit) if fit else None

    def path(self, repetition: int) -> Path:
        """One draw's cost at any λ, so that lower is better; NaN where it has none."""
        training = self._training(repetition)

        def costs(lams: Sequence[float]) -> list[float]:
            fits = self._fits(training, lams)
            return [self._cost(self._tested(training, fit) if fit else None) for fit in fits]

        return costs

    def _cost(self, tested: Tested | None) -> float:
        return judged_scale(self.case.source).cost(
            tested.values[self.metric] if tested else math.nan
        )

    def _training(self, repetition: int) -> TrainingSet:
        return draw(self.case, self.at["n"], repetition, self.at)

    def _fits(self, training: TrainingSet, lams: Sequence[float]) -> Iterator[Fit | None]:
        requests = [replace(self._request, lam=lam) for lam in lams]
        fits = fit_all(self.case, training, requests)
        return (fit if counts(self.case, fit) else None for fit in fits)

    def _tested(self, training: TrainingSet, fit: Fit) -> Tested | None:
        column = fit.theta[..., None] / math.sqrt(self.case.dim), np.asarray(fit.bias)[..., None]
        found = self.labels.measure(self.case, self.at, training, *column)
        return Tested({self.metric: found[self.metric][0]}) if self.metric in found else None


class PoolTester(Tester):
    evaluation: Evaluation

    def __init__(self, case: Case, at: Point, evaluation: Evaluation, most_rows: float) -> None:
        super().__init__(case, at)
        self.evaluation, tested_on = evaluation, evaluation.tested_on
        self.takes_whole_pool = at["n"] == evaluation.split.size
        self._is_ridge = self._request.loss == "square" and not self._request.l1
        # Only at the best λ do a run's own fits wait for these.
        self._keeps_fits = BEST in case.source.lam and not case.source.save_weights
        self._sampled = np.arange(size := tested_on.size)
        most_rows /= max(1 - at["n"] / size, 1e-9)  # some of them will be drawn
        if size > most_rows:
            self._sampled = np.sort(case.rng().choice(size, int(most_rows), replace=False))
        rows = tested_on.usable[self._sampled]
        self._X = tested_on.X if len(rows) == len(tested_on.X) else tested_on.X[rows]

    @property
    def seconds(self) -> float:
        shares = self.labels.class_shares(self.case, self.at)
        outputs = 1 if shares is None else len(shares)
        fit = super().seconds * (
            max(LEAST_COST, outputs / COSTED_CLASSES) if self.is_softmax else 1
        )
        return fit + self._X.size * (SECONDS_AN_ENTRY + SECONDS_A_PRODUCT * outputs)

    def draw(self, repetition: int, lam: float) -> Tested | None:
        training = self._training(repetition)
        if (fit := next(self._fits(training, [lam]))) is None:
            return None
        tested = self._tested(training, fit)
        if self._keeps_fits and repetition < self.case.source.seeds:
            at = self.at | {"lam": lam}
            columns = {name: [x] for name, x in tested.values.items()} if tested else None
            [self.own_fits[repetition]] = outcomes_of(self.case, [at], training, [fit], columns)
        return tested

    def path(self, repetition: int) -> Path:
        if not (self._is_ridge or self.is_softmax):
            return super().path(repetition)
        training = self._training(repetition)
        unseen, scores_at = self._unseen(training), self._scores_along_lam(training)
        places, drawn = self._sampled[unseen], replace(training, X=training.X[:0].copy())

        def costs(lams: Sequence[float]) -> list[float]:
            tables = (_of(each, unseen) for each in scores_at(lams))
            return [
                math.nan if np.isnan(each).any() else self._cost(self._judged(drawn, places, each))
                for each in tables
            ]

        return costs

    def _scores_along_lam(self, training: TrainingSet) -> Callable[[Sequence[float]], Array]:
        learns_bias, shift = self._request.learns_bias, self._request.fixed_bias
        if self.is_softmax:
            softmax = SoftmaxPath(training.X, training.y, learns_bias, training.weights)
            return lambda lams: softmax.scores(self._X, lams)
        Y, outputs = training.y.reshape(self.at["n"], -1) - shift, training.y.shape[1:]
        ridge, (X, origin) = RidgePath(training.X, Y, learns_bias, training.weights), self._light
        return lambda lams: ridge.scores(X, lams, origin).reshape(len(lams), -1, *outputs) + shift

    @cached_property
    def _light(self) -> tuple[Matrix, Array]:
        """The test rows less their mean, and that. Single precision is enough to name a class."""
        origin = np.asarray(self._X.mean(axis=0))
        X = np.asarray(self._X - origin)
        is_enough = self.labels.output != "number" and 1e-15 < np.abs(X).max() < 1e15
        return X.astype(np.float32) if is_enough else X, origin

    def whole_pool(self, lam: float) -> Tested | None:
        """Every row, by a fit that saw neither it nor its group; or the test file's, by one fit."""
        on_test_file = self.draw(0, lam) if self.evaluation.test or self._keeps_fits else None
        if self.own_fits and self.labels.come_with_the_data and not self.at.get("label_noise"):
            self.own_fits = dict.fromkeys(range(self.case.source.seeds), self.own_fits[0])
        if self.evaluation.test:
            return on_test_file
        everything, split = self._training(0), self.evaluation.split
        if (found := self._left_out_singly(everything, lam)) is None:
            found, centre = np.empty((2, *everything.y.shape)), everything.X.mean(axis=0)[None]
            for held in split.folds(self.case.rng(split.size)):
                if (fit := next(self._fits(everything.without(held), [lam]))) is None:
                    return None
                found[0, held] = fit.decision_function(everything.X[held])
                found[1, held] = fit.decision_function(centre)
        return self._judged(everything, np.arange(split.size), *found)

    def _left_out_singly(self, everything: TrainingSet, lam: float) -> Array | None:
        if not self._is_ridge:
            return None
        shift, learns_bias = self._request.fixed_bias, self._request.learns_bias
        X, y, units = everything.X, everything.y - shift, self.evaluation.split.units
        scores = leave_one_out(X, y, lam, learns_bias, everything.weights, units)
        return None if scores is None else scores + shift

    def _tested(self, training: TrainingSet, fit: Fit) -> Tested | None:
        unseen = self._unseen(training)
        scores = _of(tall_times(self._X, fit.theta / math.sqrt(self.case.dim)), unseen) + fit.bias
        return self._judged(training, self._sampled[unseen], scores)

    def _unseen(self, training: TrainingSet) -> Rows:
        """Among the sampled places."""
        assert training.rows is not None
        tested = np.zeros(self.evaluation.tested_on.size, bool)
        tested[self.evaluation.tested_on.tested(training.rows)] = True
        return np.flatnonzero(tested[self._sampled])

    def _judged(
        self, training: TrainingSet, places: Rows, scores: Array, levels: Array | None = None
    ) -> Tested | None:
        assert training.rows is not None
        if not len(places):
            return None
        values = self.evaluation.of_scores(scores, places, noise_for(training.rows), levels)
        return None if math.isnan(values[self.metric]) else Tested(values, places, scores, levels)


def _of(scores: Array, rows: Rows) -> Array:
    """Those rows' scores, still stored class by class."""
    return np.take(scores.T, rows, axis=-1).T


def tester_for(case: Case, at: Point, most_rows: float = math.inf) -> Tester:
    """With `most_rows`, it serves to choose λ, and tests on a fixed sample of a larger pool."""
    if (evaluation := LABELS[case.source.labels].evaluation(case, at)) is None:
        return Tester(case, at)
    if most_rows < math.inf:
        evaluation = evaluation.for_choosing_lam()
    return PoolTester(case, at, evaluation, most_rows)
