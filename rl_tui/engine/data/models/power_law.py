"""One Gaussian whose eigenvalues fall as a power."""

from typing import Annotated

import numpy as np

from rl_tui.engine.core.options import NumberList, OptionModel, one_or_more, option
from rl_tui.engine.data.models.base import SyntheticModel, one_cluster
from rl_tui.engine.data.models.gaussian_clusters import GaussianClusters
from rl_tui.engine.data.spec import DataSpec


class PowerLawOptions(OptionModel):
    decay: Annotated[float | NumberList, one_or_more(0, 20)] = option(
        1, "LIST: power-law has the eigenvalues σ_j ∝ j^(−decay).", section="Data"
    )


class PowerLaw(SyntheticModel):
    name = "power-law"
    title = "power-law Gaussian"
    summary = "one Gaussian with eigenvalues σ_j ∝ j^(−decay), of mean 1"
    Options = PowerLawOptions

    def build(self, spec: DataSpec) -> GaussianClusters:
        spectrum = np.arange(1.0, spec.dim + 1) ** -spec.decay
        return one_cluster(spectrum / spectrum.mean())
