"""Rows rescaled to one norm, or to one leverage. Both keep tr Σ, and so the meaning of λ."""

from collections.abc import Callable

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.data.prepare.spectrum import eigen_decompose

# A row's length stays within this factor of the span from its own length to the median one.
REACH = 2.0
TOLERANCE, MOST_PASSES = 1e-3, 100
# A row counts as equalised if its leverage is within this share of the median.
NEARLY_EQUAL = 0.01


def equal_norm_rows(rows: Array) -> Array:
    """A row of zeros stays as it is."""
    squares = np.vecdot(rows, rows)
    return _weighted(rows, 1 / np.where(squares > 0, squares, 1.0))


def equal_leverage_rows(rows: Array, each_pass: Callable[[int], None]) -> Array:
    """Tyler's iteration, within bounds: divide each row by the root of its leverage, and repeat.

    A row that has a direction almost to itself keeps its leverage at any length. Unbounded, it
    would shrink to nothing, and no penalised fit could fit it.
    """
    squares = np.vecdot(rows, rows)
    live = squares > 0
    to_median = np.median(squares[live]) / squares[live]
    least, most = np.minimum(to_median, 1) / REACH**2, np.maximum(to_median, 1) * REACH**2
    frame, weights = _orthonormal(rows)[live], np.ones(len(to_median))
    for done in range(MOST_PASSES):
        each_pass(done)
        wanted = weights / np.maximum(np.vecdot(frame, frame), np.finfo(float).tiny)
        step = np.clip(wanted / np.median(wanted), least, most) / weights
        if np.abs(step - 1).max() < TOLERANCE:
            break
        weights *= step
        # Each pass starts from the last one's frame, whose Gram matrix is well conditioned.
        frame *= np.sqrt(step)[:, None]
        root = np.linalg.cholesky(frame.T @ frame)
        frame = scipy.linalg.solve_triangular(root, frame.T, lower=True, overwrite_b=True).T
    every = np.ones(len(rows))
    every[live] = weights
    return _weighted(rows, every)


def leverages(rows: Array, decomposed: tuple[Array, Array] | None = None) -> Array:
    """The diagonal of the hat matrix X X⁺, given the rows' spectrum and basis if they are known."""
    frame = _orthonormal(rows, decomposed)
    return np.asarray(np.vecdot(frame, frame))


def count_unequal(values: Array) -> int:
    """How many differ from the median of those above 0."""
    return int(np.sum(np.abs(values / np.median(values[values > 0]) - 1) > NEARLY_EQUAL))


def _orthonormal(rows: Array, decomposed: tuple[Array, Array] | None = None) -> Array:
    """Orthonormal columns with the span of the rows' own."""
    spectrum, basis = decomposed or eigen_decompose(rows)
    kept = spectrum > 0
    return np.asarray(rows @ (basis[:, kept] / np.sqrt(len(rows) * spectrum[kept])))


def _weighted(rows: Array, weights: Array) -> Array:
    squares = np.vecdot(rows, rows)
    return np.asarray(rows * np.sqrt(weights * squares.sum() / (weights @ squares))[:, None])
