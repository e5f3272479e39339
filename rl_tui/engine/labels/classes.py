"""The data's own classes, split in two, with some labels flipped."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import NumberList, OptionModel, Source, Text, listed, option
from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import MODELS, Case, GaussianClusters, Pool, Sample
from rl_tui.engine.labels.base import Labels, TrainingSet, describe_classes, require_classes
from rl_tui.engine.labels.splits import split_classes, split_sides

MOST_NAMED = 5  # classes on one side, in a caption


def _has_own_labels(source: Source) -> bool:
    return source.data in MODELS and MODELS[source.data].own_labels is not None


class SplitOptions(OptionModel):
    classes: Text = option(
        "",
        "Classes labelled +1 / −1: even/odd, 3/8, 0,1,2/rest, cat/dog. For multiclass, a list.",
        section="Data",
        applies=lambda source: not _has_own_labels(source),
    )


class FlipOptions(OptionModel):
    label_noise: Annotated[NumberList, listed(0, 0.5)] = option(
        0, "LIST of chances that a label is flipped; 0.5 gives random labels.", section="Data"
    )


class ClassOptions(FlipOptions, SplitOptions):
    pass


class ClassLabels(Labels):
    name = "class"
    summary = "the data's classes, split in two"
    Options = ClassOptions
    metric = "test_error"
    beside = ("bayes_error",)
    come_with_the_data = True

    def is_implied(self, given: Mapping[str, Any]) -> bool:
        return bool(given.get("classes")) or "label_noise" in given

    def check(self, source: Source) -> None:
        if source.classes:
            split_sides(source.classes)

    def check_classes(self, source: Source, names: Sequence[str]) -> None:
        require_classes(names)
        if source.classes or len(names) != 2:
            split_classes(source.classes, names)

    def axes(self, source: Source) -> dict[str, Sequence[Any]]:
        return {"label_noise": source.label_noise}

    def facts(self, case: Case) -> dict[str, Any]:
        pairs = list(zip(case.data.class_names, _clean_chances(case), strict=True))
        if any(0 < plus < 1 for _, plus in pairs):
            return {"split": "the model's label probabilities"}
        sides = [[name for name, plus in pairs if plus == side] for side in (1, 0)]
        first, second = map(", ".join, sides)
        about: dict[str, Any] = {"split": f"+1 for {first} and −1 for {second}", "sides": sides}
        if case.has_rows:
            about["predicted"] = [second, first]
            about |= describe_classes(case.pool, self.split(case).usable)
        return about

    def in_words(self, source: Source, facts: Mapping[str, Any]) -> str:
        if sides := facts.get("sides"):
            named = (", ".join(x) if len(x) <= MOST_NAMED else f"{len(x)} others" for x in sides)
            return f"classes {' vs '.join(named)}"
        return f"classes {source.classes}" if source.classes else "class labels"

    def usable_rows(self, case: Case, pool: Pool) -> NDArray[np.intp]:
        return np.flatnonzero(~np.isnan(_clean_chances(case)[pool.labels]))

    def label(self, case: Case, sample: Sample, at: Point, rng: np.random.Generator) -> Array:
        """Levels of noise share the samples, and their flips are nested."""
        n = len(sample.X)
        y = np.where(rng.random(n) < _clean_chances(case)[sample.classes], 1.0, -1.0)
        return flipped(y, at, rng)

    def metrics(self, case: Case) -> list[str]:
        metrics = ["test_error", *self.known(case, {"alpha": 1.0})]
        return metrics if case.has_rows else [*metrics, "M"]

    def measure_on_model(
        self, case: Case, at: Point, training: TrainingSet, thetas: Array, biases: Array
    ) -> dict[str, Array]:
        """Test labels are as noisy as the training labels."""
        plus = self.class_chances(case, at)
        columns = _on_model(case.model, thetas, biases, plus)
        model, noise = MODELS.get(case.source.data), at.get("label_noise", 0.0)
        if best := model and model.bayes_classifier(case.source, training.X, training.y, noise):
            theta, bias = best[0][:, None] / np.sqrt(case.dim), np.array([best[1]])
            least = _on_model(case.model, theta, bias, plus)["test_error"]
            columns["bayes_error"] = np.repeat(least, len(biases))
        return columns

    def known(self, case: Case, at: Point) -> dict[str, float]:
        model, noise = MODELS.get(case.source.data), at.get("label_noise", 0.0)
        least = model.bayes_error(case.source, at["alpha"], noise) if model else None
        return {} if least is None else {"bayes_error": least}

    def are_coin_flips(self, at: Point) -> bool:
        return at.get("label_noise") == 0.5

    def class_chances(self, case: Case, at: Point) -> Array:
        plus, noise = _clean_chances(case), at.get("label_noise", 0.0)
        return plus * (1 - noise) + (1 - plus) * noise


def flipped(y: Array, at: Point, rng: np.random.Generator) -> Array:
    return np.where(rng.random(len(y)) < at.get("label_noise", 0.0), -y, y)


def _clean_chances(case: Case) -> Array:
    data, split = case.data, case.source.classes
    if case.has_rows:
        data.require_labels()
        if len(data.class_names) == 2 and not split:
            # Classes are sorted, so a file's −1/+1 or 0/1 keep their sense.
            return np.array([0.0, 1.0])
        return split_classes(split, data.class_names, data.class_aliases)
    if data.plus is not None and not split:
        return np.asarray(data.plus, dtype=float)
    plus = split_classes(split, data.class_names)
    if np.isnan(plus).any():
        raise InputError("a model's split must place every cluster, as 0/rest does", "classes")
    return plus


def _on_model(
    model: GaussianClusters, thetas: Array, biases: Array, plus: Array
) -> dict[str, Array]:
    """Exact values: in cluster c the score is Gaussian, with mean m_c + b and variance q_c."""
    m, q = model.score_moments(thetas)
    with np.errstate(divide="ignore", invalid="ignore"):
        margin = (m + biases) / np.sqrt(q)
    wrong = plus[:, None] * scipy.special.ndtr(-margin)
    wrong += (1 - plus[:, None]) * scipy.special.ndtr(margin)
    # A score of exactly 0 is an error for either label, as it is in training.
    columns = {"test_error": model.weights @ np.nan_to_num(wrong, nan=1)}
    signs = model.weights * (2 * plus - 1)
    if signs.any():
        columns["M"] = signs @ m / np.abs(signs).sum()
    return columns
