"""The margins experiment: its fits against its theories, its verdict, and what it shows."""

import csv
import io

import numpy as np
import pytest

import rl_tui
from rl_tui.engine.config.config import Config
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.experiments.margins.histogram import Histogram
from rl_tui.engine.report.margin_distance import distance_between
from rl_tui.views.charts import available_metrics, chart
from rl_tui.views.export import as_csv
from rl_tui.views.tables import note_lines
from rl_tui.views.terminal.page import render
from tests.support.inline import rows_of, run_inline


def margins(simulated=True, **keys):
    return run_inline(Config(experiment="margins", **keys), simulated=simulated)


@pytest.fixture(autouse=True)
def fewer_test_rows(monkeypatch):
    monkeypatch.setattr("rl_tui.engine.experiments.margins.fits.TEST_ROWS", 1000)


@pytest.mark.parametrize(
    "keys",
    [
        {"data": "two-clouds", "rho": 0.7, "bias": "learned", "loss": "hinge", "lam": 1},
        {"teacher_noise": 0.2, "label_noise": 0.1, "loss": "logistic"},
    ],
    ids=str,
)
def test_fits_follow_the_theory(keys):
    summary = margins(dim=100, alpha=3, seeds=40, **keys)
    assert [(x["side"], x["verdict"]) for x in summary.verdicts] == [
        ("training", "agrees"),
        ("test", "agrees"),
    ]


def test_unequal_leverage_refutes_the_matching_gaussian_and_not_the_resolved_theory():
    summary = margins(
        data="digits", preprocess="standardize", alpha=1.5, theory="resolved,gaussian", seeds=200
    )
    for found in summary.verdicts:
        if found["theory_kind"] == "resolved":
            assert found["verdict"] == "agrees"
        else:
            assert found["verdict"] == "deviates" and "leverage" in found["cause"]
            assert found["advice"] == (
                "the resolved theory explains the gap; "
                "try --control none,equal-leverage to test that"
            )


def test_an_equal_leverage_twin_has_the_margins_of_its_gaussian():
    keys = {"data": "digits", "preprocess": "standardize", "alpha": 1.5, "theory": "gaussian"}
    verdicts = margins(control="none,equal-leverage", seeds=200, **keys).verdicts
    assert {(x["control"], x["verdict"]) for x in verdicts} == {
        ("none", "deviates"),
        ("equal-leverage", "agrees"),
    }
    assert not any("--control" in (x["advice"] or "") for x in verdicts)


def test_a_bias_that_sways_more_than_the_scores_spread_is_named_as_the_cause():
    summary = margins(data="two-clouds", rho=0.7, bias="learned", lam=300, dim=40, seeds=60)
    assert [(x["verdict"], x["advice"]) for x in summary.verdicts] == [
        ("deviates", "fix the bias")
    ] * 2


def test_a_bias_that_is_fixed_already_is_not_advised():
    summary = margins(data="two-clouds", rho=0.7, bias="learned,0", lam=300, dim=40, seeds=60)
    swayed = [x for x in summary.verdicts if x["bias"] == "learned"]
    assert [(x["verdict"], x["advice"]) for x in swayed] == [("deviates", None)] * 2
    assert all("class imbalance" in x["cause"] for x in swayed)


def test_noise_seldom_deviates_even_where_a_fits_margins_move_together():
    """Each repetition has a shift of its own, which Kolmogorov's tables would not allow for."""
    rng, at = np.random.default_rng(0), {"n": 10**6, "dim": 10**6}
    law = Histogram.of_samples(rng.normal(0, np.hypot(1, 0.1), 10**6))

    def verdicts(shift):
        for _ in range(100):
            fits = [rng.normal(rng.normal(shift, 0.1), 1, 1000) for _ in range(10)]
            found = distance_between([*map(Histogram.of_samples, fits)], law, at, 0.0)
            yield found.verdict()["verdict"]

    assert list(verdicts(0.0)).count("deviates") <= 3
    assert list(verdicts(0.25)).count("deviates") >= 95


def test_the_rows_are_exact_counts_of_the_fits_own_margins():
    keys = {"data": "two-clouds", "dim": 20, "alpha": 2, "loss": "hinge", "lam": 0.01, "seeds": 3}
    summary, curve = margins(**keys), run_inline(Config(**keys))
    [error], [atom] = rows_of(curve, "train_error"), rows_of(summary, "atom")
    bins = rows_of(summary, "density", side="training")
    counts = np.array([row["mean"] * row["width"] * 120 for row in bins])
    assert counts == pytest.approx(counts.round(), abs=1e-4)
    assert counts.sum() / 120 + atom["mean"] == pytest.approx(1)
    assert counts[[row["margin"] < 0 for row in bins]].sum() == pytest.approx(120 * error["mean"])
    written = list(csv.DictReader(io.StringIO(as_csv(summary))))
    assert {row["side"] for row in written if row["metric"] == "ks_distance"} == {
        "training",
        "test",
    }
    assert {x["verdict"] for x in summary.verdicts} == {"too few repetitions"}

    training, test = chart(summary).curves
    assert [mark.y for mark in training.series[0].marks] == [row["mean"] for row in bins]
    assert training.series[1].marks[0].y == pytest.approx(atom["mean"]) and len(test.series) == 1
    assert "share at exactly 1" in render(chart(summary), 80, 24).plain
    for metric in available_metrics(summary):
        assert chart(summary, metric).panels
    assert chart(summary, view="residuals").panels and not chart(summary, view="map").panels


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"loss": "logistic", "lam": 0, "alpha": 1}, "θ diverges"),
        ({"loss": "logistic", "lam": 0, "alpha": 1, "labels": "teacher"}, "θ diverges"),
        ({"loss": "logistic", "lam": 0, "alpha": 0.3, "data": "digits", "classes": "3/8"}, "θ div"),
        ({"loss": "square", "lam": 0, "alpha": 1}, "θ has no limit"),
        ({"l1": 1000}, "θ = 0"),
    ],
)
def test_where_the_margins_have_no_law_there_is_a_reason_and_no_verdict(keys, why):
    summary = margins(dim=20, seeds=3, **keys)
    assert not summary.verdicts and not summary.failures
    assert not any(each.theories for each in summary.margins)
    assert why in rows_of(summary, "atom")[0]["note"]
    assert bool(chart(summary).panels) != (keys.get("loss") == "logistic")


def test_where_only_some_fits_diverge_the_others_make_no_histogram():
    summary = margins(dim=10, loss="logistic", lam=0, alpha=2.2, seeds=12)
    assert 0 < rows_of(summary, "atom")[0]["seeds"] < 12
    assert not any(each.fits for each in summary.margins) and not summary.verdicts
    assert "θ diverges" in note_lines(summary)[0]


def test_labels_that_are_no_signs_are_refused():
    with pytest.raises(InputError, match="a margin needs labels ±1"):
        Config(experiment="margins", labels="teacher-linear")


def test_a_run_is_planned_resumed_and_exported(cli, tmp_path):
    flags = ["--experiment", "margins", "--dim", 20, "--lam", "best", "--labels", "teacher"]
    assert "20 fits" in cli("run", *flags, "--dry-run").out
    run = tmp_path / "run"
    assert cli("run", *flags, "--seeds", 2, "--workers", 1, "--out", run).code == 0
    said = cli("resume", run, "--seeds", 5).out
    assert "training margins: " in said and "distance" in said
    stored = rl_tui.open_runs(run)
    assert [len(each.fits) for each in stored.margins] == [5, 5]
    assert len(stored.plot().axes[0].patches) == len(stored.margins[0].bins)
