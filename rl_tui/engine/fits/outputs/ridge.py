"""The square loss with K outputs: one Cholesky factor, and refinement."""

import numpy as np
import scipy

from rl_tui.engine.core.linalg import Matrix
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.dense import Cholesky
from rl_tui.engine.fits.problem import Solution

REFINEMENTS = 4


def ridge(rows: Array, gram: Matrix, penalty: Array, Y: Array) -> Solution:
    """The residuals are updated, not recomputed, so that they stay stationary at vanishing λ."""
    factor = Cholesky(gram, penalty).factor
    u, A = np.zeros((len(penalty), Y.shape[1])), Y.copy()
    for _ in range(REFINEMENTS):
        imbalance = rows.T @ A - penalty[:, None] * u
        if np.linalg.norm(imbalance) <= 1e-13 * np.linalg.norm(A):
            break
        du = scipy.linalg.cho_solve((factor, True), imbalance, check_finite=False)
        u += du
        A -= rows @ du
    return Solution(u, A)
