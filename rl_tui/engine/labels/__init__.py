"""Kinds of labels. A new one is a file here and a line in the registry."""

import numpy as np

from rl_tui.engine.core.block_rows import BlockRows, is_large, table_type
from rl_tui.engine.core.options import Source
from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Case, Sample, Shape
from rl_tui.engine.evaluation import POOL_METRICS
from rl_tui.engine.evaluation.scale import Scale
from rl_tui.engine.labels.base import Labels, LargeTrainingSet, TrainingSet
from rl_tui.engine.labels.classes import ClassLabels
from rl_tui.engine.labels.multiclass import ManyClasses
from rl_tui.engine.labels.random import RandomLabels
from rl_tui.engine.labels.target import Targets
from rl_tui.engine.labels.teacher import LinearTeacher, SignTeacher

LABELS = Registry[Labels](
    "labels",
    "labels",
    Labels,
    by_name(
        RandomLabels(), ClassLabels(), ManyClasses(), Targets(), SignTeacher(), LinearTeacher()
    ),
)

BLOCKS_FROM = 2  # rows a column; a smaller draw takes no more room than its Gram matrix

__all__ = [
    "LABELS",
    "Labels",
    "TrainingSet",
    "draw",
    "judged_metric",
    "judged_scale",
    "reads_in_blocks",
    "shape_of",
    "usable_count",
    "why_too_many",
]


def draw(case: Case, n: int, repetition: int, at: Point | None = None) -> TrainingSet:
    """n labelled samples. `at` holds the values of the labels' own axes."""
    labels, (sampling, labelling) = LABELS[case.source.labels], case.rng(n, repetition).spawn(2)
    if case.has_rows:
        pool, rows = case.pool, labels.split(case).draw(n, sampling)
        classes = np.zeros(n, int) if pool.labels is None else pool.labels[rows]
        weights = labels.weights(case, at or {})
        weights = None if weights is None else weights[labels.split(case).places(rows)]
        if n >= BLOCKS_FROM * case.dim and reads_in_blocks(case.source, shape_of(case)):
            unread = Sample(np.broadcast_to(np.nan, (n, case.dim)), classes)
            y = labels.label(case, unread, at or {}, labelling)
            y = y.astype(table_type(n, y.size // n), copy=False)
            return LargeTrainingSet(BlockRows(pool.rows, rows), y, rows, weights)
        sample = Sample(np.asarray(pool.rows[rows]), classes)
    else:
        sample, rows, weights = case.model.draw(sampling, n), None, None
    return TrainingSet(sample.X, labels.label(case, sample, at or {}, labelling), rows, weights)


def reads_in_blocks(source: Source, shape: Shape) -> bool:
    """Whether its pool is large, and its labels are known without a look at the rows."""
    ours = LABELS.built_in.get(source.labels)
    if not (ours and ours.come_with_the_data and shape.rows):
        return False
    return is_large(shape.rows, shape.dim, shape.classes if ours.output == "classes" else 1)


def why_too_many(case: Case, n: float) -> str | None:
    """Why n samples cannot be drawn, if they cannot."""
    return LABELS[case.source.labels].split(case).why_too_many(n) if case.has_rows else None


def judged_metric(source: Source) -> str:
    """The one that the best λ, the verdict and a probe's answers go by."""
    return getattr(source, "judged_by", "") or LABELS[source.labels].metric


def judged_scale(source: Source) -> Scale:
    metric = POOL_METRICS.get(judged_metric(source))
    return metric.scale if metric else Scale()


def shape_of(case: Case) -> Shape:
    """Of data that is loaded, as far as its labels use it."""
    return Shape(usable_count(case), case.dim, True, True, 0, 0, classes=len(case.data.class_names))


def usable_count(case: Case) -> int | None:
    """The rows that a draw may take; None for a model, which never runs out."""
    return LABELS[case.source.labels].split(case).size if case.has_rows else None
