"""The sample-resolved theory for signs and numbers, against references, algebra and fits."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeCV

from rl_tui import Config, fit
from rl_tui.engine.data.prepare.spectrum import centred_spectrum, eigen_decompose
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory.pools.outputs import SignOutput, TargetOutput
from rl_tui.engine.theory.pools.scalar import predict_numbers, predict_signs
from rl_tui.engine.theory.pools.white_rows import WhiteRows
from tests.support.inline import rows_of, run_inline

PIXELS, DIGITS = load_digits(return_X_y=True)
METRICS = ("train_loss", "train_error", "test_error")
EVEN = (DIGITS % 2 == 0).astype(float)


def white(X, learned=True):
    if learned:
        mean, spectrum, basis = centred_spectrum(X)
        return WhiteRows.of(X, spectrum, basis, mean)
    return WhiteRows.of(X, *eigen_decompose(X))


def test_the_reference_values(reference):
    for expected in reference("resolved-digits"):
        keys = {key: expected[key] for key in list(expected)[:7]}
        summary = run_inline(Config(**keys), simulated=False)
        for metric in ("train_loss", "train_error", "test_error"):
            [row] = rows_of(summary, metric, theory_kind="resolved")
            assert row["theory"] == pytest.approx(float(expected[metric]), abs=1e-4)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_coin_flips_cannot_be_predicted(loss, full):
    rng = np.random.default_rng(0)
    rows, plus = white(rng.normal(size=(1000, 200))), rng.integers(0, 2, 1000).astype(float)
    for n in (20, 200, 600):
        found = predict_signs(rows, SignOutput(LOSSES[loss], plus), 0.1, n, full)
        assert found.values["test_error"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("labels", ["even", "rare"])
def test_it_converges_from_ten_rows_to_all_on_raw_pixels(labels, loss, full):
    plus = EVEN[:500] if labels == "even" else 1.0 * ((DIGITS == 8) & (np.arange(1797) < 120))[:500]
    rows = white(PIXELS[:500])
    for n in (10, 64, 250, 500):
        found = predict_signs(rows, SignOutput(LOSSES[loss], plus), 1.0, n, full)
        assert found.converged, n
        assert 0 < found.values["test_error"] < (0.4 if labels == "even" else 0.04)


@pytest.mark.parametrize(
    ("loss", "lam", "bias", "n"),
    [
        ("square", 1, 0.5, 200),
        ("squared-hinge", 5, "learned", 200),
        ("hinge", 5, -1.0, 200),
        ("logistic", 0, "learned", 60),
    ],
)
def test_each_rows_chance_meets_its_simulated_rate(loss, lam, bias, n):
    X, y, rng = PIXELS[:900], 2 * EVEN[:900] - 1, np.random.default_rng(1)
    wrong = np.full((150, 900), np.nan)
    for errors in wrong:
        drawn = rng.choice(900, n, replace=False)
        fitted = fit(X[drawn], y[drawn], loss, lam, bias)
        errors[:] = y * (X @ fitted.theta / 8 + fitted.bias) <= 0
        errors[drawn] = np.nan
    learned = bias == "learned"
    signs = SignOutput(LOSSES[loss], EVEN[:900], 0.0 if learned else bias)
    found, draws = predict_signs(white(X, learned), signs, lam, n, True), np.nanmean(wrong, axis=1)
    tolerance = 0.003 + 0.3 / n + 3 * draws.std() / np.sqrt(len(draws))
    assert found.values["test_error"] == pytest.approx(draws.mean(), abs=tolerance)
    assert np.corrcoef(found.row_errors, np.nanmean(wrong, axis=0))[0, 1] > 0.97


def test_draws_of_one_class_are_allowed_for(tmp_path):
    kept = (DIGITS != 8) | (np.cumsum(DIGITS == 8) <= 33)
    np.savez(tmp_path / "rare.npz", X=PIXELS[kept] / 6, y=DIGITS[kept] == 8)
    keys = {"labels": "class", "loss": "logistic,hinge", "bias": "learned", "n": 10, "seeds": 150}
    for row in rows_of(run_inline(Config(data=tmp_path / "rare.npz", **keys)), "test_error"):
        assert row["theory"] == pytest.approx(row["mean"], abs=0.005 + 3 * row["sem"])
        assert "one class only" in row["note"]


def test_the_whole_pool_gives_ridges_exact_leave_one_out_error():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(300, 40)) * rng.lognormal(size=(300, 1)) + 3
    y = 1e6 + 1e3 * (X[:, 0] + rng.normal(size=300))
    exact = RidgeCV([0.5 * 40], store_cv_results=True).fit(X, y).cv_results_.mean()
    found = predict_numbers(white(X), TargetOutput(y), 0.5, 300, True)
    assert found.values["test_mse"] == pytest.approx(exact, rel=2e-3)


def test_the_peak_of_least_squares_gets_no_number():
    rng = np.random.default_rng(3)
    rows, targets = white(rng.normal(size=(2000, 50)), False), TargetOutput(rng.normal(size=2000))
    peak, beyond = (predict_numbers(rows, targets, 0, n, True) for n in (50, 150))
    assert "test_mse" not in peak.values and "threshold" in peak.note
    assert beyond.values["test_mse"] == pytest.approx(1.5 * np.mean(targets.targets**2), rel=0.03)


def test_a_column_in_other_units_changes_nothing_at_vanishing_lam():
    X = np.random.default_rng(4).normal(size=(600, 20))
    signs = SignOutput(LOSSES["square"], 1.0 * (X[:, 0] + X[:, 1] > 0))
    plain, scaled = (
        predict_signs(white(X * units), signs, 0, 100, True).only(*METRICS).values
        for units in (1, np.r_[1e9, np.ones(19)])
    )
    assert scaled == pytest.approx(plain, abs=1e-4)
