"""The hinge loss against cvxpy at vanishing λ, and against LinearSVC, ReHLine and PIQP."""

import warnings
from functools import partial

import cvxpy as cp
import numpy as np
import piqp
import rehline
from sklearn.svm import LinearSVC

from benchmarks.harness import Comparison, Timed, overall
from benchmarks.samples import Task, capped, fastest, task, wide_grid
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits import Fit
from rl_tui.engine.fits.certificate import GAP

LAMS = (0.001, 0.1, 1, 10)
TOLERANCES = (1e-3, 1e-4, 1e-5, 1e-6, 1e-8)


def measure() -> list[Comparison]:
    warnings.simplefilter("ignore")
    cells = [race(cell, cell.ours()) for cell in wide_grid("hinge", LAMS)]
    vanishing = _vanishing(task("hinge", "Gaussian", 1e-15, 3))
    return [*cells, *overall("hinge", cells, None, 0.9), vanishing]


def race(cell: Task, ours: Timed[Fit]) -> Comparison:
    least, problem = cell.objective(ours.value.theta), (cell.scaled, cell.y, cell.request.lam)
    solvers = {"ReHLine": _rehline, "LinearSVC": _linear_svc, "PIQP": _piqp}
    peers = {name: partial(solve, *problem) for name, solve in solvers.items()}

    def is_accurate(theta: Array) -> bool:
        return cell.objective(theta) - least <= GAP

    return cell.compare(ours, *fastest(peers, TOLERANCES, is_accurate, ours.seconds))


def _vanishing(cell: Task) -> Comparison:
    X = cell.scaled

    def solve() -> Array:
        theta = cp.Variable(X.shape[1])
        losses = cp.sum(cp.pos(1 - cp.multiply(cell.y, X @ theta)))
        cp.Problem(cp.Minimize(losses + cell.request.lam / 2 * cp.sum_squares(theta))).solve()
        return theta.value

    ours = cell.ours()
    return cell.compare(ours, "cvxpy", capped(solve, 100 * ours.seconds), target=80)


def _linear_svc(X: Array, y: Array, lam: float, tolerance: float) -> Array:
    model = LinearSVC(
        loss="hinge", C=1 / lam, fit_intercept=False, tol=tolerance, max_iter=10_000, random_state=0
    )
    return model.fit(X, y).coef_[0]


def _rehline(X: Array, y: Array, lam: float, tolerance: float) -> Array:
    model = rehline.plqERM_Ridge(loss={"name": "svm"}, C=1 / lam, tol=tolerance, max_iter=10**6)
    return model.fit(X, y).coef_


def _piqp(X: Array, y: Array, lam: float, tolerance: float) -> Array:
    """On the dual, whose n variables have only bounds; the primal has n + p, and n constraints."""
    rows, ones = X * y[:, None], np.ones(len(y))
    solver = piqp.DenseSolver()
    solver.settings.eps_abs = solver.settings.eps_duality_gap_abs = tolerance
    solver.setup((rows @ rows.T / lam).T, -ones, x_l=0 * ones, x_u=ones)
    solver.solve()
    return solver.result.x @ rows / lam
