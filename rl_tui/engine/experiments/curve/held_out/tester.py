"""One size of draw on any data: its fits, and what they score."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case
from rl_tui.engine.evaluation import Evaluation
from rl_tui.engine.evaluation.truth import Rows
from rl_tui.engine.experiments.curve.fits import (
    cost,
    counts,
    fit_all,
    is_softmax,
    request_at,
)
from rl_tui.engine.fits import Fit
from rl_tui.engine.labels import LABELS, TrainingSet, draw, judged_metric, judged_scale

# A fit that takes longer is large, so few of its kind are precise enough.
COSTLY_SECONDS, COSTLY_SOFTMAX_SECONDS = 1.5, 0.3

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
    is_large = False  # whether its pool is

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
        return self._drawn(repetition, lam, training, fit) if fit else None

    def _drawn(self, repetition: int, lam: float, training: TrainingSet, fit: Fit) -> Tested | None:
        return self._tested(training, fit)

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
