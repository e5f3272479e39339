"""Fits to draws of one size, tested on the rows that they did not see."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, Pool
from rl_tui.engine.experiments.curve import fits as curve_fits
from rl_tui.engine.fits import Fit
from rl_tui.engine.fits.smooth.closed_forms import RidgePath, leave_one_out
from rl_tui.engine.labels import LABELS, TrainingSet, draw
from rl_tui.engine.labels.truth import Mask, Rows

# The whole pool is cut into as many folds as make about this many training rows, within bounds.
FOLD_ROWS, FEWEST_FOLDS, MOST_FOLDS = 20_000, 10, 60
SECONDS_AN_ENTRY, SECONDS_A_PRODUCT = 1e-9, 1e-10  # of the test rows


@dataclass(frozen=True, eq=False)
class Tested:
    """One repetition's error. On a pool it has the tested rows, among those that the labels use."""

    error: float
    rows: Rows | None = None
    scores: Array | None = None


class Tester:
    """With `most_rows`, it tests on a fixed sample of a larger pool."""

    def __init__(self, case: Case, at: Point, most_rows: float = math.inf) -> None:
        self.case, self.at, self.labels = case, at, LABELS[case.source.labels]
        self.truth, self._request = self.labels.truth(case, at), curve_fits.request_at(at)
        self.is_ridge = self._request.loss == "square" and not self._request.l1
        self._usable = self._sampled = np.empty(0, np.intp)
        self._X = np.empty((0, case.dim))
        if isinstance(pool := case.data, Pool):
            self._usable = self._sampled = self.labels.usable_rows(case, pool)
            if len(self._usable) > most_rows:
                self._sampled = np.sort(case.rng().choice(self._usable, int(most_rows), False))
            self._X = pool.rows if len(self._sampled) == pool.size else pool.rows[self._sampled]

    @property
    def takes_whole_pool(self) -> bool:
        return bool(self.at["n"] == len(self._usable))

    @property
    def seconds(self) -> float:
        """The rough cost of one fit and its test. It depends on no clock, so counts repeat."""
        shares = self.labels.class_shares(self.case, self.at)
        classes = 1 if shares is None else len(shares)
        test = self._X.size * (SECONDS_AN_ENTRY + SECONDS_A_PRODUCT * classes)
        return curve_fits.cost(self.case.source, [self.at]).seconds + test

    def draw(self, repetition: int, lam: float) -> Tested | None:
        """None if the fit failed, or the draw left nothing to test on."""
        training = draw(self.case, self.at["n"], repetition, self.at)
        return self._tested(training, next(self._fits(training, [lam])))

    def path(self, repetition: int) -> Callable[[Sequence[float]], list[float]]:
        """One draw's errors at any λ; ∞ where it has none."""
        training = draw(self.case, self.at["n"], repetition, self.at)

        def by_fits(lams: Sequence[float]) -> list[float]:
            tested = (self._tested(training, fit) for fit in self._fits(training, lams))
            return [each.error if each else math.inf for each in tested]

        if not (truth := self.truth) or not self.is_ridge:
            return by_fits
        unseen, rows = self._unseen(training)
        shift, outputs = self._request.fixed_bias, training.y.shape[1:]
        Y = training.y.reshape(self.at["n"], -1) - shift
        path = RidgePath(training.X, Y, self._request.learns_bias)

        def in_closed_form(lams: Sequence[float]) -> list[float]:
            scores = (x[unseen].reshape(-1, *outputs) + shift for x in path.scores(self._X, lams))
            return [float(truth.losses(each, rows).mean()) for each in scores]

        return in_closed_form if len(rows) else by_fits

    def whole_pool(self, lam: float) -> Tested | None:
        """Every row, by a fit that saw neither it nor its group."""
        if self.truth is None:
            return None
        everything = draw(self.case, self.at["n"], 0, self.at)
        rows, scores = np.arange(len(everything.X)), self._left_out_singly(everything, lam)
        if scores is None:
            scores = np.empty(everything.y.shape)
            for held in self._folds():
                rest = replace(everything, X=everything.X[~held], y=everything.y[~held])
                if (fit := next(self._fits(rest, [lam]))) is None:
                    return None
                scores[held] = fit.decision_function(everything.X[held])
        return Tested(float(self.truth.losses(scores, rows).mean()), rows, scores)

    def _left_out_singly(self, everything: TrainingSet, lam: float) -> Array | None:
        if not self.is_ridge or self._groups() is not None:
            return None
        shift, learns_bias = self._request.fixed_bias, self._request.learns_bias
        scores = leave_one_out(everything.X, everything.y - shift, lam, learns_bias)
        return None if scores is None else scores + shift

    def _groups(self) -> Rows | None:
        groups = self.case.data.groups
        return None if groups is None else np.unique(groups[self._usable], return_inverse=True)[1]

    def _folds(self) -> Iterator[Mask]:
        size, groups = len(self._usable), self._groups()
        groups = np.arange(size) if groups is None else groups
        count = min(groups.max() + 1, int(np.clip(FOLD_ROWS / size, FEWEST_FOLDS, MOST_FOLDS)))
        folds = (self.case.rng(size).permutation(groups.max() + 1) % count)[groups]
        return (folds == fold for fold in range(count))

    def _fits(self, training: TrainingSet, lams: Sequence[float]) -> Iterator[Fit | None]:
        requests = [replace(self._request, lam=lam) for lam in lams]
        fits = curve_fits.fit_all(self.case, training, requests)
        return (fit if curve_fits.counts(self.case, fit) else None for fit in fits)

    def _tested(self, training: TrainingSet, fit: Fit | None) -> Tested | None:
        if fit is None:
            return None
        theta = fit.theta / math.sqrt(self.case.dim)
        if self.truth is None:
            column = theta[..., None], np.asarray(fit.bias)[..., None]
            found = self.labels.measure(self.case, self.at, training, *column)
            return Tested(found[self.labels.metric][0]) if self.labels.metric in found else None
        unseen, rows = self._unseen(training)
        if not len(rows):
            return None
        scores = np.asarray(self._X @ theta)[unseen] + fit.bias
        return Tested(float(self.truth.losses(scores, rows).mean()), rows, scores)

    def _unseen(self, training: TrainingSet) -> tuple[Mask, Rows]:
        """Among the sampled rows, and as places among the usable ones."""
        assert isinstance(self.case.data, Pool)
        unseen = ~training.touches(self.case.data)[self._sampled]
        return unseen, np.searchsorted(self._usable, self._sampled[unseen])
