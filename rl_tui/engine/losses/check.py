"""Refuse a loss that we cannot handle, or that would give a wrong number."""

from collections.abc import Iterator
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.anatomy import FAR, beside
from rl_tui.engine.losses.base import Loss

NEAR = np.sinh(np.linspace(-3.7013, 3.7291, 400))
REMOTE = np.array([-1e6, -1e3, -100.0, 100.0, 1e3, 1e6])
# The scales that the quadrature, the continuation and the certificate are made for.
SLOPES, BEST_MARGINS, FURTHEST_KINK, FINEST_BEND = (1e-2, 1e2), (0.05, 20.0), 100.0, 0.02


def check_loss(loss: Loss) -> None:
    """Raise an InputError that names the loss and its first fault, if it has one."""
    name = getattr(loss, "name", None)
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"the loss {type(loss).__name__} has no name; give it one", "loss")
    loss.forget_derived()
    checks = _kinks, _numbers, _convexity, _derivatives, _pieces, _conjugate, _declarations
    with np.errstate(all="ignore"):
        for check in checks:
            try:
                fault = next(check(loss), None)
            except Exception as error:  # whatever a user's code may raise
                raise InputError(f"the loss {name!r} fails on arrays: {error!r}", "loss") from error
            if fault:
                raise InputError(f"the loss {name!r} {fault}", "loss")


def _central(h: Array, wrong: NDArray[np.bool_]) -> str:
    """The faulty margin nearest to 0."""
    return f"{min(h[wrong], key=abs):.4g}"


def _kinks(loss: Loss) -> Iterator[str]:
    if not isinstance(loss.kinks, tuple | list | np.ndarray) or not all(
        isinstance(kink, Real) and abs(float(kink)) <= FURTHEST_KINK for kink in loss.kinks
    ):
        yield f"needs a tuple of margins within ±{FURTHEST_KINK:g} as its kinks, not {loss.kinks!r}"


def _numbers(loss: Loss) -> Iterator[str]:
    h = np.concatenate([NEAR, REMOTE, loss.kinks, [0.0]])
    for what in ("value", "slope", "curvature", "conjugate"):
        function, given = getattr(loss, what), NEAR.reshape(20, 20).copy()
        whole = function(given)
        if not np.array_equal(given.ravel(), NEAR):
            yield f"changes the array that its {what} is given"
        if not (isinstance(whole, np.ndarray) and whole.shape == given.shape) or not np.allclose(
            whole[::3, 7], function(given[::3, 7]), equal_nan=True
        ):
            yield f"is not elementwise: its {what} must give one number for each entry of an array"
        if whole.dtype != float:
            yield f"gives its {what} as {whole.dtype}; it must be float64"
    # A loss may overflow, but only where it is that steep.
    steep = np.abs(loss.slope(h)) > 1e100
    for what in ("value", "slope", "curvature"):
        found = getattr(loss, what)(h)
        if (wrong := np.isnan(found) | (np.isinf(found) & ~steep)).any():
            yield f"is not finite: its {what} is {found[wrong][0]} at h = {h[wrong][0]:.4g}"
    if steep[: NEAR.size][np.abs(NEAR) < 5].any():
        yield f"is not finite, or too steep to integrate, at h = {_central(h, steep)}"
    if np.isnan(loss.slope(np.array([-FAR, FAR]))).any():
        yield f"is not finite: its slope is nan at h = ±{FAR:g}"


def _convexity(loss: Loss) -> Iterator[str]:
    values = loss.value(NEAR)
    chords = np.diff(values) / np.diff(NEAR)
    if (wrong := np.diff(chords) < -1e-9 * (1 + np.abs(values[1:-1]))).any():
        yield f"is not convex near h = {_central(NEAR[1:-1], wrong)}"
    at_zero, beyond = loss.value(np.array([0.0, 1e-4]))
    if beyond >= at_zero:
        yield "does not reward a positive margin: it must fall as h rises from 0"


