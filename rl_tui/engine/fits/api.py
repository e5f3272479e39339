"""The entry points: check the input, then fit one request or all those of a draw."""

import math
import time
import warnings
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.core.rank import FAR_SCALES
from rl_tui.engine.core.types import Array, Bias, Output
from rl_tui.engine.fits.base import Solver
from rl_tui.engine.fits.draw import Draw
from rl_tui.engine.fits.result import Fit, Request, as_numbers
from rl_tui.engine.fits.solvers import SOLVERS, check_solver
from rl_tui.engine.fits.weights import WeightedSamples, checked_weights
from rl_tui.engine.losses import LOSSES, Loss
from rl_tui.engine.losses.own import admit


def fit(
    X: ArrayLike,
    y: ArrayLike,
    loss: str | Loss = "hinge",
    lam: float = 0.1,
    bias: float | str | None = None,
    l1: float = 0.0,
    *,
    solver: str = "auto",
    sample_weight: ArrayLike | None = None,
) -> Fit:
    """Minimise Σ c_i ℓ(y_i (θ·x_i/√p + b)) + (λ/2)‖θ‖² + λ₁‖θ‖₁, and certify the result.

    X is n×p and unscaled, and y holds ±1. `lam=0` is the limit λ → 0⁺. `bias` is None, a number,
    or "learned". `sample_weight` holds the c_i ≥ 0, which are 1 by default. Check `.converged`:
    numerical trouble is reported there and in `.note`.
    """
    if clash := LOSSES.clash(name := admit(loss)):
        warnings.warn(clash, stacklevel=2)
    request = Request(name, lam, _bias(bias), l1)
    if sample_weight is not None:  # here, so that an error has this argument's name
        X = _samples(X)
        sample_weight = checked_weights(sample_weight, len(X), "sample_weight")
    return fit_requests(X, y, [request], output=Output.SIGN, solver=solver, weights=sample_weight)[
        0
    ]


def fit_requests(
    X: ArrayLike,
    y: ArrayLike,
    requests: Iterable[Request],
    *,
    output: Output | str,
    solver: str = "auto",
    weights: ArrayLike | None = None,
) -> list[Fit]:
    """Fit each request to the same samples, sharing work among them.

    With `weights`, the loss of row i counts c_i ≥ 0 times.
    """
    chosen, output = SOLVERS.find(solver), Output(output)
    checked = [checked_request(each, solver, output, weights is not None) for each in requests]
    samples = _samples(X)
    targets = _targets(y, len(samples), output)
    # An overflow on the way is harmless: the certificate judges the result.
    with np.errstate(all="ignore"):
        if weights is None:
            return _each(chosen, Draw(samples, targets, output), checked)
        c = checked_weights(weights, len(samples), "weights")
        weighted = WeightedSamples(samples, targets, c, output)
        fits = _each(chosen, weighted.draw, map(weighted.request, checked))
        return [weighted.of_all_rows(each) for each in fits]


def _each(solver: Solver, draw: Draw, requests: Iterable[Request]) -> list[Fit]:
    fitter, fits = solver.fitter(draw), []
    for request in requests:
        start = time.perf_counter()
        try:
            if not request.l1 and draw.loses_directions(request.lam):
                raise ArithmeticError(FAR_SCALES)
            result = fitter(request)
        except (ArithmeticError, ValueError) as error:  # LinAlgError is a ValueError
            result = _failed(draw, f"the solver failed: {error}")
        fits.append(replace(result, seconds=time.perf_counter() - start))
    return fits


def _failed(draw: Draw, note: str) -> Fit:
    nan, classes = math.nan, draw.targets.shape[1:]
    theta, bias = np.full((draw.p, *classes), nan), np.full(classes, nan) if classes else nan
    return Fit(theta, bias, nan, nan, nan, nan, False, note)


def _samples(X: ArrayLike) -> Array:
    samples = as_numbers(X, "X")
    if samples.ndim != 2 or not samples.size:
        raise InputError(f"must be n×p with n, p ≥ 1, but has shape {samples.shape}", "X")
    return samples


def _targets(y: ArrayLike, n: int, output: Output) -> Array:
    labels, one_hot = as_numbers(y, "y"), output == Output.CLASSES
    if labels.ndim != 1 + one_hot or len(labels) != n:
        raise InputError(
            f"must hold one {'one-hot row' if one_hot else 'label'} for each of the {n} rows of X, "
            f"but has shape {labels.shape}",
            "y",
        )
    if output == Output.SIGN and (wrong := labels[np.abs(labels) != 1]).size:
        hint = " For labels 0 and 1, pass 2*y - 1." if wrong[0] == 0 else ""
        raise InputError(f"labels must be +1 or -1, but one is {wrong[0]:g}.{hint}", "y")
    return labels


def checked_request(
    request: Request, solver: str, output: Output = Output.SIGN, weighted: bool = False
) -> Request:
    loss, lam = request.loss, request.lam
    for field, penalty in (("lam", lam), ("l1", request.l1)):
        if not _is_number(penalty) or penalty < 0:
            raise InputError(
                f"must be a finite number, 0 or more, not {quoted(str(penalty))}", field
            )
    check_solver(solver, loss, output=output, l1=bool(request.l1), weighted=weighted)
    return Request(loss, float(lam), _bias(request.bias), float(request.l1))


def _bias(bias: float | str | None) -> Bias:
    if bias is None or (isinstance(bias, str) and bias in ("none", "learned")):
        return "learned" if bias == "learned" else None
    if not _is_number(bias):
        raise InputError(
            f"must be 'none', 'learned' or a finite number, not {quoted(str(bias))}", "bias"
        )
    return float(bias)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
