"""Our fits against other solvers, and against the equations that define them."""

import cvxpy as cp
import numpy as np
import pytest
import scipy
from sklearn.svm import LinearSVC

from rl_tui.engine.fits import Request, fit, fit_requests
from rl_tui.engine.fits.outputs import signs
from rl_tui.engine.losses import LOSSES

BIASES = [None, 0.3, "learned"]


def draw(n, p, seed=0):
    """Uncentred features at a scale far from 1, with unbalanced labels that they partly predict."""
    rng = np.random.default_rng(seed)
    y = np.where(rng.random(n) < 0.35, 1.0, -1.0)
    return 3 * rng.standard_normal((n, p)) + 0.5 + y[:, None] / np.sqrt(p), y


def margins(X, y, result):
    return y * (X @ result.theta / np.sqrt(X.shape[1]) + result.bias)


def objective(X, y, loss, lam, result):
    return LOSSES[loss].value(margins(X, y, result)).sum() + lam / 2 * result.theta @ result.theta


@pytest.fixture(params=["quick", "careful"])
def route(request, monkeypatch):
    """Allow one route only, so that neither hides a fault of the other."""

    def forbidden(self, request):
        pytest.fail(f"the quick route gave up on {request}")

    if request.param == "quick":
        monkeypatch.setattr(signs.SignFitter, "_careful", forbidden)
    else:
        monkeypatch.setattr(signs.SignFitter, "_quick", lambda self, request: None)


@pytest.mark.parametrize("bias", BIASES)
@pytest.mark.parametrize("loss", ["square", "logistic", "hinge"])
@pytest.mark.parametrize(("n", "lam"), [(12, 5.0), (12, 0.5), (40, 0.05), (90, 1.0), (90, 50.0)])
def test_agrees_with_cvxpy(route, n, lam, loss, bias):
    X, y = draw(n, 20)
    theta, b = cp.Variable(20), cp.Variable() if bias == "learned" else bias or 0.0
    h = cp.multiply(y, X @ theta / np.sqrt(20) + b)
    losses = {"square": cp.square(1 - h) / 2, "logistic": cp.logistic(-h), "hinge": cp.pos(1 - h)}
    problem = cp.Problem(cp.Minimize(cp.sum(losses[loss]) + lam / 2 * cp.sum_squares(theta)))
    problem.solve("CLARABEL", tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10)

    ours = fit(X, y, loss, lam, bias)
    assert ours.converged
    assert objective(X, y, loss, lam, ours) == pytest.approx(problem.value, abs=1e-7)
    assert ours.train_loss == pytest.approx(losses[loss].value.mean(), abs=1e-6)
    assert ours.train_error == np.mean(h.value <= 0)
    assert np.linalg.norm(ours.theta - theta.value) < 1e-4 * np.linalg.norm(theta.value)


@pytest.mark.parametrize("bias", BIASES)
@pytest.mark.parametrize("loss", ["square", "logistic", "hinge"])
@pytest.mark.parametrize(("n", "lam"), [(15, 1.0), (100, 2.0), (15, 0), (100, 1e-15), (100, 0)])
def test_agrees_with_the_reference_protocol(n, lam, loss, bias):
    X, y = draw(n, 20, seed=1)
    ours, theirs = (fit(X, y, loss, lam, bias, solver=solver) for solver in ("auto", "reference"))
    assert ours.converged
    assert ours.train_loss == pytest.approx(theirs.train_loss, abs=1e-4)
    assert ours.diverges == theirs.diverges
    if not ours.diverges:
        excess = objective(X, y, loss, lam, theirs) - objective(X, y, loss, lam, ours)
        assert -1e-9 < excess / n <= theirs.gap + 1e-9
        assert ours.bias == pytest.approx(theirs.bias, abs=1e-2) or ours.train_loss < 1e-9
    if loss == "square":
        assert theirs.converged
        np.testing.assert_allclose(ours.theta, theirs.theta, atol=1e-7)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("n", "lam"), [(100, 0.01), (600, 0.1), (600, 1e-15)])
def test_both_routes_give_one_loss(monkeypatch, n, lam, loss):
    X, y = draw(n, 150)
    first = fit(X, y, loss, lam)
    monkeypatch.setattr(signs.SignFitter, "_quick", lambda self, request: None)
    second = fit(X, y, loss, lam)
    assert first.converged and second.converged
    assert first.train_loss == pytest.approx(second.train_loss, abs=1e-8)


def test_a_fit_does_not_depend_on_its_company():
    X, y = draw(70, 30)
    requests = [Request(loss, lam, b) for lam in (0, 0.1) for b in BIASES for loss in LOSSES]
    for request, shared in zip(requests, fit_requests(X, y, requests, output="sign"), strict=True):
        alone = fit_requests(X, y, [request], output="sign")[0]
        assert alone.train_loss == pytest.approx(shared.train_loss, abs=1e-12)
        np.testing.assert_allclose(alone.theta, shared.theta, atol=1e-9)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("scale", [1e-120, 1e-6, 1e6, 1e120])
def test_scaling_x_is_scaling_lambda(loss, scale):
    X, y = draw(50, 10)
    plain, scaled = (
        fit(X, y, loss, 0.3, "learned"),
        fit(scale * X, y, loss, 0.3 * scale**2, "learned"),
    )
    assert scaled.converged
    np.testing.assert_allclose(scale * scaled.theta, plain.theta, atol=1e-6)


@pytest.mark.parametrize("bias", BIASES)
@pytest.mark.parametrize("n", [10, 28, 100])
def test_the_squared_hinge_at_any_lambda(n, bias):
    X, y = draw(n, 20)
    fits = fit_requests(
        X, y, [Request("squared-hinge", lam, bias) for lam in (0.5, 1e-6, 1e-15, 0)], output="sign"
    )
    assert all(result.converged for result in fits)

    def total(w):
        b = w[-1] if bias == "learned" else bias or 0.0
        return (
            np.sum(np.maximum(1 - y * (X @ w[:-1] / np.sqrt(20) + b), 0) ** 2) / 2
            + w[:-1] @ w[:-1] / 4
        )

    best = scipy.optimize.minimize(total, np.zeros(21))
    assert objective(X, y, "squared-hinge", 0.5, fits[0]) == pytest.approx(best.fun, abs=1e-7)
    # On separable data the limit is the hinge's; otherwise a small λ is near it.
    limit = fit(X, y, "hinge", 0, bias) if fits[-1].train_loss < 1e-12 else fits[1]
    np.testing.assert_allclose(fits[-1].theta, limit.theta, atol=1e-4)


@pytest.mark.parametrize(("n", "lam"), [(15, 1.0), (100, 0.05), (100, 20.0)])
def test_the_squared_hinge_agrees_with_linear_svc(route, n, lam):
    X, y = draw(n, 20)
    theirs = LinearSVC(C=0.5 / lam, fit_intercept=False, dual=False, tol=1e-12)
    theirs.fit(X / np.sqrt(20), y)
    ours = fit(X, y, "squared-hinge", lam)
    assert ours.converged
    np.testing.assert_allclose(ours.theta, theirs.coef_[0], atol=1e-6)
