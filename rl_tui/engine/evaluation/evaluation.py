"""A pool's split, weights and metrics, at one point."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.metrics import Metric
from rl_tui.engine.evaluation.splits import Split
from rl_tui.engine.evaluation.truth import Rows, Truth
from rl_tui.engine.theory.pools.scores import ScoreLaw


@dataclass(frozen=True, eq=False)
class Evaluation:
    split: Split
    truth: Truth  # by the split's places, as are the weights
    weights: Array | None
    metrics: tuple[Metric, ...]

    def of_scores(self, scores: Array, places: Rows, rng: np.random.Generator) -> dict[str, float]:
        """NaN for a metric that these rows leave undefined."""
        truth = self.truth[places]
        return {metric.name: metric.expected(scores, truth, rng) for metric in self.metrics}

    def of_fits(self, drawn: Rows, thetas: Array, biases: Array) -> dict[str, Array]:
        """A column for each metric, with an entry for each x·θ + b along the arrays' last axis."""
        if not len(places := self.split.tested(drawn)):
            return {}
        # One pass over the shared pool, rather than a private copy of the held-out rows.
        scores = np.asarray(self.split.pool.rows @ thetas.reshape(len(thetas), -1))
        scores = scores[self.split.usable[places]].reshape(-1, *biases.shape) + biases
        fits = np.moveaxis(scores, -1, 0)
        found = [self.of_scores(each, places, noise_for(drawn)) for each in fits]
        return {name: np.array([each[name] for each in found]) for name in found[0]}

    def of_theory(self, law: ScoreLaw, known: Collection[str]) -> dict[str, float]:
        """The metrics that have no closed form among `known`, as means over draws of the scores."""
        totals = {metric: 0.0 for metric in self.metrics if metric.name not in known}
        rng = np.random.default_rng(0)
        for chance, scores in law.draws(64) if totals else ():
            for metric in totals:
                totals[metric] += chance * metric.expected(scores, self.truth, rng)
        return {metric.name: total for metric, total in totals.items()}

    def baseline(self, metric: Metric) -> float:
        return metric.expected(self.truth.constant_scores(), self.truth, np.random.default_rng(0))


def noise_for(drawn: Rows) -> np.random.Generator:
    """For the noisy test labels of one draw, which all its fits share."""
    return np.random.default_rng([len(drawn), int(drawn.sum()), int(drawn @ drawn)])
