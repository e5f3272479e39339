"""What a metric declares."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np

from rl_tui.engine.core.options import Part
from rl_tui.engine.core.quantities import Quantity
from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.scale import Scale
from rl_tui.engine.evaluation.truth import Truth
from rl_tui.engine.theory import Prediction


class Metric(Part, ABC):
    """One number from a fit's scores on the rows that it did not see.

    It needs a `name` and `value`. Its theory is its mean over the scores that a pool's predicts.
    """

    higher_is_better = False
    perfect: float | None = None  # its best possible value
    is_rate = False  # whether it falls short of that by a share of some rows or pairs
    compares_rows = False  # whether it sets one row's score against another's, as a ranking does
    is_usual = False  # whether it is measured unasked, wherever it suits the labels

    @abstractmethod
    def value(self, scores: Array, labels: Array) -> float:
        """With two classes, a score a row, and labels of ±1. With K classes, n × K scores, and
        labels of 0 … K − 1. With real targets, a prediction and a target a row."""

    def why_not_for(self, truth: Truth) -> str | None:
        """Why it says nothing of such labels."""
        return None

    def expected(self, scores: Array, truth: Truth, rng: np.random.Generator) -> float:
        """NaN where these rows leave it undefined, as one class alone does an AUC."""
        try:
            return float(self.value(*truth.for_a_metric(scores, rng)))
        except (ValueError, ZeroDivisionError):
            return math.nan

    def by_row(self, scores: Array, truth: Truth) -> Array | None:
        """Each row's own value, if it is their mean. That spares a bootstrap most of its work."""
        return None

    def closed_form(self, theory: Prediction, truth: Truth) -> float | None:
        """Its theory on a pool's own rows, where that needs no draws of the scores."""
        return theory.values.get(self.name)

    def count(self, truth: Truth) -> float:
        """The rows that it rests on. A rate's variance is the binomial's at this many."""
        return len(truth)

    @property
    def scale(self) -> Scale:
        return Scale(self.higher_is_better, self.perfect, self.is_rate)

    @property
    def quantities(self) -> Mapping[str, Quantity]:  # type: ignore[override]
        return {self.name: Quantity(self.title or self.name.replace("_", " "), self.summary)}
