"""A saved model, for arrays, DataFrames and files."""

import os
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Callbacks
from rl_tui.engine.data.readers.base import as_samples
from rl_tui.engine.probe.model import FittedModel, read_model
from rl_tui.engine.probe.predictions import read_new_rows
from rl_tui.runs.in_memory.frames import as_table, is_frame
from rl_tui.runs.in_memory.reals import as_real_array
from rl_tui.runs.storage.arrays import save_table


class Model:
    """`classes` is empty for a regression. `about` says how it was fitted."""

    def __init__(self, fitted: FittedModel) -> None:
        self._fitted, self.about = fitted, fitted.about
        self.classes = _as_given(fitted.classes)

    def __repr__(self) -> str:
        return f"<Model of {self._fitted.preparation.spec.data}: the {self.about['loss']} loss>"

    def decision_function(self, X: Any) -> Array:
        """X is an array, a DataFrame or a path. Two classes have one score, of the second."""
        return self._fitted.scores(self._values(X))

    def predict(self, X: Any) -> Any:
        scores = self.decision_function(X)
        if not len(self.classes):
            return scores
        return self.classes[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def _values(self, X: Any) -> np.ndarray:
        callbacks = Callbacks(notice=lambda message: warnings.warn(message, stacklevel=5))
        if isinstance(X, str | os.PathLike):
            return read_new_rows(self._fitted, Path(X).expanduser(), callbacks).values
        if not is_frame(X):
            return as_samples(as_real_array(X, "X"))
        with tempfile.TemporaryDirectory() as folder:
            path = save_table(as_table(X), Path(folder))
            return read_new_rows(self._fitted, path, callbacks).values


def load_model(path: str | os.PathLike[str]) -> Model:
    """A file from `rl-tui export --model`, or from `summary.export(path, model=True)`."""
    return Model(read_model(Path(path).expanduser()))


def _as_given(names: tuple[str, ...]) -> np.ndarray:
    """Numbers and truth values as such, so that predictions compare equal to the labels."""
    if {*names} == {"False", "True"}:
        return np.array(names) == "True"
    for kind in (int, float):
        try:
            if all(str(kind(name)) == name for name in names):
                return np.array([kind(name) for name in names])
        except ValueError:
            continue
    return np.array(names)
