"""Every class of the data, or those that `classes` lists."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Source
from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, GaussianClusters, Pool, Sample, is_model
from rl_tui.engine.labels.base import Labels, TrainingSet, describe_classes, require_classes
from rl_tui.engine.labels.class_names import doubts_about
from rl_tui.engine.labels.classes import SplitOptions
from rl_tui.engine.labels.splits import listed_classes
from rl_tui.engine.theory.classes.largest import error_chances

MOST_CLASSES = 2_000
POINTS = 4096


class ManyClasses(Labels):
    name = "multiclass"
    summary = "every class of the data, or those listed"
    Options = SplitOptions
    output = "classes"
    metric = "test_error"
    losses = ("square", "logistic")
    come_with_the_data = True

    def check(self, source: Source) -> None:
        for loss in set(source.loss) - set(self.losses):
            raise InputError(
                f"multiclass labels take the square or logistic loss, not {loss}; for that, choose"
                " two sides, as in --classes 0/rest",
                "loss",
            )
        if any(isinstance(bias, float) for bias in source.bias):
            raise InputError("a fixed bias moves all classes alike; use none or learned", "bias")
        if "/" in source.classes:
            raise InputError("list the classes with commas; a split needs class labels", "classes")
        if source.classes and is_model(source.data):
            raise InputError("each of a model's clusters is a class, so none is chosen", "classes")

    def check_classes(self, source: Source, names: Sequence[str]) -> None:
        require_classes(names)
        listed_classes(source.classes, names)

    def facts(self, case: Case) -> dict[str, Any]:
        codes = self.class_codes(case)
        K = int(codes.max()) + 1
        if not case.has_rows:
            return {"classes": K, "split": f"in {K} classes"}
        counts = np.bincount(np.asarray(case.pool.labels))[codes >= 0]
        sizes = "–".join(dict.fromkeys(f"{count:,}" for count in (counts.min(), counts.max())))
        about: dict[str, Any] = {"classes": K, "split": f"in {K} classes of {sizes} rows"}
        about["predicted"] = np.array(case.pool.class_names)[codes >= 0].tolist()
        return about | describe_classes(case.pool, self.split(case).usable)

    def notices(self, case: Case) -> list[str]:
        names = np.array(case.data.class_names)[self.class_codes(case) >= 0]
        return doubts_about(names.tolist())

    def in_words(self, source: Source, facts: Mapping[str, Any]) -> str:
        if source.classes:
            return f"classes {source.classes}"
        return f"{facts.get('classes', 'all')} classes"

    def usable_rows(self, case: Case, pool: Pool) -> NDArray[np.intp]:
        return np.flatnonzero(self.class_codes(case)[pool.labels] >= 0)

    def label(self, case: Case, sample: Sample, at: Point, rng: np.random.Generator) -> Array:
        """One-hot rows."""
        codes = self.class_codes(case)
        return (codes[sample.classes, None] == np.arange(codes.max() + 1)).astype(float)

    def metrics(self, case: Case) -> list[str]:
        return ["test_error"]

    def measure_on_model(
        self, case: Case, at: Point, training: TrainingSet, thetas: Array, biases: Array
    ) -> dict[str, Array]:
        """`thetas` is p×K×fits, and `biases` K×fits."""
        fits = zip(np.moveaxis(thetas, 2, 0), biases.T, strict=True)
        return {"test_error": np.array([_on_model(case.model, *fit) for fit in fits])}

    def class_codes(self, case: Case) -> NDArray[np.int64]:
        case.data.require_labels()
        names = case.data.class_names
        chosen = listed_classes(case.source.classes, names, case.data.class_aliases)
        if len(chosen) > MOST_CLASSES or (
            case.has_rows and len(chosen) > max(case.pool.size / 2, 10)
        ):
            message = f"the labels take {len(chosen):,} values, too many for classes"
            raise InputError(f"{message}; for real numbers, use --labels target", "labels")
        codes = np.full(len(names), -1)
        codes[chosen] = np.arange(len(chosen))
        return codes


def _on_model(model: GaussianClusters, theta: Array, bias: Array) -> float:
    """In each cluster the K scores are Gaussian."""
    if not np.isfinite(theta).all():
        return np.nan
    diagonal = model.covariances.ndim == 2
    q = theta.T @ (model.covariances[:, :, None] * theta if diagonal else model.covariances @ theta)
    m = model.means @ theta + bias
    # A class that the fit never predicts has a bias of −∞.
    m = np.maximum(m, m[np.isfinite(m)].min() - 1 - 40 * np.sqrt(q.max()))
    return float(model.weights @ error_chances(m, q, np.arange(len(m)), POINTS))
