"""The one notion of rank, for pools, models, fits and theories. See docs/theory.md, "Rank".

A direction is null if the samples' spread along it is rounding beside their widest spread.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array

EPS = float(np.finfo(float).eps)
# eigh errs by about 1e-16 of the largest eigenvalue, so those above this share have six digits.
RESOLVED = 1e-10
# A direction whose variance is below this share of λ changes no result.
NEGLIGIBLE = 1e-8

FAR_SCALES = (
    "the columns' scales are so far apart that the smaller are lost in the rounding of the"
    " larger; rescale or drop the outliers"
)


def rounding(*shape: int) -> float:
    """The share of a matrix's largest singular value below which another one counts as 0."""
    return max(*shape, 1000) * EPS


def without_nulls(variances: NDArray[Any], *shape: int) -> Array:
    """These variances, with exactly 0 along null directions. The last axis is one spectrum."""
    largest = variances.max(axis=-1, keepdims=True, initial=0.0)
    return np.where(variances > rounding(*shape) ** 2 * largest, variances, 0.0)


def rank_of(matrix: Array) -> int:
    squares = np.linalg.svd(matrix, compute_uv=False) ** 2
    return int(np.count_nonzero(without_nulls(squares, *matrix.shape)))


def unit_columns(matrix: Array) -> Array:
    """Its rank is the same in whatever units the columns came."""
    norms = np.linalg.norm(matrix, axis=0)
    return matrix / np.where(norms > 0, norms, 1.0)


def root_spectrum(root: Array) -> tuple[Array, Array]:
    """The ascending eigenvalues of rootᵀroot, and its eigenvectors, without squaring it."""
    count, dim = root.shape
    # With the large columns first, the small ones keep their own relative accuracy.
    order = np.argsort(-np.linalg.norm(root, axis=0), kind="stable")
    _, singular, turned = np.linalg.svd(root[:, order], full_matrices=count < dim)
    values = np.pad(singular**2, (0, dim - len(singular)))[::-1]
    return without_nulls(values, dim), turned[::-1, np.argsort(order)].T


def correlation_spectrum(covariance: Array) -> tuple[Array, Array, Array]:
    """The columns' deviations, and the eigenvalues and eigenvectors of their correlations.

    A covariance's entries are rounded each to its own size, so only in these units can its small
    eigenvalues be told from zeros.
    """
    variances = covariance.diagonal()
    floor = rounding(len(variances)) ** 4 * variances.max() + 1e-300
    deviations = np.sqrt(np.maximum(variances, floor))
    values, vectors = np.linalg.eigh(covariance / deviations / deviations[:, None])
    if values[0] < -1e-5 * values[-1]:  # its small entries are only the rounding of its large ones
        return np.ones_like(deviations), *np.linalg.eigh(covariance)
    return deviations, values, vectors


def covariance_root(covariance: Array) -> Array:
    """An F with FᵀF = Σ, and as many rows as Σ has rank."""
    deviations, values, vectors = correlation_spectrum(covariance)
    kept = values > max(len(values), 50) * EPS * values[-1]
    root = (vectors[:, kept] * np.sqrt(values[kept])).T * deviations
    return np.where(covariance.diagonal() > 0, root, 0.0)


def covariance_spectrum(covariance: Array) -> tuple[Array, Array]:
    """The ascending eigenvalues of Σ, with exactly 0 along null directions, and its basis."""
    values, vectors = np.linalg.eigh(covariance)
    if values[0] > RESOLVED * values[-1]:
        return values, vectors
    return root_spectrum(covariance_root(covariance))
