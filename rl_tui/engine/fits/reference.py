"""The random-labels paper's protocol: closed form, scikit-learn, and cvxpy at vanishing λ."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.base import Solver
from rl_tui.engine.fits.certificate import certify
from rl_tui.engine.fits.draw import Candidate, Draw
from rl_tui.engine.fits.result import Fit, Request
from rl_tui.engine.losses import Loss

REFERENCE_LOSSES = ("square", "logistic", "hinge")
TOLERANCE, MAX_PASSES = 1e-5, 10_000
ZERO_LAM = 1e-15  # the paper's stand-in for 0
VANISHING_LAM = 1e-8  # in the draw's units


class Reference(Solver):
    name = "reference"
    summary = "the paper's protocol: other people's solvers, held to our certificate"
    slowness = 8.0
    counts_uncertified = True

    def why_not(self, loss: Loss) -> str | None:
        if loss.name in REFERENCE_LOSSES:
            return None
        covered = ", ".join(REFERENCE_LOSSES)
        return f"the reference solvers fit only {covered}, not {loss.name}; use 'auto'"

    def fitter(self, draw: Draw) -> Callable[[Request], Fit]:
        return partial(_fit, draw)


def _fit(draw: Draw, request: Request) -> Fit:
    lam = draw.lam(request.lam or ZERO_LAM)
    # scikit-learn has no fixed bias, needs both classes, and LinearSVC penalises its intercept.
    plain = request.fixed_bias == 0 and abs(draw.y.sum()) < draw.n
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the certificate says what fell short
        if request.loss == "square":
            theta, bias = _closed_form(draw, request, draw.lam(request.lam))
        elif (plain and request.loss == "logistic") or (
            plain and not request.learns_bias and lam >= VANISHING_LAM
        ):
            theta, bias = _scikit_learn(draw, request)
        else:
            theta, bias = _by_cvxpy(draw, request)
    fit = certify(draw, request, with_multipliers(draw, request, theta, bias))
    if request.loss == "logistic" and request.lam == 0 and fit.train_error == 0:
        return replace(fit, diverges=True)
    return fit


def _closed_form(draw: Draw, request: Request, lam: float) -> tuple[Array, float]:
    rows, y = draw.rows[:], draw.y
    targets = 1 - request.fixed_bias * y
    if request.learns_bias:
        mean = y @ rows / draw.n
        rows, targets = rows - np.outer(y, mean), 1 - y * y.mean()
    if lam < VANISHING_LAM:
        left, singular, right = np.linalg.svd(rows, full_matrices=False)
        kept = singular > draw.rounding * np.sqrt(draw.n)
        theta = (targets @ left)[kept] / (singular[kept] + lam / singular[kept]) @ right[kept]
    else:
        wide = draw.n < draw.p
        matrix = rows @ rows.T if wide else rows.T @ rows
        matrix[np.diag_indices_from(matrix)] += lam
        factor = scipy.linalg.cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        theta = scipy.linalg.cho_solve(
            factor, targets if wide else targets @ rows, check_finite=False
        )
        theta = theta @ rows if wide else theta
    return theta, float(y.mean() - mean @ theta) if request.learns_bias else request.fixed_bias


def _scikit_learn(draw: Draw, request: Request) -> tuple[Array, float]:
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    options = {
        "C": 1 / (request.lam or ZERO_LAM),
        "fit_intercept": request.learns_bias,
        "tol": TOLERANCE,
        "max_iter": MAX_PASSES,
    }
    if request.loss == "hinge":
        model = LinearSVC(loss="hinge", random_state=0, **options)
    else:
        model = LogisticRegression(**options)
    model.fit(_samples(draw), draw.y)
    return model.coef_[0] * draw.scale, float(np.ravel(model.intercept_)[0])


def _by_cvxpy(draw: Draw, request: Request) -> tuple[Array, float]:
    import cvxpy as cp

    theta = cp.Variable(draw.p)
    bias = cp.Variable() if request.learns_bias else cp.Constant(request.fixed_bias)
    h = cp.multiply(draw.y, _samples(draw) @ theta + bias)
    losses = cp.pos(1 - h) if request.loss == "hinge" else cp.logistic(-h)
    penalty = (request.lam or ZERO_LAM) / 2 * cp.sum_squares(theta)
    problem = cp.Problem(cp.Minimize(cp.sum(losses) + penalty))
    try:
        problem.solve()
    except cp.SolverError as error:
        raise ArithmeticError(f"cvxpy failed: {error}") from error
    if theta.value is None:
        raise ArithmeticError(f"cvxpy ended as {problem.status}")
    return theta.value * draw.scale, float(bias.value)


def _samples(draw: Draw) -> Array:
    """x/√p at its own scale, as in the paper: these solvers' tolerances are absolute."""
    return draw.rows.X * (draw.scale / draw.rows.norm)


def with_multipliers(draw: Draw, request: Request, theta: Array, bias: float) -> Candidate:
    """Find the multipliers that best support a θ from a solver that gives none."""
    loss, lam = draw.loss(request.loss), draw.lam(request.lam)
    h = draw.rows @ theta + bias * draw.y
    a = -loss.slope(h)
    # On a jump of ℓ′, and where ℓ′ is mostly rounding, stationarity has to decide them.
    free = np.full(draw.n, loss.smooth and lam < VANISHING_LAM)
    if loss.anatomy.turns_flat:
        free &= h < loss.anatomy.best_from + 1e-4
    for kink in loss.anatomy.jumps:
        free |= np.abs(h - kink.at) < 1e-4
    if free.any():
        if not loss.smooth or np.abs(a).max() < 1e-9:
            a[free] = 0.0
        lam = lam or draw.lam(ZERO_LAM)
        columns, missing = draw.rows[free].T, lam * theta - a @ draw.rows
        if request.learns_bias:
            columns, missing = np.vstack([columns, draw.y[free]]), np.append(missing, -a @ draw.y)
        a[free] += scipy.linalg.lstsq(columns, missing, draw.rounding, lapack_driver="gelsy")[0]
    return Candidate(theta, bias, a, lam)
