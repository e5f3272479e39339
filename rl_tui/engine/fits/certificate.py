"""The proof of a fit, taken on the draw's own rows and independent of how it was solved."""

from dataclasses import dataclass

import numpy as np
from numpy.linalg import norm
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.draw import Candidate, Draw
from rl_tui.engine.fits.linalg.problem import into_domain, rms
from rl_tui.engine.fits.outputs.losses import OUTPUT_LOSSES
from rl_tui.engine.fits.result import Fit, Request
from rl_tui.engine.losses import Loss
from rl_tui.engine.losses.weighted import weights_of

GAP = 1e-6
RESIDUAL = 1e-6
TINY = 1e-300


@dataclass(frozen=True, eq=False)
class _LossTerms:
    """The samples' side of a certificate, which is all that depends on the kind of output."""

    values: Array
    a: Array  # the candidate's multipliers, moved to where the dual is finite
    fenchel_gap: float  # Σ ℓ(h) + ℓ*(−a) + a·h
    above_infimum: float  # the same at a = 0
    mismatch: float
    train_error: float


def certify(draw: Draw, request: Request, candidate: Candidate, Y: Array | None = None) -> Fit:
    """Bound the candidate's excess objective, and measure its optimality conditions.

    With K outputs, Y holds the n×K targets, of order 1. Then θ is p×K and the bias has K entries.
    """
    lam, theta = draw.lam(request.lam), candidate.theta
    if Y is None:
        terms = _margin_terms(draw, request, candidate)
    else:
        terms = _output_terms(draw, request, candidate, Y)
    a = terms.a
    force = (a.T @ draw.rows).T

    # Primal minus dual objective, as a sum of terms that are each positive, so nothing cancels.
    unbalanced = lam * theta - force
    imbalance = float(norm(unbalanced))
    excess = imbalance**2 / (2 * lam) if lam else np.inf
    if imbalance <= draw.rounding * np.sqrt(draw.n) * norm(a):
        # Then a is exactly stationary for rows that differ from ours by rounding alone. No more
        # can be had at λ = 0, where the dual is finite only if the imbalance is exactly 0.
        excess = min(excess, float(np.vdot(np.abs(unbalanced), np.abs(theta))))
    # a = 0 is a dual point too, and the better one where the data are fitted at λ = 0.
    gap_to_zero = terms.above_infimum + lam * np.vdot(theta, theta) / 2
    gap = float(np.maximum(np.minimum(terms.fenchel_gap + excess, gap_to_zero), 0.0)) / draw.n

    # The floor is for zero rows, whose multipliers leave their rounding in all the others.
    squared_norms = draw.squared_norms + (1.0 if request.learns_bias else 1e-12)
    size = candidate.lam * norm(theta) + np.sqrt(np.sum(a.T**2 @ squared_norms))
    stationarity = norm(candidate.lam * theta - force) / max(size, TINY)
    residual = float(np.maximum(stationarity, terms.mismatch))
    note = why_uncertified(gap, residual)
    return Fit(
        theta=draw.theta(theta, request.lam),
        bias=candidate.bias,
        train_loss=float(terms.values.mean()),
        train_error=terms.train_error,
        gap=gap,
        residual=residual,
        converged=not note,
        note=note,
    )


def _margin_terms(draw: Draw, request: Request, candidate: Candidate) -> _LossTerms:
    loss, h = draw.loss(request.loss), draw.margins(candidate)
    values, a = loss.value(h), into_domain(loss, candidate.a)
    if request.learns_bias:
        a = balance(a, draw.y)
    return _LossTerms(
        values=values,
        a=a,
        fenchel_gap=(values + loss.dual_term(a) + a * h).sum(),
        above_infimum=(values + loss.conjugate(np.zeros(1))).sum(),
        mismatch=mismatch(loss, h, a),
        train_error=float(np.mean(errors(loss, h, a))),
    )


def _output_terms(draw: Draw, request: Request, candidate: Candidate, Y: Array) -> _LossTerms:
    loss = OUTPUT_LOSSES[request.loss](draw.weights)
    scores = draw.rows @ candidate.theta + candidate.bias
    values = loss.values(scores, Y)
    A = loss.balanced(candidate.a, Y) if request.learns_bias else candidate.a
    return _LossTerms(
        values=values,
        a=A,
        fenchel_gap=loss.fenchel_gap(scores, Y, A),
        above_infimum=values.sum(),
        mismatch=float(norm(A - loss.forces(scores, Y)) / np.sqrt(draw.n)),
        train_error=float(class_errors(scores, Y).mean()) if Y.shape[1] > 1 else np.nan,
    )


def is_tight(fit: Fit) -> bool:
    """Whether a quick route's fit beats the certificate tenfold, and so may stand."""
    return fit.gap <= GAP / 10 and fit.residual <= RESIDUAL / 10


def why_uncertified(gap: float, residual: float) -> str:
    """Empty if the certificate holds."""
    if gap <= GAP and residual <= RESIDUAL:
        return ""
    return (
        f"not certified: gap {gap:.1e} a sample (limit {GAP:g}), "
        f"residual {residual:.1e} (limit {RESIDUAL:g})"
    )


def errors(loss: Loss, h: Array, a: Array) -> NDArray[np.bool_]:
    """Which margins are 0 or less. On a jump at 0, h is rounding and the multiplier decides."""
    jump = loss.anatomy.jump_at_zero
    return (h <= 0) | (a / weights_of(loss) > 1e-9 - jump.right) if jump else h <= 0


def class_errors(scores: Array, Y: Array) -> NDArray[np.bool_]:
    """Which rows score another class at least as high as their own."""
    own = np.sum(np.where(Y == 0, 0.0, scores) * Y, axis=1)  # an absent class scores −∞
    return np.where(Y == 1, -np.inf, scores).max(axis=1) >= own


def balance(a: Array, y: Array) -> Array:
    """Shrink the heavier side until Σ y_i a_i = 0, which the dual of a learned bias demands."""
    signed = y * a
    up, down = signed[signed > 0].sum(), -signed[signed < 0].sum()
    return a * np.where(signed * (up - down) > 0, min(up, down) / max(up, down, TINY), 1)


def mismatch(loss: Loss, h: Array, a: Array) -> float:
    """How far a is from −ℓ′(h), relative to the largest multiplier, however small that is."""
    largest = max(float(np.abs(a).max()), 1e-200)
    if loss.smooth:
        # ℓ″ turns the rounding of h into that of ℓ′; a kink of ℓ′ may lie within that rounding.
        stiffness = loss.curvature(h - 1e-9)
        if loss.anatomy.kinks:
            stiffness = np.maximum(stiffness, loss.curvature(h + 1e-9))
        return rms((a + loss.slope(h)) / (largest + stiffness))
    return rms(h - loss.prox(h - a / largest, 1 / largest))
