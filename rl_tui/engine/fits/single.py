"""The rows in single precision: half the memory traffic, and twice the arithmetic rate."""

from functools import cached_property

import numpy as np
import scipy

from rl_tui.engine.fits.linear import gram
from rl_tui.engine.fits.rows import Rows, dense
from rl_tui.engine.types import Array


class SingleRows:
    """Products good to about seven digits. They steer the solvers; double precision judges."""

    def __init__(self, rows: Rows) -> None:
        self.rows = dense(rows, rows.shape[1], np.float32, "C")
        self.gram = gram(self.rows)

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
