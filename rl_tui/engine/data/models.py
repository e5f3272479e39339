"""Gaussian mixtures, and the papers' own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.rank import (
    NEGLIGIBLE,
    covariance_root,
    covariance_spectrum,
    rank_of,
    rounding,
    unit_columns,
    without_nulls,
)
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.digests import digest, digest_numbers
from rl_tui.engine.data.spec import DataSpec


@dataclass(frozen=True, eq=False)
class Sample:
    X: Array  # n × p
    classes: NDArray[np.int64]  # the cluster of each row


@dataclass(frozen=True, eq=False)
class GaussianModel:
    """K Gaussian clusters in dimension p."""

    weights: Array  # (K,)
    means: Array  # (K, p)
    covariances: Array  # (K, p) diagonals, or (K, p, p)
    plus: Array | None = None  # (K,): each cluster's probability of the label +1
    fingerprint: str = ""  # of the distribution of x; computed if left out

    def __post_init__(self) -> None:
        if not self.fingerprint:
            arrays = (self.weights, self.means, self.covariances)
            object.__setattr__(self, "fingerprint", digest(*map(digest_numbers, arrays)))

    @property
    def dim(self) -> int:
        return int(self.means.shape[1])

    @property
    def label_fingerprint(self) -> str:
        return "" if self.plus is None else digest_numbers(self.plus)

    @cached_property
    def rank(self) -> int:
        """That of the clusters' mean covariance."""
        if self.covariances.ndim == 2:
            return int(np.count_nonzero(without_nulls(self.mean_covariance, self.dim)))
        return rank_of(covariance_root(self.mean_covariance))

    @cached_property
    def mean_covariance(self) -> Array:
        return np.tensordot(self.weights, self.covariances, 1)

    def loses_directions(self, lam: float) -> bool:
        """Whether a direction that matters at this λ is null only for its column's units."""
        covariance = self.mean_covariance
        trace = covariance.sum() if covariance.ndim == 1 else covariance.trace()
        if rounding(self.dim) ** 2 * trace < NEGLIGIBLE * lam or self.rank == self.dim:
            return False
        if covariance.ndim == 1:
            return bool(np.count_nonzero(covariance) > self.rank)
        return rank_of(unit_columns(covariance_root(covariance))) > self.rank

    def draw(self, rng: np.random.Generator, n: int) -> Sample:
        """n independent rows, each from a cluster chosen by weight."""
        classes = rng.choice(len(self.weights), size=n, p=self.weights)
        X = rng.standard_normal((n, self.dim))
        for c, root in enumerate(self._roots):
            rows = classes == c
            X[rows] = (X[rows] * root if root.ndim == 1 else X[rows] @ root) + self.means[c]
        return Sample(X, classes)

    @cached_property
    def _roots(self) -> list[Array]:
        return [np.sqrt(cov) if cov.ndim == 1 else _root(cov) for cov in self.covariances]


def _root(covariance: Array) -> Array:
    """The symmetric root: unlike other factors it is unique, so draws are the same on any BLAS."""
    values, vectors = covariance_spectrum(covariance)
    return (vectors * np.sqrt(values)) @ vectors.T


def _pair(weight: float, mean: Array, covariances: Array) -> GaussianModel:
    return GaussianModel(
        np.array([weight, 1 - weight]), np.stack([mean, -mean]), covariances, np.array([1.0, 0.0])
    )


def _single(variances: Array) -> GaussianModel:
    return GaussianModel(np.ones(1), np.zeros((1, len(variances))), variances[None])


def _block_variances(p: int) -> Array:
    levels = np.array([[0.01, 0.98, 0.01], [0.495, 0.01, 0.495]])
    return np.ascontiguousarray(levels[:, 3 * np.arange(p) // p])


def _two_clouds(spec: DataSpec) -> GaussianModel:
    p = spec.dim
    return _pair(spec.rho, np.full(p, p**-0.5), np.full((2, p), float(spec.delta)))


@dataclass(frozen=True)
class SyntheticModel:
    summary: str
    build: Callable[[DataSpec], GaussianModel]
    least_dim: int = 1


MODELS = {
    "gaussian": SyntheticModel("N(0, I)", lambda spec: _single(np.ones(spec.dim))),
    "mixture": SyntheticModel(
        "two equal clusters with means (±1, 0, …, 0) and covariance I",
        lambda spec: _pair(0.5, np.eye(1, spec.dim)[0], np.ones((2, spec.dim))),
    ),
    "blocks": SyntheticModel(
        "two zero-mean clusters whose covariances differ in three blocks",
        lambda spec: _pair(0.5, np.zeros(spec.dim), _block_variances(spec.dim)),
        least_dim=3,
    ),
    "blocks-matched-gaussian": SyntheticModel(
        "one Gaussian with the mean covariance of blocks",
        lambda spec: _single(_block_variances(spec.dim).mean(axis=0)),
        least_dim=3,
    ),
    "two-clouds": SyntheticModel(
        "two classes with means ±v/√p, covariance ΔI and weights ρ and 1 − ρ", _two_clouds
    ),
}


def check_synthetic(spec: DataSpec) -> None:
    least = MODELS[spec.data].least_dim
    if spec.dim < least:
        raise InputError(f"{spec.data} needs at least {least}, not {spec.dim}.", "dim")
    if spec.data == "two-clouds":
        if not 0 < spec.rho < 1:
            raise InputError(f"must lie strictly between 0 and 1, not {spec.rho}.", "rho")
        if not 0 < spec.delta < np.inf:
            raise InputError(f"must be positive and finite, not {spec.delta}.", "delta")
