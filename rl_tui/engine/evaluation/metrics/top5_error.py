"""The error of a fit that may name five classes."""

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.metrics.base import Metric
from rl_tui.engine.evaluation.truth import ClassTruth, Truth

TOP = 5


class Top5Error(Metric):
    name, title = "top5_error", "top-5 error"
    summary = "The share of rows whose class is not among the five of highest score."
    perfect, is_rate, is_usual = 0.0, True, True

    def value(self, scores: Array, labels: Array) -> float:
        """A tie goes against the row, as in the test error."""
        own = scores[np.arange(len(labels)), labels.astype(np.intp)]
        return float(np.mean(np.count_nonzero(scores >= own[:, None], axis=1) > TOP))

    def why_not_for(self, truth: Truth) -> str | None:
        many = isinstance(truth, ClassTruth) and len(truth.shares) > TOP
        return None if many else f"it needs more than {TOP} classes"
