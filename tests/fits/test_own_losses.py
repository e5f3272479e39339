"""Certified fits of a user's losses, against cvxpy."""

import cvxpy as cp
import numpy as np
import pytest

from rl_tui.engine.fits import fit
from tests.support.losses import EXAMPLES, registered

FORMULAS = {
    "exponential": lambda h: cp.exp(-h),
    "plain-squared-hinge": lambda h: cp.square(cp.pos(1 - h)) / 2,
    "plain-hinge": lambda h: cp.pos(1 - h),
    "absolute": lambda h: cp.abs(1 - h),
    "huber": lambda h: cp.huber(1 - h, 0.7) / 2,
    "huber-hinge": lambda h: cp.huber(cp.pos(1 - h), 0.5) / 2,
    "double-hinge": lambda h: cp.pos(-h) + cp.pos(1 - h / 2) - 0.25,
}


def draw(n):
    rng = np.random.default_rng(0)
    y = np.where(rng.random(n) < 0.35, 1.0, -1.0)
    return 3 * rng.standard_normal((n, 16)) + 0.5 + y[:, None] / 4, y


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize(
    ("n", "lam", "bias"),
    [(12, 5.0, "learned"), (40, 0.05, 0.3), (90, 1.0, None), (90, 0, "learned")],
)
def test_agrees_with_cvxpy(monkeypatch, name, n, lam, bias):
    registered(monkeypatch, name)
    X, y = draw(n)
    theta, b = cp.Variable(16), cp.Variable() if bias == "learned" else bias or 0.0
    h = cp.multiply(y, X @ theta / 4 + b)
    losses = FORMULAS[name](h)
    problem = cp.Problem(cp.Minimize(cp.sum(losses) + lam / 2 * cp.sum_squares(theta)))
    problem.solve("CLARABEL", tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10)
    ours = fit(X, y, name, lam, bias)
    assert ours.converged
    assert ours.train_loss == pytest.approx(losses.value.mean(), abs=1e-6)
    assert ours.train_error == np.mean(h.value <= 1e-6)
    # The absolute part is cvxpy's own error where θ = 0.
    assert np.linalg.norm(ours.theta - theta.value) < 1e-4 * np.linalg.norm(theta.value) + 1e-9


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name != "reciprocal"])
def test_an_exact_fit_is_the_interpolator_or_the_widest_separator(monkeypatch, name):
    loss = registered(monkeypatch, name)
    X, y = draw(12)
    ours = fit(X, y, name, 0, "learned")
    limit = fit(X, y, "square" if loss.threshold == 1 else "hinge", 0, "learned")
    assert ours.converged
    assert ours.train_loss == pytest.approx(loss.infimum, abs=1e-7)
    margin = 2 if name == "double-hinge" else 1
    np.testing.assert_allclose(ours.theta, margin * limit.theta, atol=1e-6)


def test_a_slow_tail_has_no_limit_on_separable_data(monkeypatch):
    registered(monkeypatch, "reciprocal")
    refused = fit(*draw(12), "reciprocal", 0)
    assert not refused.converged and np.isnan(refused.train_loss)
    assert "'reciprocal' is too slow" in refused.note
    assert fit(*draw(90), "reciprocal", 0).converged


@pytest.mark.parametrize("name", ["absolute", "double-hinge", "huber-hinge"])
def test_few_samples_on_the_kinks_leave_the_hessian_singular(monkeypatch, name):
    registered(monkeypatch, name)
    rng = np.random.default_rng(0)
    assert fit(rng.standard_normal((500, 5)), rng.choice([-1, 1], 500), name, 0).converged
