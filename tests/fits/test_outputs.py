"""Fits to many classes and to real targets, against scikit-learn and the pseudo-inverse."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression, Ridge

from rl_tui.engine.fits import Request, fit_requests
from rl_tui.engine.fits.certificate import certify
from rl_tui.engine.fits.draw import Candidate, Draw
from rl_tui.engine.fits.outputs.losses import OUTPUT_LOSSES

PIXELS, DIGITS = load_digits(return_X_y=True)


@pytest.mark.parametrize("bias", [None, "learned"])
@pytest.mark.parametrize("n", [40, 300])
def test_both_losses_match_scikit_learn(n, bias):
    X, y = PIXELS[:n], DIGITS[:n]
    square, softmax = fit_requests(
        X, np.eye(10)[y], [Request(loss, 2, bias) for loss in OUTPUT_LOSSES], output="classes"
    )
    learned = {"fit_intercept": bias is not None}
    ridge = Ridge(2, **learned).fit(X / 8, np.eye(10)[y])
    logistic = LogisticRegression(C=0.5, solver="newton-cg", tol=1e-12, **learned).fit(X / 8, y)
    for ours, theirs in ((square, ridge), (softmax, logistic)):
        assert ours.converged
        assert ours.theta == pytest.approx(theirs.coef_.T, abs=1e-6)
        shift = ours.bias - theirs.intercept_
        assert shift == pytest.approx(shift.mean() * (ours is softmax), abs=1e-5)
    assert softmax.train_error == np.mean(logistic.predict(X / 8) != y)


@pytest.mark.parametrize("n", [30, 200])
def test_vanishing_lam_gives_the_least_norm_regression_in_any_units(n):
    X, y = PIXELS[:n], 1e9 + 1e4 * DIGITS[:n]
    [found] = fit_requests(X, y, [Request("square", 0, "learned")], output="number")
    theta = np.linalg.pinv((X - X.mean(axis=0)) / 8, 1e-10) @ (y - y.mean())
    assert found.converged
    assert found.theta == pytest.approx(theta, abs=1e-6 * np.abs(theta).max())
    misses = y - X @ found.theta / 8 - found.bias
    assert found.train_loss == pytest.approx(np.mean(misses**2) / 2, rel=1e-6, abs=1e-3)


def test_a_class_with_no_sample_is_never_predicted():
    X, y = PIXELS[:7], DIGITS[:7]
    [found] = fit_requests(X, np.eye(10)[y], [Request("logistic", 1, "learned")], output="classes")
    theirs = LogisticRegression(solver="newton-cg", tol=1e-12).fit(X / 8, y)
    assert found.converged
    assert list((PIXELS @ found.theta / 8 + found.bias).argmax(axis=1)) == list(
        theirs.predict(PIXELS / 8)
    )


@pytest.mark.parametrize("seed", range(12))
def test_awkward_draws_are_certified(seed):
    rng = np.random.default_rng(seed)
    n, p, K = rng.integers(2, 80), rng.integers(1, 40), rng.integers(2, 7)
    X = rng.normal(size=(n, p)) * 10.0 ** rng.uniform(-2, 2, p) * (rng.random((n, p)) < 0.7)
    requests = [
        Request(loss, lam, bias)
        for bias in (None, "learned")
        for loss in OUTPUT_LOSSES
        for lam in (1e-4, 1, 1e6)
    ]
    fits = fit_requests(X, np.eye(K)[rng.integers(K, size=n)], requests, output="classes")
    assert [fit.note for fit in fits] == [""] * len(fits)


@pytest.mark.parametrize("loss", OUTPUT_LOSSES)
def test_the_gap_bounds_what_a_wrong_fit_loses(loss):
    X, Y, request = PIXELS[:100], np.eye(10)[DIGITS[:100]], Request(loss, 1, "learned")
    [best], draw, own = (
        fit_requests(X, Y, [request], output="classes"),
        Draw(X, np.ones(100)),
        OUTPUT_LOSSES[loss](),
    )

    def objective(fit):
        return own.values(X @ fit.theta / 8 + fit.bias, Y).mean() + np.sum(fit.theta**2) / 200

    for wrong in (replace(best, theta=1.02 * best.theta), replace(best, bias=best.bias + Y[0] / 9)):
        forces = own.forces(X @ wrong.theta / 8 + wrong.bias, Y)
        claim = Candidate(wrong.theta * draw.scale, wrong.bias, forces, draw.lam(1))
        judged = certify(draw, request, claim, Y)
        assert not judged.converged
        assert judged.gap + 1e-15 >= objective(wrong) - objective(best) > 0
