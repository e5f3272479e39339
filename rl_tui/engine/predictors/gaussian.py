"""One Gaussian with the data's second moment."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rl_tui.engine.core.options import Source
from rl_tui.engine.core.rank import covariance_root, root_spectrum, without_nulls
from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Case, GaussianClusters, Pool
from rl_tui.engine.data.models.student import NO_TAILS, Student
from rl_tui.engine.labels import LABELS
from rl_tui.engine.predictors import evidence
from rl_tui.engine.predictors.base import Finding, Row
from rl_tui.engine.predictors.stand_in import StandIn
from rl_tui.engine.theory import Mixture


class MatchingGaussian(StandIn):
    name = "gaussian"
    summary = "one Gaussian with the data's second moment"

    def is_default(self, source: Source) -> bool:
        return LABELS[source.labels].are_coin_flips({}) and not any(getattr(source, "l1", ()))

    def why_not_for(self, source: Source, at: Point) -> str | None:
        if LABELS[source.labels].are_coin_flips(at):
            return None
        return f"the {self.name} theory needs random labels; auto takes others"

    def keeps_the_basis(self, case: Case) -> bool:
        return not case.has_rows and case.model.covariances.ndim == 2 and not case.model.means.any()

    def mixture(self, case: Case, at: Point) -> Mixture:
        return _matching_gaussian(case.data, biased=bool(at.get("bias")))

    def findings(self, source: Source, row: Row, facts: Row) -> Iterator[Finding]:
        yield from heavy_tails(source, row)
        yield from evidence.unequal_covariances(facts)
        yield from evidence.unequal_leverage(facts)
        yield from evidence.small_pool(row, facts)


def heavy_tails(source: Source, row: Row) -> Iterator[Finding]:
    if source.data == Student.name and (row.get("tail") or source.tail) != NO_TAILS:
        is_on = {"auto", "exact"} & set(source.theory)
        advice = "go by the exact theory" if is_on else evidence.USE_AUTO
        yield Finding("heavy tails make the rows differ in norm, unlike a Gaussian's", advice)


def _matching_gaussian(data: GaussianClusters | Pool, biased: bool) -> Mixture:
    """Σ = E[xxᵀ]. With a bias the mean is kept apart, since θ can offset the bias along it."""
    if isinstance(data, Pool):
        if not biased:
            return Mixture.gaussian(data.spectrum)
        mean, spectrum, basis = data.centred
    else:
        mean = data.weights @ data.means if biased else np.zeros(data.dim)
        covariance = data.mean_covariance
        if covariance.ndim == 1 and not data.means.any():
            return Mixture.gaussian(covariance)
        within = (
            np.diag(np.sqrt(covariance)) if covariance.ndim == 1 else covariance_root(covariance)
        )
        between = np.sqrt(data.weights)[:, None] * (data.means - mean)
        spectrum, basis = root_spectrum(np.vstack([within, between]))
    # A part of the mean that is only rounding would act as a learned bias at λ = 0.
    variances = without_nulls(spectrum + (mean @ basis) ** 2, data.dim)
    spectrum, mean = (np.where(variances > 0, each, 0.0) for each in (spectrum, mean @ basis))
    return replace(Mixture.gaussian(spectrum), means=mean[None])
