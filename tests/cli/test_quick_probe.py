"""A probe's short cuts, against the long way round."""

import json
import re

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifierCV

import rl_tui
from rl_tui.engine.core.results import Results
from rl_tui.engine.experiments.curve import glance
from rl_tui.engine.planning.tasks import perform
from rl_tui.runs.probing import assemble_probe
from rl_tui.runs.runner import Listener
from rl_tui.views.glance import glance_lines
from tests.support.commands import stored_fits
from tests.support.inline import make_plan, probe_inline, rows_of, run_inline

WRONG = [7, 300, 1234]


def clusters(N=2000, p=100, K=4, distance=0.3):
    rng = np.random.default_rng(0)
    y = rng.integers(0, K, N)
    return rng.standard_normal((N, p)) + distance * rng.standard_normal((K, p))[y], y


def first_answer(X, y, **keys):
    plan = make_plan(assemble_probe({"data": (X, y), **keys}, Listener()))
    task = next(plan.tasks(Results(plan.opening_results())))
    assert task.kind == "glance"
    [found] = perform(task, plan.cases[0].data)
    return found, "\n".join(line.plain for line in glance_lines(found))


def test_the_first_answer_is_the_leave_one_out_error_and_names_planted_labels():
    X, y = clusters(distance=0.6)
    y[WRONG] = (y[WRONG] + 1) % 4
    found, said = first_answer(X, y)
    ridge = RidgeClassifierCV([100 * found["values"]["best_lam"]], store_cv_results=True)
    left_out = ridge.set_params(scoring="accuracy").fit(X, y).cv_results_[:, :, 0]
    assert found["values"]["test_error"] == pytest.approx(np.mean(left_out.argmax(axis=1) != y))
    assert found["values"]["baseline"] == pytest.approx(1 - np.bincount(y).max() / len(y))
    assert set(found["details"]["suspects"][:3]) == set(WRONG)
    assert "for n = 20,000" in said


def test_the_first_answer_flatters_neither_noise_nor_copies():
    X, y = clusters(distance=0)
    said = first_answer(X, y)[1]
    assert "none, since the fit does not clearly beat" in said and "suspects" not in said
    X, y = clusters(500)
    said = first_answer(np.tile(X, (4, 1)), np.tile(y, 4))[1]
    assert "copies and all" in said and "none, since repeated rows" in said


def test_the_first_answer_precedes_the_report_and_no_fit_is_made_twice(cli, tmp_path):
    X, y = clusters()
    np.savez(tmp_path / "pool.npz", X=X, y=y)
    options = ["--n", "400,2000", "--try-instead", "none", "--format", "json"]
    ended = cli("probe", tmp_path / "pool.npz", *options, "--out", tmp_path / "run")
    [answer] = json.loads(ended.out)["answers"]
    first = re.search(r"first answer: test error ([\d.]+) at n = 2,000", ended.err)
    assert float(first[1]) == pytest.approx(answer["error"], abs=0.003)
    fits = {(x["at"]["n"], x["variant"]): x["values"] for x in stored_fits(tmp_path / "run")}
    assert len(fits) == len(stored_fits(tmp_path / "run")) == 10
    # In this process each fit is a task of its own.
    for fit in probe_inline(str(tmp_path / "pool.npz"), n="400,2000").results.of("fit"):
        assert fits[fit["at"]["n"], fit["variant"]] == pytest.approx(fit["values"], rel=1e-9)
    assert "first answer" not in cli("resume", tmp_path / "run").err


def test_a_small_pool_gets_no_first_answer():
    X, y = clusters(glance.FEWEST_ENTRIES // 100 - 1)
    plan = make_plan(assemble_probe({"data": (X, y)}, Listener()))
    assert glance.glance_point(plan.cases[0], plan.experiment.points(plan.cases[0])) is None


@pytest.mark.parametrize("labels", ["multiclass", "class"])
def test_a_probes_lighter_theory_and_its_lambda_lose_under_a_thousandth(labels):
    keys = {"data": "digits", "labels": labels, "bias": "learned", "n": "400,1000"}

    def in_full(lam, **more):
        summary = run_inline(rl_tui.Config(**keys | more, loss="square", lam=lam), simulated=False)
        return [row["theory"] for row in rows_of(summary, "test_error")]

    probe = probe_inline("digits", labels=labels, n=keys["n"], seeds=1, try_instead="none")
    light = rows_of(probe, "test_error")
    for row, chosen, best in zip(light, rows_of(probe, "best_lam"), in_full("best"), strict=True):
        [there] = in_full(chosen["theory"], n=row["n"])
        assert row["theory"] == pytest.approx(there, abs=0.001) and there < best + 0.001


def test_a_slow_softmax_theory_is_left_out_of_a_probe_unless_it_is_asked_for():
    def notices(**keys):
        options = {"data": clusters(K=8), "loss": "logistic", **keys}
        return " ".join(make_plan(assemble_probe(options, Listener())).notices())

    assert "--theory resolved adds it" in notices()
    assert "softmax" not in notices(theory="resolved")


def test_a_dry_run_counts_the_classes(cli, tmp_path):
    def planned(K):
        X, y = clusters(3000, K=K)
        np.savez(file := tmp_path / f"{K}.npz", X=X, y=y)
        return json.loads(
            cli("probe", file, "--loss", "logistic", "--dry-run", "--format", "json").out
        )

    few, many = planned(3), planned(229)
    assert many["seconds"] > 3 * few["seconds"] and many["memory"] > few["memory"]
