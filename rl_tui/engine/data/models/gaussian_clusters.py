"""A mixture of Gaussians, as data to draw from."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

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
from rl_tui.engine.data.cache.digests import digest, digest_numbers
from rl_tui.engine.theory.numerics.scales import GAUSSIAN, Scales

MAX_CLUSTERS = 50


@dataclass(frozen=True, eq=False)
class Sample:
    X: Array  # n × p
    classes: NDArray[np.int64]  # the cluster of each row


@dataclass(frozen=True, eq=False)
class GaussianClusters:
    """K Gaussian clusters in dimension p."""

    weights: Array  # (K,)
    means: Array  # (K, p)
    covariances: Array  # (K, p) diagonals, or (K, p, p)
    plus: Array | None = None  # (K,): each cluster's probability of the label +1
    fingerprint: str = ""  # of the distribution of x; computed if left out
    teacher: Array | None = None  # (p,): θ*, for a teacher's labels

    # What a pool may have, and a model never does.
    group_fingerprint: ClassVar[str] = ""
    class_aliases: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        if not self.fingerprint:
            arrays = (self.weights, self.means, self.covariances)
            object.__setattr__(self, "fingerprint", digest(*map(digest_numbers, arrays)))

    @property
    def dim(self) -> int:
        return int(self.means.shape[1])

    @property
    def scales(self) -> Scales:
        """The law of a row's own scale. The other attributes tell only of its second moments."""
        return GAUSSIAN

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(str(c) for c in range(len(self.weights)))

    @property
    def label_fingerprint(self) -> str:
        plus = "" if self.plus is None else digest_numbers(self.plus)
        return plus if self.teacher is None else digest(plus, digest_numbers(self.teacher[None]))

    @cached_property
    def diagonals(self) -> Array | None:
        """K×p, if every covariance is diagonal."""
        if self.covariances.ndim == 2:
            return self.covariances
        diagonals = np.einsum("cii->ci", self.covariances)
        return (
            diagonals if np.count_nonzero(diagonals) == np.count_nonzero(self.covariances) else None
        )

    @cached_property
    def rank(self) -> int:
        """That of the clusters' mean covariance."""
        if self.covariances.ndim == 2:
            return int(np.count_nonzero(without_nulls(self.mean_covariance, self.dim)))
        return rank_of(covariance_root(self.mean_covariance))

    @cached_property
    def mean_covariance(self) -> Array:
        return np.tensordot(self.weights, self.covariances, 1)

    def require_labels(self) -> None:
        """Its clusters are its classes."""

    def spectrum_of(self, centred: bool) -> Array:
        """That of the clusters' mean covariance, which leaves their means out in any case."""
        covariance = self.mean_covariance
        return covariance if covariance.ndim == 1 else covariance_spectrum(covariance)[0]

    def loses_directions(self, lam: float) -> bool:
        """Whether a direction that matters at this λ is null only for its column's units."""
        covariance = self.mean_covariance
        trace = covariance.sum() if covariance.ndim == 1 else covariance.trace()
        if rounding(self.dim) ** 2 * trace < NEGLIGIBLE * lam or self.rank == self.dim:
            return False
        if covariance.ndim == 1:
            return bool(np.count_nonzero(covariance) > self.rank)
        return rank_of(unit_columns(covariance_root(covariance))) > self.rank

    def score_moments(self, thetas: Array) -> tuple[Array, Array]:
        """The mean m_c and the variance q_c of x·θ in each cluster, for each column θ."""
        if self.covariances.ndim == 2:
            return self.means @ thetas, self.covariances @ thetas**2
        variances = ((self.covariances @ thetas) * thetas).sum(axis=1)
        return self.means @ thetas, np.maximum(variances, 0)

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
