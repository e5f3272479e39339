"""No map: the preprocessed samples themselves."""

from math import prod

from rl_tui.engine.data.features.base import FeatureMap, Inputs, Transform, flat
from rl_tui.engine.data.spec import DataSpec


class RawFeatures(FeatureMap):
    summary = "the pixels or columns themselves"

    def in_words(self, name: str) -> str:
        return ""

    def dim(self, shape: tuple[int, ...], spec: DataSpec) -> int:
        return prod(shape)

    def build(self, inputs: Inputs, spec: DataSpec) -> Transform:
        return Transform(flat)
