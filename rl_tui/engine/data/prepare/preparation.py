"""A pool's way from its file to its features, which new rows can take without the pool."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from pathlib import Path

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.cache.digests import blocks
from rl_tui.engine.data.features import check_features, feature_map
from rl_tui.engine.data.features.base import Inputs, Transform
from rl_tui.engine.data.prepare.preprocess import Preprocessor
from rl_tui.engine.data.readers import open_path
from rl_tui.engine.data.readers.base import ReadOptions, Samples, StoredSamples
from rl_tui.engine.data.readers.schema import Schema, Training
from rl_tui.engine.data.spec import Callbacks, DataSpec


@dataclass(frozen=True, eq=False)
class Preparation:
    spec: DataSpec  # its `data` is only a name
    schema: Schema
    shape: tuple[int, ...]  # of one sample, as it is stored
    preprocessor: Preprocessor
    white: int
    brightest: float | None  # of the pool's pixels

    def features(self, values: np.ndarray) -> Array:
        """Of samples of its shape. Flat rows may stand for grey images."""
        shapes = sorted((values.shape[1:], self.shape), key=len)
        is_flat = [*map(len, shapes)] == [1, 2] and prod(shapes[0]) == prod(shapes[1])
        if shapes[0] != shapes[1] and not is_flat:
            given, own = (
                "×".join(f"{x:,}" for x in each) for each in (values.shape[1:], self.shape)
            )
            raise InputError(f"each sample has {given} values, and the model takes {own}", "data")
        values, step = values.reshape(-1, *self.shape), self._transform.batch
        parts = (
            [slice(start, start + step) for start in range(0, len(values), step)]
            if step
            else blocks(len(values), max(prod(self.shape), self.spec.dim))
        )
        return np.concatenate([self._transform.apply(self.preprocessor(values[x])) for x in parts])

    @property
    def made_up_sample(self) -> Array:
        """One that gives none of the pool's away."""
        return np.linspace(0, self.white, prod(self.shape)).reshape(1, *self.shape)

    def locate(self, path: Path, array: str | None, missing: str) -> StoredSamples:
        """New rows, whose columns are matched to the pool's. Any labels are passed over."""
        spec = replace(self.spec, array=array or self.spec.array, missing=missing)
        told = Training(
            spec.data,
            self.schema,
            prod(self.shape),
            is_same_file=False,
            has_labels_file=bool(spec.labels_file),
            is_named_set=bool(array),
            only_predicts=True,
        )
        options = replace(ReadOptions.of(spec), labels_file=None, group_column=None, training=told)
        if array or spec.labels_file:
            options = replace(options, label_column=None)
        stored = open_path(path, options)

        def read(callbacks: Callbacks) -> Samples:
            return replace(stored.read(callbacks), labels=None, label_problem="", repeating_ids=())

        return replace(stored, read=read, options=(*stored.options, "new rows"), fewest_rows=1)

    @cached_property
    def _transform(self) -> Transform:
        check_features(self.spec.features)
        sample = self.made_up_sample
        inputs = Inputs(
            sample, self.preprocessor(sample).shape[1:], self.preprocessor.spread, self.white
        )
        return feature_map(self.spec.features).build(inputs, self.spec)
