"""One logistic fit alone, against the fastest of scikit-learn's solvers at our accuracy."""

import warnings
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import Comparison, Timed, overall
from benchmarks.samples import Task, fastest, wide_grid
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits import Fit
from rl_tui.engine.fits.certificate import GAP, RESIDUAL, certify
from rl_tui.engine.fits.draw import Draw
from rl_tui.engine.fits.reference import with_multipliers

LAMS = (0, 0.001, 0.1, 1, 10)
SOLVERS = ("lbfgs", "newton-cg", "newton-cholesky", "liblinear")
TOLERANCES = (1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-12)


def measure() -> list[Comparison]:
    warnings.simplefilter("ignore")
    cells, separable = [], []
    for cell in wide_grid("logistic", LAMS):
        ours = cell.ours()
        (separable if ours.value.diverges else cells).append(race(cell, ours))
    # These have no minimiser. We find the limit's direction; the peer only lowers the loss.
    apart = overall("separable at λ = 0", separable, None, None)
    return [*cells, *separable, *overall("logistic", cells, 3, 0.9), *apart]


def race(cell: Task, ours: Timed[Fit]) -> Comparison:
    draw, X, lam, fit = Draw(cell.X, cell.y), cell.scaled, cell.request.lam, ours.value
    least = fit.train_loss if fit.diverges else cell.objective(fit.theta)

    def is_accurate(theta: Array) -> bool:
        candidate = with_multipliers(draw, cell.request, theta * draw.scale, 0.0)
        stationary = fit.diverges or certify(draw, cell.request, candidate).residual <= RESIDUAL
        return stationary and cell.objective(theta) - least <= GAP

    def solve(solver: str, tolerance: float) -> Array:
        strength = 1 / lam if lam else 1e15 if solver == "liblinear" else np.inf
        model = LogisticRegression(
            C=strength, fit_intercept=False, solver=solver, tol=tolerance, max_iter=10_000
        )
        return model.fit(X, cell.y).coef_[0]

    peers = {solver: partial(solve, solver) for solver in SOLVERS}
    return cell.compare(ours, *fastest(peers, TOLERANCES, is_accurate, ours.seconds))
