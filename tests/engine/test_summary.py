"""Rows and verdicts, from results whose right summary is known."""

import random

import numpy as np
import pytest
import scipy.stats

from rl_tui import Config
from rl_tui.engine.core.results import Outcome, Results
from rl_tui.engine.report.summary import RunSummary
from tests.support.inline import make_plan, rows_of, run_inline


def invented(outcome, theory=lambda at: Outcome({"train_loss": 0.3}), **keys):
    """A summary whose fits are `outcome(point, repetition)`, or missing where that is None."""
    config = Config(**{"dim": 1000, "alpha": 2} | keys)
    plan = make_plan(config)
    results = Results(plan.opening_results())
    for at in config.experiment.points(plan.cases[0]):
        results.extend([theory(at).as_result("theory", at, "exact")])
        found = {k: outcome(at, k) for k in range(config.seeds)}
        results.extend(each.as_result("fit", at, k) for k, each in found.items() if each)
    return RunSummary(config, results)


def loss(value, status="ok"):
    return Outcome({"train_loss": value}, status, "" if status == "ok" else "why")


def test_statistics_match_scipy_and_leave_failures_out():
    samples = [0.31, 0.28, 0.35, 0.33]
    summary = invented(lambda at, k: loss(samples[k]) if k < 4 else loss(9.0, "failed"), seeds=5)
    [row] = rows_of(summary, "train_loss")
    assert (row["seeds"], row["status"]) == (4, "partial")
    assert [row["mean"], row["std"], row["sem"], row["z"]] == pytest.approx(
        [
            np.mean(samples),
            np.std(samples, ddof=1),
            scipy.stats.sem(samples),
            scipy.stats.ttest_1samp(samples, 0.3).statistic,
        ]
    )


@pytest.mark.parametrize(
    ("fits", "status", "mean"),
    [
        ([loss(0.2), loss(0.4, "uncertified")], "uncertified", 0.3),
        ([loss(0.2), None], "partial", 0.2),
        ([loss(0.2, "failed")] * 2, "failed", None),
        ([loss(0.2), loss(0.2 + 1e-9)], "ok", 0.2),
    ],
)
def test_status(fits, status, mean):
    [row] = rows_of(invented(lambda at, k: fits[k], seeds=2), "train_loss")
    assert (row["status"], row["mean"]) == (status, pytest.approx(mean))
    assert (row["z"] is not None) == (status == "uncertified")
    assert bool(row["note"]) == (status != "ok")


def test_a_theory_that_failed_gives_no_number():
    summary = invented(lambda at, k: loss(0.2), lambda at: loss(0.3, "failed"))
    [row] = rows_of(summary, "train_loss")
    assert (row["theory"], row["status"], row["note"]) == (None, "no-theory", "why")
    assert summary.verdicts == []


def test_rows_do_not_depend_on_the_order_or_the_repeats_of_results():
    summary = run_inline(
        Config(dim=12, alpha="0.5:3:4", loss="hinge,square", lam=[1, 0.1], seeds=3)
    )
    shuffled = list(summary.results) * 2
    random.Random(0).shuffle(shuffled)
    assert RunSummary(summary.config, Results(shuffled)).rows == summary.rows


def noisy(seed, shift=lambda at: 0.0, std=0.01):
    rng = random.Random(seed)
    return lambda at, k: loss(rng.gauss(0.3 + shift(at), std))


@pytest.mark.parametrize("seeds", [3, 10])
def test_noise_alone_is_seldom_called_a_deviation(seeds):
    curves = (invented(noisy(seed), alpha="0.5:5:10", seeds=seeds) for seed in range(200))
    verdicts = [summary.verdicts[0]["verdict"] for summary in curves]
    assert verdicts.count("deviates") <= 10
    assert verdicts.count("agrees") >= 180 if seeds == 10 else "agrees" not in verdicts


def test_a_deviation_is_placed_and_sized():
    shifted = noisy(0, lambda at: 0.05 * (at["alpha"] == 1))
    [verdict] = invented(shifted, alpha="0.5:5:10").verdicts
    assert (verdict["verdict"], verdict["where"]) == ("deviates", [1])
    assert verdict["gap"] == pytest.approx(0.05, abs=0.015)


def test_wide_error_bars_prove_no_agreement():
    [verdict] = invented(noisy(0, std=0.3), alpha="0.5:5:10").verdicts
    assert verdict["verdict"] == "too few repetitions"


def test_the_rounding_of_a_threshold_is_no_deviation():
    summary = run_inline(Config(dim=30, loss="hinge", lam=0, alpha=[1.9, 2], seeds=60))
    assert rows_of(summary, "train_loss", alpha=2)[0]["z"] > 5
    assert summary.verdicts[0]["verdict"] != "deviates"


def test_no_point_lies_outside_the_bound_and_an_excused_gap_is_said():
    def fits(at, k):
        return loss(0.3 + (0.011 if at["alpha"] < 2 else 0.0) + 0.001 * (-1) ** k)

    [verdict] = invented(fits, dim=20, alpha="1,1.5,2,3,4").verdicts
    assert (verdict["verdict"], verdict["resolution"]) == ("agrees", pytest.approx(0.011))
    assert verdict["message"].endswith("but the theory runs up to 0.011 low below α = 2")


def test_rounding_in_exact_fits_is_no_deviation():
    def fits(at, k):
        return loss(1e-13 * (1 + 0.01 * k))

    [verdict] = invented(fits, lambda at: loss(0.0), alpha="0.2,0.4,0.6").verdicts
    assert verdict["verdict"] == "agrees"


def test_neighbours_on_one_side_deviate_together():
    def off_by(errors):
        # Ten values with a standard error of 0.01.
        return lambda at, k: loss(0.3 + 0.01 * errors.get(at["alpha"], 0) + 0.03 * (-1) ** k)

    [together] = invented(off_by({1: 3.5, 1.5: 3.5}), alpha="0.5:5:10").verdicts
    [apart] = invented(off_by({1: 3.5, 4: 3.5}), alpha="0.5:5:10").verdicts
    assert (together["where"], apart["verdict"]) == ([1, 1.5], "agrees")


def test_most_at_names_the_largest_gap_however_noisy():
    def fits(at, k):
        gap, scatter = {1: (0.05, 0.001), 3: (0.2, 0.05)}[at["alpha"]]
        return loss(0.3 + gap + scatter * (-1) ** k)

    [verdict] = invented(fits, alpha="1,3").verdicts
    assert (verdict["where"], verdict["at"]) == ([1, 3], 3)
