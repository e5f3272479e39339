"""The area under the ROC curve."""

import math
from itertools import chain

import numpy as np

from rl_tui.engine.core.linalg import row_blocks
from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.metrics.balanced_error import balanced_count
from rl_tui.engine.evaluation.metrics.base import Metric
from rl_tui.engine.evaluation.metrics.mean_loss import needs_classes
from rl_tui.engine.evaluation.truth import Mask, Truth

AT_A_TIME = 16  # classes whose scores are copied


class Auc(Metric):
    name, title = "auc", "AUC"
    summary = "The chance that a class's row outscores another's; for many, its mean over classes."
    higher_is_better, perfect, is_rate, is_usual = True, 1.0, True, True
    compares_rows = True

    def value(self, scores: Array, labels: Array) -> float:
        if scores.ndim == 1:
            return _area(scores, labels > 0)
        present, K = np.bincount(labels, minlength=scores.shape[1]), scores.shape[1]
        blocks = (np.ascontiguousarray(scores[:, some].T) for some in row_blocks(K, AT_A_TIME))
        by_class = enumerate(chain.from_iterable(blocks))
        return float(np.mean([_area(own, labels == k) for k, own in by_class if present[k]]))

    def why_not_for(self, truth: Truth) -> str | None:
        return needs_classes(truth)

    def count(self, truth: Truth) -> float:
        """Hanley and McNeil's variance is a third to a half of the binomial's at this."""
        return balanced_count(truth) / 2


def _area(scores: Array, positive: Mask) -> float:
    """By ranks, with a tie counted as a half.

    Not scikit-learn's, which takes ten times as long: a theory asks for thousands.
    """
    every, own = np.sort(scores), np.sort(scores[positive])
    if not 0 < len(own) < len(every):
        return math.nan
    below = (np.searchsorted(every, own).sum() + np.searchsorted(every, own, "right").sum()) / 2
    return float((below - len(own) ** 2 / 2) / len(own) / (len(every) - len(own)))
