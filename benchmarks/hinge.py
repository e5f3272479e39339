"""The hinge loss against cvxpy at vanishing λ, and against LinearSVC, ReHLine and PIQP."""

import warnings
from functools import partial

import cvxpy as cp
import numpy as np
import piqp
import rehline
from sklearn.svm import LinearSVC

from benchmarks.harness import Comparison, cpu_time, geometric_mean
from benchmarks.samples import Task, capped, task
from rl_tui.engine.core.types import Array

GRID = [("Gaussian", 1.0), ("Gaussian", 0.1), ("MNIST + erf", 0.1), ("CIFAR-10 + relu", 1.0)]
ALPHAS = (0.5, 2, 4)
# CPU seconds after which ReHLine and PIQP are stopped.
PATIENCE = 6.0


def measure() -> list[Comparison]:
    warnings.filterwarnings("ignore", message=".*(converge|iterations).*")
    svc, rivals = [], []
    for source, lam in GRID:
        for alpha in ALPHAS:
            cell = task("hinge", source, lam, alpha)
            ours, X = cell.ours(), cell.scaled
            theirs = cpu_time(partial(_linear_svc, X, cell.y, lam))
            if theirs.seconds < 1:  # short enough to be noisy, and to repeat
                theirs = cpu_time(partial(_linear_svc, X, cell.y, lam), repeats=5)
            svc.append(cell.compare(ours, "LinearSVC", theirs, target=0.7))
            for name, solve in (("ReHLine", _rehline), ("PIQP", _piqp)):
                theirs = capped(partial(solve, X, cell.y, lam), PATIENCE)
                rivals.append(cell.compare(ours, name, theirs))
    rows = [_vanishing(task("hinge", "Gaussian", 1e-15, 3))]
    for cells, target in ((svc, 4), (rivals[::2], None), (rivals[1::2], None)):
        rows += [*cells, geometric_mean("hinge, the grid's geometric mean", cells, target)]
    return rows


def _vanishing(cell: Task) -> Comparison:
    X = cell.scaled

    def solve() -> Array:
        theta = cp.Variable(X.shape[1])
        losses = cp.sum(cp.pos(1 - cp.multiply(cell.y, X @ theta)))
        cp.Problem(cp.Minimize(losses + cell.request.lam / 2 * cp.sum_squares(theta))).solve()
        return theta.value

    return cell.compare(cell.ours(), "cvxpy", cpu_time(solve), target=80)


def _linear_svc(X: Array, y: Array, lam: float) -> Array:
    model = LinearSVC(
        loss="hinge", C=1 / lam, fit_intercept=False, tol=1e-5, max_iter=10_000, random_state=0
    )
    return model.fit(X, y).coef_[0]


def _rehline(X: Array, y: Array, lam: float) -> Array:
    model = rehline.plqERM_Ridge(loss={"name": "svm"}, C=1 / lam, tol=1e-6, max_iter=10**6)
    return model.fit(X, y).coef_


def _piqp(X: Array, y: Array, lam: float) -> Array:
    """On the dual, whose n variables have only bounds; the primal has n + p, and n constraints."""
    rows, ones = X * y[:, None], np.ones(len(y))
    solver = piqp.DenseSolver()
    solver.setup((rows @ rows.T / lam).T, -ones, x_l=0 * ones, x_u=ones)
    solver.solve()
    return solver.result.x @ rows / lam
