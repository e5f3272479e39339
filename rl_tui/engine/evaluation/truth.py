"""The labels of some rows, as what a fit's scores for those rows are judged against."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.block_rows import block_size, table_type
from rl_tui.engine.core.linalg import row_blocks
from rl_tui.engine.core.types import Array

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

# A class that is missing from a draw has a score of −∞, which metrics need not expect.
LARGEST_SCORE = 1e30


class Truth(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, rows: Rows) -> "Truth": ...

    @abstractmethod
    def losses(self, scores: Array) -> Array:
        """Each row's chance of error, or its squared error."""

    @abstractmethod
    def constant_scores(self) -> Array:
        """Those of the best prediction that ignores the features."""

    @abstractmethod
    def for_a_metric(self, scores: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """The scores and labels as `Metric.value` takes them. Noisy labels are drawn."""


class ClassTruth(Truth):
    @property
    @abstractmethod
    def codes(self) -> Rows:
        """Each row's class, 0 … K − 1; its likelier one, if labels are noisy."""

    @property
    @abstractmethod
    def shares(self) -> Array:
        """How common each label is."""

    @property
    def is_certain(self) -> bool:
        return True

    @abstractmethod
    def margins(self, scores: Array) -> Array:
        """How far each row's own class leads. It is negative where the fit errs."""

    @abstractmethod
    def named(self, scores: Array) -> Rows:
        """The class that each row's scores name."""


@dataclass(frozen=True, eq=False)
class TwoClasses(ClassTruth):
    plus: Array  # each row's chance of the label +1

    def __len__(self) -> int:
        return len(self.plus)

    def __getitem__(self, rows: Rows) -> "TwoClasses":
        return TwoClasses(self.plus[rows])

    def losses(self, scores: Array) -> Array:
        return self.plus * (scores <= 0) + (1 - self.plus) * (scores >= 0)

    def constant_scores(self) -> Array:
        return np.full(len(self), 1.0 if self.plus.mean() > 0.5 else -1.0)

    def for_a_metric(self, scores: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        return _finite(scores), np.where(rng.random(len(self)) < self.plus, 1.0, -1.0)

    @property
    def codes(self) -> Rows:
        return (self.plus > 0.5).astype(np.intp)

    @property
    def shares(self) -> Array:
        return np.array([1 - self.plus.mean(), self.plus.mean()])

    @property
    def is_certain(self) -> bool:
        return not np.any(self.plus * (1 - self.plus))

    def margins(self, scores: Array) -> Array:
        return _finite(np.where(self.plus < 0.5, -scores, scores))

    def named(self, scores: Array) -> Rows:
        return (scores > 0).astype(np.intp)


@dataclass(frozen=True, eq=False)
class SeveralClasses(ClassTruth):
    classes: Rows  # each row's, 0 … K − 1
    count: int  # K
    are_logits: bool = False  # so that only their differences within a row mean anything

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Rows) -> "SeveralClasses":
        return SeveralClasses(self.classes[rows], self.count, self.are_logits)

    def losses(self, scores: Array) -> Array:
        return (self.margins(scores) <= 0).astype(float)

    def constant_scores(self) -> Array:
        """They rank the classes by size, and equal ones by position, so that none ties."""
        ranks = np.argsort(np.argsort(-self.shares, kind="stable"))
        shape = len(self), self.count
        return np.broadcast_to((1.0 - ranks / self.count).astype(table_type(*shape)), shape)

    def for_a_metric(self, scores: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        scores = _finite(scores)
        if self.count == 2:
            return scores[:, 1] - scores[:, 0], 2.0 * self.codes - 1
        if self.are_logits:
            scores = scipy.special.log_softmax(scores, axis=1)
        return scores, np.asarray(self.codes)

    @property
    def codes(self) -> Rows:
        return self.classes

    @property
    def shares(self) -> Array:
        return np.bincount(self.codes, minlength=self.count) / len(self)

    def margins(self, scores: Array) -> Array:
        margins = np.empty(len(self))
        for block in row_blocks(len(self), block_size(self.count)):
            others = scores[block].copy(order="K")
            own = np.arange(len(others)), self.codes[block]
            margins[block] = others[own]
            others[own] = -np.inf
            margins[block] -= others.max(axis=1)
        return _finite(margins)

    def named(self, scores: Array) -> Rows:
        return scores.argmax(axis=1)


@dataclass(frozen=True, eq=False)
class RealTargets(Truth):
    targets: Array
    noise: float  # the variance of a target about that mean

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: Rows) -> "RealTargets":
        return RealTargets(self.targets[rows], self.noise)

    def losses(self, scores: Array) -> Array:
        return self.noise + (scores - self.targets) ** 2

    def constant_scores(self) -> Array:
        return np.full(len(self), self.targets.mean())

    def for_a_metric(self, scores: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        noise = np.sqrt(self.noise) * rng.standard_normal(len(self)) if self.noise else 0.0
        return scores, self.targets + noise


def _finite(scores: Array) -> Array:
    return np.clip(scores, -LARGEST_SCORE, LARGEST_SCORE)
