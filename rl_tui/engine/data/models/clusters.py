"""K equal Gaussian clusters, for many classes."""

from typing import Annotated

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import number, option
from rl_tui.engine.data.models.base import SyntheticModel
from rl_tui.engine.data.models.gaussian_clusters import MAX_CLUSTERS, GaussianClusters
from rl_tui.engine.data.models.two_clouds import NoiseOptions
from rl_tui.engine.data.spec import DataSpec


class ClustersOptions(NoiseOptions):
    clusters: Annotated[int, number(2, MAX_CLUSTERS, whole=True)] = option(
        3, "K, the number of clusters in the model clusters.", section="Data"
    )


class Clusters(SyntheticModel):
    name = "clusters"
    title = "Gaussian clusters"
    summary = "K equal classes with means e₁ … e_K and covariance ΔI"
    Options = ClustersOptions
    own_labels = "multiclass"

    def build(self, spec: DataSpec) -> GaussianClusters:
        K, p = spec.clusters, spec.dim
        if p < K:
            raise InputError(f"{K} clusters need at least {K}, not {p}.", "dim")
        return GaussianClusters(np.full(K, 1 / K), np.eye(K, p), np.full((K, p), float(spec.delta)))
