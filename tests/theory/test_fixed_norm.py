import math
from functools import partial

import numpy as np
import pytest

from rl_tui.engine.theory import bayes_error
from rl_tui.engine.theory.flat_minima.fixed_norm import (
    Clouds,
    minimiser_at_lam,
    minimiser_at_norm,
    tuned_bias,
)
from rl_tui.engine.theory.flat_minima.replicated import Replicas, barycentre


def test_both_forms_match_the_reference_values(reference):
    rows = [row for row in reference("two-clouds") if row["loss"] == "square"]
    assert rows
    for row in rows:
        clouds = Clouds(float(row["alpha"]), float(row["delta"]), float(row["rho"]))
        bias = row["bias_mode"] if row["bias_mode"] == "learned" else float(row["bias"])
        lam = float(row["lam"])
        by_norm = minimiser_at_norm(clouds, float(row["Q"]), bias)
        assert by_norm.lam == pytest.approx(lam, rel=1e-6)
        for found in (minimiser_at_lam(clouds, lam, bias), by_norm):
            for name in ("train_loss", "train_error", "test_error", "M", "Q"):
                assert getattr(found, name) == pytest.approx(float(row[name]), abs=1e-7)
            assert found.b == pytest.approx(float(row["bias"]), abs=1e-7)


def test_the_norm_of_a_ridge_minimiser_gives_its_penalty_back():
    rng = np.random.default_rng(0)
    for _ in range(200):
        clouds = Clouds(10 ** rng.uniform(-2, 2), 10 ** rng.uniform(-2, 2), rng.uniform(0.01, 0.99))
        lam, bias = 10 ** rng.uniform(-3, 6), [None, "learned", rng.normal()][rng.integers(3)]
        found = minimiser_at_norm(clouds, minimiser_at_lam(clouds, lam, bias).Q, bias)
        assert found.lam == pytest.approx(lam, rel=1e-7)
        assert found.residual < 1e-12


def test_the_multiplier_falls_to_the_edge_of_the_spectrum():
    clouds = Clouds(4, 2, 0.3)
    multipliers = [minimiser_at_norm(clouds, Q, 0.1).lam for Q in (1, 10, 1e9)]
    assert 0 > multipliers[0] > multipliers[1] > multipliers[2]
    assert multipliers[2] == pytest.approx(-2 * (math.sqrt(4) - 1) ** 2)  # Marchenko-Pastur


@pytest.mark.parametrize("bias", [None, -0.2, "learned"])
def test_norm_beyond_the_interpolator_leaves_the_overlap(bias):
    clouds = Clouds(0.7, 1, 0.2)
    least = minimiser_at_lam(clouds, 0, bias)
    below, beyond = (minimiser_at_norm(clouds, least.Q * k, bias) for k in (1 - 1e-9, 3))
    assert below.unique and not beyond.unique
    assert (beyond.M, beyond.b) == pytest.approx((below.M, below.b))
    assert (beyond.lam, beyond.train_loss, beyond.train_error) == (0, 0, 0)


def test_there_is_no_minimiser_at_the_interpolation_threshold():
    assert minimiser_at_lam(Clouds(1, 1, 0.5), 0, None) is None


def test_a_tuned_bias_reaches_the_bayes_error_and_a_learned_one_does_not():
    clouds, bayes = Clouds(0.7, 1, 0.2), bayes_error(0.7, 1, 0.2)
    Q = minimiser_at_lam(clouds, 100, None).Q
    b = tuned_bias(clouds, lambda b: minimiser_at_lam(clouds, 100, b).test_error, Q)
    assert b == pytest.approx(-0.01143, abs=1e-5)
    assert 0 < minimiser_at_lam(clouds, 100, b).test_error - bayes < 2e-5
    learned = [minimiser_at_norm(clouds, Q, "learned") for Q in np.geomspace(1e-6, 10, 100)]
    assert min(each.test_error for each in learned) > bayes + 0.015


@pytest.mark.parametrize("held", ["norm", "lam"])
def test_no_bias_on_a_fine_grid_beats_the_tuned_one(held):
    rng = np.random.default_rng(1)
    sizes, infinite = np.geomspace(1e-5, 1e4, 200), 0
    for _ in range(40):
        clouds = Clouds(10 ** rng.uniform(-1, 1), 10 ** rng.uniform(-1, 1), rng.uniform(0.05, 0.95))
        if held == "norm":
            minimiser = partial(minimiser_at_norm, clouds, 10 ** rng.uniform(-6, 2))
        else:
            minimiser = partial(minimiser_at_lam, clouds, 10 ** rng.uniform(-3, 3))

        def error(b, minimiser=minimiser):
            return minimiser(b).test_error

        b = tuned_bias(clouds, error, minimiser(None).Q)
        infinite += np.isinf(b)
        assert error(np.clip(b, -1e15, 1e15)) <= min(map(error, [*sizes, *-sizes])) + 1e-12
    assert infinite < 20


def test_the_barycentre_has_the_norm_that_geometry_gives():
    cosines = np.full((4, 4), 0.5) + 0.5 * np.eye(4)
    centre = np.linalg.cholesky(cosines).mean(axis=0)
    found = barycentre(Clouds(0.7, 1, 0.2), Replicas(4, 3, 60), -0.4)
    assert pytest.approx(3 * centre @ centre) == found.minimiser.Q
    assert found.bias == pytest.approx(-0.4 * np.linalg.norm(centre))


def test_limits_of_the_replicated_system():
    clouds = Clouds(0.7, 1, 0.2)

    def error(count, angle):
        return barycentre(clouds, Replicas(count, 1, angle), "learned").test_error

    single = minimiser_at_norm(clouds, 1, "learned").test_error
    assert error(1, 70) == pytest.approx(single) == error(5, 0)
    assert error(math.inf, 70) == pytest.approx(error(1e9, 70))
    assert Replicas(math.inf, 1, 91).obstacle
    right_angle = barycentre(Clouds(0.7, 1, 0.5), Replicas(math.inf, 1, 90), None)
    assert right_angle.test_error == pytest.approx(bayes_error(0.7, 1, 0.5))


@pytest.mark.parametrize(("count", "widest"), [(2, 180), (3, 120)])
def test_replicas_that_cancel_have_no_barycentre(count, widest):
    assert not Replicas(count, 1, widest - 0.1).obstacle
    assert f"below {widest}°" in Replicas(count, 1, widest).obstacle
