"""The certificate must bound the true excess, and refuse what is not the minimiser."""

import numpy as np
import pytest

from rl_tui.engine.fits import Request, fit, fit_requests
from rl_tui.engine.fits.certificate import certify
from rl_tui.engine.fits.draw import Candidate, Draw
from rl_tui.engine.fits.outputs import signs
from rl_tui.engine.fits.reference import with_multipliers
from rl_tui.engine.losses import LOSSES


def gaussian(n, p=12):
    rng = np.random.default_rng(0)
    return 2 * rng.standard_normal((n, p)), rng.choice([-1.0, 1.0], n)


def judge(X, y, request, theta, bias=0.0):
    """The certificate of any θ, with the multipliers that support it best."""
    draw = Draw(X, y)
    with np.errstate(all="ignore"):
        return certify(draw, request, with_multipliers(draw, request, theta * draw.scale, bias))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("bias", [None, 0.4, "learned"])
@pytest.mark.parametrize("lam", [0, 1e-15, 0.3])
def test_the_gap_bounds_the_excess_objective(loss, lam, bias):
    X, y = gaussian(80)
    request, best = Request(loss, lam, bias), fit(X, y, loss, lam, bias)
    assert judge(X, y, request, best.theta, best.bias).converged
    rng = np.random.default_rng(1)
    for size in (1e-5, 1e-3, 1e-1, 1.0):
        theta = best.theta + size * rng.standard_normal(12)
        moved = judge(X, y, request, theta, best.bias + size * request.learns_bias)
        penalty = lam / 2 * (theta @ theta - best.theta @ best.theta) / 80
        assert moved.gap >= moved.train_loss - best.train_loss + penalty - 1e-12
        assert size < 1e-2 or not moved.converged


@pytest.mark.parametrize("loss", LOSSES)
def test_zero_is_refused_at_a_huge_lambda_though_its_gap_is_small(loss):
    verdict = judge(*gaussian(80), Request(loss, 1e7), np.zeros(12))
    assert verdict.gap < 1e-6 and not verdict.converged
    assert "residual" in verdict.note and verdict.train_error == 1


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_a_mere_separator_is_refused_at_vanishing_lambda(loss):
    X, y = gaussian(10)
    interpolator = fit(X, y, "square", 0).theta
    verdict = judge(X, y, Request(loss, 1e-15), 40 * interpolator)
    assert verdict.gap < 1e-6 and not verdict.converged


def test_multipliers_that_ignore_a_learned_bias_prove_nothing():
    X, y = gaussian(80)
    y[:50] = 1
    draw, theta = Draw(X, y), fit(X, y, "logistic", 1).theta
    a = -LOSSES["logistic"].slope(y * (X @ theta) / np.sqrt(12))
    candidate = Candidate(theta * draw.scale, 0.0, a, draw.lam(1))
    assert certify(draw, Request("logistic", 1), candidate).converged
    assert certify(draw, Request("logistic", 1, "learned"), candidate).gap > 0.1


def test_a_reference_fit_that_falls_short_keeps_its_values():
    X, y = gaussian(15)
    result = fit(X, y, "hinge", 1e-15, solver="reference")
    assert not result.converged and "not certified" in result.note
    assert result.train_loss < 1e-8 and np.isfinite(result.theta).all()


def test_trouble_in_one_fit_spares_the_others(monkeypatch):
    def broken(*arguments):
        raise np.linalg.LinAlgError("no factor")

    monkeypatch.setattr(signs, "admm", broken)
    monkeypatch.setattr(signs, "interior_point", broken)
    failed, spared = fit_requests(
        *gaussian(40), [Request("hinge", 1), Request("square", 1)], output="sign"
    )
    assert not failed.converged and "no factor" in failed.note and np.isnan(failed.train_loss)
    assert spared.converged
