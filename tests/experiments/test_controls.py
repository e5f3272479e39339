"""Controls as an axis: each twin has its own data, theories and rows, and the pool's stay."""

import json

import numpy as np
import pytest

from rl_tui import Config
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.labels import LABELS
from rl_tui.engine.planning.estimate import estimate
from rl_tui.runs.preview import Previewer
from rl_tui.runs.storage.places import Places
from rl_tui.views.charts import chart
from tests.support.inline import make_plan, rows_of, run_inline

ALL = ("none", "gaussian", "equal-norm", "equal-leverage")


@pytest.fixture
def pool(tmp_path):
    """Three classes of rows with their own means, and with norms far apart."""
    rng, y = np.random.default_rng(0), np.arange(600) % 3
    X = (rng.normal(size=(600, 20)) + np.eye(3, 20)[y]) * rng.lognormal(0, 0.6, size=(600, 1))
    np.savez(tmp_path / "pool.npz", X=X, y=y, patient=np.arange(600) // 4)
    return str(tmp_path / "pool.npz")


def cases_of(**keys):
    return make_plan(Config(**keys)).cases


def test_twins_add_rows_and_a_last_column_and_change_none_of_the_pools(pool):
    keys = {"data": pool, "labels": "class", "alpha": "1,2", "seeds": 2}
    alone, config = run_inline(Config(**keys)), Config(**keys, control=ALL)
    beside = run_inline(config)
    assert run_inline(Config(**keys, control="none")).rows == alone.rows
    assert alone.columns[-1] == "pool_sem" and beside.columns == (*alone.columns, "control")
    assert beside.rows[: len(alone.rows)] == [row | {"control": "none"} for row in alone.rows]
    assert beside.facts == alone.facts
    assert [*next(beside.raw_rows())] == [*next(alone.raw_rows()), "control"]
    rows = rows_of(beside, "test_error", alpha=1)
    assert tuple(row["control"] for row in rows) == ALL
    assert len({row["theory"] for row in rows}) == len({row["mean"] for row in rows}) == 4
    assert [beside.prediction_of(row)["values"]["test_error"] for row in rows] == [
        row["theory"] for row in rows
    ]
    assert [each.label for each in chart(beside).panels[0].series] == [
        f"control = {x}" for x in ALL
    ]
    assert estimate(config, Places.find().folders).fits == len(list(beside.results.of("fit")))


def test_the_gaussian_twin_shares_the_pools_theory_and_lands_on_it(pool):
    keys = {"data": pool, "lam": 0.3, "alpha": 1, "seeds": 200, "control": "none,gaussian"}
    real, twin = rows_of(run_inline(Config(**keys)), "train_loss")
    assert twin["theory"] == pytest.approx(real["theory"], rel=1e-9)
    assert real["z"] > 6 and abs(twin["z"]) < 3


def test_the_gaussian_twin_goes_by_class_only_for_real_labels(pool):
    def class_means(case):
        return np.array([case.pool.rows[case.pool.labels == k].mean(axis=0) for k in range(3)])

    for labels in ("class", "multiclass", "random", "teacher"):
        real, twin = cases_of(data=pool, labels=labels, control="none,gaussian")
        apart = np.abs(class_means(twin) - class_means(real)).max()
        assert apart < 1e-12 if "class" in labels else apart > 0.5
        np.testing.assert_allclose(twin.pool.spectrum, real.pool.spectrum)
    teachers = [LABELS["teacher"].teacher(each, {}) for each in (real, twin)]
    np.testing.assert_allclose(*teachers)


def test_the_gaussian_twin_keeps_its_covariance_with_a_target(pool):
    real, twin = (x.pool for x in cases_of(data=pool, labels="target", control="none,gaussian"))
    np.testing.assert_allclose(twin.labels @ twin.rows, real.labels @ real.rows)
    assert not np.allclose(twin.labels**2 @ twin.rows, real.labels**2 @ real.rows)


def test_the_gaussian_twin_of_noise_has_no_signal(tmp_path):
    """Independent draws from each class's own moments would turn their noise into one."""
    rng = np.random.default_rng(0)
    np.savez(tmp_path / "noise.npz", X=rng.normal(size=(300, 100)), y=np.arange(300) % 2)
    keys = {"labels": "class", "lam": 10, "n": 200, "theory": "iid", "control": "gaussian"}
    [row] = rows_of(run_inline(Config(data=tmp_path / "noise.npz", **keys)), "test_error")
    assert row["mean"] == pytest.approx(0.5, abs=0.07)


def test_only_the_rows_that_the_labels_use_are_equalised(pool):
    config = Config(data=pool, classes="0/2", control="equal-leverage")
    plan = make_plan(config)
    X = np.asarray(plan.cases[0].pool.rows)[np.arange(600) % 3 != 1]
    np.testing.assert_allclose(np.diag(X @ np.linalg.pinv(X)), 20 / 400, rtol=2e-3)
    facts = plan.opening_results()[0]["details"]
    assert facts["unequalised"] == 0 and facts["leverage_spread"] < 1e-3


def test_rows_that_stay_as_they_were_are_announced(tmp_path):
    X = np.random.default_rng(0).normal(size=(100, 6))
    X[1:, 5] = X[7] = 0
    np.savez(tmp_path / "a.npz", X=X, y=np.minimum(np.arange(100) // 49, 2))
    said = make_plan(Config(data=tmp_path / "a.npz", classes="0/rest", control=ALL)).notices()
    for words in (
        "gaussian twin keeps 2 ",
        "norm twin leaves 1 of 100",
        "leverage twin leaves 2 of",
    ):
        assert any(words in each for each in said)


def test_a_control_that_makes_no_sense_is_refused_with_its_reason(pool, tmp_path):
    np.savez(tmp_path / "wide.npz", X=np.random.default_rng(0).normal(size=(10, 30)))
    for keys, reason in (
        ({"control": "gaussian", "group_column": "patient"}, "rows in groups"),
        ({"control": "equal-norm", "labels": "class", "test": pool}, "no test rows"),
        ({"control": "gaussian", "labels": "class", "probe": True}, "your own rows"),
        ({"control": "equal-leverage", "data": tmp_path / "wide.npz"}, "direction to themselves"),
        ({"control": "gausian"}, "gaussian"),
    ):
        with pytest.raises(InputError, match=reason) as refused:
            cases_of(**{"data": pool} | keys)
        assert refused.value.field == "control"
    [kept] = cases_of(data=pool, control="equal-norm", group_column="patient")
    assert (kept.pool.groups == np.arange(600) // 4).all()
    assert Config(data="mixture", control="gaussian").without_effect(["control"]) == ["control"]


def test_the_preview_makes_the_twins_that_a_run_would(pool):
    config = Config(data=pool, alpha="1,2", control=ALL, seed=3)
    make_plan(Config(data=pool))
    preview = Previewer(Places.find()).preview(config)
    expected = [row["theory"] for row in run_inline(config, simulated=False).rows]
    assert [row["theory"] for row in preview.summary.rows] == pytest.approx(expected)
    [other] = cases_of(data=pool, control="gaussian", seed=4)
    assert not np.allclose(other.pool.rows, make_plan(config).cases[1].pool.rows)


def test_resume_adds_a_twin_to_a_run_and_the_cache_tells_them_apart(pool, cli, tmp_path):
    flags = ("--data", pool, "--alpha", 1, "--seeds", 2, "--theory", "resolved", "--workers", 1)
    cli("run", *flags, "--out", tmp_path / "run")
    ended = cli("resume", tmp_path / "run", "--control", "gaussian", "--format", "json")
    stored = json.loads(ended.out)
    assert [each.get("control") for each in stored["data"]] == [None, "gaussian"]
    keys = {"data": pool, "alpha": 1, "seeds": 2, "theory": "resolved", "control": "none,gaussian"}
    fresh = run_inline(Config(**keys)).rows
    assert stored["rows"] == [pytest.approx(row) for row in fresh]
