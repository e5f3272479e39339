"""Kinds of labels. A new one is a file here and a line in the registry."""

from functools import lru_cache

import numpy as np

from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Case, GaussianClusters, Sample, too_few_rows
from rl_tui.engine.labels.base import Labels, TrainingSet
from rl_tui.engine.labels.classes import ClassLabels
from rl_tui.engine.labels.multiclass import ManyClasses
from rl_tui.engine.labels.random import RandomLabels
from rl_tui.engine.labels.target import Targets
from rl_tui.engine.labels.teacher import LinearTeacher, SignTeacher
from rl_tui.engine.labels.truth import Rows

LABELS = Registry[Labels](
    "labels",
    "labels",
    Labels,
    by_name(
        RandomLabels(), ClassLabels(), ManyClasses(), Targets(), SignTeacher(), LinearTeacher()
    ),
)

__all__ = ["LABELS", "Labels", "TrainingSet", "draw", "usable_count", "why_too_many"]


def draw(case: Case, n: int, repetition: int, at: Point | None = None) -> TrainingSet:
    """n labelled samples. `at` holds the values of the labels' own axes."""
    data, labels = case.data, LABELS[case.source.labels]
    sampling, labelling = case.rng(n, repetition).spawn(2)
    if isinstance(data, GaussianClusters):
        sample, rows = data.draw(sampling, n), None
    else:
        rows = np.sort(_chosen(labels.usable_rows(case, data), data.groups, n, sampling))
        classes = np.zeros(n, int) if data.labels is None else data.labels[rows]
        sample = Sample(np.asarray(data.rows[rows]), classes)
    return TrainingSet(sample.X, labels.label(case, sample, at or {}, labelling), rows)


def _chosen(usable: Rows, groups: Rows | None, n: int, rng: np.random.Generator) -> Rows:
    """Groups are drawn whole, but for the last, which is cut to make n rows."""
    if groups is None:
        return rng.choice(usable, n, replace=False)
    shuffled, turns = rng.permutation(usable), rng.permutation(groups.max() + 1)
    return shuffled[np.argsort(turns[groups[shuffled]], kind="stable")[:n]]


def why_too_many(case: Case, n: float) -> str | None:
    """Why n samples cannot be drawn, if they cannot."""
    rows = usable_count(case)
    return too_few_rows(rows, case.dim) if rows is not None and n > rows else None


@lru_cache(maxsize=1)  # asked for each point in turn
def usable_count(case: Case) -> int | None:
    """The rows that a draw may take; None for a model, which never runs out."""
    if isinstance(case.data, GaussianClusters):
        return None
    return len(LABELS[case.source.labels].usable_rows(case, case.data))
