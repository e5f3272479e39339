import itertools

import numpy as np
import pytest
import scipy

from rl_tui.engine.config.config import Config
from rl_tui.engine.fits.samplers import min_error_exact
from rl_tui.engine.fits.samplers.min_error import Classifier, search_min_error
from rl_tui.engine.fits.samplers.min_error_exact import exact_min_error
from rl_tui.engine.theory.rademacher import min_error_bound, one_step_bound
from tests.support.inline import rows_of, run_inline


def sample(n, p, seed=0):
    rng = np.random.default_rng([n, p, seed])
    return rng.normal(size=(n, p)), rng.choice([-1.0, 1.0], n), rng


def enumerated(X, y):
    """Some best θ lies beside a plane through p − 1 samples, and those can all be made right."""
    rows = y[:, None] * X
    through = list(itertools.combinations(range(len(X)), X.shape[1] - 1))
    margins = np.linalg.svd(rows[through])[2][:, -1] @ rows.T
    return min((sign * margins < -1e-9).sum(axis=1).min() for sign in (1, -1))


def test_the_bound_matches_the_reference_and_solves_its_equation(reference):
    for row in reference("rademacher"):
        expected = float(row["min_error_rs"])
        assert min_error_bound(float(row["alpha"])) == pytest.approx(expected, abs=1e-8)
    normal = scipy.stats.norm
    for alpha in (2.000001, 2.1, 30, 1e6):
        x = normal.isf(min_error_bound(alpha))
        assert alpha * (normal.cdf(x) - 0.5 - x * normal.pdf(x)) == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize(("alpha", "plain_sigmoid"), [(3, 0.126), (5, 0.177)])
def test_the_search_beats_a_plain_annealed_sigmoid(alpha, plain_sigmoid):
    X, y, rng = sample(200 * alpha, 200)
    found = search_min_error(X, y, rng)
    assert found.errors == np.count_nonzero(y * (X @ found.theta) <= 0)
    assert found.errors / len(y) < plain_sigmoid - 0.03


def test_the_search_is_blind_to_conditioning_and_to_rank():
    X, y, rng = sample(200, 50)
    rotation = np.linalg.qr(rng.normal(size=(70, 50)))[0]
    warped = (X * np.logspace(0, -8, 50)) @ rotation.T * rng.lognormal(0, 2, (200, 1))
    errors = [search_min_error(each, y, rng).errors for each in (X, warped)]
    assert abs(errors[0] - errors[1]) <= 3


@pytest.mark.parametrize(("n", "p"), [(12, 2), (16, 3), (18, 4)])
def test_the_exact_solve_and_the_search_meet_enumeration(n, p):
    for seed in range(2):
        X, y, rng = sample(n, p, seed)
        least = enumerated(X, y)
        found = search_min_error(X, y, rng)
        for known in (Classifier.counted(X, y, np.zeros(p)), found):
            exact = exact_min_error(X, y, known)
            assert exact.proven and exact.best.errors == least == found.errors


def test_zero_rows_and_contradictions_are_errors():
    X = np.array([[0.0, 0.0], [1, 2], [1, 2], [3, -1]])
    y = np.array([1.0, 1, -1, 1])
    rng = np.random.default_rng(0)
    assert search_min_error(X, y, rng).errors == 2
    exact = exact_min_error(X, y, Classifier.counted(X, y, np.zeros(2)))
    assert (exact.best.errors, exact.proven) == (2, True)
    assert search_min_error(0 * X, y, rng).errors == 4


def test_an_exact_solve_that_gives_up_says_so(monkeypatch):
    monkeypatch.setattr(min_error_exact, "MOST_NODES", 1)
    X, y, rng = sample(40, 6)
    assert not exact_min_error(X, y, search_min_error(X, y, rng)).proven


def test_the_experiment_orders_its_bounds():
    summary = run_inline(Config(experiment="rademacher", dim=5, alpha=[1, 4, 12], seeds=2))
    found, hinge, exact, complexity = (
        [row["mean"] for row in rows_of(summary, metric, theory_kind="1rsb")]
        for metric in ("min_error", "hinge_error", "exact_error", "rademacher")
    )
    assert exact == [0, found[1], None] and found[2] < hinge[2]
    assert complexity == pytest.approx([1 - 2 * error for error in found])
    assert "lower bound" in rows_of(summary, "min_error")[0]["note"] and not summary.verdicts


def test_alpha_counts_by_rank_and_labels_are_always_random():
    [row, broken] = rows_of(
        run_inline(Config(experiment="rademacher", data="digits", alpha=3, seeds=1)), "min_error"
    )
    assert row["theory"] == pytest.approx(min_error_bound(192 / 61)) and "conjecture" in row["note"]
    assert broken["theory"] == pytest.approx(one_step_bound(192 / 61)[0])
    clouds = {"data": "two-clouds", "delta": 1e-4, "dim": 10, "alpha": 10, "seeds": 1}
    [row, _] = rows_of(run_inline(Config(experiment="rademacher", **clouds)), "min_error")
    assert row["mean"] > 0.1  # its classes would be separable


def test_the_one_step_bound_matches_the_reference_and_lies_above_the_symmetric_one(reference):
    for row in reference("rademacher-1rsb"):
        bound, _ = one_step_bound(float(row["alpha"]))
        assert bound == pytest.approx(float(row["min_error"]), abs=1e-6)
    alphas = 2 + np.geomspace(1e-6, 1e5, 40)
    bounds, residuals = np.array([one_step_bound(alpha) for alpha in alphas]).T
    assert residuals.max() < 1e-4 and np.all(np.diff(bounds) > 0) and bounds[-1] < 0.5
    assert np.all(bounds >= [min_error_bound(alpha) for alpha in alphas])
