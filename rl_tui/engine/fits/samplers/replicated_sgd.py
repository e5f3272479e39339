"""Replicated SGD: Y square-loss classifiers of one norm, held at an angle by a distance penalty.

Each replica starts at random, draws its own minibatches, steps down the batch-mean loss plus
γ Σ (d − d₀)², and is projected back to its sphere. The schedule needs no tuning: η starts at
the stability limit that the sample sets, and γ at the one that the replicas' geometry sets.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array, Bias
from rl_tui.engine.theory.flat_minima.replicated import Replicas

STEPS = 2000
FIRST_STEP = 1.0  # η × the largest curvature; 2 is the limit of stability
LAST_STEP = 1e-3  # as a share of the first
PENALTY_STEP = 0.8  # the share of an error in the angles that one step undoes
NORM_TOLERANCE = 0.02  # relative, on the barycentre's squared norm


@dataclass(frozen=True)
class ReplicatedFit:
    """Where the replicas ended. Norms are squared and per dimension; angles are in degrees."""

    thetas: Array  # Y×p
    shared_bias: float
    barycentre: Array
    bias: float  # the shared bias, rescaled to the barycentre's norm
    replica_norm: float
    barycentre_norm: float
    angle: float | None  # of the pairs' mean cosine; None for one replica
    converged: bool  # whether the barycentre has the norm that the angle asked for implies


def replicated_sgd(
    X: Array, y: Array, replicas: Replicas, bias: Bias, rng: np.random.Generator
) -> ReplicatedFit:
    """Train finitely many replicas on X (n×p, unscaled) and y = ±1.

    A learned bias is set to its optimum at every step. A gradient step on it would crawl, because
    the weights can almost stand in for it.
    """
    (n, p), count = X.shape, int(replicas.count)
    batch = batch_size(n, p)
    # Unit vectors u = θ/√(pQ₀), in single precision: far finer than the noise of the batches.
    length = math.sqrt(replicas.norm)
    rows, targets = X.astype(np.float32), (y / length).astype(np.float32)
    centre, balance = rows.mean(axis=0), float(targets.mean())
    offset = 0.0 if bias == "learned" else (bias or 0.0) / length
    units = _normalised(rng.standard_normal((count, p), dtype=np.float32))

    shifted = y - (y.mean() if bias == "learned" else offset * length)
    rates = _learning_rates(X, shifted, replicas, batch)
    for rate, picks in zip(rates, minibatches(n, count, batch, rng), strict=False):
        if bias == "learned":
            offset = balance - float((units @ centre).mean())
        inputs = rows[picks]
        misses = targets[picks] - offset - (inputs @ units[:, :, None])[:, :, 0]
        descent = ((rate / batch * misses)[:, None, :] @ inputs)[:, 0]
        descent -= np.vecdot(descent, units)[:, None] * units
        if count > 1:
            descent -= _penalty_step(units, replicas.cosine)
        units = _normalised(units + descent)

    thetas = _normalised(units.astype(np.float64)) * math.sqrt(p * replicas.norm)
    return _result(X, y, thetas, replicas, bias)


def batch_size(n: int, p: int) -> int:
    """In proportion to the sample, so that the same number of steps serves any size."""
    return min(n, max(1, p // 16, n // 64))


def _learning_rates(X: Array, targets: Array, replicas: Replicas, batch: int) -> list[float]:
    """η for each step: level while the slow directions relax, then falling to quench the noise."""
    n = len(X)
    pull = targets @ X / n
    signal = float(np.linalg.norm(pull))
    # A batch's largest curvature: that of the whole sample, plus each row's own share.
    top = pull if signal else X[0]
    for _ in range(8):
        top = (X @ (top / np.linalg.norm(top))) @ X / n
    curvature = float(np.linalg.norm(top)) + float(np.vdot(X, X)) / (n * batch)
    # A small sphere adds the curvature λ/n, and noise of the batches that is large beside it.
    noise = math.sqrt(float(np.mean(targets**2) * np.vdot(X, X)) / (n * batch))
    curvature += (signal + noise) / math.sqrt(replicas.norm * replicas.shrinkage)
    progress = np.linspace(0, 1, STEPS)
    return (FIRST_STEP / curvature * LAST_STEP ** (progress**3)).tolist()


def minibatches(
    n: int, count: int, batch: int, rng: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    """Row numbers, count × batch at a time, from each replica's own endless run of shuffles."""
    order = np.tile(np.arange(n), (count, 1))
    queue = order[:, :0]
    while True:
        if queue.shape[1] < batch:
            queue = np.hstack([queue, rng.permuted(order, axis=1)])
        yield queue[:, :batch]
        queue = queue[:, batch:]


def _penalty_step(units: NDArray, cosine: float) -> NDArray:
    """η times the penalty's gradient on the spheres, with γ as large as is stable."""
    count = len(units)
    cosines = units @ units.T
    errors = cosines - cosine
    np.fill_diagonal(errors, 0)
    mean = cosine + float(errors.sum()) / (count * (count - 1))
    # The stiffest way to change the angles is all at once, if they are acute or only one.
    widest = max(1 - min(float(cosines.min()), cosine), 1e-5)
    stiffness = 2 * widest * (1 + (count - 1) * max(mean, cosine, 0 if count > 2 else -1))
    np.fill_diagonal(errors, -np.vecdot(errors, cosines))
    return (PENALTY_STEP / stiffness * errors) @ units


def _normalised(rows: NDArray) -> NDArray:
    return rows / np.sqrt(np.vecdot(rows, rows))[:, None]


def _result(X: Array, y: Array, thetas: Array, replicas: Replicas, bias: Bias) -> ReplicatedFit:
    count, p = thetas.shape
    centre = thetas.mean(axis=0)
    shared = float(np.mean(y - X @ centre / math.sqrt(p))) if bias == "learned" else bias or 0.0
    replica_norm, norm = float(np.mean(thetas**2)), float(np.mean(centre**2))
    shrinkage = norm / replica_norm
    angle = None
    if count > 1:
        angle = math.degrees(math.acos(min(1.0, (count * shrinkage - 1) / (count - 1))))
    return ReplicatedFit(
        thetas=thetas,
        shared_bias=shared,
        barycentre=centre,
        bias=shared * math.sqrt(shrinkage),
        replica_norm=replica_norm,
        barycentre_norm=norm,
        angle=angle,
        converged=abs(shrinkage / replicas.shrinkage - 1) <= NORM_TOLERANCE,
    )
