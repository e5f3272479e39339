"""Fits with row weights, against repeated rows, cvxpy and scikit-learn."""

import cvxpy as cp
import numpy as np
import pytest
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.fits import SOLVERS, Request, fit_requests
from rl_tui.engine.fits.base import Solver
from rl_tui.engine.fits.certificate import certify
from rl_tui.engine.fits.draw import Draw
from rl_tui.engine.fits.outputs.signs import SignFitter
from rl_tui.engine.fits.reference import with_multipliers
from rl_tui.engine.losses import LOSSES
from tests.support.losses import registered

P = 16
FORMULAS = {
    "square": lambda h: cp.square(1 - h) / 2,
    "logistic": lambda h: cp.logistic(-h),
    "hinge": lambda h: cp.pos(1 - h),
    "squared-hinge": lambda h: cp.square(cp.pos(1 - h)) / 2,
    "huber-hinge": lambda h: cp.huber(cp.pos(1 - h), 0.5) / 2,
    "double-hinge": lambda h: cp.pos(-h) + cp.pos(1 - h / 2) - 0.25,
}


def samples(n, output="sign"):
    """Uncentred rows, labels that they partly predict, and whole weights from 1 to 50."""
    rng = np.random.default_rng(0)
    X = 3 * rng.standard_normal((n, P)) + 0.5
    scores = X[:, :3] + 6 * rng.standard_normal((n, 3))
    labels = {
        "sign": np.sign(scores[:, 0] - 2),
        "classes": np.eye(3)[scores.argmax(axis=1)],
        "number": scores[:, 0] + 20,
    }
    return X, labels[output], rng.permutation(np.geomspace(1, 50, n).round().astype(int))


def fitted(X, y, request, weights=None, output="sign"):
    [found] = fit_requests(X, y, [request], output=output, weights=weights)
    assert found.converged, found.note
    return found


@pytest.mark.parametrize("bias", [None, 0.3, "learned"])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("n", "lam"), [(12, 0), (12, 200), (90, 0), (90, 1), (90, 3000)])
def test_a_whole_weight_repeats_its_row(n, lam, loss, bias):
    (X, y, c), request = samples(n), Request(loss, lam, bias)
    ours, repeated = fitted(X, y, request, c), fitted(X.repeat(c, 0), y.repeat(c), request)
    assert ours.theta == pytest.approx(repeated.theta, abs=1e-6)
    assert ours.bias == pytest.approx(repeated.bias, abs=1e-6)
    assert ours.train_loss * n / c.sum() == pytest.approx(repeated.train_loss, abs=1e-6)
    assert ours.diverges == repeated.diverges


@pytest.mark.parametrize("loss", FORMULAS)
@pytest.mark.parametrize(
    ("lam", "bias", "l1"), [(0.5, "learned", 0), (0, 0.3, 0), (0, "learned", 8), (2, None, 8)]
)
def test_two_percent_of_positives_agree_with_cvxpy(monkeypatch, lam, bias, l1, loss):
    if loss not in LOSSES:
        registered(monkeypatch, loss)
    X, y = samples(300)[0], np.where(np.arange(300) < 6, 1.0, -1.0)
    X, c = X[:, :4] + (y[:, None] > 0), np.where(y > 0, 49.5, 1.0)
    theta, b = cp.Variable(4), cp.Variable() if bias == "learned" else bias or 0.0
    h = cp.multiply(y, X @ theta / 2 + b)
    total = c @ FORMULAS[loss](h)
    problem = cp.Problem(
        cp.Minimize(total + lam / 2 * cp.sum_squares(theta) + l1 * cp.norm1(theta))
    )
    problem.solve("CLARABEL", tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10)
    ours = fitted(X, y, Request(loss, lam, bias, l1), c)
    assert ours.train_loss == pytest.approx(total.value / 300, abs=1e-6)
    assert ours.theta == pytest.approx(theta.value, abs=1e-4)
    assert ours.train_error == np.mean(h.value <= 1e-6)


@pytest.mark.parametrize("bias", [None, "learned"])
@pytest.mark.parametrize("n", [12, 90])
@pytest.mark.parametrize(
    ("output", "loss", "l1"),
    [
        ("sign", "logistic", 0),
        ("classes", "logistic", 0),
        ("classes", "square", 0),
        ("number", "square", 0),
        ("number", "square", 40),
    ],
)
def test_every_output_matches_scikit_learn(output, loss, l1, n, bias):
    X, y, c = samples(n, output)
    ours = fitted(X, y, Request(loss, 2, bias, l1), c, output)
    if loss == "logistic":
        theirs = LogisticRegression(C=0.5, solver="newton-cg", tol=1e-12)
        y = y.argmax(axis=1) if y.ndim == 2 else y
    else:
        theirs = (
            ElasticNet((2 + l1) / c.sum(), l1_ratio=l1 / (2 + l1), tol=1e-12) if l1 else Ridge(2)
        )
    theirs.set_params(fit_intercept=bool(bias), max_iter=10**5).fit(X / 4, y, sample_weight=c)
    assert ours.theta.ravel() == pytest.approx(theirs.coef_.T.ravel(), abs=1e-6)
    if output == "number":
        misses = y - theirs.predict(X / 4)
        assert ours.train_loss == pytest.approx(c @ misses**2 / 2 / n, abs=1e-6)


