"""Losses of n×K predictions against n×K targets, as the certificate needs them."""

from abc import ABC, abstractmethod

import numpy as np

from rl_tui.engine.core.types import Array


class OutputLoss(ABC):
    """Row i counts c_i times. The weights are above 0, and of mean 1."""

    def __init__(self, weights: Array | None = None) -> None:
        self.c: Array | float = 1.0 if weights is None else weights[:, None]

    @abstractmethod
    def values(self, scores: Array, Y: Array) -> Array:
        """Each sample's loss."""

    @abstractmethod
    def forces(self, scores: Array, Y: Array) -> Array:
        """Minus the gradient in the scores."""

    @abstractmethod
    def balanced(self, A: Array, Y: Array) -> Array:
        """Multipliers near A that sum to 0 over the samples, as a learned bias demands."""

    @abstractmethod
    def fenchel_gap(self, scores: Array, Y: Array, A: Array) -> float:
        """Σ ℓ(ŷ) + ℓ*(−a) + a·ŷ, which is 0 if A holds the forces."""


class Squares(OutputLoss):
    def values(self, scores: Array, Y: Array) -> Array:
        return np.sum(self.c * (Y - scores) ** 2, axis=1) / 2

    def forces(self, scores: Array, Y: Array) -> Array:
        return self.c * (Y - scores)

    def balanced(self, A: Array, Y: Array) -> Array:
        return A - self.c * A.mean(axis=0)

    def fenchel_gap(self, scores: Array, Y: Array, A: Array) -> float:
        return float(np.sum(self.c * (Y - scores - A / self.c) ** 2) / 2)


class CrossEntropy(OutputLoss):
    """The targets are one-hot. Chances near 1 are handled through their small complements."""

    def values(self, scores: Array, Y: Array) -> Array:
        return np.ravel(self.c) * _surprise(scores, Y)

    def forces(self, scores: Array, Y: Array) -> Array:
        wrong = chances(scores) * (1 - Y)
        return self.c * (Y * wrong.sum(axis=1, keepdims=True) - wrong)

    def balanced(self, A: Array, Y: Array) -> Array:
        """Shrink each class's rows, so that the chance that flows into a class flows out too."""
        flows = Y.T @ A
        system = np.vstack([flows.T, np.abs(flows).max() * np.ones(len(flows))])
        change = np.linalg.lstsq(system, np.append(-flows.sum(axis=0), 0.0))[0]
        shrink = np.maximum(1 + change, 0) / (1 + change.max())
        return A * (Y @ shrink)[:, None]

    def fenchel_gap(self, scores: Array, Y: Array, A: Array) -> float:
        """The divergence of the chances that A implies from those of the scores."""
        implied = np.maximum(Y - A / self.c, 1e-300)
        logs = scores - np.sum(scores * Y, axis=1, keepdims=True) - _surprise(scores, Y)[:, None]
        return float(np.sum(self.c * implied * (np.log(implied) - logs)))


OUTPUT_LOSSES: dict[str, type[OutputLoss]] = {"square": Squares, "logistic": CrossEntropy}


def chances(scores: Array) -> Array:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def _surprise(scores: Array, Y: Array) -> Array:
    """Minus the logarithm of the chance that each row's scores give its own class."""
    leads = scores - np.sum(scores * Y, axis=1, keepdims=True)
    top = leads.max(axis=1)
    return top + np.log1p(np.sum(np.exp(leads - top[:, None]) * (1 - Y), 1) + np.expm1(-top))
