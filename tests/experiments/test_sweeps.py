"""Any list as the axis, maps over two, a tuned bias, the risk and the weights."""

import json

import numpy as np
import pytest

import rl_tui
from rl_tui import Config, InputError
from rl_tui.engine.config.file import load_config
from rl_tui.engine.labels import draw
from rl_tui.views.charts import chart
from rl_tui.views.export import as_json, export
from tests.support.inline import make_plan, rows_of, run_inline


@pytest.mark.parametrize(
    ("axis", "keys"),
    [
        ("delta", {"data": "two-clouds"}),
        ("delta", {"data": "clusters"}),
        ("rho", {"data": "two-clouds"}),
        ("decay", {"data": "power-law"}),
        ("l1", {}),
        ("teacher_noise", {}),
        ("teacher_decay", {}),
        ("teacher_density", {}),
    ],
)
def test_a_swept_option_gives_what_its_values_give_alone(axis, keys):
    keys = {"dim": 30, "alpha": 2, "seeds": 2} | keys
    swept = run_inline(Config(**keys, **{axis: "0.2,0.6"}))
    for value in (0.2, 0.6):
        [alone] = rows_of(run_inline(Config(**keys, **{axis: value})), "risk")
        [row] = rows_of(swept, "risk", **{axis: value})
        assert (row["theory"], row["mean"]) == pytest.approx((alone["theory"], alone["mean"]))
    series = chart(swept).curves[0].series[0]
    assert [mark.x for mark in series.marks] == [0.2, 0.6] and len(series.lines[0].x) > 20


def test_a_single_value_stays_a_number():
    summary = run_inline(Config(data="two-clouds", delta="2", rho=[0.3], alpha=1), simulated=False)
    [stored] = json.loads(as_json(summary))["config"]["source"]
    assert (summary.config.delta, stored["delta"], stored["rho"]) == (2.0, 2.0, 0.3)
    assert "delta" not in summary.columns


def test_along_p_each_alpha_is_one_curve_however_it_rounds():
    summary = run_inline(Config(dim="11,23,47", alpha="0.7,2.1", against="dim", seeds=3))
    assert [(s.label, len(s.marks)) for s in chart(summary).curves[0].series] == [
        ("α = 0.7", 3),
        ("α = 2.1", 3),
    ]
    assert [(each["axis"], each["points"]) for each in summary.verdicts] == [("dim", 3)] * 2


def test_double_descent_peaks_at_p_equal_to_n_and_the_best_lam_removes_the_peak():
    summary = run_inline(load_config("double-descent", n=60, dim="15,30,60,120,240"))
    for column in ("theory", "mean"):
        plain, best = (
            [r[column] for r in rows_of(summary, "test_error", lam=lam)] for lam in (1e-6, "best")
        )
        assert np.argmax(plain) == 2 and plain[2] > 0.4
        assert np.all(np.diff(best) < 0.005) and best[2] < 0.25


def test_a_map_holds_each_points_value_on_one_scale(tmp_path):
    summary = run_inline(Config(dim=20, alpha="1,2,3", lam="0.01,0.1,1,10", seeds=2, view="map"))
    theory, simulation = chart(summary).panels
    assert (theory.x_label, theory.y_label, theory.log_x, theory.log_y) == ("α", "λ", False, True)
    for row in rows_of(summary, "train_loss"):
        i, j = theory.y.index(row["lam"]), theory.x.index(row["alpha"])
        assert (theory.z[i][j], simulation.z[i][j]) == (row["theory"], row["mean"])
    assert (
        theory.limits
        == simulation.limits
        == (np.min([theory.z, simulation.z]), np.max([theory.z, simulation.z]))
    )
    export(summary, tmp_path / "map.svg")
    assert "<image" in (tmp_path / "map.svg").read_text()
    assert "two swept axes" in chart(run_inline(Config(dim=20, seeds=1)), view="map").note


@pytest.mark.parametrize(("loss", "lam"), [("square", 1), ("logistic", 0.1), ("hinge", 30)])
def test_a_tuned_bias_beats_every_fixed_one_and_is_what_the_fits_use(loss, lam):
    keys = {"data": "two-clouds", "rho": 0.3, "dim": 100, "alpha": 2, "loss": loss, "lam": lam}
    tuned = run_inline(Config(bias="tuned", **keys))
    fixed = run_inline(Config(bias="-2:0.5:51", **keys), simulated=False)
    [row], [bias] = rows_of(tuned, "test_error"), rows_of(tuned, "fitted_bias")
    assert row["theory"] <= min(each["theory"] for each in rows_of(fixed, "test_error")) + 1e-9
    assert bias["mean"] == pytest.approx(bias["theory"]) and bias["theory"] < 0
    assert row["mean"] == pytest.approx(row["theory"], abs=0.005 + 3 * row["sem"])


@pytest.mark.parametrize("data", ["clusters", "digits"])
@pytest.mark.parametrize("loss", ["square", "logistic"])
def test_the_risk_of_many_classes(data, loss):
    keys = {"classes": "1,3,8", "labels": "multiclass"} if data == "digits" else {"dim": 100}
    [row] = rows_of(run_inline(Config(data=data, loss=loss, lam=1, n=200, **keys)), "risk")
    assert row["mean"] == pytest.approx(row["theory"], abs=0.002 + 3 * row["sem"])


def test_the_stored_weights_are_the_fits(tmp_path):
    keys = {
        "data": "two-clouds",
        "dim": 30,
        "n": 50,
        "loss": "logistic",
        "bias": "learned",
        "l1": 0.2,
    }
    rl_tui.run(seeds=2, save_weights=True, out=tmp_path / "run", workers=1, **keys)
    summary = rl_tui.open_runs(tmp_path / "run")
    risks = [row["value"] for row in summary.raw_rows() if row["metric"] == "risk"]
    for stored, risk in zip(summary.weights(), risks, strict=True):
        training = draw(make_plan(Config(**keys)).cases[0], 50, stored["repetition"])
        theta, h = stored["theta"], training.X @ stored["theta"] / np.sqrt(30) + stored["bias"]
        total = (
            np.logaddexp(0, -training.y * h).sum() + 0.05 * theta @ theta + 0.2 * abs(theta).sum()
        )
        assert total / 50 == pytest.approx(risk, rel=1e-12)
    with pytest.raises(InputError, match="save_weights"):
        next(run_inline(Config(seeds=1, **keys)).weights())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"labels": "teacher-linear", "loss": "hinge"}, "take the square loss"),
        ({"labels": "teacher", "data": "blocks"}, "one Gaussian"),
        ({"bias": "tuned"}, "only two-clouds"),
        ({"data": "two-clouds", "bias": "tuned", "lam": "best"}, "not both"),
        ({"data": "clusters", "l1": 1}, "no L1"),
        ({"experiment": "landscape", "delta": "1,2"}, "one value, not a list"),
        ({"teacher_density": 0}, "teacher_density"),
    ],
)
def test_bad_combinations(keys, message):
    with pytest.raises(InputError, match=message):
        run_inline(Config(**keys))
