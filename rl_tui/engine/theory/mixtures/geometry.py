"""A mixture's covariances and means in a basis that makes them cheap and well conditioned.

See docs/theory.md: Rank.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.rank import (
    covariance_root,
    covariance_spectrum,
    rounding,
    unit_columns,
    without_nulls,
)
from rl_tui.engine.core.types import Array

# An entry of a rotated covariance errs by this share of the entries that it was summed from.
ROTATION_ERROR = 1e-14
NEARLY_PARALLEL = 1e4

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
        return [covariance_root(covariance) for covariance in self.dense]

    @property
    def vanishing_lam(self) -> float:
        """A scaled λ that stands in for 0⁺.

        Its effect is of order 1e-20, or 1e-10 exactly at a threshold, where a smaller one would
        leave V and q to rounding.
        """
        inverses = 1 / np.where(self.diagonals > 0, self.diagonals, np.inf)
        return 1e-20 / max(inverses.sum(axis=1).max() / self.dim, 1.0)


def find_geometry(covariances: Array, means: Array) -> Geometry:
    dim = covariances.shape[1]
    dense, diagonals, leak = None, covariances, np.zeros_like(means)
    if covariances.ndim == 3:
        _check_definite(covariances)
        basis = _shared_basis(covariances)
        dense = basis.T @ covariances @ basis
        errors = (
            ROTATION_ERROR
            * (np.sqrt(np.abs(np.einsum("cii->ci", covariances))) @ np.abs(basis)) ** 2
        )
        diagonals = np.einsum("cii->ci", dense)
        diagonals = np.where(diagonals > errors, diagonals, 0.0)
        if all(map(_is_diagonal, dense, diagonals, errors)):
            dense = None
        means, leak = means @ basis, 1e-6 * np.abs(means) @ np.abs(basis)
    elif np.any(diagonals < -1e-6 * np.abs(diagonals).max(axis=1, keepdims=True)):
        raise InputError(NOT_A_COVARIANCE, "data")
    diagonals = without_nulls(diagonals, dim)

    total = diagonals.sum(axis=0)
    null = total == 0
    # The rounding of the eigenvectors leaks a little of each mean into the null directions.
    means = np.where(null & np.all(np.abs(means) <= leak, axis=0), 0.0, means)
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
    return covariance_spectrum(np.tensordot(blend, covariances, 1))[1]


def _check_definite(covariances: Array) -> None:
    for matrix in covariances:
        slack = 1e-6 * np.abs(matrix).max() + 1e-300
        shifted = matrix + slack * np.eye(len(matrix))
        if np.abs(matrix - matrix.T).max() > slack or scipy.linalg.lapack.dpotrf(shifted)[1]:
            raise InputError(NOT_A_COVARIANCE, "data")


def _is_diagonal(matrix: Array, diagonal: Array, errors: Array) -> bool:
    allowed = 1e-9 * np.sqrt(np.outer(diagonal, diagonal)) + 10 * np.sqrt(np.outer(errors, errors))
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
    rank = int(np.sum(sizes > rounding(geometry.dim) * np.linalg.norm(means / noise)))
    loadings = np.empty((len(means), rank))
    loadings[order] = np.linalg.solve(triangle[:rank, :rank], triangle[:rank]).T
    loadings[order[:rank]] = np.eye(rank)
    vectors = centred[order[:rank]]
    if rank > 1 and np.linalg.cond(unit_columns(vectors.T)) > NEARLY_PARALLEL:
        # One large column is most of each mean. Turned, only the first vector holds it.
        turn, triangle, columns = scipy.linalg.qr(vectors, mode="economic", pivoting=True)
        vectors, loadings = triangle[:, np.argsort(columns)], loadings @ turn
    return MeanSpan(origin, vectors, loadings)
