"""θ itself at λ → 0 and λ → ∞, where the objective alone no longer decides it."""

import cvxpy as cp
import numpy as np
import pytest
import scipy

from rl_tui.engine.fits import fit
from rl_tui.engine.losses import LOSSES


def gaussian(n, p, seed=0):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, p)), rng.choice([-1.0, 1.0], n)


def shortest(X, y, bias, allowed_loss):
    """The θ of least norm whose total hinge loss is at most that allowed."""
    p = X.shape[1]
    theta, b = cp.Variable(p), cp.Variable() if bias == "learned" else bias or 0.0
    loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ theta / np.sqrt(p) + b)))
    cp.Problem(cp.Minimize(cp.sum_squares(theta)), [loss <= allowed_loss]).solve("CLARABEL")
    return theta.value


def assert_near(theta, expected, tolerance):
    assert np.linalg.norm(theta - expected) <= tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("lam", [0, 1e-15])
@pytest.mark.parametrize(("n", "rank"), [(10, 30), (30, 30), (90, 30), (20, 8), (90, 8), (90, 29)])
def test_square_gives_the_pseudoinverse(n, rank, lam):
    X, y = gaussian(n, rank)
    X = X @ np.linalg.qr(gaussian(30, 30, seed=1)[0])[0][:rank]
    result = fit(X, y, "square", lam)
    assert result.converged
    assert_near(result.theta, np.linalg.pinv(X / np.sqrt(30), rcond=1e-10) @ y, 1e-7)


@pytest.mark.parametrize("bias", [None, 0.3, "learned"])
@pytest.mark.parametrize("lam", [0, 1e-15])
@pytest.mark.parametrize("n", [12, 30, 45])
def test_hinge_gives_the_widest_margin(n, lam, bias):
    X, y = gaussian(n, 30)
    result = fit(X, y, "hinge", lam, bias)
    assert result.converged and not result.diverges
    assert result.train_loss < 1e-9 and result.train_error == 0
    assert_near(result.theta, shortest(X, y, bias, 1e-10), 1e-4)


@pytest.mark.parametrize("bias", [None, 5.0, "learned"])
def test_logistic_diverges_along_the_widest_margin(bias):
    X, y = gaussian(45, 30)
    result = fit(X, y, "logistic", 0, bias)
    assert result.converged and result.diverges and "separable" in result.note
    assert result.train_loss == result.train_error == 0
    assert np.all(y * (X @ result.theta / np.sqrt(30) + result.bias) > 1 - 1e-8)
    assert_near(result.theta, shortest(X, y, bias if bias == "learned" else None, 1e-10), 1e-4)


@pytest.mark.parametrize("lam", [1e-15, 1e-40])
def test_logistic_at_a_tiny_lambda_is_the_true_minimiser(lam):
    # Orthogonal samples decouple, and each margin solves λ h (1 + e^h) = 1.
    X, y = 2 * np.eye(4), np.array([1.0, -1, 1, 1])
    h = scipy.optimize.brentq(lambda h: np.log(lam * h) + np.logaddexp(0, h), 1, 200)
    result = fit(X, y, "logistic", lam)
    assert result.converged and not result.diverges
    np.testing.assert_allclose(result.theta, h * y, rtol=1e-8)


def with_rare_features(seed):
    """Inseparable data, and features that only a few samples of one class have."""
    X, y = gaussian(80, 10, seed)
    rare = np.zeros((80, 3))
    for column, samples in enumerate(np.flatnonzero(y > 0)[:9].reshape(3, 3)):
        rare[samples, column] = [0.5, 1, 2]
    return np.hstack([X, rare]), y, rare.any(axis=1)


@pytest.mark.parametrize("seed", range(3))
def test_logistic_on_partly_separable_data_has_the_loss_of_the_rest(seed):
    X, y, separable = with_rare_features(seed)
    result, rest = fit(X, y, "logistic", 0), fit(X[~separable, :10], y[~separable], "logistic", 0)
    assert result.converged and result.diverges and not rest.diverges
    assert result.train_loss == pytest.approx(rest.train_loss * np.mean(~separable), abs=1e-8)
    nearly = fit(X, y, "logistic", 1e-15)
    assert nearly.converged and not nearly.diverges and "rough" in nearly.note
    assert nearly.train_loss == pytest.approx(result.train_loss, abs=1e-8)


@pytest.mark.parametrize("bias", [None, "learned"])
@pytest.mark.parametrize("lam", [0, 1e-15])
@pytest.mark.parametrize("kind", ["rare features", "contradictions"])
def test_hinge_picks_the_shortest_of_many_minimisers(kind, lam, bias):
    if kind == "rare features":
        X, y, _ = with_rare_features(0)
    else:
        X, y = gaussian(15, 30)
        X, y = np.vstack([X, X[:4]]), np.append(y, -y[:4])
    result = fit(X, y, "hinge", lam, bias)
    assert result.converged and not result.note
    assert_near(result.theta, shortest(X, y, bias, len(y) * result.train_loss + 1e-8), 1e-3)
    # Below some λ the hinge's minimiser stops moving, and there the penalty is plainly visible.
    assert_near(result.theta, fit(X, y, "hinge", 1e-5, bias).theta, 1e-5)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("lam", [1e6, 1e20, 1e200])
def test_a_huge_lambda_gives_the_hebb_rule(loss, lam):
    X, y = gaussian(60, 20)
    result = fit(X, y, loss, lam)
    pull = -LOSSES[loss].slope(np.zeros(1))
    assert result.converged
    assert_near(lam * result.theta, pull * (y @ X) / np.sqrt(20), 1e-4)
    assert result.train_error == np.mean(y * (X @ (y @ X)) <= 0)


@pytest.mark.parametrize("loss", ["square", "logistic", "hinge"])
def test_one_class_is_fitted_by_the_bias(loss):
    result = fit(gaussian(20, 5)[0], -np.ones(20), loss, 0.1, "learned")
    assert result.converged and result.diverges == (loss == "logistic")
    assert (result.train_loss, result.train_error, result.bias) == (0, 0, -1)
    assert not result.theta.any()
