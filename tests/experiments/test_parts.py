"""What every model, kind of labels, theory and solver in the registries must do."""

import numpy as np
import pytest

from rl_tui import Config, InputError
from rl_tui.engine.core.quantities import DECLARED, METRICS
from rl_tui.engine.data import FEATURES, MODELS
from rl_tui.engine.fits import SOLVERS, fit
from rl_tui.engine.labels import LABELS
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.predictors import PREDICTORS
from tests.support.inline import rows_of, run_inline

PARTS = [part for kind in (MODELS, FEATURES, LABELS, PREDICTORS, SOLVERS) for part in kind.values()]


def test_each_says_what_it_is_and_has_a_flag_for_each_option(cli):
    help = cli("run", "--help").out
    for part in PARTS:
        assert part.summary
        for key, declared in part.Options.model_fields.items():
            assert declared.description and f"--{key.replace('_', '-')} " in help


@pytest.mark.parametrize("model", MODELS)
def test_a_models_draws_meet_its_theory(model):
    [row] = rows_of(run_inline(Config(data=model, dim=120, alpha=2, lam=0.5)), "train_loss")
    assert row["mean"] == pytest.approx(row["theory"], abs=0.005 + 3 * row["sem"])


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("data", ["mixture", "digits"])
def test_each_theory_gives_a_number_near_the_simulation_or_a_reason(data, labels):
    keys = {"features": "random:erf"} if data == "digits" else {}
    keys |= {"data": data, "labels": labels, "dim": 60, "alpha": 3, "lam": 0.01}
    if data == "mixture" and (labels == "target" or LABELS[labels].has_teacher):
        with pytest.raises(InputError, match=r"no column of targets|needs one Gaussian"):
            run_inline(Config(**keys))
        return
    config = Config(theory=list(PREDICTORS), **keys)
    summary = run_inline(config)
    assert {row["metric"] for row in summary.rows} <= (METRICS | DECLARED).keys()
    for row in rows_of(summary, "train_loss"):
        if row["theory"] is None:
            assert row["status"] == "no-theory" and row["note"]
        else:
            assert row["mean"] == pytest.approx(row["theory"], abs=0.01 + 3 * row["sem"])


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("solver", SOLVERS)
def test_a_solver_finds_the_minimum_or_refuses_the_loss_by_name(solver, loss):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 10)), rng.choice([-1, 1], 40)
    if SOLVERS[solver].why_not(LOSSES[loss]):
        with pytest.raises(InputError, match=loss):
            Config(solver=solver, loss=loss)
        return
    theta = fit(X, y, loss, 1, solver=solver).theta

    def objective(theta):
        return LOSSES[loss].value(y * (X @ theta) / np.sqrt(10)).sum() + theta @ theta / 2

    assert all(objective(theta) < objective(theta + step) for step in rng.normal(0, 0.02, (50, 10)))
