"""A file's labels as real numbers, for regression."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Source
from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, Pool, Sample, is_model
from rl_tui.engine.labels.base import Labels, require_classes


class Targets(Labels):
    name = "target"
    title = "real targets"
    summary = "the file's labels, as real numbers"
    output = "number"
    metric = "test_mse"
    losses = ("square",)
    come_with_the_data = True

    def check(self, source: Source) -> None:
        if is_model(source.data):
            raise InputError(
                "a Gaussian model has no column of targets; teacher-linear gives it some", "labels"
            )

    def check_classes(self, source: Source, names: Sequence[str]) -> None:
        require_classes(names)

    def facts(self, case: Case) -> dict[str, Any]:
        targets = self.row_targets(case, {})
        mean, variance = targets.mean(), float(targets.var())
        if not 0 < variance < np.inf:
            raise InputError(f"every row has the target {targets[0]:g}", "labels")
        return {"unit": variance, "split": f"of mean {mean:.4g} and variance {variance:.4g}"}

    def label(self, case: Case, sample: Sample, at: Point, rng: np.random.Generator) -> Array:
        return _as_numbers(case.pool)[sample.classes]

    def metrics(self, case: Case) -> list[str]:
        return ["test_mse"]

    def row_targets(self, case: Case, at: Point) -> Array:
        return _as_numbers(case.pool)[case.pool.labels]


@lru_cache(maxsize=2)
def _as_numbers(pool: Pool) -> Array:
    pool.require_labels()
    try:
        numbers = np.array(pool.class_names, dtype=float)
    except ValueError as error:
        problem = f"targets must be numbers ({str(error)[:80]}); for classes, use multiclass"
        raise InputError(problem, "labels") from None
    if not np.isfinite(numbers).all():
        raise InputError(f"a target is {numbers[~np.isfinite(numbers)][0]}", "labels")
    return numbers
