"""Fits to a pool, which also give each tested row its scores."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from rl_tui.engine.core.block_rows import BlockRows
from rl_tui.engine.core.linalg import Matrix, tall_times
from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case
from rl_tui.engine.evaluation import Evaluation
from rl_tui.engine.evaluation.evaluation import noise_for
from rl_tui.engine.evaluation.truth import Rows
from rl_tui.engine.experiments.curve.fits import (
    outcomes_of,
)
from rl_tui.engine.experiments.curve.held_out.tester import Path, Tested, Tester
from rl_tui.engine.fits import Fit
from rl_tui.engine.fits.outputs.softmax_path import SoftmaxPath
from rl_tui.engine.fits.smooth.left_out import leave_one_out
from rl_tui.engine.fits.smooth.ridge_path import RidgePath
from rl_tui.engine.labels import TrainingSet
from rl_tui.engine.predictors.best_lam import BEST

SECONDS_AN_ENTRY, SECONDS_A_PRODUCT = 1e-9, 1e-10  # of the test rows
COSTED_CLASSES, LEAST_COST = 10, 0.3  # a softmax fit's cost was measured with so many classes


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

    @cached_property
    def _X(self) -> Array:
        tested_on = self.evaluation.tested_on
        rows = tested_on.usable[self._sampled]
        return tested_on.X if len(rows) == len(tested_on.X) else tested_on.X[rows]

    @property
    def seconds(self) -> float:
        shares = self.labels.class_shares(self.case, self.at)
        outputs = 1 if shares is None else len(shares)
        fit = super().seconds * (
            max(LEAST_COST, outputs / COSTED_CLASSES) if self.is_softmax else 1
        )
        entries = len(self._sampled) * self.case.dim
        return fit + entries * (SECONDS_AN_ENTRY + SECONDS_A_PRODUCT * outputs)

    def _drawn(self, repetition: int, lam: float, training: TrainingSet, fit: Fit) -> Tested | None:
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
        places, drawn = self._sampled[unseen], training.rows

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
            found = np.empty_like(everything.y), np.empty_like(everything.y)
            centre = BlockRows(split.X, split.usable).average(None)[None]
            for held in split.folds(self.case.rng(split.size)):
                if (fit := next(self._fits(everything.without(held), [lam]))) is None:
                    return None
                found[0][held] = fit.decision_function(everything.samples[held])
                found[1][held] = fit.decision_function(centre)
        return self._judged(everything.rows, np.arange(split.size), *found)

    def _left_out_singly(self, everything: TrainingSet, lam: float) -> tuple[Array, Array] | None:
        if not self._is_ridge:
            return None
        shift, learns_bias = self._request.fixed_bias, self._request.learns_bias
        X, y, units = everything.samples, everything.y, self.evaluation.split.units
        found = leave_one_out(
            X, y - shift if shift else y, lam, learns_bias, everything.weights, units
        )
        return (found[0] + shift, found[1] + shift) if found and shift else found

    def _tested(self, training: TrainingSet, fit: Fit) -> Tested | None:
        unseen = self._unseen(training)
        return self._judged(training.rows, self._sampled[unseen], self._scores(fit, unseen))

    def _scores(self, fit: Fit, unseen: Rows) -> Array:
        scores = tall_times(self._X, fit.theta / math.sqrt(self.case.dim))
        return np.asarray(_of(scores, unseen) + fit.bias)

    def _unseen(self, training: TrainingSet) -> Rows:
        """Among the sampled places."""
        assert training.rows is not None
        tested = np.zeros(self.evaluation.tested_on.size, bool)
        tested[self.evaluation.tested_on.tested(training.rows)] = True
        return np.flatnonzero(tested[self._sampled])

    def _judged(
        self, drawn: Rows | None, places: Rows, scores: Array, levels: Array | None = None
    ) -> Tested | None:
        assert drawn is not None
        if not len(places):
            return None
        values = self.evaluation.of_scores(scores, places, noise_for(drawn), levels)
        return None if math.isnan(values[self.metric]) else Tested(values, places, scores, levels)


def _of(scores: Array, rows: Rows) -> Array:
    """Those rows' scores, still stored class by class."""
    return np.take(scores.T, rows, axis=-1).T
