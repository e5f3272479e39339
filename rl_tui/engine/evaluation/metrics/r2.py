"""The share of the targets' variance that a fit explains."""

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.metrics.base import Metric
from rl_tui.engine.evaluation.metrics.mean_loss import needs_targets
from rl_tui.engine.evaluation.truth import Truth
from rl_tui.engine.theory import Prediction


class R2(Metric):
    name, title = "r2", "R²"
    summary = "1 − the test MSE over the variance of the test rows' targets."
    higher_is_better, perfect, is_usual = True, 1.0, True

    def value(self, scores: Array, labels: Array) -> float:
        return 1 - float(np.mean((scores - labels) ** 2)) / float(labels.var())

    def why_not_for(self, truth: Truth) -> str | None:
        return needs_targets(truth)

    def closed_form(self, theory: Prediction, truth: Truth) -> float | None:
        return 1 - theory.values["test_mse"] / float(truth.losses(truth.constant_scores()).mean())
