"""The proof of a fit with K outputs: that of `fits/certificate.py`, with matrices."""

import numpy as np
from numpy.linalg import norm

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.certificate import TINY, objection
from rl_tui.engine.fits.draw import Candidate, Draw
from rl_tui.engine.fits.outputs.losses import OutputLoss
from rl_tui.engine.fits.result import Fit, Request


def certify_outputs(
    draw: Draw, Y: Array, loss: OutputLoss, request: Request, candidate: Candidate
) -> Fit:
    """θ is p×K, and the bias has K entries. The targets are of order 1, and draw.y is all +1."""
    lam, theta = draw.lam(request.lam), candidate.theta
    scores = draw.rows @ theta + candidate.bias
    values = loss.values(scores, Y)
    A = loss.balanced(candidate.a, Y) if request.learns_bias else candidate.a
    force = (A.T @ draw.rows).T

    unbalanced = lam * theta - force
    excess = norm(unbalanced) ** 2 / (2 * lam) if lam else np.inf
    if norm(unbalanced) <= draw.rounding * np.sqrt(draw.n) * norm(A):
        excess = min(excess, np.sum(np.abs(unbalanced * theta)))
    gap_to_zero = values.sum() + lam * norm(theta) ** 2 / 2
    gap = float(np.maximum(np.minimum(loss.fenchel_gap(scores, Y, A) + excess, gap_to_zero), 0))

    squared_norms = draw.squared_norms + (1.0 if request.learns_bias else 1e-12)
    size = candidate.lam * norm(theta) + np.sqrt(np.vecdot(A, A) @ squared_norms)
    stationarity = norm(candidate.lam * theta - force) / max(size, TINY)
    mismatch = norm(A - loss.forces(scores, Y)) / np.sqrt(draw.n)
    residual = float(np.maximum(stationarity, mismatch))
    wrong = np.where(Y == 1, -np.inf, scores).max(axis=1) >= np.sum(scores * Y, axis=1)
    note = objection(gap / draw.n, residual)
    return Fit(
        theta=draw.theta(theta, request.lam),
        bias=candidate.bias,
        train_loss=float(values.mean()),
        train_error=float(wrong.mean()) if Y.shape[1] > 1 else np.nan,
        gap=gap / draw.n,
        residual=residual,
        converged=not note,
        note=note,
    )
