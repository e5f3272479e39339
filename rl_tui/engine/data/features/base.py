"""What a feature map provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import prod

import numpy as np

from rl_tui.engine.core.options import Part
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.spec import DataSpec


@dataclass(frozen=True, eq=False)
class Inputs:
    """The samples that a map is built for."""

    stored: np.ndarray  # all of them, before preprocessing
    shape: tuple[int, ...]  # of one, after it
    spread: float  # √(tr Cov z), after it
    white: int = 1  # the pixel value of white; set only for a map that `needs_white`


@dataclass(frozen=True)
class Transform:
    apply: Callable[[Array], Array]  # preprocessed samples -> their rows of features
    batch: int | None = None  # samples for each call; None: as many as is convenient
    in_workers: bool = False  # `apply` must then pickle small


class FeatureMap(Part, ABC):
    takes_dim = False
    needs_images = False
    preprocesses_itself = False
    needs_white = False
    slow = False

    def check(self, name: str) -> None:
        """Refuse a map that cannot work here, importing nothing heavy."""

    def in_words(self, name: str) -> str:
        """For captions: `random:erf` gives "erf features"."""
        return f"{self.title or name.rpartition(':')[2]} features"

    def settings(self, spec: DataSpec) -> list[object]:
        """All in the spec that the features depend on, and no more."""
        return [spec.features, *(getattr(spec, name) for name in self.Options.model_fields)]

    def working_bytes(self, shape: tuple[int, ...], dim: int) -> int:
        return 0

    @abstractmethod
    def dim(self, shape: tuple[int, ...], spec: DataSpec) -> int:
        """The number of features of a sample of this shape."""

    @abstractmethod
    def build(self, inputs: Inputs, spec: DataSpec) -> Transform: ...


class RandomMap(FeatureMap):
    """A map to any dimension, whose weights are drawn from the seed."""

    takes_dim = True

    def settings(self, spec: DataSpec) -> list[object]:
        return [*super().settings(spec), int(spec.dim), int(spec.seed)]

    def working_bytes(self, shape: tuple[int, ...], dim: int) -> int:
        return 16 * prod(shape) * dim

    def dim(self, shape: tuple[int, ...], spec: DataSpec) -> int:
        return spec.dim


def normal_weights(spec: DataSpec, name: str, inputs: int) -> Array:
    """inputs × dim standard normals. A larger dim adds columns and keeps the first ones."""
    seeds = np.random.SeedSequence(spec.seed, spawn_key=tuple(name.encode()))
    return np.random.default_rng(seeds).standard_normal((spec.dim, inputs)).T


def flat(samples: Array) -> Array:
    return samples.reshape(len(samples), -1)
