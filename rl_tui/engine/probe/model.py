"""A fitted linear model with its preparation, and the file that holds it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

import rl_tui
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.files import atomically
from rl_tui.engine.core.results import plain
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import DataSpec
from rl_tui.engine.data.prepare.preparation import Preparation
from rl_tui.engine.data.prepare.preprocess import Preprocessor
from rl_tui.engine.data.readers.base import reading
from rl_tui.engine.data.readers.schema import Schema

FORMAT = 1
MARK = "rl_tui_model"  # the array that holds the format
# What a feature map may change by, as a share of its size, from one machine to another.
SAME = 1e-3
SPEC_FIELDS = (
    *("data", "features", "dim", "scale_features", "seed", "declared"),
    *("label_column", "index_column", "labels_file", "array"),
)


@dataclass(frozen=True, eq=False)
class FittedModel:
    preparation: Preparation
    theta: Array  # p, or p × K; the scores are x·θ/√p + b
    bias: Array
    classes: tuple[str, ...]  # empty for a regression; with one score, the second is its +1
    about: dict[str, Any]  # how it was fitted, and how well it did

    def scores(self, values: np.ndarray) -> Array:
        """Two classes have one score a row."""
        features = self.preparation.features(values)
        scores = features @ self.theta / np.sqrt(len(self.theta)) + self.bias
        if not np.isfinite(scores).all():
            raise InputError("the values must be finite, and small enough to multiply", "data")
        return np.asarray(scores @ [-1, 1] if scores.shape[1:] == (2,) else scores)

    def named(self, scores: Array) -> tuple[Any, Array | None]:
        """Each row's class and its lead over the next one; or its value, and None."""
        if not self.classes:
            return scores, None
        if scores.ndim == 1:
            return np.array(self.classes)[(scores > 0).astype(int)], np.abs(scores)
        second, first = np.partition(scores, -2)[:, -2:].T
        return np.array(self.classes)[scores.argmax(axis=1)], first - second


def save_model(model: FittedModel, path: Path) -> None:
    preparation, preprocessor = model.preparation, model.preparation.preprocessor
    described = {
        "version": rl_tui.__version__,
        "about": model.about,
        "spec": {name: getattr(preparation.spec, name) for name in SPEC_FIELDS},
        "schema": asdict(preparation.schema),
        "shape": preparation.shape,
        "white": preparation.white,
        "brightest": preparation.brightest,
        "gray": preprocessor.gray,
        "spread": preprocessor.spread,
    }
    arrays: dict[str, Any] = {
        MARK: FORMAT,
        "described": json.dumps(plain(described)),
        "classes": np.array(model.classes, str),
        "theta": model.theta,
        "bias": model.bias,
        "mean": preprocessor.mean,
        "scale": preprocessor.scale,
        "check": preparation.features(preparation.made_up_sample),
    }
    with atomically(path.resolve()) as part, part.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_model(path: Path) -> FittedModel:
    try:
        with reading(path, "a model", TypeError, IndexError, magic=[b"PK"]):
            return _read(path)
    except InputError as error:
        raise InputError(error.message, "model") from None


def _read(path: Path) -> FittedModel:
    with path.open("rb") as raw, np.lib.npyio.NpzFile(raw, allow_pickle=False) as file:
        if MARK not in file:
            raise InputError(f"{path} is no model. `rl-tui export RUN --model` writes one.")
        if (found := int(file[MARK])) > FORMAT:
            raise InputError(
                f"{path} has the format {found}. Upgrade rl-tui, which reads {FORMAT}."
            )
        arrays = dict(file)
    described = json.loads(str(arrays["described"]))
    declared = tuple(map(tuple, described["spec"]["declared"]))
    preparation = Preparation(
        DataSpec(**described["spec"] | {"declared": declared}),
        Schema.from_json(described["schema"]),
        tuple(described["shape"]),
        Preprocessor(described["gray"], arrays["mean"], arrays["scale"], described["spread"]),
        described["white"],
        described["brightest"],
    )
    if not are_alike(preparation.features(preparation.made_up_sample), arrays["check"]):
        raise InputError(
            f"the feature map {preparation.spec.features} gives other features here than where"
            f" {path} was saved, by rl-tui {described['version']}. Export the model again."
        )
    classes = tuple(arrays["classes"].tolist())
    return FittedModel(preparation, arrays["theta"], arrays["bias"], classes, described["about"])


def are_alike(features: Array, expected: Array) -> bool:
    same_shape = features.shape == expected.shape
    return same_shape and np.linalg.norm(features - expected) <= SAME * np.linalg.norm(expected)
