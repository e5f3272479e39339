"""What a kind of labels declares: how they are drawn, and what is measured of a fit to them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.options import Part
from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, Pool, Sample


@dataclass(frozen=True)
class TrainingSet:
    X: Array
    y: Array
    rows: NDArray[np.intp] | None  # the rows of the pool that were drawn


class Labels(Part, ABC):
    """Subclass it in a file of its own, and add an instance to `LABELS`.

    A theory learns of the labels only through the last two methods. By default they tell it
    nothing, so no theory gives a number for labels that it was not made for.
    """

    metric = "train_loss"  # shown first, and judged by the verdict
    beside: tuple[str, ...] = ()  # metrics drawn with it

    def is_implied(self, given: Mapping[str, Any]) -> bool:
        """Whether these keys, as the user gave them, ask for such labels without naming them."""
        return False

    def check(self, source: Any) -> None:
        """Raise InputError, with its field, for options that do not go together."""

    def axes(self, source: Any) -> dict[str, Sequence[Any]]:
        """Its options that are swept. Each point holds one value of each."""
        return {}

    def facts(self, case: Case[Any]) -> dict[str, Any]:
        """What to report of the labels. Raise InputError if the data does not suit."""
        return {}

    def usable_rows(self, case: Case[Any], pool: Pool) -> NDArray[np.intp]:
        return np.arange(pool.size)

    @abstractmethod
    def label(self, case: Case[Any], sample: Sample, at: Point, rng: np.random.Generator) -> Array:
        """A label for each of the sample's rows."""

    def metrics(self, case: Case[Any]) -> list[str]:
        """Those that `measure` or `known` gives."""
        return []

    def measure(
        self, case: Case[Any], at: Point, training: TrainingSet, thetas: Array, biases: Array
    ) -> dict[str, Array]:
        """Metrics of the classifiers x·θ + b, with one entry for each column of `thetas`."""
        return {}

    def known(self, case: Case[Any], at: Point) -> dict[str, float]:
        """Metrics that depend on no fit, such as the Bayes error."""
        return {}

    def are_coin_flips(self, at: Point) -> bool:
        return False

    def class_chances(self, case: Case[Any], at: Point) -> Array | None:
        """π_c, if a label depends on its sample's class alone. NaN for a class that is left out."""
        return None
