"""A mixture's covariances and means in a basis that makes them cheap and well conditioned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from rl_tui.engine.errors import InputError
from rl_tui.engine.types import Array

# An eigenvalue below this share of its matrix's largest is rounding, and counts as 0.
RANK_TOLERANCE = 1e-14

NOT_A_COVARIANCE = "a covariance must be symmetric, with no negative eigenvalue."


@dataclass(frozen=True, eq=False)
class Geometry:
    """Clusters in a basis of rising variance, divided by `scale` so that their traces are near p.

    Directions that no cluster reaches are dropped, so arrays may be narrower than `dim`.
    """

    dim: int
    scale: float
    diagonals: Array
    dense: Array | None  # None where the covariances commute
    means: Array

    @cached_property
    def factors(self) -> list[Array]:
        """For each dense Σ_c, an F_c with Σ_c = F_cᵀF_c and as many rows as Σ_c has rank."""
        assert self.dense is not None
        factors = []
        for covariance in self.dense:
            values, vectors = np.linalg.eigh(covariance)
            values = without_rounding(values)
            factors.append((vectors * np.sqrt(values)).T[values > 0])
        return factors

    @property
    def vanishing_lam(self) -> float:
        """A scaled λ that stands in for 0⁺.

        Its effect is of order 1e-20, or 1e-10 exactly at a threshold, where a smaller one would
        leave V and q to rounding.
        """
        inverses = 1 / np.where(self.diagonals > 0, self.diagonals, np.inf)
        return 1e-20 / max(inverses.sum(axis=1).max() / self.dim, 1.0)


def without_rounding(spectra: Array) -> Array:
    """Set to 0 the eigenvalues that are rounding errors. The last axis runs over one spectrum."""
    largest = np.abs(spectra).max(axis=-1, keepdims=True)
    if np.any(spectra < -1e-6 * largest):
        raise InputError(NOT_A_COVARIANCE, "data")
    return np.where(spectra > RANK_TOLERANCE * largest, spectra, 0.0)


def find_geometry(covariances: Array, means: Array) -> Geometry:
    dim = covariances.shape[1]
    dense, diagonals, rotated = None, covariances, covariances.ndim == 3
    if rotated:
        basis = _shared_basis(covariances)
        dense, means = basis.T @ covariances @ basis, means @ basis
        diagonals = np.einsum("cii->ci", dense)
    diagonals = without_rounding(diagonals)
    if dense is not None and all(map(_is_diagonal, dense, diagonals)):
        dense = None
    if dense is not None:
        _check_definite(dense)

    total = diagonals.sum(axis=0)
    null = total == 0
    if rotated and np.linalg.norm(means[:, null]) < 1e-6 * np.linalg.norm(means):
        means[:, null] = 0  # leaked there by the rounding of the eigenvectors
    order = np.argsort(total, kind="stable")
    kept = order[(~null | means.any(axis=0))[order]]
    scale = float(diagonals.mean()) or 1.0
    if dense is not None:
        dense[:, null] = dense[:, :, null] = 0
        dense = np.ascontiguousarray(dense[:, kept[:, None], kept])
        dense /= scale
    return Geometry(dim, scale, diagonals[:, kept] / scale, dense, means[:, kept] / np.sqrt(scale))


def _shared_basis(covariances: Array) -> Array:
    """Eigenvectors of a generic positive blend, which diagonalise all if they commute."""
    traces = np.abs(np.einsum("cii->c", covariances))
    blend = np.sqrt(np.arange(len(traces)) + np.pi) / np.where(traces > 0, traces, 1.0)
    return np.linalg.eigh(np.tensordot(blend, covariances, 1))[1]


def _check_definite(covariances: Array) -> None:
    for matrix in covariances:
        slack = 1e-6 * np.abs(matrix).max() + 1e-300
        shifted = matrix + slack * np.eye(len(matrix))
        if np.abs(matrix - matrix.T).max() > slack or scipy.linalg.lapack.dpotrf(shifted)[1]:
            raise InputError(NOT_A_COVARIANCE, "data")


def _is_diagonal(matrix: Array, diagonal: Array) -> bool:
    allowed = 1e-9 * np.sqrt(np.outer(diagonal, diagonal)) + 10 * RANK_TOLERANCE * diagonal.max()
    return bool(np.all(np.abs(matrix - np.diag(diagonal)) <= allowed))


@dataclass(frozen=True)
class MeanSpan:
    """Means as μ_c = origin + Σ_j loadings[c, j] vectors[j], with independent vectors."""

    origin: Array
    vectors: Array
    loadings: Array


def span_means(geometry: Geometry, means: Array, origin: Array) -> MeanSpan:
    """Choose the vectors among the centred means, judging their independence in units of noise."""
    centred = means - origin
    if not centred.any():
        return MeanSpan(origin, centred[:0], np.zeros((len(means), 0)))
    total = geometry.diagonals.sum(axis=0)
    noise = np.sqrt(np.maximum(total, total[total > 0].min(initial=1.0)))
    triangle, order = scipy.linalg.qr((centred / noise).T, mode="r", pivoting=True)
    sizes = np.abs(np.diag(triangle))
    rank = int(np.sum(sizes > max(1e-8 * sizes[0], 1e-13 * np.linalg.norm(means / noise))))
    loadings = np.empty((len(means), rank))
    loadings[order] = np.linalg.solve(triangle[:rank, :rank], triangle[:rank]).T
    loadings[order[:rank]] = np.eye(rank)
    return MeanSpan(origin, centred[order[:rank]], loadings)
