"""The theory for real labels against scikit-learn's learning curves, and a large probe's memory."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, learning_curve

from benchmarks.harness import Comparison, Timed, cpu_time
from benchmarks.processes import watched
from rl_tui import Config, Summary
from rl_tui.engine.core.results import Results
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, DataSpec, Pool, load
from rl_tui.engine.planning.plan import Plan
from rl_tui.engine.planning.tasks import perform
from rl_tui.runs.storage.places import Places

DIM, LAM, SHUFFLES = 500, 0.5, 20
SIZES = np.linspace(125, 2500, 10).round().astype(int)
DATA = {"data": "mnist", "features": "random:erf", "dim": DIM, "n": SIZES}
LARGE, MEMORY_LIMIT = (60_000, 768), 4e9


def measure() -> list[Comparison]:
    pool = load(DataSpec("mnist", features="random:erf", dim=DIM), Places.find().folders)
    assert isinstance(pool, Pool) and pool.labels is not None
    X = np.asarray(pool.rows) / np.sqrt(DIM)
    logistic = peer(LogisticRegression(C=1 / LAM, fit_intercept=False), X, pool.labels % 2)
    binary = {"classes": "even/odd", "loss": "logistic", "lam": LAM, "simulated": False}
    rows = [
        ("resolved-diagonal, logistic", binary | {"theory": "resolved-diagonal"}, logistic, 2),
        ("resolved, logistic", binary, logistic, 0.33),
    ]
    comparisons = []
    for work, keys, theirs, target in rows:
        ours = cpu_time(partial(our_curve, pool, **keys))
        gaps = np.abs(ours.value - theirs.value)
        reached = f"test error within {gaps.max():.4f} of ours, and {np.median(gaps):.4f} typically"
        name = "learning_curve, LogisticRegression"
        comparisons.append(
            Comparison(work, name, ours.seconds, theirs.seconds, "", reached, target)
        )
    return [*comparisons, large_probe()]


def peer(estimator: object, X: Array, y: Array) -> Timed[Array]:
    shuffles = ShuffleSplit(SHUFFLES, train_size=int(SIZES[-1]), random_state=0)
    curve = partial(learning_curve, estimator, X, y, train_sizes=SIZES, cv=shuffles)
    return cpu_time(lambda: 1 - curve()[2].mean(axis=1))


def our_curve(pool: Pool, simulated: bool = True, **keys: object) -> Array:
    """A session's tasks in this process, from the prepared pool, sharing nothing with the last."""
    config = Config(**DATA, **keys)
    case = Case(config.sources[0], replace(pool), simulated)
    plan = Plan(config, [case])
    results = Results(plan.opening_results())
    while tasks := list(plan.tasks(results)):
        for task in tasks:
            results.extend(perform(task, case.data))
    rows = Summary(config, results).rows
    return np.array([row["theory"] for row in rows if row["metric"] == "test_error"])


def large_probe() -> Comparison:
    """Ten Gaussian classes with a power-law spectrum, in single precision as embeddings come."""
    (N, p), rng = LARGE, np.random.default_rng(0)
    y = rng.integers(0, 10, N)
    X = rng.standard_normal(LARGE, np.float32) + rng.normal(0, 0.12, (10, p)).astype(np.float32)[y]
    X *= np.arange(1, p + 1, dtype=np.float32) ** -0.5
    product = cpu_time(lambda: X.T @ X).seconds
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder) / "large.npz", X=X, y=y)
        places = ["--cache-dir", folder, "--runs-dir", folder, "--workers", "2"]
        places += ["--try-instead", "none"]
        seconds, peak = watched(["probe", str(Path(folder) / "large.npz"), *places])
    verdict = "within" if peak <= MEMORY_LIMIT else "OVER"
    memory = f"peak {peak / 1e9:.2f} GB with two workers, {verdict} {MEMORY_LIMIT / 1e9:g} GB"
    return Comparison(f"probe of {N:,} × {p}, wall time", "XᵀX", seconds, product, memory)