@pytest.mark.parametrize("lam", [0, 1e-7])
@pytest.mark.parametrize("n", [12, 90])
def test_many_classes_at_a_vanishing_lambda(n, lam):
    X, Y, c = samples(n, "classes")
    request = Request("logistic" if lam else "square", lam, "learned")
    ours = fitted(X, Y, request, c, "classes")
    repeated = fitted(X.repeat(c, 0), Y.repeat(c, 0), request, output="classes")
    assert ours.theta == pytest.approx(repeated.theta, abs=1e-5)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_careful_route_takes_weights_too(monkeypatch, loss):
    (X, y, c), request = samples(90), Request(loss, 1, "learned")
    quick = fitted(X, y, request, c)
    monkeypatch.setattr(SignFitter, "_quick", lambda *_: None)
    assert fitted(X, y, request, c).theta == pytest.approx(quick.theta, abs=1e-6)


def test_a_loss_whose_infimum_is_not_zero_finds_the_widest_separator(monkeypatch):
    registered(monkeypatch, "double-hinge")
    X, y, c = samples(12)
    widest = fitted(X, y, Request("hinge", 0)).theta
    for weights in (c, 1 / c):
        ours = fitted(X, y, Request("double-hinge", 0), weights)
        assert ours.theta == pytest.approx(2 * widest, abs=1e-6)
        assert ours.train_loss == pytest.approx(-0.25 * weights.mean())


@pytest.mark.parametrize(
    ("output", "loss"), [("sign", "hinge"), ("classes", "logistic"), ("number", "square")]
)
def test_a_row_of_weight_zero_moves_nothing_but_still_counts_as_a_row(output, loss):
    X, y, c = samples(60, output)
    absent = y[:, 2] == 1 if output == "classes" else np.arange(60) < 20
    X[absent] *= 1e30
    request = Request(loss, 1, "learned")
    ours = fitted(X, y, request, c * ~absent, output)
    without = fitted(X[~absent], y[~absent], request, c[~absent], output)
    assert np.array_equal(ours.theta, without.theta)
    assert ours.train_loss == pytest.approx(without.train_loss * np.mean(~absent))
    if output != "number":
        truth = y if output == "sign" else y.argmax(axis=1)
        assert ours.train_error == pytest.approx(np.mean(ours.predict(X) != truth))


@pytest.mark.parametrize("l1", [0, 3])
@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_scaling_the_weights_is_scaling_the_penalties(scale, l1):
    X, y, c = samples(60)
    plain = fitted(X, y, Request("logistic", 1, None, l1), c)
    scaled = fitted(X, y, Request("logistic", scale, None, scale * l1), scale * c)
    assert scaled.theta == pytest.approx(plain.theta, abs=1e-6)
    assert scaled.train_loss / scale == pytest.approx(plain.train_loss)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_gap_bounds_the_weighted_excess_and_refuses_the_unweighted_fit(loss):
    (X, y, c), request = samples(90), Request(loss, 0.3, "learned")
    c = c / c.mean()
    draw, best = Draw(X, y, weights=c), fitted(X, y, request, c)

    def judged(fit):
        return certify(
            draw, request, with_multipliers(draw, request, fit.theta * draw.scale, fit.bias)
        )

    def objective(fit):
        return (
            c @ LOSSES[loss].value(y * fit.decision_function(X)) + 0.15 * fit.theta @ fit.theta
        ) / 90

    assert judged(best).converged
    for wrong in (fitted(X, y, request), fitted(X, y, request, c**1.3)):
        assert not judged(wrong).converged
        assert judged(wrong).gap >= objective(wrong) - objective(best) > 0


def test_a_solver_without_weights_refuses_them_before_any_work(monkeypatch):
    class Mine(Solver):
        name = "mine"

        def why_not(self, loss):
            return None

        def fitter(self, draw):
            pytest.fail("it was put to work")

    monkeypatch.setitem(SOLVERS, "mine", Mine())
    X, y, c = samples(12)
    for solver in ("reference", "mine"):
        with pytest.raises(InputError, match=f"the {solver} solver takes no weights"):
            fit_requests(X, y, [Request("square", 1)], output="sign", solver=solver, weights=c)
