"""Charts of summaries whose results are written by hand."""

import math

import numpy as np
import pytest

import rl_tui
from rl_tui.engine.config.config import Config
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.results import Outcome, Results
from rl_tui.engine.experiments.base import grid
from rl_tui.engine.report.summary import RunSummary
from rl_tui.views.charts import chart
from rl_tui.views.shapes import Mark
from rl_tui.views.terminal.page import render


def summary_of(theories=("exact",), metrics=("train_loss",), **keys):
    """The theory is α, and two fits lie 1/p above it, ± 0.5. The Bayes error is 1/α."""
    config, results = Config(**{"alpha": [1, 2, 3], "seeds": 2, **keys}), []
    for source in config.sources:
        for dim in source.dim:
            case = {"source": source.name, "dim": dim}
            facts = {"simulated": True, "metrics": metrics, "theories": theories}
            results.append(Outcome(details=facts).as_result("source", case, ""))
            for at in grid(case, config.experiment.axes(source), realise=True):
                alpha = at["alpha"]
                for theory in theories:
                    values = {metrics[0]: alpha, "bayes_error": 1 / alpha}
                    found = Outcome(status="failed") if alpha == 2.5 else Outcome(values)
                    results.append(found.as_result("theory", at, theory))
                for k, noise in enumerate((-0.5, 0.5)):
                    fit = Outcome({metrics[0]: alpha + 1 / dim + noise})
                    results.append(fit.as_result("fit", at, k))
    return RunSummary(config, Results(results))


def test_panels_are_names_by_losses_and_labels_say_only_what_differs():
    sources = [{"data": "gaussian", "panel": "A"}, {"data": "mixture", "panel": "B"}]
    found = chart(summary_of(source=sources, loss="square,hinge", lam=[0.1, 1]))
    titles = [f"{name} · {loss} loss" for name in "AB" for loss in ("square", "hinge")]
    assert [panel.title for panel in found.panels] == titles
    assert (found.columns, found.title) == (2, "random labels · p = 300")
    assert [panel.thresholds for panel in found.panels] == [(1,), (2,), (1,), (2,)]
    assert [series.label for series in found.panels[3].series] == ["λ = 0.1", "λ = 1"]


def test_several_theories_lie_over_one_simulation_and_a_failed_point_breaks_a_line():
    kinds = ("iid", "gaussian")
    (series,) = chart(summary_of(kinds, theory=kinds, dim=4, alpha=[1, 2.5, 3])).panels[0].series
    assert series.marks == [Mark(x, x + 0.25, pytest.approx(0.5)) for x in (1, 2.5, 3)]
    assert [(line.label, line.dash) for line in series.lines] == [
        ("iid theory", 0),
        ("gaussian theory", 1),
    ]
    assert series.lines[0].y == pytest.approx([1, math.nan, 3], nan_ok=True)


def test_the_bayes_error_is_drawn_once_and_class_labels_have_no_threshold():
    summary = summary_of(metrics=("test_error", "bayes_error"), data="two-clouds", lam=[1, 2])
    (panel,) = chart(summary).panels
    assert [series.label for series in panel.series] == ["λ = 1", "λ = 2", "Bayes error"]
    assert panel.series[-1].lines[0].y == [1, 1 / 2, 1 / 3]
    assert not panel.thresholds


def test_a_learned_bias_is_a_level_on_the_axis_of_fixed_biases():
    (panel,) = chart(summary_of(alpha=2, bias="learned,0,1")).panels
    along, level = panel.series
    assert [mark.x for mark in along.marks] == [0, 1]
    assert (level.label, level.lines[0].is_level) == ("learned bias", True)


def test_residuals_are_in_standard_errors():
    (series,) = chart(summary_of(dim=4), view="residuals").panels[0].series
    assert [mark.y for mark in series.marks] == pytest.approx([0.25 / 0.5] * 3)


def test_the_finite_size_view_follows_an_alpha_that_each_p_rounds_differently():
    (series,) = chart(summary_of(dim=[3, 10], alpha=0.7), view="finite-size").panels[0].series
    assert [(m.x, m.y) for m in series.marks] == [pytest.approx((1 / p, 1 / p)) for p in (10, 3)]
    assert "give dim a list" in chart(summary_of(), view="finite-size").note
    with pytest.raises(InputError, match="Did you mean 'residuals'"):
        chart(summary_of(), view="residual")


@pytest.mark.parametrize("ascii", [False, True])
def test_escape_codes_in_names_and_titles_are_inert_in_a_terminal_plot(ascii):
    codes = "\x1b[2J\x1b]0;x\x07\x9b31m\r"
    sources = [{"name": f"NAME{codes}."}, {"data": "mixture"}]
    summary = summary_of(title=f"TITLE{codes}.", panel=f"PANEL{codes}.", source=sources)
    text = render(chart(summary), 100, 24, ascii=ascii).plain
    assert all(word in text for word in ("TITLE", "PANEL", "NAME"))
    assert all(line.isprintable() for line in text.split("\n"))


def test_exact_fits_end_at_the_rank_of_the_data(tmp_path):
    """There the theory's own loss sets in. Each rank's line takes its source's colour."""
    rng = np.random.default_rng(0)
    np.save(tmp_path / "pool.npy", rng.standard_normal((200, 6)) @ rng.standard_normal((6, 10)))
    np.savez(tmp_path / "model.npz", covariances=np.array([[1.0] * 8 + [0] * 2]))
    data = [str(tmp_path / "pool.npy"), str(tmp_path / "model.npz")]
    summary = rl_tui.predict(data=data, loss="square,hinge", lam=0, alpha="0.25,3")
    square, hinge = chart(summary).curves
    assert (square.thresholds, hinge.thresholds) == ((0.6, 0.8), (1.2, 1.6))
    for panel in (square, hinge):
        for threshold, series in zip(panel.thresholds, panel.series, strict=True):
            [line] = series.lines
            onset = min(x for x, y in zip(line.x, line.y, strict=True) if y > 1e-9)
            assert threshold < onset < 1.01 * threshold
            assert panel.owner_of(threshold) is series
