"""The rows in single precision: half the memory traffic, and twice the arithmetic rate."""

from functools import cached_property

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linear import Matrix, gram
from rl_tui.engine.fits.rows import Rows, dense


class Float32Rows:
    """Products good to about seven digits. They steer the solvers; double precision judges."""

    def __init__(self, rows: Rows) -> None:
        self.rows = dense(rows, rows.shape[1], np.float32, "C")

    @cached_property
    def gram(self) -> Matrix:
        return gram(self.rows)

    @cached_property
    def ceiling(self) -> float:
        """Somewhat more than the Gram matrix's largest eigenvalue, by the power method."""
        u: Array = np.random.default_rng(0).standard_normal(self.rows.shape[1:])
        for _ in range(5):
            u = self.force(self.margins(u / (np.linalg.norm(u) or 1.0)))
        return 1.3 * float(np.linalg.norm(u))

    def dominated_by(self, lam: float) -> bool:
        """Whether λ is so large that the Gram matrix would not repay the cost of forming it."""
        n, p = self.rows.shape
        mean = max(n / p, 1)  # of the eigenvalues, and free
        return mean < 12 * lam and self.ceiling < 12 * lam

    def margins(self, u: Array) -> Array:
        return (self.rows @ u.astype(np.float32)).astype(float)

    def force(self, a: Array) -> Array:
        return (a.astype(np.float32) @ self.rows).astype(float)

    @cached_property
    def well_conditioned(self) -> bool:
        """Whether every direction's curvature stands clear of single precision's rounding."""
        factor, failed = scipy.linalg.lapack.spotrf(self.gram, lower=True)
        magnitudes = np.abs(self.gram)
        norm = (magnitudes.sum(axis=0) + magnitudes.sum(axis=1) - magnitudes.diagonal()).max()
        return not failed and scipy.linalg.lapack.spocon(factor, norm, uplo="L")[0] > 1e-5
