"""The labels of a pool's rows, as what a fit's scores are judged against."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Truth(ABC):
    """`rows` are places among the rows that the labels use, and `scores` has an entry for each."""

    @abstractmethod
    def losses(self, scores: Array, rows: Rows) -> Array:
        """Each row's chance of error, or its squared error."""

    @abstractmethod
    def constant_losses(self) -> Array:
        """The same for all rows, under the best prediction that ignores the features."""


class ClassTruth(Truth):
    @abstractmethod
    def margins(self, scores: Array, rows: Rows) -> Array:
        """How far each row's own class leads. It is negative where the fit errs."""

    @abstractmethod
    def named(self, scores: Array) -> NDArray[np.intp]:
        """How often these scores name each class."""


@dataclass(frozen=True, eq=False)
class TwoClasses(ClassTruth):
    plus: Array  # each row's chance of the label +1

    def losses(self, scores: Array, rows: Rows) -> Array:
        return self.plus[rows] * (scores <= 0) + (1 - self.plus[rows]) * (scores >= 0)

    def constant_losses(self) -> Array:
        return self.plus if self.plus.mean() < 0.5 else 1 - self.plus

    def margins(self, scores: Array, rows: Rows) -> Array:
        return np.where(self.plus[rows] < 0.5, -scores, scores)

    def named(self, scores: Array) -> NDArray[np.intp]:
        return np.array([np.sum(scores < 0), np.sum(scores > 0)])


@dataclass(frozen=True, eq=False)
class SeveralClasses(ClassTruth):
    codes: NDArray[np.int64]  # each row's class, 0 … K − 1

    def losses(self, scores: Array, rows: Rows) -> Array:
        return (self.margins(scores, rows) <= 0).astype(float)

    def constant_losses(self) -> Array:
        return (self.codes != np.bincount(self.codes).argmax()).astype(float)

    def margins(self, scores: Array, rows: Rows) -> Array:
        own, others = (np.arange(len(rows)), self.codes[rows]), scores.copy()
        others[own] = -np.inf
        return scores[own] - others.max(axis=1)

    def named(self, scores: Array) -> NDArray[np.intp]:
        return np.bincount(scores.argmax(axis=1), minlength=scores.shape[1])


@dataclass(frozen=True, eq=False)
class RealTargets(Truth):
    targets: Array
    noise: float  # the variance of a target about that mean

    def losses(self, scores: Array, rows: Rows) -> Array:
        return self.noise + (scores - self.targets[rows]) ** 2

    def constant_losses(self) -> Array:
        return self.noise + (self.targets - self.targets.mean()) ** 2
