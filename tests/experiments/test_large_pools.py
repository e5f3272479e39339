"""A pool that is read in blocks, against scikit-learn and against the same pool held whole."""

import tracemalloc
from dataclasses import astuple, replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from rl_tui.engine.core import block_rows, machine
from rl_tui.engine.core.block_rows import BlockRows
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.results import Results
from rl_tui.engine.core.types import Output
from rl_tui.engine.fits import Request
from rl_tui.engine.fits.outputs.block_ridge import BlockRidge
from rl_tui.engine.fits.smooth.left_out import leave_one_out
from rl_tui.engine.forecast.square_path import SquarePath
from rl_tui.engine.labels import draw
from rl_tui.engine.planning import estimate
from rl_tui.engine.planning.tasks import perform
from rl_tui.runs.probing import assemble_probe
from rl_tui.runs.runner import Listener
from tests.support.inline import make_plan, probe_inline, run_inline

N, P, K = 600, 12, 7


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(block_rows, "BLOCK_ENTRIES", 1_000)


def as_if_large(monkeypatch):
    monkeypatch.setattr(block_rows, "LARGE_ENTRIES", 1)


def pool(rows=N, p=P, classes=K, distance=0.7):
    rng = np.random.default_rng(0)
    y = rng.integers(0, classes, rows)
    return 5 + rng.standard_normal((rows, p)) + distance * rng.standard_normal((classes, p))[y], y


def targets(output, X, y):
    if output == Output.CLASSES:
        return np.eye(K)[y]
    return 2.0 * (y % 2) - 1 if output == Output.SIGN else 1e4 * (X[:, 0] + y)


@pytest.mark.parametrize("output", Output)
@pytest.mark.parametrize("bias", ["learned", None])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_fit_in_blocks_is_scikit_learns(output, bias, weighted):
    X, y = pool()
    X[:, 3] *= 1e4  # a column in other units
    rows = np.flatnonzero(np.arange(N) % 5)
    Y, c = targets(output, X, y)[rows], 1.0 + y[rows] if weighted else None
    fit = BlockRidge(BlockRows(X, rows), Y, output, c).fit(Request("square", 0.3, bias))
    peer = Ridge(0.3 * P, fit_intercept=bool(bias), solver="svd").fit(X[rows], Y, c)
    np.testing.assert_allclose(fit.decision_function(X), peer.predict(X), rtol=1e-7, atol=1e-7)
    squares = np.square(Y - peer.predict(X[rows])).reshape(len(Y), -1).sum(axis=1)
    assert fit.train_loss == pytest.approx(np.mean(squares * (c if weighted else 1)) / 2)
    assert fit.converged


def test_the_certificate_in_blocks_refuses_a_wrong_fit(monkeypatch):
    X, y = pool()
    ridge = BlockRidge(BlockRows(X, np.arange(N)), np.eye(K)[y], Output.CLASSES, None)
    gram = BlockRows.gram
    monkeypatch.setattr(BlockRows, "gram", lambda rows: 1.2 * gram(rows))
    assert ridge.fit(Request("square", 0.3, "learned")) is None


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_left_out_scores_in_blocks_are_those_of_refits(grouped, weighted):
    X, y = pool()
    Y, c = np.eye(K)[y], 1.0 + y if weighted else None
    units = np.arange(N)
    if grouped:
        units = np.unique(np.random.default_rng(1).integers(0, 300, N), return_inverse=True)[1]
    scores, levels = leave_one_out(BlockRows(X, np.arange(N)), Y, 2.0, True, c, units)
    for held in (units == unit for unit in range(8)):
        refit = Ridge(2.0 * P).fit(X[~held], Y[~held], c[~held] if weighted else None)
        np.testing.assert_allclose(scores[held], refit.predict(X[held]), atol=1e-9)
        np.testing.assert_allclose(levels[held][0], refit.predict(X).mean(axis=0), atol=1e-9)
    whole, in_blocks = (SquarePath(each, Y, c, units) for each in (X, BlockRows(X, np.arange(N))))
    np.testing.assert_allclose([*map(astuple, in_blocks.stops)], [*map(astuple, whole.stops)])


