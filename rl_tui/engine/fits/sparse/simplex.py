"""The hinge with no penalty but L1, as the linear programme that it is."""

from collections.abc import Iterator

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.sparse.problem import SparseProblem
from rl_tui.engine.losses.weighted import weights_of


def simplex(problem: SparseProblem) -> Iterator[tuple[Array, Array]]:
    """Yields the weights and the multipliers at the best vertex, if HiGHS finds it.

    The unknowns are the weights' positive and negative parts, and each sample's loss.
    """
    (p, n), rows = problem.columns.shape, scipy.sparse.csc_array(problem.columns.T)
    unit = problem.usual_l1  # HiGHS's tolerances are absolute, and would swallow a tiny λ₁
    found = scipy.optimize.linprog(
        np.concatenate([problem.l1, problem.l1, np.ones(n) * weights_of(problem.loss)]) / unit,
        A_ub=scipy.sparse.hstack([-rows, rows, -scipy.sparse.eye_array(n)]),
        b_ub=problem.offset - 1,
        method="highs-ds",
    )
    if found.success:
        yield found.x[:p] - found.x[p : 2 * p], -unit * found.ineqlin.marginals
