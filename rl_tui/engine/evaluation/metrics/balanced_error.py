"""The error with every class counted alike."""

import math

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.metrics.base import Metric
from rl_tui.engine.evaluation.metrics.mean_loss import errors, needs_classes
from rl_tui.engine.evaluation.truth import ClassTruth, Rows, Truth
from rl_tui.engine.theory import Prediction


class BalancedError(Metric):
    name = "balanced_error"
    summary = "The mean over the classes of each one's own error: 1 − the balanced accuracy."
    perfect, is_rate, is_usual = 0.0, True, True

    def value(self, scores: Array, labels: Array) -> float:
        return _mean_over_classes(errors(scores, labels), labels)

    def why_not_for(self, truth: Truth) -> str | None:
        return needs_classes(truth)

    def closed_form(self, theory: Prediction, truth: Truth) -> float | None:
        if isinstance(truth, ClassTruth) and truth.is_certain and theory.row_errors is not None:
            return _mean_over_classes(theory.row_errors, truth.codes)
        return None

    def count(self, truth: Truth) -> float:
        return balanced_count(truth)


def balanced_count(truth: Truth) -> float:
    """As many rows, in equal classes, would fix a mean over the classes as well."""
    assert isinstance(truth, ClassTruth)
    rows = len(truth) * truth.shares[truth.shares > 0]
    return float(len(rows) ** 2 / np.sum(1 / rows))


def _mean_over_classes(by_row: Array, labels: Array | Rows) -> float:
    codes = np.maximum(labels, 0).astype(np.intp)  # −1 is the class 0 of two
    rows, totals = np.bincount(codes), np.bincount(codes, by_row)
    present = rows > 0
    return float(np.mean(totals[present] / rows[present])) if present.sum() > 1 else math.nan
