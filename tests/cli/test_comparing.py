"""Which embedding, which loss and which preparation; and the order in which a probe says it."""

import json
import shlex

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifierCV

import rl_tui
from rl_tui.engine.core.results import Results
from rl_tui.runs.probing import assemble_probe
from rl_tui.runs.runner import Listener
from rl_tui.views.probe import answer_lines
from tests.support.inline import make_plan, probe_inline

QUICK = {"seeds": 1, "loss": "square", "preprocess": "none"}


def clouds(N, dim, shift, seed):
    y = np.arange(N) % 2
    return np.random.default_rng(seed).standard_normal((N, dim)) + shift * (2 * y[:, None] - 1), y


def compared(tmp_path, y, n, **pools):
    for name, X in pools.items():
        np.savez(tmp_path / f"{name}.npz", X=X, y=y)
    return probe_inline([str(tmp_path / f"{name}.npz") for name in pools], n=n, **QUICK)


def said(probe):
    return "\n".join(line.plain for line in answer_lines(probe))


def test_a_gap_has_the_error_of_paired_left_out_rows(tmp_path):
    X, y = clouds(600, 10, 0.25, 0)
    pools = {"worse": X[:, :3], "whole": X, "twin": X + 0.1 * clouds(600, 10, 0, 1)[0]}
    probe = compared(tmp_path, y, 600, **pools)
    wrong = {}
    for answer in probe.answers:
        peer = RidgeClassifierCV(
            [answer.sklearn["alpha"]], scoring="accuracy", store_cv_results=True
        )
        name = answer.curve["source"]
        wrong[name] = (peer.fit(pools[name[:-4]], y).cv_results_.ravel() > 0) != y
    best, second, last = probe.ranking
    assert last["source"] == "worse.npz" and not last["too_close"]
    for each in (second, last):
        differences = 1.0 * wrong[each["source"]] - wrong[best["source"]]
        assert each["gap"] == pytest.approx(differences.mean(), abs=0.004)
        assert each["gap_sem"] == pytest.approx(differences.std() / np.sqrt(600), rel=0.2)
    assert second["gap_sem"] < probe.answers[0].pool_sem / 2
    alike = compared(tmp_path, y, 600, whole=X, rounded=X.round(2))
    assert alike.ranking[1]["too_close"] and "too close to call between" in said(alike)


def test_the_same_rows_are_drawn_and_a_change_of_order_is_said(tmp_path):
    wide, y = clouds(1000, 100, 0.17, 0)
    narrow = clouds(1000, 1, 1.0, 1)[0]
    probe = compared(tmp_path, y, "20,1000", narrow=narrow, wide=wide, doubled=2 * narrow)
    assert [(x["source"], x["ahead_at"]) for x in probe.ranking[:1]] == [("wide.npz", [])]
    assert probe.ranking[1]["ahead_at"] == [20] and "at n = 20, narrow.npz is clearly" in said(
        probe
    )
    errors = {"narrow.npz": [], "doubled.npz": [], "wide.npz": []}
    for row in probe.raw_rows():
        errors[row["source"]] += [row["value"]] if row["metric"] == "test_error" else []
    assert errors["narrow.npz"] == pytest.approx(errors["doubled.npz"])


def test_one_labels_file_serves_several_and_other_rows_are_not_paired(cli, tmp_path):
    X, y = clouds(80, 3, 0.5, 0)
    for name, array in {"a": X, "b": X[:, :1], "y": y}.items():
        np.save(tmp_path / f"{name}.npy", array)
    flags = ["--labels-file", tmp_path / "y.npy", "--n", "80", "--format", "json"]
    ended = cli("probe", tmp_path / "a.npy", tmp_path / "b.npy", *flags, "--out", tmp_path / "run")
    ranking = json.loads(ended.out)["ranking"]
    assert [(x["source"], x["paired"]) for x in ranking] == [("a.npy", True), ("b.npy", True)]
    assert cli("show", tmp_path / "run").out.startswith("ranking: ")
    ended = cli("export", tmp_path / "run", "--model", "--to", tmp_path / "model.npz")
    assert "this is the best: " in ended.err and "a.npy" in ended.err
    in_python = rl_tui.probe([X, X[:, :1]], y, n=80, **QUICK).ranking
    assert [x["gap"] for x in in_python] == [x["gap"] for x in ranking]
    np.savez(tmp_path / "all.npz", X=X, y=y)
    np.savez(tmp_path / "half.npz", X=X[:40], y=y[:40])
    apart = probe_inline(
        [str(tmp_path / "all.npz"), str(tmp_path / "half.npz")], n="40,80", **QUICK
    )
    assert not apart.ranking[1]["paired"] and "do not share their rows" in said(apart)


def in_a_line(N=150):
    """The square loss cannot name the middle of three classes that lie in a line."""
    y = np.arange(N) % 3
    return np.random.default_rng(0).standard_normal((N, 2)) + np.outer(y, [4, 0]), y


def test_the_report_leads_with_the_answer_and_ends_with_a_better_loss(cli, tmp_path):
    X, y = in_a_line()
    np.savez(tmp_path / "my data.npz", X=X, y=y)
    lines = cli("probe", tmp_path / "my data.npz", "--n", "150").out.splitlines()
    assert lines[0].startswith("test error: 0.") and lines[1].startswith("constant baseline")
    assert not any("my data.npz: my data.npz" in line for line in lines)
    assert lines[-1].startswith("caution: the logistic loss does clearly better")
    command = shlex.split(lines[-1].partition("Run: ")[2])
    by_fits = ["--theory", "exact"]  # which is quicker
    [answer] = json.loads(cli(*command[1:], *by_fits, "--format", "json").out)["answers"]
    assert answer["error"] < 0.06 < float(lines[0].split()[2]) and answer["n"] == 150
    assert "better-loss" not in answer["cautions"]


def test_no_other_result_waits_for_a_trial():
    config = assemble_probe({"data": in_a_line(), "n": 150, "seeds": 1}, Listener())
    plan, done = make_plan(config), probe_inline(in_a_line(), n=150, seeds=1).results
    assert "trial" not in {task.kind for task in plan.tasks(Results(plan.opening_results()))}
    answered = Results(each for each in done if each["kind"] != "trial")
    assert {task.kind for task in plan.tasks(answered)} == {"trial"}


def test_a_column_in_other_units_calls_for_standardising():
    X, y = clouds(200, 150, 0, 0)
    X[:, :5] = clouds(200, 5, 0.7, 1)[0] / 100
    assert "better-preprocess" in probe_inline((X, y), n=200, seeds=1).answers[0].cautions
    assert not probe_inline((X, y), n=200, seeds=1, preprocess="standardize").answers[0].cautions


@pytest.mark.parametrize("shift", [0.0, 0.3])
def test_nothing_is_advised_where_the_square_loss_is_as_good(shift):
    for seed in range(4):
        X, y = clouds(100, 10, shift, seed)
        probe = probe_inline((X * np.logspace(0, 1, 10), y), n=100, seeds=1)
        assert len([each for each in probe.results.of("trial") if each["values"]]) == 2
        assert not any(code.startswith("better-") for code in probe.answers[0].cautions)
