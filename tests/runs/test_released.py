"""Runs that a release stored open whole, and resume with the same draws."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "stored" / "v1" / "experiments"


@pytest.fixture(params=sorted(each.name for each in STORED.iterdir()))
def released(request, tmp_path):
    return Path(shutil.copytree(STORED / request.param, tmp_path / "released"))


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_it_opens_whole(cli, released):
    expected = table((released / "summary.csv").read_text())
    shown = table(cli("show", released / "run", "--format", "csv").out)
    assert [{column: row[column] for column in expected[0]} for row in shown] == expected


def test_it_resumes_with_the_same_draws(cli, released):
    expected = table((released / "summary.csv").read_text())
    journal = released / "run" / "results.jsonl"
    lines = journal.read_text().splitlines(keepends=True)
    kept = [line for line in lines if json.loads(line)["variant"] != 1]
    assert len(kept) < len(lines)
    journal.write_text("".join(kept))
    ended = cli("resume", released / "run", "--format", "csv")
    assert ended.code == 0, ended.err
    for old, new in zip(expected, table(ended.out), strict=True):
        if (old.get("bias"), old.get("norm")) == ("tuned", "1.0"):
            # The release stopped at b = −1 here. Nothing of that may be left.
            assert (new["status"], new["mean"]) == ("skipped", "")
            assert new["metric"] != "test_error" or float(new["theory"]) == 0.2
            continue
        if (old["metric"], old.get("label_noise")) == ("bayes_error", "0.1"):
            assert float(new["theory"]) > 0.1
            continue
        if old["metric"] == "bayes_error":  # which the release did not simulate
            assert float(new["theory"]) == pytest.approx(float(old["theory"]), abs=1e-12)
            continue
        assert (new["status"], new["seeds"]) == (old["status"], old["seeds"])
        # The release had no resolved theory of Q.
        for column in (
            ("mean",) if (old["metric"], old["theory"]) == ("Q", "") else ("theory", "mean")
        ):
            assert float(new[column] or 0) == pytest.approx(float(old[column] or 0), abs=1e-5)


@pytest.mark.parametrize(
    ("released", "doubt"),
    [("landscape", "stopped at ±1"), ("classes", "in-sample")],
    indirect=["released"],
)
def test_a_corrected_result_is_flagged_until_it_is_computed_again(cli, released, doubt):
    assert doubt in cli("show", released / "run", "--format", "csv").err
    assert "earlier version" not in cli("resume", released / "run", "--format", "csv").err
