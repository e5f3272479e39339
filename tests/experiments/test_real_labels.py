"""Curves along n, at the best λ, for classes and for targets."""

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_digits

from rl_tui import Config, InputError
from rl_tui.engine.config.file import load_config
from rl_tui.views.charts import chart
from tests.support.inline import make_plan, rows_of, run_inline


def test_n_is_the_axis_and_draws_as_alpha_does():
    by_n, by_alpha = (
        run_inline(Config(dim=40, lam="0.1,1", seeds=5, **size))
        for size in ({"n": "20,60,200"}, {"alpha": "0.5,1.5,5"})
    )
    assert by_n.rows == by_alpha.rows
    [panel] = chart(by_n).curves
    assert (panel.x_label, [series.label for series in panel.series]) == ("n", ["λ = 0.1", "λ = 1"])
    assert [mark.x for mark in panel.series[0].marks] == [20, 60, 200]
    assert len(panel.series[0].lines[0].x) > 40
    assert [(each["axis"], each["points"]) for each in by_n.verdicts] == [("n", 3)] * 2


def test_along_another_axis_the_curves_are_named_by_n():
    summary = run_inline(Config(dim=40, lam="0.01:10:5:log", n="20,60", seeds=1))
    assert [series.label for series in chart(summary).curves[0].series] == ["n = 20", "n = 60"]


def test_a_flag_for_one_size_replaces_a_presets_other():
    assert "alpha" not in load_config("quickstart", n=50).resolved()["source"][0]
    assert "n" not in load_config("probe", alpha=2).resolved()["source"][0]
    assert [s.n for s in Config(alpha=1, source=[{"n": 5}, {}]).sources] == [(5,), None]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"n": 10, "alpha": 1}, "only one of the two"),
        ({"lam": "best"}, "no test error"),
        ({"labels": "class", "lam": "best", "theory": "auto,mixture"}, "give only one"),
        ({"labels": "target", "loss": "hinge"}, "take the square loss, not hinge"),
        ({"labels": "multiclass", "loss": "hinge"}, "square or logistic"),
        ({"labels": "multiclass", "bias": 1}, "all classes alike"),
        ({"labels": "multiclass", "solver": "reference"}, "only two classes"),
        ({"labels": "multiclass", "classes": "3"}, "two classes or more"),
        ({"classes": "1,2,3"}, "multiclass"),
        ({"data": "gaussian", "labels": "multiclass"}, "two classes or more"),
        ({"data": "clusters", "clusters": 20, "dim": 10}, "at least 20"),
    ],
)
def test_bad_combinations(keys, message):
    with pytest.raises(InputError, match=message):
        run_inline(Config(**{"data": "digits"} | keys))


def test_beyond_the_pool_there_is_no_number():
    summary = run_inline(Config(data="digits", classes="3/8", n="357,358"), simulated=False)
    whole, beyond = rows_of(summary, "test_error")
    assert whole["pool_sem"] == pytest.approx(
        np.sqrt(whole["theory"] * (1 - whole["theory"]) / 357)
    )
    assert (beyond["theory"], beyond["status"]) == (None, "no-theory")
    assert "only 357 rows" in beyond["note"] and summary.columns[-1] == "pool_sem"


@pytest.mark.parametrize("theory", ["resolved", "resolved-diagonal"])
@pytest.mark.parametrize("unit", [1e-6, 1e3])
def test_regression_meets_its_fits_in_any_unit(tmp_path, unit, theory):
    X, y = load_diabetes(return_X_y=True)
    header = ",".join([*"abcdefghij", "progress"])
    table = np.column_stack([X, unit * (y + 0.5)])
    np.savetxt(tmp_path / "d.csv", table, delimiter=",", header=header, comments="")
    keys = {"labels": "target", "label_column": "progress", "bias": "learned", "theory": theory}
    summary = run_inline(Config(data=tmp_path / "d.csv", lam=1e-3, n="30,200", seeds=80, **keys))
    for row in rows_of(summary, "test_mse") + rows_of(summary, "train_loss", n=200):
        assert abs(row["mean"] - row["theory"]) < 0.01 * row["theory"] + 3 * row["sem"]
    [verdict] = summary.verdicts
    assert verdict["verdict"] == "agrees" and verdict["resolution"] < 0.2 * np.var(unit * y)


def test_a_theory_that_is_too_large_says_so_first_and_the_fits_go_on(tmp_path):
    rng = np.random.default_rng(0)
    np.savez(tmp_path / "many.npz", X=rng.normal(size=(1000, 20)), y=np.arange(1000) % 200)
    keys = {"labels": "multiclass", "loss": "square,logistic", "n": 500, "seeds": 2}
    config = Config(data=tmp_path / "many.npz", **keys)
    [notice] = make_plan(config).notices()
    assert "too large" in notice and "simulated all the same" in notice
    square, softmax = rows_of(run_inline(config), "test_error")
    assert (softmax["theory"], softmax["status"]) == (None, "no-theory")
    assert [square["theory"], square["mean"], softmax["mean"]] == pytest.approx(
        [0.995] * 3, abs=0.01
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"data": "digits", "labels": "multiclass", "n": 100, "bias": "learned"},
        {"data": "digits", "labels": "class", "label_noise": 0.1, "loss": "hinge", "n": 64},
        {"data": "two-clouds", "dim": 100, "rho": 0.3, "n": 200, "bias": "learned"},
        {"data": "two-clouds", "dim": 100, "loss": "logistic", "n": 200, "bias": "learned"},
        {"data": "clusters", "dim": 100, "delta": 0.3, "n": 200, "bias": "learned"},
    ],
)
def test_the_best_lam_is_as_good_as_a_grids_best_in_simulation(keys):
    best = run_inline(Config(lam="best", seeds=30, **keys))
    grid = run_inline(Config(lam="0.01:100:13:log", seeds=30, theory="iid", **keys))
    [row], least = rows_of(best, "test_error"), min(r["mean"] for r in rows_of(grid, "test_error"))
    assert row["lam"] == "best" and row["mean"] < least + 0.003
    [chosen] = rows_of(best, "best_lam")
    [same] = rows_of(run_inline(Config(lam=chosen["theory"], seeds=30, **keys)), "test_error")
    assert (same["mean"], same["theory"]) == (row["mean"], row["theory"])


def test_the_best_lam_follows_the_datas_scale(tmp_path):
    X, y = load_digits(return_X_y=True)
    found = []
    for scale in (1e-6, 1, 1e6):
        np.savez(tmp_path / f"{scale}.npz", X=scale * X[:600], y=y[:600])
        config = Config(data=tmp_path / f"{scale}.npz", labels="class", lam="best", n=100)
        [row] = rows_of(run_inline(config, simulated=False), "best_lam")
        found.append(row["theory"] / scale**2)
    assert found == pytest.approx([found[0]] * 3, rel=0.01)
