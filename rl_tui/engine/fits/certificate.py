"""The proof of a fit, taken on the draw's own rows and independent of how it was solved."""

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.draw import Candidate, Draw
from rl_tui.engine.fits.problem import into_domain, rms
from rl_tui.engine.fits.result import Fit, Request
from rl_tui.engine.losses import LOSSES, Loss

GAP = 1e-6
RESIDUAL = 1e-6
TINY = 1e-300


def certify(draw: Draw, request: Request, candidate: Candidate) -> Fit:
    """Bound the candidate's excess objective, and measure its optimality conditions."""
    loss, lam, theta = LOSSES[request.loss], draw.lam(request.lam), candidate.theta
    h = draw.margins(candidate)
    values = loss.value(h)
    a = into_domain(loss, candidate.a)
    if request.learns_bias:
        a = balance(a, draw.y)
    force = a @ draw.rows

    # Primal minus dual objective, as a sum of terms that are each positive, so nothing cancels.
    unbalanced = lam * theta - force
    imbalance = float(np.linalg.norm(unbalanced))
    excess = imbalance**2 / (2 * lam) if lam else np.inf
    if imbalance <= draw.rounding * np.sqrt(draw.n) * np.linalg.norm(a):
        # Then a is exactly stationary for rows that differ from ours by rounding alone. No more
        # can be had at λ = 0, where the dual is finite only if the imbalance is exactly 0.
        excess = min(excess, float(np.abs(unbalanced) @ np.abs(theta)))
    gap = (values + loss.dual_term(a) + a * h).sum() + excess
    # a = 0 is a dual point too, and the better one where the data are fitted at λ = 0.
    gap_to_zero = (values + loss.conjugate(np.zeros(1))).sum() + lam * (theta @ theta) / 2

    # The floor is for zero rows, whose multipliers leave their rounding in all the others.
    squared_norms = draw.squared_norms + (1.0 if request.learns_bias else 1e-12)
    size = candidate.lam * np.linalg.norm(theta) + np.sqrt(a**2 @ squared_norms)
    stationarity = np.linalg.norm(candidate.lam * theta - force) / max(size, TINY)
    gap = float(np.maximum(np.minimum(gap, gap_to_zero), 0.0)) / draw.n
    residual = float(np.maximum(stationarity, mismatch(loss, h, a)))
    note = objection(gap, residual)
    return Fit(
        theta=draw.theta(theta, request.lam),
        bias=candidate.bias,
        train_loss=float(values.mean()),
        train_error=float(np.mean(errors(loss, h, a))),
        gap=gap,
        residual=residual,
        converged=not note,
        note=note,
    )


def is_tight(fit: Fit) -> bool:
    """Whether a quick route's fit beats the certificate tenfold, and so may stand."""
    return fit.gap <= GAP / 10 and fit.residual <= RESIDUAL / 10


def objection(gap: float, residual: float) -> str:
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
    return (h <= 0) | (a > 1e-9 - jump.right) if jump else h <= 0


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
