"""Lasso and L1 logistic fits against skglm and celer, which start each fit from the last."""

import warnings
from dataclasses import replace
from functools import partial

import celer
import numpy as np
import skglm

from benchmarks.harness import Comparison, cpu_time, geometric_mean
from benchmarks.samples import proof, task
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits import Request, fit_requests

DIM, USED = 500, 50
# Of the λ₁ at which θ becomes 0.
SHARES = np.geomspace(0.5, 0.01, 10)
# At these tolerances, the peers' residuals are about those that our certificate allows.
PEERS = {
    "skglm": {
        "square": lambda l1, n: skglm.Lasso(l1 / n, fit_intercept=False, tol=1e-6 * l1 / n),
        "logistic": lambda l1, n: skglm.SparseLogisticRegression(
            l1 / n, fit_intercept=False, tol=1e-6 * l1 / n
        ),
    },
    "celer": {
        "square": lambda l1, n: celer.Lasso(l1 / n, fit_intercept=False, tol=1e-7),
        "logistic": lambda l1, n: celer.LogisticRegression(C=1 / l1, tol=1e-7),
    },
}


def measure() -> list[Comparison]:
    warnings.simplefilter("ignore")
    cells = [
        cell(loss, source, alpha)
        for loss in ("square", "logistic")
        for source in ("Gaussian", "MNIST + erf")
        for alpha in (0.5, 3)
    ]
    fastest = [min(each, key=lambda row: row.peer_seconds) for each in cells]
    means = [geometric_mean("geometric mean", each, None) for each in zip(*cells, strict=True)]
    overall = replace(geometric_mean("geometric mean", fastest, 1), peer="the faster in each cell")
    return [*fastest, *means, overall]


def cell(loss: str, source: str, alpha: float) -> list[Comparison]:
    drawn = task(loss, source, 0, alpha, DIM)
    X, noise = np.asfortranarray(drawn.scaled), np.random.default_rng(1).normal(size=len(drawn.y))
    signal = X[:, :USED].sum(axis=1)
    y = np.sign(signal + 0.3 * signal.std() * noise)
    penalties = SHARES * np.abs(y @ X).max() / (1 if loss == "square" else 2)
    ours = cpu_time(
        lambda: fit_requests(
            drawn.X, y, [Request(loss, 0, None, l1) for l1 in penalties], output="sign"
        ),
        3,
    )
    worst = proof(max(ours.value, key=lambda fit: fit.residual))

    def path(peer: str, penalties: Array) -> Array:
        model, thetas = PEERS[peer][loss](penalties[0], len(y)), []
        for l1 in penalties:
            settings = PEERS[peer][loss](l1, len(y)).get_params() | {"warm_start": True}
            thetas.append(model.set_params(**settings).fit(X, y).coef_.ravel().copy())
        return np.array(thetas)

    rows = []
    for peer in PEERS:
        path(peer, penalties[:2])  # skglm compiles for seconds, which is not counted
        theirs = cpu_time(partial(path, peer, penalties), 3)
        apart = np.abs(theirs.value - [fit.theta for fit in ours.value]).max()
        reached = f"θ within {apart:.0e} of ours"
        name = f"L1 {loss}, {source}, α = {alpha:g}"
        rows.append(Comparison(name, peer, ours.seconds, theirs.seconds, worst, reached))
    return rows
