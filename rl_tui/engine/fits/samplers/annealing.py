"""The local entropy of one sample, from Metropolis chains cooled down a ladder of β.

Like the theory, it is the least Ψ(β) + αβē over β, where pΨ = log⟨e^(−β × errors)⟩ on the shell.
Neighbouring rungs give the steps of Ψ by bridge sampling, which integrates e(β) with no
quadrature error. The last rung is reweighted to the best β, which may be infinite.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.samplers.metropolis import MIXED, Rung, ShellSampler

COLDEST = 12.0  # chains almost never take a step uphill here
OVERLAP = 0.25  # the least share of a rung's samples that must count after reweighting
_FROZEN = 40.0  # e^(−40) is below rounding, so this much colder is β = ∞


@dataclass(frozen=True)
class SampledEntropy:
    value: float | None  # None if the chains do not mix or miss the cutoff; the note says which
    sem: float | None  # Monte Carlo error on this sample, by a jackknife over the chains
    rungs: list[Rung]
    note: str = ""


def sample_local_entropy(sampler: ShellSampler, errors: float) -> SampledEntropy:
    """The normalised local entropy at a cutoff of `errors` misclassified samples."""
    rungs = [sampler.rung(0.0)]
    while True:
        last = rungs[-1]
        counts = last.counts.sum(axis=0)
        if not last.mixed:
            note = f"the chains do not mix at β = {last.beta:.3g}: R̂ = {last.r_hat:.3f} > {MIXED}"
            return SampledEntropy(None, None, rungs, note)
        # Several chains must have been at the cutoff, or the jackknife would have nothing left.
        reached = np.count_nonzero(last.counts[:, : math.floor(errors) + 1].any(axis=1)) > 3
        best = _best_step(counts, errors, last.beta)
        if reached and _overlap(counts, best) >= OVERLAP:
            return _estimate(rungs, errors, len(sampler.axis))
        if last.beta >= COLDEST:
            fewest = int(np.flatnonzero(counts)[0])
            note = (
                f"the chains do not reach the cutoff of {errors:.4g} errors: "
                f"the fewest at β = {last.beta:.3g} are {fewest}"
            )
            return SampledEntropy(None, None, rungs, note)
        step = min(3.0, max(best, 0.1))
        while _overlap(counts, step / 2) < 2 * OVERLAP:  # a bridge meets halfway
            step *= 0.9
        rungs.append(sampler.rung(min(last.beta + step, COLDEST)))


def _estimate(rungs: list[Rung], errors: float, p: int) -> SampledEntropy:
    def entropy(pooled: list[Array]) -> float:
        total = 0.0
        for (warm, cold), (warmer, colder) in zip(pairwise(rungs), pairwise(pooled), strict=True):
            half = (cold.beta - warm.beta) / 2
            total += _log_mean(warmer, half) - _log_mean(colder, -half)
        beta = rungs[-1].beta
        step = _best_step(pooled[-1], errors, beta)
        return min(0.0, total + _log_mean(pooled[-1], step) + (beta + step) * errors) / p

    totals = [rung.counts.sum(axis=0) for rung in rungs]
    chains = len(rungs[0].counts)
    without = [
        entropy([total - rung.counts[chain] for total, rung in zip(totals, rungs, strict=True)])
        for chain in range(chains)
    ]
    return SampledEntropy(entropy(totals), math.sqrt((chains - 1) * np.var(without)), rungs)


def _tilted(counts: Array, step: float) -> tuple[Array, Array, float]:
    """The error counts seen, their shares after cooling by `step`, and log⟨e^(−step × errors)⟩."""
    levels = np.flatnonzero(counts)
    logs = np.log(counts[levels] / counts.sum()) - step * levels
    weights = np.exp(logs - logs.max())
    return levels.astype(float), weights / weights.sum(), logs.max() + math.log(weights.sum())


def _log_mean(counts: Array, step: float) -> float:
    return float(_tilted(counts, step)[2])


def _overlap(counts: Array, step: float) -> float:
    """The effective share of the samples that is left after cooling by `step`."""
    return math.exp(2 * _log_mean(counts, step) - _log_mean(counts, 2 * step))


def _best_step(counts: Array, errors: float, beta: float) -> float:
    """How much colder than β the mean is `errors`, without warming past β = 0."""

    def excess(step: float) -> float:
        levels, shares, _ = _tilted(counts, step)
        return float((levels - errors) @ shares)

    if excess(-beta) <= 0:
        return -beta
    if excess(_FROZEN) >= 0:
        return _FROZEN
    return float(scipy.optimize.brentq(excess, -beta, _FROZEN, xtol=1e-6))
