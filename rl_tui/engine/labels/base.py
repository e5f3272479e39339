"""What a kind of labels declares: how they are drawn, and what is measured of a fit to them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.block_rows import BlockRows
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.core.options import Part, Source
from rl_tui.engine.core.packing import pack_integers
from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, Pool, Sample
from rl_tui.engine.data.pool import NO_LABELS
from rl_tui.engine.evaluation import (
    POOL_METRICS,
    WEIGHTS,
    Evaluation,
    Split,
    Truth,
    Weights,
    split_of,
)
from rl_tui.engine.evaluation.splits import Shots
from rl_tui.engine.evaluation.truth import ClassTruth, RealTargets, SeveralClasses, TwoClasses
from rl_tui.engine.labels.test_file import are_logits, tested_file

HELD_COPIES = 4  # of a draw's rows, by whatever needs them all at once


@dataclass(frozen=True)
class TrainingSet:
    X: Array
    y: Array
    rows: NDArray[np.intp] | None  # the rows of the pool that were drawn
    weights: Array | None = None  # None if all count alike

    @property
    def samples(self) -> Array | BlockRows:
        """X, for code that can also read it in blocks."""
        return self.X

    def without(self, held: NDArray[np.bool_]) -> "TrainingSet":
        rows = None if self.rows is None else self.rows[~held]
        weights = None if self.weights is None else self.weights[~held]
        if isinstance(samples := self.samples, BlockRows):
            return LargeTrainingSet(samples.only(~held), self.y[~held], rows, weights)
        return TrainingSet(samples[~held], self.y[~held], rows, weights)


class LargeTrainingSet(TrainingSet):
    """Its rows stay in the pool, unless some code asks for `X`."""

    def __init__(
        self, X: Array | BlockRows, y: Array, rows: NDArray[np.intp] | None, weights: Array | None
    ) -> None:
        vars(self).update(_samples=X, y=y, rows=rows, weights=weights)

    @property
    def samples(self) -> Array | BlockRows:
        return cast(Array | BlockRows, vars(self)["_samples"])

    @cached_property
    def X(self) -> Array:  # type: ignore[override]
        n, p = self.samples.shape
        require_memory(HELD_COPIES * 8 * n * p, f"holding {n:,} rows of {p:,} features at once")
        return self.samples[np.arange(n)]


class Labels(Part, ABC):
    """Subclass it in a file of its own, and add an instance to `LABELS`.

    A theory learns of the labels only through `are_coin_flips` and the methods after it. By
    default they tell it nothing, so no theory gives a number for labels that it was not made for.
    """

    output = "sign"  # what a fit predicts: a sign, one of many "classes", or a "number"
    metric = "train_loss"  # shown first, and judged by the verdict
    losses: tuple[str, ...] = ()  # the only ones that it takes, if not all
    beside: tuple[str, ...] = ()  # metrics drawn with it
    come_with_the_data = False  # whether a test file brings its own

    def is_implied(self, given: Mapping[str, Any]) -> bool:
        """Whether these keys, as the user gave them, ask for such labels without naming them."""
        return False

    def check(self, source: Source) -> None:
        """Raise InputError, with its field, for options that do not go together."""

    def check_classes(self, source: Source, names: Sequence[str]) -> None:
        """Raise InputError if a pool with these classes, or with none, cannot suit."""

    def axes(self, source: Source) -> dict[str, Sequence[Any]]:
        """Its options that are swept. Each point holds one value of each."""
        return {}

    def first_point(self, source: Source) -> Point:
        return {axis: values[0] for axis, values in self.axes(source).items()}

    def facts(self, case: Case) -> dict[str, Any]:
        """What to report of the labels. Raise InputError if the data does not suit."""
        return {}

    def notices(self, case: Case) -> list[str]:
        """What the user should know of them before any work."""
        return []

    def in_words(self, source: Source, facts: Mapping[str, Any]) -> str:
        """For captions. `facts` are empty until the data has been read."""
        return self.title or f"{self.name} labels"

    def usable_rows(self, case: Case, pool: Pool) -> NDArray[np.intp]:
        return np.arange(pool.size)

    def split(self, case: Case) -> Split:
        return _split(self, case)

    def unseen_rows(self, case: Case, training: TrainingSet) -> NDArray[np.intp]:
        """The rows of a pool that a draw leaves to test on."""
        assert training.rows is not None
        return self.split(case).usable[self.split(case).tested(training.rows)]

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
        if not case.has_rows:
            return self.measure_on_model(case, at, training, thetas, biases)
        assert training.rows is not None
        evaluation = self.evaluation(case, at)
        return evaluation.of_fits(training.rows, thetas, biases) if evaluation else {}

    def measure_on_model(
        self, case: Case, at: Point, training: TrainingSet, thetas: Array, biases: Array
    ) -> dict[str, Array]:
        """Exactly, since a model has no rows to test on."""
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
        pool, plus = case.pool, self.class_chances(case, at)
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
        if (targets := self.row_targets(case, at)) is not None:
            return RealTargets(targets, self.target_noise(at))
        if (codes := self.class_codes(case)) is not None:
            used = codes[case.pool.labels]
            return SeveralClasses(used[used >= 0], codes.max() + 1, are_logits(at))
        plus = self.row_chances(case, at)
        return None if plus is None else TwoClasses(plus)

    def evaluation(self, case: Case, at: Point) -> Evaluation | None:
        """None for a model, and for labels that have nothing to be tested on."""
        if not case.has_rows or self.metric not in POOL_METRICS:
            return None
        if (truth := self.truth(case, at)) is None:
            return None
        ours = POOL_METRICS.built_in.values()
        usual = (each.name for each in ours if each.is_usual and not each.why_not_for(truth))
        judged, asked = getattr(case.source, "judged_by", ""), getattr(case.source, "metrics", ())
        metrics = map(POOL_METRICS.find, dict.fromkeys((judged or self.metric, *usual, *asked)))
        weights, test = self.weights(case, at), tested_file(self, case, at)
        return Evaluation(self.split(case), truth, weights, tuple(metrics), test)

    def weights(self, case: Case, at: Point) -> Array | None:
        """How much each of a pool's usable rows counts; None if all alike."""
        kind = WEIGHTS[getattr(case.source, "class_weight", Weights.name)]
        truth = None if type(kind) is Weights else self.truth(case, at)
        return None if truth is None else kind.of_rows(truth, self.split(case))

    def class_shares(self, case: Case, at: Point) -> Array | None:
        """How common each label is that a fit can name. None for numbers."""
        if case.has_rows:
            truth = self.truth(case, at)
            return truth.shares if isinstance(truth, ClassTruth) else None
        weights = case.model.weights
        if self.output != "sign":
            return weights if self.output == "classes" else None
        if (chances := self.class_chances(case, at)) is not None:
            return np.array([weights @ (1 - chances), weights @ chances])
        return np.full(2, 0.5) if self.has_teacher else None

    def baseline(self, case: Case, at: Point) -> float | None:
        """The metric that it is judged by, for the best constant prediction."""
        if evaluation := self.evaluation(case, at):
            return evaluation.baseline(evaluation.metrics[0])
        shares = self.class_shares(case, at)
        return None if shares is None else float(1 - shares.max())


@lru_cache(maxsize=2)  # asked for each draw in turn
def _split(labels: Labels, case: Case) -> Split:
    split = split_of(case.pool, labels.usable_rows(case, case.pool))
    if not getattr(case.source, "shots", None):
        return split
    if not isinstance(truth := labels.truth(case, {}), ClassTruth):
        raise InputError(f"{labels.name} labels have no classes to draw from", "shots")
    return Shots(split, truth.codes)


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
