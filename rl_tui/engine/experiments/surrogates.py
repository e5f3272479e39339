"""The Gaussian mixture that each theory puts in the place of a case's data."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.data import GaussianModel, Pool
from rl_tui.engine.experiments.base import Case
from rl_tui.engine.experiments.labelling import plus_chances
from rl_tui.engine.theory import Mixture
from rl_tui.engine.types import Array


def why_no_theory(case: Case[Any], theory: str, biased: bool, noise: float) -> str | None:
    """Why a theory says nothing about this case, if it does not."""
    random = case.source.labels == "random"
    if theory.startswith("resolved"):
        if not isinstance(case.data, Pool):
            return "the resolved theory needs a pool of samples"
        if biased or not random:
            return "the resolved theory needs random labels and no bias"
    if theory in ("iid", "gaussian") and not random and noise != 0.5:
        return f"the {theory} theory needs random labels; mixture takes classes"
    if theory == "mixture" and isinstance(case.data, Pool) and case.data.labels is None:
        return "the mixture theory needs a pool with classes"
    return None


def surrogate(case: Case[Any], theory: str, biased: bool, noise: float) -> Mixture:
    """For the resolved theories, which are no mixture, it is the Gaussian that they refine."""
    data = case.data
    if theory == "iid":
        return Mixture.gaussian(np.ones(1))
    if theory == "gaussian" or theory.startswith("resolved"):
        return _matching_gaussian(data, biased)
    plus = plus_chances(case, noise)
    if isinstance(data, GaussianModel):
        return Mixture(data.weights, data.covariances, data.means, plus)
    return _class_mixture(data, plus)


def _matching_gaussian(data: GaussianModel | Pool, biased: bool) -> Mixture:
    """Σ = E[xxᵀ]. With a bias the mean is kept apart, since θ can offset the bias along it."""
    if isinstance(data, Pool):
        if not biased:
            return Mixture.gaussian(data.spectrum)
        mean = np.asarray(data.rows.mean(axis=0)) @ data.basis
        second_moment = np.diag(data.spectrum)
    else:
        mean = data.weights @ data.means
        covariance = np.tensordot(data.weights, data.covariances, 1)
        if covariance.ndim == 1 and not data.means.any():
            return Mixture.gaussian(covariance)
        second_moment = np.diag(covariance) if covariance.ndim == 1 else covariance
        second_moment = second_moment + (data.means.T * data.weights) @ data.means
    if not biased:
        return Mixture.gaussian(_spectrum(np.linalg.eigvalsh(second_moment)))
    spectrum, basis = np.linalg.eigh(second_moment - np.outer(mean, mean))
    return replace(Mixture.gaussian(_spectrum(spectrum)), means=(mean @ basis)[None])


def _spectrum(eigenvalues: NDArray[Any]) -> Array:
    rounding = len(eigenvalues) * np.finfo(float).eps * eigenvalues.max()
    return np.where(eigenvalues > rounding, eigenvalues, 0.0)


def _class_mixture(pool: Pool, plus: Array) -> Mixture:
    """One Gaussian for each class of the split, with that class's mean and covariance."""
    assert pool.labels is not None
    counts = np.bincount(pool.labels, minlength=len(plus))
    used = np.flatnonzero(~np.isnan(plus) & (counts > 0))
    means = np.empty((len(used), pool.dim))
    covariances = np.empty((len(used), pool.dim, pool.dim))
    for k, c in enumerate(used):
        members = np.array(pool.rows[pool.labels == c])
        means[k] = members.mean(axis=0)
        members -= means[k]
        covariances[k] = members.T @ members / len(members)
    return Mixture(counts[used] / counts[used].sum(), covariances, means, plus[used])
