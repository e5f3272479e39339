"""The theory of losses with no closed forms, against those with them and against simulation."""

import numpy as np
import pytest

from rl_tui.engine.fits import fit
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory import Mixture, solve_curve, solve_resolved, two_clouds_test_error
from tests.support.losses import EXAMPLES, registered

P, REPETITIONS = 120, 12


def clouds(delta, rho):
    return Mixture([rho, 1 - rho], [[delta], [delta]], [[1.0], [-1.0]], [1, 0])


@pytest.mark.parametrize("name", ["hinge", "squared-hinge"])
@pytest.mark.parametrize("lam", [0, 0.1])
@pytest.mark.parametrize(("delta", "bias"), [(1, -0.3), (16, "learned")])
def test_a_copy_without_closed_forms_has_the_same_curve(monkeypatch, name, lam, delta, bias):
    registered(monkeypatch, f"plain-{name}")
    request = lam, [0.3, 3, 12], bias
    curves = [solve_curve(clouds(delta, 0.1), loss, *request) for loss in (name, f"plain-{name}")]
    for closed, plain in zip(*curves, strict=True):
        assert plain.converged and plain.note == closed.note
        assert plain.values == pytest.approx(closed.values, rel=1e-7, abs=1e-8)


@pytest.mark.parametrize("name", ["squared-hinge", *EXAMPLES])
@pytest.mark.parametrize(("lam", "alpha", "bias"), [(0.5, 2, -0.3), (0, 5, "learned")])
def test_fits_land_on_the_theory(monkeypatch, name, lam, alpha, bias):
    registered(monkeypatch, name)
    rng, y = np.random.default_rng(0), np.where(np.arange(alpha * P) < 0.4 * alpha * P, 1, -1)
    samples = []
    for _ in range(REPETITIONS):
        X = y[:, None] / np.sqrt(P) + 2 * rng.normal(size=(len(y), P))
        result = fit(X, y, name, lam, bias)
        assert result.converged
        M, Q = result.theta.mean(), np.mean(result.theta**2)
        test_error = two_clouds_test_error(M, Q, result.bias, 4, 0.4)
        samples.append([result.train_loss, result.train_error, test_error])
    (point,) = solve_curve(clouds(4, 0.4), name, lam, [alpha], bias)
    theory = [point.values[metric] for metric in ("train_loss", "train_error", "test_error")]
    sem = np.std(samples, axis=0, ddof=1) / np.sqrt(REPETITIONS)
    # Finite-size corrections are of order 1/p.
    assert np.all(np.abs(np.mean(samples, axis=0) - theory) < 3 * sem + 0.5 / P)


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name != "reciprocal"])
def test_the_loss_leaves_its_floor_at_the_derived_threshold(monkeypatch, name):
    loss = registered(monkeypatch, name)
    alphas = loss.threshold * np.array([0.99, 1.01])
    below, above = solve_curve(Mixture.gaussian([1.0]), name, 0, alphas)
    assert below.values["train_loss"] == loss.infimum < above.values["train_loss"] - 1e-3


def test_a_slow_tail_has_no_limit_on_separable_data(monkeypatch):
    registered(monkeypatch, "reciprocal")
    below, above = solve_curve(Mixture.gaussian([1.0]), "reciprocal", 0, [1, 3])
    assert not below.values and "'reciprocal' is too slow" in below.note
    assert above.converged


def test_the_rough_logistic_averages_follow_the_exact_ones():
    rng, loss = np.random.default_rng(0), LOSSES["logistic"]
    point = rng.normal(0, 3, 500), *np.exp(rng.uniform(-4, 4, (2, 500)))
    exact, rough = loss.averages(*point), loss.rough.averages(*point)
    for name in ("f", "f2", "g"):
        assert getattr(rough, name) == pytest.approx(getattr(exact, name), rel=2e-4, abs=1e-5)


@pytest.mark.parametrize("name", ["hinge", "squared-hinge"])
@pytest.mark.parametrize("lam", [0, 0.02, 30])
def test_a_copy_without_closed_forms_has_the_same_resolved_theory(monkeypatch, name, lam):
    registered(monkeypatch, f"plain-{name}")
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 20)) * np.exp(0.4 * rng.normal(size=(300, 1)))
    pool = rows, *np.linalg.eigh(rows.T @ rows / 300)
    curves = [
        solve_resolved(*pool, loss, lam, [1, 5], full=False) for loss in (name, f"plain-{name}")
    ]
    for closed, plain in zip(*curves, strict=True):
        assert plain.converged
        assert plain.values == pytest.approx(closed.values, abs=1e-4)
