"""The synthetic data of the random-labels paper."""

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.data.models.base import SyntheticModel, one_cluster, two_clusters
from rl_tui.engine.data.models.gaussian_clusters import GaussianClusters
from rl_tui.engine.data.spec import DataSpec


class Isotropic(SyntheticModel):
    name = "gaussian"
    title = "Gaussian"
    summary = "N(0, I)"

    def build(self, spec: DataSpec) -> GaussianClusters:
        return one_cluster(np.ones(spec.dim))


class TwoMeans(SyntheticModel):
    name = "mixture"
    title = "Gaussian mixture"
    summary = "two equal clusters with means (±1, 0, …, 0) and covariance I"

    def build(self, spec: DataSpec) -> GaussianClusters:
        return two_clusters(0.5, np.eye(1, spec.dim)[0], np.ones((2, spec.dim)))


class Blocks(SyntheticModel):
    name = "blocks"
    title = "block mixture"
    summary = "two zero-mean clusters whose covariances differ in three blocks"
    least_dim = 3

    def build(self, spec: DataSpec) -> GaussianClusters:
        return two_clusters(0.5, np.zeros(spec.dim), _block_variances(spec.dim))


class MatchedBlocks(Blocks):
    name = "blocks-matched-gaussian"
    title = "matched Gaussian"
    summary = "one Gaussian with the mean covariance of blocks"

    def build(self, spec: DataSpec) -> GaussianClusters:
        return one_cluster(_block_variances(spec.dim).mean(axis=0))


def _block_variances(p: int) -> Array:
    levels = np.array([[0.01, 0.98, 0.01], [0.495, 0.01, 0.495]])
    return np.ascontiguousarray(levels[:, 3 * np.arange(p) // p])