@pytest.mark.parametrize("group_size", [1, 2])
def test_a_steadied_path_and_its_exposures_are_the_same_in_blocks(group_size):
    X, y = pool()
    rows, Y = (X, BlockRows(X, np.arange(N))), np.where(y < 3, 1.0, -1.0)
    whole, in_blocks = (SquarePath(x, Y, None, np.arange(N) // group_size).steadied() for x in rows)
    assert in_blocks.mse(10 * N) == pytest.approx(whole.mse(10 * N))
    stop, Z = whole.best(N), X - X.mean(axis=0)
    leverages = 1 / N + np.diag(Z @ np.linalg.solve(Z.T @ Z + stop.penalty * np.eye(P), Z.T))
    for path in (whole, in_blocks):
        np.testing.assert_allclose(path.exposures(stop), leverages / leverages.mean())


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"classes": "0,2,5"},
        {"classes": "0,1/rest", "class_weight": "balanced"},
        {"classes": "0/rest", "bias": 0.4, "label_noise": 0.1},
        {"labels": "target"},
        {"groups": np.arange(N) // 3, "judged_by": "auc"},
        {"test": pool(200)},
        {"lam": 1e-14},  # which the Gram matrix cannot decide, since a column repeats
        {"loss": "logistic", "classes": "0/rest"},
    ],
)
def test_a_probe_at_one_lam_measures_the_same_in_blocks(keys, monkeypatch):
    X, y = pool()
    X[:, 1] = X[:, 0]
    monkeypatch.setattr("rl_tui.engine.experiments.curve.measurement.MOST_REPETITIONS", 3)

    def fitted():
        given = {
            "data": (X, y),
            "lam": 0.5,
            "n": [20, 100],
            "seeds": 3,
            "try_instead": "none",
            **keys,
        }
        rows = run_inline(assemble_probe(given, Listener())).rows
        return {(x["n"], x["metric"]): x["mean"] for x in rows if x["mean"] is not None}

    whole = fitted()
    as_if_large(monkeypatch)
    assert len(whole) >= 8 and fitted() == pytest.approx(whole, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("single_precision", [False, True])
def test_a_large_pool_gets_the_same_answer_and_forecast(single_precision, monkeypatch):
    data, keys = (
        pool(1500, 40, distance=0.35),
        {"n": [1500], "forecast": True, "try_instead": "none"},
    )
    [whole] = probe_inline(data, **keys).answers
    as_if_large(monkeypatch)
    if single_precision:
        monkeypatch.setattr(block_rows, "LARGE_TABLE", 1)
    [large] = probe_inline(data, **keys).answers
    assert large.basis == "fits" and "theory-refuted" not in large.cautions
    # Their λ differ, which moves a few of the rows.
    assert large.error == pytest.approx(whole.error, abs=0.005)
    assert [x["value"] for x in large.forecast] == pytest.approx(
        [x["value"] for x in whole.forecast], abs=0.005
    )


def test_a_plug_in_can_treat_a_large_draw_as_any_other(monkeypatch):
    [case] = make_plan(assemble_probe({"data": pool()}, Listener())).cases
    whole = draw(case, N, 0)
    as_if_large(monkeypatch)
    large = draw(case, N, 0)
    assert isinstance(large.samples, BlockRows) and large.X.flags.writeable
    for found, expected in zip(astuple(replace(large, y=-large.y)), astuple(whole), strict=True):
        assert found is expected is None or np.array_equal(abs(found), abs(expected))


def test_noise_in_a_large_pool_gets_no_forecast_and_an_auc_of_a_half(monkeypatch):
    as_if_large(monkeypatch)
    monkeypatch.setattr(block_rows, "LARGE_TABLE", 1)
    [answer] = probe_inline(pool(3000, distance=0), n=[3000], forecast=True).answers
    assert "no-better-than-constant" in answer.cautions and not answer.forecast
    [auc] = (each["value"] for each in answer.metrics if each["metric"] == "auc")
    assert auc == pytest.approx(0.5, abs=0.04)


def test_no_task_of_a_large_probe_copies_its_pool(monkeypatch):
    as_if_large(monkeypatch)
    monkeypatch.setattr(block_rows, "BLOCK_ENTRIES", 20_000)
    monkeypatch.setattr("rl_tui.engine.data.cache.digests._BLOCK_VALUES", 20_000)
    X, y = pool(8000, 150, 3, distance=0.1)
    plan = make_plan(assemble_probe({"data": (X, y), "n": [5000, 8000], "seeds": 1}, Listener()))
    tasks = list(plan.tasks(Results(plan.opening_results())))
    assert [task.kind for task in tasks] == ["glance", "theory", "theory"]
    perform(tasks[0], plan.cases[0].data)  # what it imports is not its memory
    for task in tasks:
        tracemalloc.start()
        [found] = perform(task, plan.cases[0].data)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert found["status"] != "failed" and peak < X.nbytes * 0.6


def test_a_probe_that_cannot_fit_is_refused_before_its_file_is_read(tmp_path, monkeypatch):
    np.savez(tmp_path / "pool.npz", X=np.zeros((40_000, 500), np.uint8), y=np.arange(40_000) % 2)
    monkeypatch.setattr(estimate, "available_memory", lambda: 900_000_000)
    monkeypatch.setattr(machine, "process_memory", lambda: 900_000_000)
    with pytest.raises(InputError, match=r"needs about .* try --loss square"):
        assemble_probe({"data": tmp_path / "pool.npz", "loss": "logistic"}, Listener())
    with pytest.raises(InputError, match="every sample is the same"):  # so that one was read
        assemble_probe({"data": tmp_path / "pool.npz"}, Listener())
