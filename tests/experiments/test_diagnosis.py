"""A verdict names a cause only with evidence, and gives only advice that works."""

import numpy as np
import pytest

from rl_tui import Config
from rl_tui.engine.core.results import Outcome, Results
from rl_tui.engine.report.summary import RunSummary
from tests.support.inline import rows_of, run_inline


@pytest.fixture
def uneven(tmp_path):
    """Gaussian rows, of which half are three times as long as the rest."""
    X = np.random.default_rng(0).normal(size=(1500, 60)) * np.tile([0.45, 1.35], 750)[:, None]
    np.savez(tmp_path / "uneven.npz", X=X)
    return {"data": tmp_path / "uneven.npz", "lam": 0.1, "alpha": "0.5,0.8", "seeds": 20}


@pytest.fixture
def noise(tmp_path):
    """Gaussian rows with coin-flip classes."""
    rng = np.random.default_rng(0)
    np.savez(tmp_path / "noise.npz", X=rng.normal(size=(500, 100)), y=rng.integers(2, size=500))
    return tmp_path / "noise.npz"


def all_shifted(**keys):
    """The verdicts on a real run whose simulated losses are all raised by 0.2."""
    summary = run_inline(Config(**{"seeds": 5, "alpha": "1.5,3"} | keys))
    results = Results(each for each in summary.results if each["kind"] != "fit")
    for fit in summary.results.of("fit"):
        raised = Outcome({"train_loss": fit["values"]["train_loss"] + 0.2})
        results.extend([raised.as_result("fit", fit["at"], fit["variant"])])
    return RunSummary(summary.config, results).verdicts


def shifted(**keys):
    [verdict] = all_shifted(**keys)
    assert verdict["verdict"] == "deviates"
    return verdict


def test_the_mixture_theory_says_that_it_flatters_pure_noise(noise):
    summary = run_inline(Config(data=noise, labels="class", theory="mixture", alpha="2,4"))
    for row in rows_of(summary, "test_error"):
        assert row["theory"] < 0.45 < row["mean"]
        assert "in-sample" in row["note"] and "optimistic" in row["note"]
    [verdict] = summary.verdicts
    assert "in-sample" in verdict["cause"] and "leverage" not in verdict["cause"]
    assert "--dim" not in verdict["advice"] and "--control none,gaussian " in verdict["advice"]


def test_a_gap_with_no_evidence_gets_no_cause(noise):
    for keys in ({"lam": 0}, {"theory": "iid"}, {"theory": "resolved-diagonal"}):
        verdict = shifted(data=noise, **keys)
        assert (verdict["cause"], verdict["advice"]) == (None, None)
    for keys in ({"theory": "iid"}, {"data": "mixture", "theory": "gaussian"}):
        verdict = shifted(dim=60, **keys)
        assert verdict["cause"] is None and "--dim" in verdict["advice"]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"data": "blocks", "dim": 60, "theory": "gaussian"}, "covariances differ"),
        ({"data": "blocks-matched-gaussian", "dim": 60, "theory": "iid"}, "depends on Σ"),
        ({"data": "digits"}, "leverage"),
    ],
)
def test_the_theory_that_is_advised_gives_a_number(keys, cause):
    verdict = shifted(**keys)
    assert cause in verdict["cause"]
    advised = verdict["advice"].rpartition("--theory ")[2]
    summary = run_inline(Config(**keys | {"theory": advised}, alpha=3), simulated=False)
    assert rows_of(summary, "train_loss")[0]["status"] == "ok"


def test_the_control_that_is_advised_closes_the_gap_and_is_not_advised_again(uneven):
    [first] = run_inline(Config(**uneven)).verdicts
    assert (
        first["advice"] == "try --control none,equal-leverage to test that; try --theory resolved"
    )
    assert first["explained_by"] is None

    summary = run_inline(Config(**uneven, control="none,equal-leverage", theory="auto,resolved"))
    pool, *others = summary.verdicts
    assert [each["verdict"] for each in others] == ["agrees"] * 3
    assert (pool["gap"], pool["explained_by"]) == (first["gap"], "resolved")
    at = {"alpha": pool["at"], "control": "equal-leverage", "theory_kind": "gaussian"}
    [twin] = rows_of(summary, "train_loss", **at)
    assert pool["advice"].startswith(
        "the resolved theory explains the gap;"
        f" on the equal-leverage twin the gap there is {twin['mean'] - twin['theory']:+.2g} ± "
    )
    assert "--" not in pool["advice"]


def test_a_theory_that_deviates_too_neither_explains_nor_is_advised(uneven):
    gaussian, resolved = all_shifted(**uneven, theory="gaussian,resolved")
    assert gaussian["explained_by"] is resolved["explained_by"] is None
    assert "under the resolved theory the gap there is +0.2" in gaussian["advice"]
    assert "--theory" not in gaussian["advice"]
    gaussian, _ = all_shifted(data="blocks", dim=60, theory="gaussian,exact")
    assert "--theory" not in gaussian["advice"] and "exact theory" in gaussian["advice"]


def test_a_twin_is_diagnosed_by_its_own_rows(uneven):
    pool, twin = all_shifted(**uneven, control="none,gaussian")
    assert "leverage" in pool["cause"] and "none,gaussian,equal-leverage " in pool["advice"]
    assert (twin["control"], twin["cause"]) == ("gaussian", None)


def test_a_probe_is_advised_no_control_since_it_takes_none(noise):
    keys = {"data": noise, "labels": "class", "theory": "mixture", "alpha": 2}
    [verdict] = run_inline(Config(**keys, probe=True)).verdicts
    assert "in-sample" in verdict["cause"] and "--control" not in verdict["advice"]
