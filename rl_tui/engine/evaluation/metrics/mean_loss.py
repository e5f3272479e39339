"""The test error and the test MSE. Both are means over rows, so noisy labels need no draw."""

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.metrics.base import Metric
from rl_tui.engine.evaluation.truth import ClassTruth, SeveralClasses, Truth, TwoClasses


class _MeanLoss(Metric):
    perfect, is_usual = 0.0, True

    def expected(self, scores: Array, truth: Truth, rng: np.random.Generator) -> float:
        return float(truth.losses(scores).mean())

    def by_row(self, scores: Array, truth: Truth) -> Array:
        return truth.losses(scores)


class TestError(_MeanLoss):
    """A tie is an error, as it is in training."""

    name = "test_error"
    is_rate = True

    def value(self, scores: Array, labels: Array) -> float:
        return float(errors(scores, labels).mean())

    def why_not_for(self, truth: Truth) -> str | None:
        return needs_classes(truth)


class TestMse(_MeanLoss):
    name = "test_mse"

    def value(self, scores: Array, labels: Array) -> float:
        return float(np.mean((scores - labels) ** 2))

    def why_not_for(self, truth: Truth) -> str | None:
        return needs_targets(truth)


def errors(scores: Array, labels: Array) -> Array:
    """1 for each row that these scores get wrong, and else 0."""
    if scores.ndim == 1:
        return TwoClasses((labels + 1) / 2).losses(scores)
    return SeveralClasses(labels.astype(np.int64), scores.shape[1]).losses(scores)


def needs_classes(truth: Truth) -> str | None:
    return None if isinstance(truth, ClassTruth) else "it needs classes"


def needs_targets(truth: Truth) -> str | None:
    return "it needs real targets" if isinstance(truth, ClassTruth) else None
