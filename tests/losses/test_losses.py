"""The contract of every registered loss, and of the examples of a user's own."""

from functools import cache

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.stats import norm

from rl_tui.engine.losses import LOSSES, Loss, check_loss
from tests.support.losses import EXAMPLES

MARGINS = np.linspace(-6.03, 6.05, 41)


@pytest.fixture(params=[*LOSSES.values(), *EXAMPLES.values()], ids=lambda loss: loss.name)
def loss(request):
    return request.param


def test_it_passes_its_check(loss):
    check_loss(loss)


def test_slope_and_curvature_are_derivatives(loss):
    for function, derivative in ((loss.value, loss.slope), (loss.slope, loss.curvature)):
        difference = (function(MARGINS + 1e-5) - function(MARGINS - 1e-5)) / 2e-5
        assert derivative(MARGINS) == pytest.approx(difference, rel=1e-9, abs=1e-8)


def test_huge_margins_overflow_only_where_the_slope_does(loss):
    h = np.array([-1e100, -800.0, 800.0, 1e100])
    with np.errstate(over="ignore", invalid="raise"):
        assert np.isfinite(loss.prox(h, 2.0)).all()
        h = h[loss.slope(h) > -np.inf]
    with np.errstate(over="raise", invalid="raise"):
        assert np.isfinite([loss.value(h), loss.slope(h), loss.curvature(h)]).all()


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
    low, high = np.full(500, -1e14), np.full(500, 1e14)
    with np.errstate(over="ignore"):
        for _ in range(100):
            z = (low + high) / 2
            beyond = z + V * loss.slope(z) > omega
            low, high = np.where(beyond, low, z), np.where(beyond, z, high)
    assert loss.prox(omega, V) == pytest.approx(z, rel=1e-10, abs=1e-10)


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
    # Both ends of each kink's band of ω, and the stretch over which a smooth loss bends.
    z = np.array([*np.add.outer(loss.kinks, [-1e-12, 1e-12]).ravel(), -30, -3, 0, 1, 3, 10, 30])
    bends = (z + V * loss.slope(z) - centre) / sigma

    @cache
    def prox(xi):
        return loss.prox(np.array(centre + sigma * xi), V)

    def mean(function):
        def integrand(xi):
            z = prox(xi)
            return (
                function(z, (z - centre - sigma * xi) / V, xi)
                * np.exp(-xi * xi / 2)
                / np.sqrt(2 * np.pi)
            )

        points = np.unique([*bends[np.abs(bends) < 9], 0]).round(11)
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


@pytest.mark.parametrize("name", ["square", "hinge", "squared-hinge", "logistic"])
def test_the_default_averages_equal_the_special_ones_at_any_scale(name):
    special = LOSSES[name]
    members = ("kinks", "value", "slope", "curvature", "conjugate")
    plain = type("Plain", (Loss,), {member: getattr(special, member) for member in members})()
    rng = np.random.default_rng(0)
    V, sigma = 10 ** rng.uniform(-12, 20, 2000), 10 ** rng.uniform(-10, 10, 2000)
    centre = sigma * rng.uniform(-4, 4, 2000)
    ours, theirs = (loss.averages(centre, V, sigma, 1.0) for loss in (plain, special))
    for moment in ("f", "f2", "g"):
        assert getattr(ours, moment) == pytest.approx(getattr(theirs, moment), rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("name", "smooth", "exponential_tail", "threshold", "floor"),
    [
        ("square", True, False, 1, 0),
        ("logistic", True, True, 2, 0),
        ("hinge", False, False, 2, 0),
        ("squared-hinge", True, False, 2, 0),
        ("exponential", True, True, 2, 0),
        ("absolute", False, False, 1, 0),
        ("double-hinge", False, False, 2, -0.25),
        ("pseudo-huber", True, False, 1, 1),
        ("reciprocal", True, False, 2, 0),
    ],
)
def test_what_is_not_declared_is_derived(name, smooth, exponential_tail, threshold, floor):
    loss = {**LOSSES, **EXAMPLES}[name]
    assert (loss.smooth, loss.exponential_tail) == (smooth, exponential_tail)
    assert (loss.threshold, loss.infimum) == (threshold, floor)
