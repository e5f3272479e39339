"""Rows with heavy tails, and the covariance I."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from rl_tui.engine.core.options import OptionModel, one_or_more, option
from rl_tui.engine.data.cache.digests import digest
from rl_tui.engine.data.models.base import SyntheticModel, one_cluster
from rl_tui.engine.data.models.gaussian_clusters import GaussianClusters, Sample
from rl_tui.engine.data.spec import DataSpec
from rl_tui.engine.theory.numerics.scales import StudentScales

# Nearer to 2, a typical row is so short that the λ which stands for 0 would act on it.
LEAST_TAIL, MOST_TAIL = 2.000001, 1e6
NO_TAILS = "inf"


def _with_a_variance(given: Any) -> Any:
    for tail in given if isinstance(given, tuple) else [given]:
        if tail == NO_TAILS:
            continue
        if tail <= 2:
            raise ValueError(f"must be above 2, not {tail:g}: at ν ≤ 2 the rows have no variance")
        if not LEAST_TAIL <= tail <= MOST_TAIL:
            raise ValueError(f"must be from {LEAST_TAIL} to {MOST_TAIL:,.0f} or inf, not {tail}")
    return given


Tails = Annotated[
    float | str | tuple[Any, ...], one_or_more(words=(NO_TAILS,)), AfterValidator(_with_a_variance)
]


class StudentOptions(OptionModel):
    tail: Tails = option(
        3,
        "LIST of ν above 2, the degrees of freedom of student: low is heavy, inf is Gaussian.",
        "tail ν",
        section="Data",
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class StudentRows(GaussianClusters):
    """One Gaussian of mean 0, each of whose rows is multiplied by its own √τ."""

    tail: float

    @cached_property
    def scales(self) -> StudentScales:
        return StudentScales(self.tail)

    def draw(self, rng: np.random.Generator, n: int) -> Sample:
        sample = super().draw(rng, n)
        return replace(sample, X=sample.X * np.sqrt(self.scales.draw(rng, n))[:, None])


class Student(SyntheticModel):
    name = "student"
    title = "Student rows"
    summary = "heavy tails: √τ z, with z ~ N(0, I) and τ = (ν − 2)/χ²_ν for each row"
    Options = StudentOptions

    def build(self, spec: DataSpec) -> GaussianClusters:
        z, tail = one_cluster(np.ones(spec.dim)), float(spec.tail)
        if np.isinf(tail):
            return z
        fingerprint = digest(z.fingerprint, self.name, tail)
        return StudentRows(z.weights, z.means, z.covariances, fingerprint=fingerprint, tail=tail)
