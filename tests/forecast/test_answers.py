"""When a probe forecasts, and how the forecast is said, drawn and kept."""

import csv
import io
import json
import shutil

import numpy as np
import pytest

import rl_tui
from rl_tui.engine.probe.answers import Probe
from rl_tui.python.summary import Summary
from rl_tui.views.charts import chart
from rl_tui.views.probe import answer_lines
from rl_tui.views.terminal.page import render
from tests.support.inline import probe_inline, rows_of


def linear(n=200, dim=60, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, dim))
    return X, X.sum(axis=1) / np.sqrt(dim) + 0.5 * rng.standard_normal(n)


def signs(n=200, dim=10):
    X, y = linear(n, dim)
    return X, (y > 0).astype(int)


def said(probe):
    return "\n".join(line.plain for line in answer_lines(probe))


class Halved(rl_tui.Metric):
    name = "halved"

    def value(self, scores, labels):
        return np.mean(scores * labels <= 0) / 2


def test_a_default_probe_stores_and_exports_its_forecast(cli, tmp_path):
    X, y = linear()
    np.savez(tmp_path / "pool.npz", X=X, y=y)
    ended = cli("probe", tmp_path / "pool.npz", "--out", tmp_path / "run", "--format", "json")
    [answer] = json.loads(ended.out)["answers"]
    assert answer["n"] == 200 and answer["whole_pool"]
    assert [each["n"] for each in answer["forecast"]] == [400, 1000, 2000]
    (tmp_path / "pool.npz").unlink()
    shutil.rmtree(tmp_path / "cache")
    table = csv.DictReader(io.StringIO(cli("show", tmp_path / "run", "--format", "csv").out))
    rows = [row for row in table if row["theory_kind"] == "forecast"]
    assert not any(row["mean"] for row in rows)
    for each, mse, lam in zip(answer["forecast"], rows[::2], rows[1::2], strict=True):
        assert [float(mse[key]) for key in ("n", "theory", "low", "high")] == [
            each[key] for key in ("n", "value", "low", "high")
        ]
        assert (lam["metric"], float(lam["theory"])) == ("best_lam", each["lam"])
    shown = cli("show", tmp_path / "run").out
    assert "forecast for n = 2,000" in shown and "what limits you: " in shown
    assert "░" in shown or "~" in shown


def test_n_may_go_beyond_the_pool_but_not_beyond_ten_times():
    probe = probe_inline(linear(), n="50,300,2000,2001", seeds=1)
    [answer], rows = probe.answers, rows_of(probe, "test_mse")
    assert [(row["n"], row["theory_kind"]) for row in rows] == [
        (50, "resolved"),
        (200, "resolved"),
        (300, "forecast"),
        (2000, "forecast"),
        (2001, "resolved"),
    ]
    assert rows[-1]["theory"] is None and "no forecast beyond 10 times" in rows[-1]["note"]
    assert answer.n == 200 and [each["n"] for each in answer.forecast] == [300, 2000]
    alone = probe_inline(linear(), n=200, seeds=1)
    assert alone.answers[0].forecast[-1] == answer.forecast[-1]
    assert {row["n"] for row in alone.rows} == {200}


def test_a_target_gets_its_n_or_the_reason_why_not():
    summary = probe_inline(linear(), n="50,200", seeds=1)
    at_five = summary.answers[0].forecast[1]

    def aimed(target):
        probe = Probe.of(summary, target)
        return probe.answers[0], said(probe)

    answer, words = aimed(at_five["value"])
    assert answer.needed_n is None and answer.forecast_n == pytest.approx(1000, abs=1)
    assert 200 <= answer.forecast_n_low < 1000 and "by the forecast, which allows from" in words
    answer, words = aimed(0.01)
    assert answer.out_of_reach and "out of reach of these features" in words
    answer, words = aimed(0.9)
    assert answer.needed_n < 200 and answer.forecast_n is None
    wide = probe_inline(signs(400, 250), 0.001, n=400, seeds=1)
    assert "beyond n = 4,000, where the forecast ends" in said(wide)


def test_the_plot_has_a_dashed_line_with_a_band_from_the_pools_end():
    probe = probe_inline(linear(), n="50,200", forecast=True, seeds=1)
    drawn, [answer] = chart(probe), probe.answers
    lines = {line.label: line for line in drawn.curves[0].series[0].lines}
    forecast = lines.pop("forecast")
    assert forecast.x == [200, 400, 1000, 2000] and forecast.y[0] == pytest.approx(answer.error)
    assert [edge[0] for edge in forecast.band] == pytest.approx([answer.low, answer.high])
    assert all(max(line.x) == 200 and line.dash != forecast.dash for line in lines.values())
    assert "░" in render(drawn, 80, 24).plain and drawn.curves[0].log_x
    axes = Summary(probe.config, probe.results).plot().axes[0]
    assert any("Poly" in type(each).__name__ for each in axes.collections)


def test_groups_are_counted():
    X, y = linear(200, 10)
    groups = np.arange(600) // 3
    probe = probe_inline((X[groups], y[groups]), groups=groups, n=600, seeds=1)
    assert "forecast for n = 6,000 in 2,000 groups" in said(probe)
    single = probe_inline((X, y), n=200, seeds=1).answers[0].forecast[-1]
    for key in ("value", "low", "high"):
        assert probe.answers[0].forecast[-1][key] == pytest.approx(single[key], rel=0.04)


def noise():
    return linear(300, 20)[0], np.random.default_rng(1).integers(0, 2, 300)


def twice(data):
    return tuple(np.concatenate([each, each]) for each in data)


@pytest.mark.parametrize(
    ("data", "keys", "reason"),
    [
        (noise(), {}, "no-better-than-constant"),
        ((noise()[0], linear(300, 5, seed=1)[1]), {}, "no-better-than-constant"),
        (twice(signs(100)), {}, "repeated-rows"),
        (linear(199, 5), {}, "few-rows"),
        (linear(200, 5), {"groups": np.arange(200) // 5}, "few-groups"),
        (linear(200, 5), {"test": linear(50, 5, seed=1)}, "test-file"),
        (linear(200, 5), {"lam": 1}, "other-fit"),
        (linear(200, 5), {"bias": "none"}, "other-fit"),
        (signs(), {"labels": "class", "label_noise": 0.1}, "made-labels"),
        (signs(), {"judged_by": Halved()}, "own-part"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_no_number_where_it_could_flatter(data, keys, reason):
    probe = probe_inline(data, 0.001, n=[2 * len(data[1])], seeds=1, **keys)
    [answer] = probe.answers
    assert (answer.forecast, answer.forecast_n, answer.no_forecast) == ([], None, reason)
    assert all(row["theory_kind"] != "forecast" for row in probe.rows)
    assert "forecast: none, since" in said(probe) and "what limits" not in said(probe)
    assert "there is no forecast, since" in probe.rows[-1]["note"]
