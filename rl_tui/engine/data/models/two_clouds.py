"""The two clouds of the flat-minima paper."""

from typing import Annotated

import numpy as np

from rl_tui.engine.core.options import NumberList, OptionModel, Source, one_or_more, option
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.models.base import SyntheticModel, two_clusters
from rl_tui.engine.data.models.gaussian_clusters import GaussianClusters
from rl_tui.engine.data.spec import DataSpec
from rl_tui.engine.fits.samplers.posterior_mean import posterior_mean
from rl_tui.engine.theory import bayes_error


class NoiseOptions(OptionModel):
    delta: Annotated[float | NumberList, one_or_more(0, exclusive=True)] = option(
        1, "LIST of Δ, the variance of two-clouds and clusters.", "Δ", section="Data"
    )


class TwoCloudsOptions(NoiseOptions):
    rho: Annotated[float | NumberList, one_or_more(0, 1, exclusive=True)] = option(
        0.5, "LIST of ρ, the share of +1 labels in two-clouds.", "ρ", section="Data"
    )


class TwoClouds(SyntheticModel):
    name = "two-clouds"
    title = "two clouds"
    summary = "two classes with means ±v/√p, covariance ΔI and weights ρ and 1 − ρ"
    Options = TwoCloudsOptions
    own_labels = "class"

    def build(self, spec: DataSpec) -> GaussianClusters:
        p = spec.dim
        return two_clusters(spec.rho, np.full(p, p**-0.5), np.full((2, p), float(spec.delta)))

    def bayes_error(self, source: Source, alpha: float, noise: float) -> float:
        return bayes_error(alpha, source.delta, source.rho, noise)

    def bayes_classifier(
        self, source: Source, X: Array, y: Array, noise: float
    ) -> tuple[Array, float]:
        return posterior_mean(X, y, source.delta, source.rho, noise)
