"""An error rate as a distance z between Gaussian classes, whose square grows with the signal."""

import numpy as np
import scipy

from rl_tui.engine.core.types import Array

Z_GRID = np.linspace(0.05, 12, 600)
NODES = 60


class Separation:
    """For the classes whose constant baseline is this one: two unequal ones, or K equal ones.

    Errors under `least` count as that.
    """

    def __init__(self, baseline: float, least: float) -> None:
        self._least = least
        errors = _of_two(baseline) if baseline < 0.5 else _of_many(1 / (1 - baseline))
        self._log_errors = np.minimum.accumulate(np.log(errors))

    def of(self, error: float) -> float:
        return float(np.interp(-np.log(max(error, self._least)), -self._log_errors, Z_GRID))

    def error(self, z: float) -> float:
        return float(np.exp(np.interp(z, Z_GRID, self._log_errors)))


def _of_two(rarer: float) -> Array:
    shift = np.log((1 - rarer) / rarer) / (2 * Z_GRID)
    misses = scipy.special.ndtr([shift - Z_GRID, -shift - Z_GRID])
    return np.asarray(np.array([rarer, 1 - rarer]) @ misses)


def _of_many(K: float) -> Array:
    """A row's own score has the mean z, and K − 1 others have the mean 0."""
    x, weights = np.polynomial.hermite_e.hermegauss(NODES)
    beaten = -np.expm1((K - 1) * scipy.special.log_ndtr(x + Z_GRID[:, None]))
    return np.asarray(beaten @ weights / weights.sum())
