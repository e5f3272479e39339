"""A verdict names a cause only with evidence, and gives only advice that works."""

import numpy as np
import pytest

from rl_tui import Config
from rl_tui.engine.core.results import Outcome, Results
from rl_tui.engine.report.summary import RunSummary
from tests.support.inline import rows_of, run_inline


@pytest.fixture
def noise(tmp_path):
    """Gaussian rows with coin-flip classes."""
    rng = np.random.default_rng(0)
    np.savez(tmp_path / "noise.npz", X=rng.normal(size=(500, 100)), y=rng.integers(2, size=500))
    return tmp_path / "noise.npz"


def shifted(**keys):
    """The verdict on a real run whose simulated losses are all raised by 0.2."""
    summary = run_inline(Config(seeds=5, alpha="1.5,3", **keys))
    results = Results(each for each in summary.results if each["kind"] != "fit")
    for fit in summary.results.of("fit"):
        raised = Outcome({"train_loss": fit["values"]["train_loss"] + 0.2})
        results.extend([raised.as_result("fit", fit["at"], fit["variant"])])
    [verdict] = RunSummary(summary.config, results).verdicts
    assert verdict["verdict"] == "deviates"
    return verdict


def test_the_mixture_theory_says_that_it_flatters_pure_noise(noise):
    summary = run_inline(Config(data=noise, labels="class", theory="mixture", alpha="2,4"))
    for row in rows_of(summary, "test_error"):
        assert row["theory"] < 0.45 < row["mean"]
        assert "in-sample" in row["note"] and "optimistic" in row["note"]
    [verdict] = summary.verdicts
    assert "in-sample" in verdict["cause"] and "leverage" not in verdict["cause"]
    assert "--dim" not in (verdict["advice"] or "")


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
