"""Where a few rows decide a score, so that no theory here can be relied on.

See docs/probe.md: Where the theory fails.
"""

from functools import lru_cache

import numpy as np

from rl_tui.engine.core.reasons import FEWEST_IN_A_CLASS, Reason
from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, Pool
from rl_tui.engine.data.facts import SURVEYED_ROWS
from rl_tui.engine.evaluation.truth import ClassTruth
from rl_tui.engine.labels import LABELS
from rl_tui.engine.predictors.base import sample_count
from rl_tui.engine.theory.pools.group_limits import group_weakness

# A column is rare in a draw if fewer rows than this have other than its usual value.
FEWEST_IN_A_COLUMN = 10
RARE_VARIANCE = 0.2  # the share of the variance that rare columns must hold, to matter
# A row with more unusual values than this has a score of many small parts, as an image does.
MOST_MARKS = 20


def weakness_at(case: Case, at: Point) -> Reason | None:
    """Only of a test error or test MSE: the training loss of coin flips has none of these."""
    labels, n = LABELS[case.source.labels], sample_count(at)
    if labels.metric == "train_loss":
        return None
    if case.has_rows:
        split, truth = labels.split(case), labels.truth(case, at)
        if split.copies_cross if split.draws_groups else case.pool.copies.are_many:
            return Reason.COPIES
        if _has_rare_columns(case.pool, n * split.independent / split.size):
            return Reason.RARE_COLUMNS
        if split.draws_groups:
            classes = truth.codes if isinstance(truth, ClassTruth) else None
            return group_weakness(
                split.units, n, int(np.count_nonzero(case.pool.spectrum)), classes
            )
    shares = labels.class_shares(case, at)
    few = shares is not None and round(n * shares.min(), 6) < FEWEST_IN_A_CLASS
    return Reason.FEW_SAMPLES if few else None


def _has_rare_columns(pool: Pool, n: float) -> bool:
    unusual, variances = _marking_columns(pool)
    return bool(variances[n * unusual < FEWEST_IN_A_COLUMN].sum() > RARE_VARIANCE)


@lru_cache(maxsize=4)
def _marking_columns(pool: Pool) -> tuple[Array, Array]:
    """Of each column that mostly holds one value: its share of other values, and of variance."""
    rows = np.asarray(pool.rows[:: -(-pool.size // SURVEYED_ROWS)])
    marks = rows != np.quantile(rows, 0.5, axis=0, method="lower")
    marking, variances = marks.mean(axis=0) < 0.5, rows.var(axis=0)
    if not variances.any() or np.median(marks[:, marking].sum(axis=1)) > MOST_MARKS:
        return np.empty(0), np.empty(0)
    return marks.mean(axis=0)[marking], variances[marking] / variances.sum()
