"""What a kind of labels declares: how they are drawn, and what is measured of a fit to them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Part
from rl_tui.engine.core.packing import pack_integers
from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, Pool, Sample
from rl_tui.engine.data.pool import NO_LABELS
from rl_tui.engine.labels.truth import Mask, RealTargets, SeveralClasses, Truth, TwoClasses


@dataclass(frozen=True)
class TrainingSet:
    X: Array
    y: Array
    rows: NDArray[np.intp] | None  # the rows of the pool that were drawn

    def touches(self, pool: Pool) -> Mask:
        """For each of the pool's rows: whether it was drawn, or any row of its group."""
        groups = np.arange(pool.size) if pool.groups is None else pool.groups
        drawn = np.zeros(pool.size, bool)
        drawn[groups[self.rows]] = True
        return drawn[groups]


class Labels(Part, ABC):
    """Subclass it in a file of its own, and add an instance to `LABELS`.

    A theory learns of the labels only through `are_coin_flips` and the methods after it. By
    default they tell it nothing, so no theory gives a number for labels that it was not made for.
    """

    output = "sign"  # what a fit predicts: a sign, one of many "classes", or a "number"
    metric = "train_loss"  # shown first, and judged by the verdict
    losses: tuple[str, ...] = ()  # the only ones that it takes, if not all
    beside: tuple[str, ...] = ()  # metrics drawn with it

    def is_implied(self, given: Mapping[str, Any]) -> bool:
        """Whether these keys, as the user gave them, ask for such labels without naming them."""
        return False

    def check(self, source: Any) -> None:
        """Raise InputError, with its field, for options that do not go together."""

    def check_classes(self, source: Any, names: Sequence[str]) -> None:
        """Raise InputError if a pool with these classes, or with none, cannot suit."""

    def axes(self, source: Any) -> dict[str, Sequence[Any]]:
        """Its options that are swept. Each point holds one value of each."""
        return {}

    def facts(self, case: Case) -> dict[str, Any]:
        """What to report of the labels. Raise InputError if the data does not suit."""
        return {}

    def notices(self, case: Case) -> list[str]:
        """What the user should know of them before any work."""
        return []

    def in_words(self, source: Any, facts: Mapping[str, Any]) -> str:
        """For captions. `facts` are empty until the data has been read."""
        return self.title or f"{self.name} labels"

    def usable_rows(self, case: Case, pool: Pool) -> NDArray[np.intp]:
        return np.arange(pool.size)

    def unseen_rows(self, case: Case, training: TrainingSet) -> NDArray[np.intp]:
        """The rows of a pool that a draw leaves to test on: with groups, the other groups'."""
        assert isinstance(case.data, Pool)
        usable = self.usable_rows(case, case.data)
        return usable[~training.touches(case.data)[usable]]

    def unseen_mse(
        self, case: Case, at: Point, training: TrainingSet, thetas: Array, biases: Array
    ) -> dict[str, Array]:
        """The test MSE on those rows, if there are any."""
        targets, rows = self.row_targets(case, at), self.unseen_rows(case, training)
        assert isinstance(case.data, Pool) and targets is not None
        if not len(rows):
            return {}
        misses = np.asarray(case.data.rows @ thetas) + biases - targets[:, None]
        return {"test_mse": self.target_noise(at) + np.mean(misses[rows] ** 2, axis=0)}

    @abstractmethod
    def label(self, case: Case, sample: Sample, at: Point, rng: np.random.Generator) -> Array:
        """A label for each of the sample's rows."""

    def metrics(self, case: Case) -> list[str]:
        """Those that `measure` or `known` gives."""
        return []

    def measure(
        self, case: Case, at: Point, training: TrainingSet, thetas: Array, biases: Array
    ) -> dict[str, Array]:
        """Metrics of the classifiers x·θ + b, with one entry for each column of `thetas`."""
        return {}

    def known(self, case: Case, at: Point) -> dict[str, float]:
        """Metrics that depend on no fit, such as the Bayes error."""
        return {}

    def are_coin_flips(self, at: Point) -> bool:
        return False

    def class_chances(self, case: Case, at: Point) -> Array | None:
        """π_c, if a label depends on its sample's class alone. NaN for a class that is left out."""
        return None

    def row_chances(self, case: Case, at: Point) -> Array | None:
        """π_i, for each of a pool's usable rows."""
        pool, plus = case.data, self.class_chances(case, at)
        assert isinstance(pool, Pool)
        if plus is None:
            return None
        classes = np.zeros(pool.size, int) if pool.labels is None else pool.labels
        return plus[classes[self.usable_rows(case, pool)]]

    def class_codes(self, case: Case) -> NDArray[np.int64] | None:
        """For each of the data's classes, its place among the K that are predicted, or −1."""
        return None

    def row_targets(self, case: Case, at: Point) -> Array | None:
        """The mean target of each of a pool's usable rows."""
        return None

    def teacher(self, case: Case, at: Point) -> Array | None:
        """θ*, if the labels depend on x only through θ*·x."""
        return None

    @property
    def has_teacher(self) -> bool:
        return type(self).teacher is not Labels.teacher

    def target_noise(self, at: Point) -> float:
        """The variance of a target about that mean."""
        return 0.0

    def truth(self, case: Case, at: Point) -> Truth | None:
        """Of a pool's usable rows, from what the methods above tell."""
        if not isinstance(pool := case.data, Pool):
            return None
        if (targets := self.row_targets(case, at)) is not None:
            return RealTargets(targets, self.target_noise(at))
        if (codes := self.class_codes(case)) is not None:
            return SeveralClasses(codes[pool.labels][self.usable_rows(case, pool)])
        plus = self.row_chances(case, at)
        return None if plus is None else TwoClasses(plus)

    def class_shares(self, case: Case, at: Point) -> Array | None:
        """How common each label is that a fit can name. None for numbers."""
        match self.truth(case, at):
            case SeveralClasses(codes):
                return np.bincount(codes) / len(codes)
            case TwoClasses(plus):
                return np.array([1 - plus.mean(), plus.mean()])
        if isinstance(case.data, Pool) or self.output == "number":
            return None
        if self.output == "classes":
            return case.data.weights
        if (chances := self.class_chances(case, at)) is not None:
            return np.array([case.data.weights @ (1 - chances), case.data.weights @ chances])
        return np.full(2, 0.5) if self.has_teacher else None

    def baseline(self, case: Case, at: Point) -> float | None:
        """The test error or MSE of the best constant prediction."""
        if truth := self.truth(case, at):
            return float(truth.constant_losses().mean())
        shares = self.class_shares(case, at)
        return None if shares is None else float(1 - shares.max())


def require_classes(names: Sequence[str]) -> None:
    if not names:
        raise InputError(NO_LABELS, "labels")


def describe_rows(classes: NDArray[np.int64], names: Sequence[str]) -> dict[str, Any]:
    """The facts that let a stored run name each row, with no need of the data. −1 is no class."""
    rows = {"classes": pack_integers(classes), "names": list(names)}
    return {"usable": int(np.sum(classes >= 0)), "rows": rows}


def describe_classes(pool: Pool, usable: NDArray[np.intp]) -> dict[str, Any]:
    classes = np.full(pool.size, -1)
    classes[usable] = np.asarray(pool.labels)[usable]
    return describe_rows(classes, pool.class_names)
