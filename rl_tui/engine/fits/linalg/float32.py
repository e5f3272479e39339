"""The rows in single precision: half the memory traffic, and twice the arithmetic rate."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import scipy

from rl_tui.engine.core.linalg import Matrix
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.dense import Cholesky, gram, row_products, weighted_sum
from rl_tui.engine.fits.linalg.rows import Rows, SignedRows

# Beside single precision's rounding, a smaller λ than this share of the weights' sum is lost; so
# is a weight below this share of their mean, and a direction below this reciprocal condition.
LEAST_LAM_SHARE, LEAST_WEIGHT_SHARE, LEAST_RCOND = 1e-6, 1e-4, 1e-5

# Seconds on one core. Only their ratios count, and they are fixed, so that fits repeat.
STEP_OVERHEAD, STEP_PER_ENTRY = 2e-4, 2.4e-10
FACTOR_OVERHEAD, GRAM_PER_PRODUCT, CHOLESKY_PER_PRODUCT = 1e-4, 1.1e-11, 5e-12
OUTPUTS_EXPONENT = 0.6  # K outputs share each pass over the rows, so they cost less than K times

# The power method's steps, and the margin for what so few of them leave out.
POWER_STEPS, POWER_MARGIN = 5, 1.3
# λ dominates a Gram matrix whose eigenvalues are all below this many times λ.
DOMINATED_BELOW = 12


class Float32Rows:
    """Products good to about seven digits. They steer the solvers; double precision judges."""

    def __init__(self, rows: Rows) -> None:
        self.rows = (
            rows.as_float32() if isinstance(rows, SignedRows) else rows[:].astype(np.float32)
        )

    @cached_property
    def gram(self) -> Matrix:
        return gram(self.rows)

    @cached_property
    def kernel(self) -> Matrix:
        return gram(self.rows.T)

    @property
    def is_wide(self) -> bool:
        return self.rows.shape[0] < self.rows.shape[1] - 1

    def inverse_by_kernel(self, weights: Array, lam: float) -> Callable[[Array], Array]:
        """Nearly inverts rowsᵀ diag(weights) rows + λ, by Woodbury's identity."""
        lam = max(lam, LEAST_LAM_SHARE * float(weights.sum()))
        factor = Cholesky(self.kernel, lam / weights)
        return lambda force: (force - self.force(factor.solve(self.margins(force)))) / lam

    def weighted_gram(self, weights: Array) -> Matrix:
        """Without the samples whose weight is lost beside the mean."""
        return gram(
            self.rows, np.where(weights > LEAST_WEIGHT_SHARE * weights.mean(), weights, 0.0)
        )

    def steps_per_factor(self, outputs: int = 1) -> float:
        """How many steps, of two passes each, take as long as a Gram matrix and its factor."""
        n, p = self.rows.shape
        step = STEP_OVERHEAD + STEP_PER_ENTRY * n * p * outputs**OUTPUTS_EXPONENT
        per_entry = GRAM_PER_PRODUCT * max(n, p) + CHOLESKY_PER_PRODUCT * min(n, p)
        return (FACTOR_OVERHEAD + min(n, p) ** 2 * per_entry) / step

    @cached_property
    def eigenvalue_bound(self) -> float:
        """Somewhat more than the Gram matrix's largest eigenvalue, by the power method."""
        u: Array = np.random.default_rng(0).standard_normal(self.rows.shape[1:])
        for _ in range(POWER_STEPS):
            u = self.force(self.margins(u / (np.linalg.norm(u) or 1.0)))
        return POWER_MARGIN * float(np.linalg.norm(u))

    def dominated_by(self, lam: float) -> bool:
        """Whether λ is so large that the Gram matrix would not repay the cost of forming it."""
        n, p = self.rows.shape
        mean = max(n / p, 1)  # of the eigenvalues, and free
        return mean < DOMINATED_BELOW * lam and self.eigenvalue_bound < DOMINATED_BELOW * lam

    def margins(self, u: Array) -> Array:
        return row_products(self.rows, u.astype(np.float32)).astype(float)

    def force(self, a: Array) -> Array:
        return weighted_sum(self.rows, a.astype(np.float32)).astype(float)

    @cached_property
    def well_conditioned(self) -> bool:
        return is_well_conditioned(self.gram)


def is_well_conditioned(matrix: Matrix) -> bool:
    """Whether every direction's curvature stands clear of single precision's rounding."""
    factor, failed = scipy.linalg.lapack.spotrf(matrix, lower=True)
    magnitudes = np.abs(matrix)
    norm = (magnitudes.sum(axis=0) + magnitudes.sum(axis=1) - magnitudes.diagonal()).max()
    return not failed and scipy.linalg.lapack.spocon(factor, norm, uplo="L")[0] > LEAST_RCOND
