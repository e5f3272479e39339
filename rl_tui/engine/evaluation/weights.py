"""How much each row's loss counts in a fit. A new kind is a class here and a line below."""

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Part
from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.splits import Split
from rl_tui.engine.evaluation.truth import ClassTruth, Truth


class Weights(Part):
    name = "none"
    summary = "every row counts alike"

    def of_rows(self, truth: Truth, split: Split) -> Array | None:
        """c_i for each of the pool's rows, whichever are drawn; None if all are 1."""
        return None


class Balanced(Weights):
    name = "balanced"
    summary = "each class counts alike: N/(K N_k) for a class of N_k rows"

    def of_rows(self, truth: Truth, split: Split) -> Array | None:
        if not (isinstance(truth, ClassTruth) and truth.is_certain):
            raise InputError("balanced weights need classes, with no label noise", "class_weight")
        if split.classes > 1:  # its draws are balanced already
            return None
        return np.asarray(1 / (len(truth.shares) * truth.shares[truth.codes]))


WEIGHTS = Registry[Weights]("class weight", "class_weight", Weights, by_name(Weights(), Balanced()))
