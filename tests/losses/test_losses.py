"""The contract of every registered loss."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.stats import norm

from rl_tui.engine.losses import LOSSES, Loss

MARGINS = np.linspace(-6.03, 6.03, 41)


@pytest.fixture(params=LOSSES)
def loss(request):
    return LOSSES[request.param]


def test_slope_and_curvature_are_derivatives(loss):
    for function, derivative in ((loss.value, loss.slope), (loss.slope, loss.curvature)):
        difference = (function(MARGINS + 1e-5) - function(MARGINS - 1e-5)) / 2e-5
        assert derivative(MARGINS) == pytest.approx(difference, abs=1e-8)


def test_huge_margins_do_not_overflow(loss):
    h = np.array([-1e100, -800.0, 800.0, 1e100])
    with np.errstate(over="raise", invalid="raise"):
        assert np.isfinite(
            [loss.value(h), loss.slope(h), loss.curvature(h), loss.prox(h, 2.0)]
        ).all()


def test_conjugate_meets_fenchel_young(loss):
    a = -loss.slope(MARGINS)
    gaps = loss.value(MARGINS)[:, None] + loss.conjugate(a) + MARGINS[:, None] * a
    assert gaps.min() > -1e-12
    assert np.diag(gaps) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("V", [1e-3, 0.7, 50.0])
def test_prox_is_the_minimiser(loss, V):
    for omega in MARGINS[::5] * (1 + V / 3):
        best = minimize_scalar(lambda z, w=omega: (z - w) ** 2 / (2 * V) + loss.value(z), tol=1e-12)
        assert loss.prox(np.array(omega), V) == pytest.approx(best.x, abs=2e-6)


def test_prox_agrees_with_bisection_at_any_scale(loss):
    rng = np.random.default_rng(0)
    V = 10 ** rng.uniform(-10, 20, 500)
    omega = rng.normal(size=500) * 10 ** rng.uniform(-3, 12, 500)
    assert loss.prox(omega, V) == pytest.approx(Loss.prox(loss, omega, V), rel=1e-10, abs=1e-10)


POINTS = [
    (0.3, 0.8, 1.2),
    (0.9, 0.01, 0.3),
    (0.2, 0.5, 0.49),
    (-2.0, 30.0, 12.0),
    (5.0, 2e4, 900.0),
    (3.0, 1e9, 4.0),
]


@pytest.mark.parametrize(("centre", "V", "sigma"), POINTS)
def test_averages_match_adaptive_quadrature(loss, centre, V, sigma):
    bends = (np.array([-V - 30, -V, 1 - V, 30 - V, -30, 0, 1, 30]) - centre) / sigma

    def mean(function):
        def integrand(xi):
            omega = centre + sigma * xi
            z = loss.prox(np.array(omega), V)
            return function(z, (z - omega) / V, xi) * np.exp(-xi * xi / 2) / np.sqrt(2 * np.pi)

        points = [*bends[np.abs(bends) < 9], 0]
        return quad(integrand, -9, 9, points=points, epsabs=0, epsrel=1e-9, limit=200)[0]

    point = np.array([centre]), np.array([V]), np.array([sigma])
    ours = loss.averages(*point)
    expected = {
        "f": mean(lambda z, f, xi: f),
        "f2": mean(lambda z, f, xi: f * f),
        "g": mean(lambda z, f, xi: -xi * f / sigma),  # Stein's lemma
    }
    for name, value in expected.items():
        assert getattr(ours, name)[0] == pytest.approx(value, rel=1e-7, abs=0), name
    expected_loss = mean(lambda z, f, xi: loss.value(z))
    assert loss.mean_loss(*point)[0] == pytest.approx(expected_loss, rel=1e-7, abs=1e-17)


@pytest.mark.parametrize(("centre", "V", "sigma"), POINTS[:5])
def test_moments_are_the_derivatives_of_the_averages(loss, centre, V, sigma):
    point = np.array([centre, V, sigma])
    steps = 1e-5 * np.array([sigma, V, sigma])
    up, down = (loss.averages(*(point + sign * np.diag(steps)).T) for sign in (1, -1))
    at = loss.averages(*point[:, None])
    expected = {
        "f": [-at.g, -at.gf, -at.g_xi],
        "f2": [-2 * at.gf, -2 * at.gf2, -2 * at.gf_xi],
        "g": [at.g_xi / sigma, at.gf_xi / sigma, at.g_xi2 / sigma],
    }
    for name, derivatives in expected.items():
        change = (getattr(up, name) - getattr(down, name)) / (2 * getattr(at, name))
        predicted = np.ravel(derivatives) * steps / getattr(at, name)
        assert change == pytest.approx(predicted, rel=1e-5, abs=1e-11), name


def test_mean_error_counts_the_prox_below_zero(loss):
    z = loss.prox(0.4 + 1.5 * norm.ppf((np.arange(20_000) + 0.5) / 20_000), 0.8)
    assert loss.mean_error(np.array(0.4), 0.8, 1.5) == pytest.approx(np.mean(z <= 0), abs=1e-4)
