"""The forecast's parts against closed forms, and against fits to larger samples."""

import numpy as np
import pytest
from scipy.special import ndtr
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier, RidgeCV

from rl_tui.engine.evaluation.interval import Z
from rl_tui.engine.forecast.blend import DROP_SEM
from rl_tui.engine.forecast.power_law import PowerLaw
from rl_tui.engine.forecast.separation import Separation
from rl_tui.engine.forecast.square_path import SquarePath
from tests.support.inline import probe_inline


def regression(n, rng, dim=60, copies=1):
    """Rows, targets and groups. Copies share their target's noise."""
    scales = np.arange(1, dim + 1) ** -0.5
    groups = np.arange(n) // copies
    X = rng.standard_normal((groups[-1] + 1, dim)) * scales
    y = X.sum(axis=1) + rng.standard_normal(len(X))
    return X[groups] + 0.05 * scales * rng.standard_normal((n, dim)), y[groups], groups


def classes(n, rng, K, dim, spread):
    centres = np.random.default_rng(K).standard_normal((K, dim)) * spread
    y = rng.integers(0, K, n)
    return centres[y] + rng.standard_normal((n, dim)), y


def forecast_of(X, y, **keys):
    [answer] = probe_inline((X, y), n=len(y), seeds=1, **keys).answers
    return answer


def test_the_path_holds_the_exact_left_out_error():
    X, y, units = regression(120, np.random.default_rng(0))
    for stop in SquarePath(X, y, None, units).stops[::3]:
        peer = RidgeCV([stop.penalty]).fit(X, y)
        assert pytest.approx(-peer.best_score_, rel=1e-8) == stop.R


@pytest.mark.parametrize("copies", [1, 4])
def test_the_mse_and_its_lam_match_fits_to_five_times_the_rows(copies):
    rng, N = np.random.default_rng(copies), 200 * copies
    fresh, said, true = regression(20_000, rng), [], []
    for _ in range(30):
        X, y, units = regression(N, rng, copies=copies)
        path = SquarePath(X, y, None, units)
        model = Ridge(path.lam(5 * N) * 60).fit(*regression(5 * N, rng, copies=copies)[:2])
        said.append([path.mse(N), path.mse(5 * N)])
        true.append(np.mean((model.predict(fresh[0]) - fresh[1]) ** 2))
    now, then = np.mean(said, axis=0)
    sem = np.std(said, axis=0)[1] / np.sqrt(30)
    assert abs(then - np.mean(true)) < 3 * sem < now - np.mean(true)


def test_a_steadied_path_tells_the_fall_of_the_mse_better_on_a_wide_pool():
    rng, N, dim, noise = np.random.default_rng(0), 200, 400, 3.0
    scales, units = np.arange(1, dim + 1) ** -0.5, np.arange(N)

    def rows(n):
        X = rng.standard_normal((n, dim)) * scales
        return X, X.sum(axis=1) + noise * rng.standard_normal(n)

    def true_mse(n):  # at the Bayes penalty for weights of size 1
        misses = [Ridge(noise**2).fit(*rows(n)).coef_ - 1 for _ in range(5)]
        return noise**2 + np.mean(np.square(misses) @ scales**2)

    paths = [SquarePath(*rows(N), None, units) for _ in range(30)]
    falls = [[x.mse(10 * N) / x.mse(N) for x in (path, path.steadied())] for path in paths]
    raw, steadied = np.sqrt(np.mean(np.square(np.array(falls) - true_mse(10 * N) / true_mse(N)), 0))
    assert steadied < 0.75 * raw


@pytest.mark.parametrize("seed", range(3))
def test_a_signal_in_the_small_columns_outweighs_the_prior(seed):
    rng, N, noise = np.random.default_rng(seed), 200, 0.6
    Z = rng.standard_normal((N, 80))
    y = Z[:, 40:50].sum(axis=1) / 3 + noise * rng.standard_normal(N)
    path = SquarePath(Z / np.arange(1, 81), y, None, np.arange(N))
    sigma2 = np.linalg.lstsq(np.c_[Z, np.ones(N)], y)[1][0] / (N - 81)
    assert path.steadied().mse(10 * N) == pytest.approx(sigma2 * (1 + 81 / (10 * N - 82)), rel=0.1)


def test_a_separation_is_that_of_gaussian_classes():
    assert Separation(0.5, 1e-9).error(2.0) == pytest.approx(ndtr(-2 / np.sqrt(2)), rel=1e-3)
    scores = np.random.default_rng(0).standard_normal((200_000, 10))
    ten = np.mean(scores[:, 0] + 2 < scores[:, 1:].max(axis=1))
    assert Separation(0.9, 1e-9).of(ten) == pytest.approx(2, abs=0.01)
    x = np.linspace(-10, 10, 20_001)
    densities = np.exp(-((x - [[1.5], [-1.5]]) ** 2) / 2) * [[0.1], [0.9]] / np.sqrt(2 * np.pi)
    bayes = np.trapezoid(densities.min(axis=0), x)
    assert Separation(0.1, 1e-9).error(1.5) == pytest.approx(bayes, rel=1e-3)


