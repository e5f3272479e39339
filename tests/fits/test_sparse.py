"""Fits with an L1 penalty, against other solvers."""

import cvxpy as cp
import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import ElasticNet

from rl_tui import InputError, fit
from rl_tui.engine.fits import Request, fit_requests
from rl_tui.engine.fits.sparse.problem import SparseProblem, gap_and_residual
from rl_tui.engine.losses import LOSSES

FORMS = {
    "square": lambda h: cp.square(1 - h) / 2,
    "logistic": lambda h: cp.logistic(-h),
    "hinge": lambda h: cp.pos(1 - h),
    "squared-hinge": lambda h: cp.square(cp.pos(1 - h)) / 2,
}


@pytest.mark.parametrize(("lam", "bias"), [(0, None), (0, "learned"), (0.3, 0.5)])
@pytest.mark.parametrize("loss", FORMS)
def test_it_matches_a_conic_solver_with_exact_zeros(loss, lam, bias):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 81)) + 0.5
    y = np.sign(X[:, :4].sum(axis=1) + rng.normal(size=60))
    theta, b = cp.Variable(81), cp.Variable() if bias == "learned" else bias or 0
    losses = FORMS[loss](cp.multiply(y, X @ theta / 9 + b))
    penalty = lam * cp.sum_squares(theta) / 2 + 0.4 * cp.norm1(theta)
    least = cp.Problem(cp.Minimize(cp.sum(losses) + penalty)).solve(cp.CLARABEL)
    found = fit(X, y, loss, lam, bias, l1=0.4)
    ours = (
        60 * found.train_loss + lam * found.theta @ found.theta / 2 + 0.4 * abs(found.theta).sum()
    )
    assert found.converged and ours == pytest.approx(least, abs=1e-5)
    assert list(found.theta != 0) == list(abs(theta.value) > 1e-4)
    margins = y * (X @ found.theta / 9 + found.bias)
    assert LOSSES[loss].value(margins).mean() == pytest.approx(found.train_loss)


def test_regression_is_scikit_learns_elastic_net():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(50, 25)) + 2
    y = 100 + 30 * (X[:, 0] + rng.normal(size=50))
    [found] = fit_requests(X, y, [Request("square", 0.5, "learned", 20)], output="number")
    theirs = ElasticNet(20.5 / 50, l1_ratio=20 / 20.5, tol=1e-13).fit(X / 5, y)
    assert found.theta == pytest.approx(theirs.coef_, abs=1e-5)
    assert found.bias == pytest.approx(theirs.intercept_)


@pytest.mark.parametrize("seed", range(10))
def test_awkward_draws_are_certified(seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(1, 70), rng.integers(1, 50)
    X = rng.normal(size=(n, p)) * 10.0 ** rng.uniform(-3, 3, p) * (rng.random((n, p)) < 0.6)
    X[:, -1] = X[:, 0]
    requests = [
        Request(loss, lam, bias, l1)
        for loss in LOSSES
        for lam, bias, l1 in ((0, None, 0.01), (0, "learned", 1), (0.1, 1.0, 0.1), (0, None, 1e9))
    ]
    fits = fit_requests(X, rng.choice([-1.0, 1.0], n), requests, output="sign")
    assert [each.note for each in fits] == [""] * len(fits)
    assert not fits[-1].theta.any()


@pytest.mark.parametrize("lam", [0, 0.5])
def test_the_gap_bounds_what_a_wrong_fit_loses(lam):
    # One column of norm 1: the minimiser is soft(2, 0.5)/(1 + λ).
    problem = SparseProblem(
        LOSSES["square"], np.full((1, 4), 0.5), np.zeros(4), *np.array([[lam], [0.5]])
    )
    best = 1.5 / (1 + lam)
    for u in (0.0, 0.9 * best, best, 1.2 * best):
        gap, residual = gap_and_residual(problem, np.array([u]), np.full(4, 1 - u / 2))
        assert 4 * gap + 1e-14 >= (1 + lam) * (u - best) ** 2 / 2
        assert (max(gap, residual) < 1e-12) == (u == best)


def test_bad_input():
    for keys, field in (({"l1": -1}, "l1"), ({"l1": 1, "solver": "reference"}, "solver")):
        with pytest.raises(InputError) as refusal:
            fit(np.eye(2), [1, -1], **keys)
        assert refusal.value.field == field


def draw_for_tiny_l1(kind):
    rng = np.random.default_rng(2)
    if kind == "gaussian":
        return rng.normal(size=(45, 30)), rng.choice([-1.0, 1.0], 45)
    X, digit = load_digits(return_X_y=True)
    if kind == "parity":  # separable
        return X[:96], np.where(digit[:96] % 2, 1.0, -1.0)
    return X[:192], rng.choice([-1.0, 1.0], 192)  # only the rarely lit pixels separate


def least_hinge_over_l1(X, y, bias, l1):
    """By an interior-point method that shares nothing with ours."""
    theta, b = cp.Variable(X.shape[1]), cp.Variable() if bias == "learned" else bias or 0
    losses = FORMS["hinge"](cp.multiply(y, X @ theta / np.sqrt(X.shape[1]) + b))
    return cp.Problem(cp.Minimize(cp.sum(losses) / l1 + cp.norm1(theta))).solve(cp.CLARABEL)


@pytest.mark.parametrize("l1", [1e-6, 1e-4])
@pytest.mark.parametrize("bias", [None, "learned"])
@pytest.mark.parametrize("kind", ["gaussian", "parity", "random digits"])
def test_the_hinge_with_a_tiny_l1_alone_is_certified(kind, bias, l1):
    X, y = draw_for_tiny_l1(kind)
    found = fit(X, y, "hinge", 0, bias, l1)
    assert found.converged, found.note
    least, size = least_hinge_over_l1(X, y, bias, l1), abs(found.theta).sum()
    assert found.train_loss + l1 * (size - least) / len(y) == pytest.approx(0, abs=found.gap + 1e-8)
    if kind != "random digits":  # any separator has a small gap, but only one has the least norm
        assert size == pytest.approx(least, rel=1e-4)


@pytest.mark.parametrize("bias", [None, "learned", 0.5])
@pytest.mark.parametrize("kind", ["parity", "random digits"])
def test_the_simplex_route_is_certified_by_itself(monkeypatch, kind, bias):
    monkeypatch.setattr("rl_tui.engine.fits.sparse.fitter.proximal", lambda *_: iter(()))
    X, y = draw_for_tiny_l1(kind)
    found = fit(X, y, "hinge", 0, bias, 1e-5)
    assert found.converged, found.note
    ours = len(y) * found.train_loss / 1e-5 + abs(found.theta).sum()
    assert ours == pytest.approx(least_hinge_over_l1(X, y, bias, 1e-5), rel=1e-6)


def test_a_tiny_l1_is_certified_beside_a_tiny_ridge_too():
    found = fit(*draw_for_tiny_l1("parity"), "hinge", 1e-9, "learned", 1e-6)
    assert found.converged and found.train_error == 0
