"""What every experiment in the registry must do."""

import json

import pytest

from rl_tui.engine.config.config import Config
from rl_tui.engine.config.file import load_config
from rl_tui.engine.core.quantities import METRICS
from rl_tui.engine.experiments import EXPERIMENTS
from rl_tui.views.charts import chart
from rl_tui.views.export import as_csv, as_json
from rl_tui.views.terminal.page import render
from tests.support.inline import run_inline


def tiny(name, **changes):
    """The experiment's defaults, with one value in each list."""
    [source] = load_config(experiment=name, quick=True).sources
    table = {
        key: value[(len(value) - 1) // 2 :][:1] if isinstance(value, list) else value
        for key, value in source.as_table().items()
    }
    data = "digits" if table["data"] in ("mnist", "cifar10") else table["data"]
    return Config(experiment=name, **table | {"data": data, "dim": 40, "seeds": 2} | changes)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_it_runs_reproducibly_and_can_be_shown(name):
    summary = run_inline(tiny(name))
    assert not [each for each in summary.failures if "traceback" in each.get("details", {})]
    assert {row["metric"] for row in summary.rows} <= METRICS.keys()
    shown = summary.config.experiment.layout(summary.config.sources[0]).metric
    assert any(row["mean"] is not None for row in summary.rows if row["metric"] == shown)
    assert json.loads(as_json(summary))["rows"] == summary.rows
    assert render(chart(summary), 80, 24, ascii=True).plain.isascii()
    assert as_csv(run_inline(tiny(name))) == as_csv(summary)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_option_has_help_and_a_flag(name, cli):
    help = cli("run", "--help").out
    for key, declared in EXPERIMENTS[name].Options.model_fields.items():
        assert declared.description
        assert f"--{key.replace('_', '-')} " in help
