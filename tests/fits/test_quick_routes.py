"""The quick routes against the careful ones, which share no solver with them."""

import numpy as np
import pytest
import scipy
from sklearn.linear_model import LogisticRegression

from rl_tui.engine.fits import Request, fit_requests
from rl_tui.engine.fits.linalg.dense import row_products, weighted_sum
from rl_tui.engine.fits.linalg.float32 import Float32Rows
from rl_tui.engine.fits.outputs import signs
from rl_tui.engine.fits.outputs.fitter import OutputFitter
from rl_tui.engine.fits.outputs.softmax_path import SoftmaxPath


def refuse(*_):
    raise AssertionError("this work should not be needed")


def problem(seed, alpha, decay, p=120):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((round(alpha * p), p)) * np.arange(1, p + 1) ** (-decay / 2)
    X /= X.std()
    return X, np.sign(X[:, :9].sum(axis=1) + 6 * X[:, 0].std() * rng.standard_normal(len(X)))


@pytest.mark.parametrize("decay", [0, 1])
@pytest.mark.parametrize("alpha", [0.5, 4])
@pytest.mark.parametrize("bias", [None, 0.3, "learned"])
def test_each_reaches_the_careful_fit_by_itself(bias, alpha, decay, monkeypatch):
    X, y = problem(0, alpha, decay)
    lams = (0, 0.01, 1, 30)
    # Active sets take no learned bias.
    losses = ["logistic"] if bias == "learned" else ["logistic", "hinge"]
    requests = [Request(loss, lam, bias) for loss in losses for lam in lams]
    with monkeypatch.context() as patch:
        patch.setattr(signs.SignFitter, "_careful", refuse)
        quick = fit_requests(X, y, requests, output="sign")
    monkeypatch.setattr(signs.SignFitter, "_quick", lambda *_: None)
    for ours, careful in zip(quick, fit_requests(X, y, requests, output="sign"), strict=True):
        assert ours.converged and ours.diverges == careful.diverges
        assert ours.train_loss == pytest.approx(careful.train_loss, abs=1e-6)
        assert ours.theta == pytest.approx(careful.theta, abs=1e-4 * np.abs(careful.theta).max())


@pytest.mark.parametrize("bias", [None, "learned"])
@pytest.mark.parametrize("alpha", [0.5, 3])
@pytest.mark.parametrize("lam", [0.05, 0.001])  # by L-BFGS, and by Newton's method
def test_the_softmax_too(lam, alpha, bias, monkeypatch):
    X, _ = problem(1, alpha, 1)
    Y, requests = np.eye(4)[X[:, :4].argmax(axis=1)], [Request("logistic", lam, bias)]
    with monkeypatch.context() as patch:
        patch.setattr(OutputFitter, "_solve", refuse)
        (quick,) = fit_requests(X, Y, requests, output="classes")
    monkeypatch.setattr(OutputFitter, "_quick_softmax", lambda *_: None)
    assert quick.theta == pytest.approx(
        fit_requests(X, Y, requests, output="classes")[0].theta, abs=1e-4
    )


def test_isotropic_data_need_no_gram_matrix(monkeypatch):
    monkeypatch.setattr(Float32Rows, "gram", property(refuse))
    requests = [Request("logistic", 1), Request("square", 1), Request("hinge", 10)]
    assert all(
        fit.converged for fit in fit_requests(*problem(2, 3, 0, p=800), requests, output="sign")
    )


def test_a_sample_that_separates_by_itself_is_not_missed_at_zero_lambda():
    X, y = problem(3, 6, 0, p=30)
    X[:, -1] = 0
    X[0, -1] = 1.0
    (found,) = fit_requests(X, y, [Request("logistic", 0)], output="sign")
    assert found.diverges and "separable from the rest" in found.note


@pytest.mark.parametrize("outputs", [(), (1,), (3,), (10,), (200,)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_products_taken_in_blocks_are_the_whole_products(outputs, order):
    rng = np.random.default_rng(0)
    rows = np.asarray(rng.standard_normal((1003, 300)), order=order)
    u, a = rng.standard_normal((*outputs, 300)), rng.standard_normal((*outputs, 1003))
    assert row_products(rows, u) == pytest.approx(np.einsum("ij,...j->...i", rows, u), abs=1e-10)
    assert weighted_sum(rows, a) == pytest.approx(np.einsum("ij,...i->...j", rows, a), abs=1e-10)


@pytest.mark.parametrize("learns_bias", [False, True])
@pytest.mark.parametrize("alpha", [0.5, 3])
def test_a_softmax_path_scores_as_scikit_learn_does(alpha, learns_bias):
    X, _ = problem(1, alpha, 1)
    y, weights = X[:, :4].argmax(axis=1), np.linspace(0.5, 4, len(X))
    lams, fresh = [0.001, 1, 0.03], problem(2, 1, 1)[0]
    path = SoftmaxPath(X, np.eye(4)[y], learns_bias, weights)
    for lam, scores in zip(lams, path.scores(fresh, lams), strict=True):
        peer = LogisticRegression(C=1 / lam / 120, fit_intercept=learns_bias, solver="newton-cg")
        chances = peer.set_params(tol=1e-10).fit(X, y, weights).predict_proba(fresh)
        assert scipy.special.softmax(scores, axis=1) == pytest.approx(chances, abs=0.01)


def test_a_softmax_path_never_names_a_class_that_the_draw_lacks():
    X, _ = problem(1, 1, 1)
    [scores] = SoftmaxPath(X, np.eye(4)[X[:, :3].argmax(axis=1)], True).scores(X, [0.1])
    assert np.isneginf(scores[:, 3]).all() and np.isfinite(scores[:, :3]).all()


@pytest.mark.parametrize("unit", [1e2, 1e4, 1e7])
@pytest.mark.parametrize("alpha", [0.5, 3])
def test_a_softmax_path_fits_the_other_columns_beside_one_in_other_units(alpha, unit):
    X, fresh = problem(1, alpha, 1)[0], problem(2, 1, 1)[0]
    X[:, -1] *= unit
    fresh[:, -1] *= unit
    Y, lams = np.eye(4)[X[:, :4].argmax(axis=1)], [1, 0.03]
    requests = [Request("logistic", lam, "learned") for lam in lams]
    fits = fit_requests(X, Y, requests, output="classes")
    for fit, scores in zip(fits, SoftmaxPath(X, Y, True).scores(fresh, lams), strict=True):
        chances = scipy.special.softmax(fit.decision_function(fresh), axis=1)
        assert scipy.special.softmax(scores, axis=1) == pytest.approx(chances, abs=0.01)