def _derivatives(loss: Loss) -> Iterator[str]:
    """On so short a step, a difference lies between the derivatives at its ends, kink or not."""
    low, high = NEAR - 1e-6, NEAR + 1e-6
    for what, of in (("slope", "value"), ("curvature", "slope")):
        function, derivative = getattr(loss, of), getattr(loss, what)
        difference = (function(high) - function(low)) / (high - low)
        ends = np.array([derivative(low), derivative(high)])
        slack = 1e-6 * np.abs(difference) + 1e-8 * (1 + np.abs(function(NEAR)))
        wrong = (difference < ends.min(axis=0) - slack) | (difference > ends.max(axis=0) + slack)
        if wrong.any():
            yield f"has a {what} that does not match its {of} at h = {_central(NEAR, wrong)}"
    for h in map(np.array, ([kink.at] for kink in loss.anatomy.kinks)):
        before, after = loss.value(beside(h, -1))[0], loss.value(beside(h, 1))[0]
        if abs(after - before) > 1e-9 * (1 + abs(before)):
            yield f"is not convex: its value jumps at h = {h[0]:.4g}"


def _pieces(loss: Loss) -> Iterator[str]:
    anatomy, pieces = loss.anatomy, loss.pieces
    if anatomy.least_pull > 1e-50:
        yield "is unbounded below: it falls without limit as h grows"
    for kink in anatomy.jumps:
        if kink.right < kink.left:
            yield f"is not convex: its slope falls at h = {kink.at:.4g}"
    if pieces.unresolved.size:
        h = min(pieces.unresolved, key=abs)
        if all(abs(h - kink.at) > 1e-6 for kink in anatomy.kinks):
            yield f"has a kink at h = {round(h, 5) + 0.0:g} that is not declared; add it to `kinks`"
    width, h = pieces.narrowest
    if width < FINEST_BEND:
        yield f"bends too sharply near h = {h:.4g} for the quadrature to resolve"
    pull = -loss.slope(beside(np.zeros(1), 1))[0]
    if not SLOPES[0] <= pull <= SLOPES[1]:
        limits = "between {:g} and {:g}".format(*SLOPES)
        yield f"has a scale that we cannot resolve: −slope(0) is {pull:.3g}, and must be {limits}"
    if not (anatomy.keeps_falling or BEST_MARGINS[0] <= anatomy.best_from <= BEST_MARGINS[1]):
        best, limits = anatomy.best_from, "between {:g} and {:g}".format(*BEST_MARGINS)
        yield f"has a scale that we cannot resolve: its best h is {best:.3g}, and must be {limits}"


def _conjugate(loss: Loss) -> Iterator[str]:
    """ℓ(h) + ℓ*(−a) + ah is 0 for each a in −∂ℓ(h), the whole range of a jump included."""
    if not np.isfinite(loss.infimum):
        yield "is unbounded below, or its conjugate is not finite at a = 0"
    h, a = NEAR, -loss.slope(NEAR)
    for kink in loss.anatomy.jumps:
        h, a = np.append(h, [kink.at] * 9), np.append(a, -np.linspace(kink.left, kink.right, 9))
    a = np.clip(a, loss.anatomy.least_pull, loss.anatomy.greatest_pull)
    h, a = h[np.abs(a) < 1e100], a[np.abs(a) < 1e100]
    values = loss.value(h)
    gaps = np.abs(values + loss.dual_term(a) + a * h)
    if (wrong := ~(gaps <= 1e-8 * (1 + np.abs(values) + np.abs(a * h)))).any():
        yield (
            f"has a conjugate that does not match its value at h = {_central(h, wrong)}: "
            "conjugate(a) must be the greatest −ah − value(h) over h"
        )
    least = loss.value(np.array([min(loss.anatomy.best_from, 1e6)]))[0]
    slow = loss.anatomy.keeps_falling and not loss.anatomy.fast_tail
    if loss.infimum > least + 1e-9 or (loss.infimum < least - 1e-9 and not slow):
        yield f"has a conjugate that does not match its value: conjugate(0) must be {-least:.6g}"


def _declarations(loss: Loss) -> Iterator[str]:
    if loss.smooth and loss.anatomy.jumps:
        yield f"declares smooth = True, but its slope jumps at h = {loss.anatomy.jumps[0].at:.4g}"
    if loss.exponential_tail != loss.anatomy.fast_tail:
        yield f"declares exponential_tail = {loss.exponential_tail}, which its slope belies"
    if type(loss).prox is not Loss.prox:
        wrong = ~np.isclose(loss.prox(NEAR, 0.7), Loss.prox(loss, NEAR, 0.7), atol=1e-7)
        if wrong.any():
            yield f"has a prox that does not match its slope at ω = {_central(NEAR, wrong)}"
