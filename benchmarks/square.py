"""A sweep of the square loss, against one Gram matrix and Cholesky solve a point."""

from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from benchmarks.harness import Comparison, cpu_time
from benchmarks.samples import proof, task
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits import Request, fit_requests

REQUESTS = [Request("square", lam) for lam in (0.1, 1.0, 5.0)]


def measure() -> list[Comparison]:
    ours = theirs = apart = 0.0
    fits = []
    for alpha in np.linspace(0.25, 5, 10):
        cell = task("square", "MNIST + erf", 1.0, alpha)
        together = cpu_time(partial(fit_requests, cell.X, cell.y, REQUESTS, output="sign"), 3)
        ours += together.seconds
        fits += together.value
        X = cell.scaled  # the peer is charged for neither scaling nor checking
        for request, fit in zip(REQUESTS, together.value, strict=True):
            direct = cpu_time(partial(_ridge, X, cell.y, request.lam), 3)
            theirs += direct.seconds
            difference = np.linalg.norm(direct.value - fit.theta)
            apart = max(apart, float(difference / np.linalg.norm(fit.theta)))
    worst = "at worst " + proof(max(fits, key=lambda fit: fit.residual))
    work, peer = "square, MNIST + erf, 10 α × 3 λ", "one Cholesky solve a point"
    return [Comparison(work, peer, ours, theirs, worst, f"θ within {apart:.0e} of ours", 2)]


def _ridge(X: Array, y: Array, lam: float) -> Array:
    """In the smaller of n and p."""
    wide = len(X) < X.shape[1]
    gram = X @ X.T if wide else X.T @ X
    gram[np.diag_indices_from(gram)] += lam
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    solution = cho_solve(factor, y if wide else y @ X, check_finite=False)
    return solution @ X if wide else solution
