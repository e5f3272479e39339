"""How much each row's loss counts in a fit. A new kind is a class here and a line below."""

from rl_tui.engine.core.options import Part
from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation.truth import Truth


class Weights(Part):
    name = "none"
    summary = "every row counts alike"

    def of_rows(self, truth: Truth) -> Array | None:
        """c_i for each of the pool's rows, whichever are drawn; None if all are 1."""
        return None


WEIGHTS = Registry[Weights]("class weight", "class_weight", Weights, by_name(Weights()))
