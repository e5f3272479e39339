"""What a synthetic model declares."""

from abc import ABC, abstractmethod

import numpy as np

from rl_tui.engine.core.options import Part, Source
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.models.gaussian_clusters import GaussianClusters
from rl_tui.engine.data.spec import DataSpec


class SyntheticModel(Part, ABC):
    """Subclass it in a file of its own, and add an instance to `MODELS`."""

    least_dim = 1
    # The kind of labels that belongs to it. It is then the default, and takes no other split.
    own_labels: str | None = None

    @abstractmethod
    def build(self, spec: DataSpec) -> GaussianClusters:
        """`spec` has the model's own options as attributes."""

    def bayes_error(self, source: Source, alpha: float, noise: float) -> float | None:
        """The least test error on its own labels, where that is known."""
        return None

    def bayes_classifier(
        self, source: Source, X: Array, y: Array, noise: float
    ) -> tuple[Array, float] | None:
        """The θ and the bias that reach it from these samples, where they are known."""
        return None


def one_cluster(variances: Array) -> GaussianClusters:
    return GaussianClusters(np.ones(1), np.zeros((1, len(variances))), variances[None])


def two_clusters(weight: float, mean: Array, covariances: Array) -> GaussianClusters:
    """At ±mean, and labelled +1 and −1."""
    weights, means = np.array([weight, 1 - weight]), np.stack([mean, -mean])
    return GaussianClusters(weights, means, covariances, np.array([1.0, 0.0]))
