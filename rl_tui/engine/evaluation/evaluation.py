"""A pool's split, weights and metrics, at one point."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from rl_tui.engine.core.block_rows import BlockRows, is_large
from rl_tui.engine.core.linalg import Matrix
from rl_tui.engine.core.results import grouped
from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.metrics import Metric
from rl_tui.engine.evaluation.splits import Split, TestFile
from rl_tui.engine.evaluation.truth import Rows, Truth
from rl_tui.engine.theory import Prediction

# A theory draws as many pairs as make this many scores: fewer for metrics that nobody asked for.
SCORES, UNASKED_SCORES, MOST_PAIRS = 2e6, 2e5, 128
# Over the outputs, since a mean over many classes is steady.
FEWEST_PAIRS, FEWEST_IN_ALL = 4, 32


@dataclass(frozen=True, eq=False)
class Evaluation:
    split: Split
    truth: Truth  # by the split's places, as are the weights
    weights: Array | None
    metrics: tuple[Metric, ...]  # the first is the one that λ and the answers go by
    test: tuple[TestFile, Truth] | None = None

    @property
    def tested_on(self) -> Split | TestFile:
        return self.test[0] if self.test else self.split

    @property
    def tested_truth(self) -> Truth:
        return self.test[1] if self.test else self.truth

    def for_choosing_lam(self) -> "Evaluation":
        """By one metric, and blind to a test file."""
        return replace(self, metrics=self.metrics[:1], test=None)

    def of_scores(
        self, scores: Array, places: Rows, rng: np.random.Generator, levels: Array | None = None
    ) -> dict[str, float]:
        """NaN for a metric that these rows leave undefined.

        Where rows were scored by different fits, `levels` holds each one's fit's mean score.
        """
        truth = self.tested_truth[places]
        aligned = scores
        if levels is not None and any(metric.compares_rows for metric in self.metrics):
            aligned = levelled(scores, levels)
        return {
            metric.name: metric.expected(aligned if metric.compares_rows else scores, truth, rng)
            for metric in self.metrics
        }

    def of_fits(self, drawn: Rows, thetas: Array, biases: Array) -> dict[str, Array]:
        """A column for each metric, with an entry for each x·θ + b along the arrays' last axis."""
        if not len(places := self.tested_on.tested(drawn)):
            return {}
        fits = self._scores_of(places, thetas, biases)
        found = [self.of_scores(each, places, noise_for(drawn)) for each in fits]
        return {name: np.array([each[name] for each in found]) for name in found[0]}

    def _scores_of(self, places: Rows, thetas: Array, biases: Array) -> Iterable[Array]:
        X, rows = self.tested_on.X, self.tested_on.usable[places]
        if biases.ndim == 2 and is_large(len(X), len(thetas), len(biases)):
            return map(BlockRows(X, rows).times, np.moveaxis(thetas, -1, 0), biases.T)
        # One pass over the shared rows, rather than a private copy of those that are held out.
        scores = np.asarray(X @ thetas.reshape(len(thetas), -1))
        return np.moveaxis(scores[rows].reshape(-1, *biases.shape) + biases, -1, 0)

    def of_theory(self, theory: Prediction, test: Matrix | None = None) -> Prediction:
        """With every metric. `test` holds the test file's rows, in the theory's coordinates."""
        if theory.scores is None:
            return theory
        known = {
            metric.name: None if self.test else metric.closed_form(theory, self.truth)
            for metric in self.metrics
        }
        drawn, spread = self._by_draws(
            theory, [x for x in self.metrics if known[x.name] is None], test
        )
        values = theory.values | {name: x for name, x in known.items() if x is not None} | drawn
        if not self.test:
            spread = theory.pool_sem.get("test_mse", 0.0) * math.sqrt(self.split.size)
        return replace(theory, values=values, pool_sem=self._sems(values, spread))

    def _by_draws(
        self, theory: Prediction, metrics: list[Metric], test: Matrix | None
    ) -> tuple[dict[str, float], float]:
        """Their means over draws of the scores, and the spread of a test file's losses."""
        law, truth, rng = theory.scores, self.tested_truth, np.random.default_rng(0)
        assert law is not None
        asked = self.test or any(each is self.metrics[0] or not each.is_usual for each in metrics)
        K = law.m.shape[1]
        wanted = (SCORES if asked else UNASKED_SCORES) / len(truth) / K
        fewest = max(FEWEST_PAIRS if asked or K < FEWEST_IN_ALL else 1, FEWEST_IN_ALL // K)
        pairs = int(np.clip(wanted, fewest, MOST_PAIRS))
        totals, losses = dict.fromkeys((each.name for each in metrics), 0.0), np.zeros(len(truth))
        for aligned, alike in grouped(metrics, lambda x: x.compares_rows and not self.test).items():
            for chance, scores in (law.aligned() if aligned else law).draws(pairs, test):
                losses += chance * truth.losses(scores) if self.test else 0.0
                for metric in alike:
                    totals[metric.name] += chance * metric.expected(scores, truth, rng)
        return totals, float(losses.std())

    def _sems(self, values: dict[str, float], spread: float) -> dict[str, float]:
        """Since the rows are a sample. `spread` is that of their squared errors."""
        sems = {}
        for metric in self.metrics:
            cost, count = metric.scale.cost(values[metric.name]), self.count(metric)
            if metric.is_rate:
                sems[metric.name] = rate_sem(cost, count)
            elif metric.perfect is not None and values.get("test_mse"):
                sems[metric.name] = cost * spread / values["test_mse"] / math.sqrt(count)
        return sems

    def count(self, metric: Metric) -> float:
        """The independent rows that this metric rests on."""
        return metric.count(self.tested_truth) * self.tested_on.independent / self.tested_on.size

    def baseline(self, metric: Metric) -> float:
        truth = self.tested_truth
        return metric.expected(truth.constant_scores(), truth, np.random.default_rng(0))


def levelled(scores: Array, levels: Array) -> Array:
    """As if all their fits had one mean score. A class that a fit never saw stays at −∞."""
    known = np.isfinite(levels)
    means = levels.sum(axis=0, dtype=float, where=known) / np.maximum(known.sum(axis=0), 1)
    shifts = np.subtract(levels, means, out=np.zeros_like(scores), where=known)
    return np.subtract(scores, shifts, out=shifts)


def rate_sem(rate: float, count: float) -> float:
    """No error among some rows is no certainty, so it counts as about one."""
    rate = min(max(rate, 1 / (count + 1)), count / (count + 1))
    return math.sqrt(rate * (1 - rate) / count)


def noise_for(drawn: Rows) -> np.random.Generator:
    """For the noisy test labels of one draw, which all its fits share."""
    return np.random.default_rng([len(drawn), int(drawn.sum()), int(drawn @ drawn)])
