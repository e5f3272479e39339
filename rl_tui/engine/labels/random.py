"""Coin flips."""

import numpy as np

from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, Sample
from rl_tui.engine.labels.base import Labels


class RandomLabels(Labels):
    name = "random"
    summary = "coin flips"

    def label(self, case: Case, sample: Sample, at: Point, rng: np.random.Generator) -> Array:
        return np.where(rng.random(len(sample.X)) < 0.5, 1.0, -1.0)

    def are_coin_flips(self, at: Point) -> bool:
        return True

    def class_chances(self, case: Case, at: Point) -> Array:
        return np.full(max(len(case.data.class_names), 1), 0.5)