def test_a_power_law_is_found_again():
    law = PowerLaw.through({n: 0.1 + 3 * n**-0.5 for n in (50, 100, 200, 400)})
    assert law(4000) == pytest.approx(0.1 + 3 * 4000**-0.5)


@pytest.mark.parametrize(
    ("K", "keys", "peer"),
    [
        (2, {}, lambda lam: RidgeClassifier(lam * 100)),
        (15, {}, lambda lam: RidgeClassifier(lam * 100)),
        (2, {"loss": "logistic", "labels": "class"}, lambda lam: LogisticRegression(C=0.01 / lam)),
    ],
    ids=["two classes", "fifteen", "logistic"],
)
def test_the_drop_is_that_of_fits_to_ten_times_the_rows(K, keys, peer):
    def rows(n):
        return classes(n, rng, K, 100, 0.18 if K == 2 else 0.3)

    def error(n, lam, draws):
        return 1 - np.mean([peer(lam).fit(*rows(n)).score(*fresh) for _ in range(draws)])

    rng = np.random.default_rng(0)
    answers, fresh = [forecast_of(*rows(200), **keys) for _ in range(3)], rows(10_000)
    # A drop is free of most of the pilot's own luck.
    said = np.mean([each.error - each.forecast[-1]["value"] for each in answers])
    true = error(200, answers[0].lam, 10) - error(2000, answers[0].forecast[-1]["lam"], 2)
    assert true == pytest.approx(said, rel=Z * DROP_SEM)  # as its 90% interval claims


def test_more_labels_do_nothing_for_rows_that_are_all_but_blank():
    rng = np.random.default_rng(0)
    X, y = classes(700, rng, 10, 50, 0.6)
    X[:210] *= 0.01 * rng.standard_normal((210, 50))
    far = forecast_of(X, y).forecast[-1]
    assert far["low"] < 0.3 * 0.9 < far["high"]  # the error of guessing on those rows


def test_one_column_is_learnt_at_once():
    rng, drops = np.random.default_rng(0), []
    for _ in range(4):
        y = rng.integers(0, 2, 400)
        answer = forecast_of(rng.standard_normal((400, 1)) + 2.0 * y[:, None], y)
        drops.append(answer.error - answer.forecast[-1]["value"])
    assert np.mean(drops) < 0.005  # the true drop is of the order of 1/N


def test_labels_with_no_noise_are_not_said_to_level_off():
    X = np.random.default_rng(0).standard_normal((700, 20))
    [answer] = probe_inline((X, X[:, 0] > 0), 0.005, n=700, seeds=1).answers
    assert answer.limited_by == "labels" and not answer.out_of_reach


def test_the_bayes_error_is_out_of_reach():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 1000)
    X = rng.standard_normal((1000, 5)) + np.outer(2 * y - 1, [0.8, 0, 0, 0, 0])
    [answer] = probe_inline((X, y), 0.1, n=1000, seeds=1).answers
    assert answer.out_of_reach and answer.limited_by == "features" and answer.forecast_n is None
    assert 0.1 < answer.best_possible < ndtr(-0.8)


@pytest.mark.parametrize("seed", range(6))
def test_the_forecast_never_gets_worse_and_lies_in_its_interval(seed):
    rng = np.random.default_rng(seed)
    N, K, dim = rng.integers(200, 260), rng.choice([2, 3, 8]), rng.choice([3, 30, 300])
    metric = ["test_error", "auc", "balanced_error"][seed % 3]
    answer = forecast_of(*classes(N, rng, K, dim, 2.5 / np.sqrt(dim)), judged_by=metric)
    values = [answer.error, *(each["value"] for each in answer.forecast)]
    assert len(values) == 4 and values == sorted(values, reverse=metric != "auc")
    assert all(0 <= each["low"] <= each["value"] <= each["high"] <= 1 for each in answer.forecast)


def test_other_units_change_only_the_units():
    X, y, _ = regression(200, np.random.default_rng(0))
    plain, scaled = forecast_of(X, y), forecast_of(1e3 * X + 5e3, 1e-4 * y)
    for one, other in zip(plain.forecast, scaled.forecast, strict=True):
        for key in ("value", "low", "high"):
            assert other[key] == pytest.approx(1e-8 * one[key], rel=1e-3)
        assert other["lam"] == pytest.approx(1e6 * one["lam"], rel=1e-2)


@pytest.mark.parametrize("noise", [1.0, 1e-2, 1e-4])
def test_a_tall_pool_follows_least_squares_however_little_its_noise(noise):
    rng, N, p = np.random.default_rng(0), 200, 20
    X = rng.standard_normal((N, p))
    y = X.sum(axis=1) + noise * rng.standard_normal(N)
    path = SquarePath(X, y, None, np.arange(N))
    sigma2 = np.linalg.lstsq(np.c_[X, np.ones(N)], y)[1][0] / (N - p - 1)
    assert path.mse(2000) == pytest.approx(sigma2 * (1 + (p + 1) / (2000 - p - 2)), rel=0.05)
