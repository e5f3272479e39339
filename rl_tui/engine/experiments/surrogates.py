"""The Gaussian mixture that each theory puts in the place of a case's data."""

from dataclasses import replace
from typing import Any

import numpy as np

from rl_tui.engine.core.rank import FAR_SCALES, covariance_root, root_spectrum, without_nulls
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import GaussianModel, Pool
from rl_tui.engine.experiments.base import Case
from rl_tui.engine.experiments.labelling import plus_chances
from rl_tui.engine.theory import Mixture


def why_no_theory(
    case: Case[Any], theory: str, lam: float, biased: bool, noise: float
) -> str | None:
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
    if theory != "iid" and case.data.loses_directions(lam):
        return FAR_SCALES
    if theory == "mixture" and isinstance(case.data, Pool):
        return _class_without_spread(case.data, plus_chances(case))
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
        mean, spectrum, basis = data.centred
    else:
        mean, covariance = data.weights @ data.means * biased, data.mean_covariance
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


def _class_mixture(pool: Pool, plus: Array) -> Mixture:
    """One Gaussian for each class of the split, with that class's mean and covariance."""
    assert pool.labels is not None
    counts = np.bincount(pool.labels, minlength=len(plus))
    used = np.flatnonzero(~np.isnan(plus) & (counts > 0))
    # In the pool's eigenbasis, squaring the rows keeps their thin directions.
    basis = pool.basis * (pool.spectrum > 0)
    means = np.empty((len(used), pool.dim))
    covariances = np.empty((len(used), pool.dim, pool.dim))
    for k, c in enumerate(used):
        members = np.array(pool.rows[pool.labels == c])
        first = members[0].copy()
        members -= first  # so that a constant column comes to exactly 0
        shift = members.mean(axis=0)
        members = (members - shift) @ basis
        means[k], covariances[k] = (first + shift) @ basis, members.T @ members / len(members)
    return Mixture(counts[used] / counts[used].sum(), covariances, means, plus[used])


def _class_without_spread(pool: Pool, plus: Array) -> str | None:
    assert pool.labels is not None
    for c in np.flatnonzero(~np.isnan(plus)):
        first, *others = np.flatnonzero(pool.labels == c)
        if not any(np.any(pool.rows[other] != pool.rows[first]) for other in others):
            has = f"{len(others) + 1} equal rows" if others else "one row"
            name = pool.class_names[c]
            return f"class {name!r} has {has}, so the mixture theory has no covariance for it"
    return None
