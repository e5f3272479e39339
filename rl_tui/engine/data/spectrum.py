"""The eigenvalues of XᵀX/N, with small ones told apart from zeros."""

from collections.abc import Callable

import numpy as np

from rl_tui.engine.data.digests import blocks
from rl_tui.engine.errors import InputError
from rl_tui.engine.types import Array

# eigh errs by about 1e-16 of the largest eigenvalue, so those above this share have six digits.
_RESOLVED = 1e-10
# Singular values below this share of the largest are zeros, as are those that numpy calls so.
_NULL = 1e-12


def eigen_decompose(rows: Array, progress: Callable[[int, int], None]) -> tuple[Array, Array]:
    """The ascending spectrum and its basis. Null directions get exactly 0.

    Squaring X buries singular values below 1e-8 in rounding. So when some are that small, the
    rows are projected on the small directions and measured again, away from the large ones.
    """
    moment = _second_moment(rows, None, progress)
    if not np.isfinite(moment).all() or (moment.max() < 1e-200 and rows.any()):
        raise InputError("the values are too large or too small to square. Rescale them.", "data")
    spectrum, basis = np.linalg.eigh(moment)
    del moment
    if spectrum[-1] <= 0:
        raise InputError("after preprocessing, every feature of every sample is 0.", "data")
    null_below = spectrum[-1] * max(_NULL, max(rows.shape) * np.finfo(float).eps) ** 2
    count = len(spectrum)
    while null_below < spectrum[count - 1] > spectrum[0] / _RESOLVED:
        # A wide margin, since a kept direction leaks into these in inverse proportion to its size.
        count = int(np.searchsorted(spectrum[:count], 1e-5 * spectrum[count - 1]))
        small = basis[:, :count]
        spectrum[:count], rotation = np.linalg.eigh(_second_moment(rows, small, progress))
        basis[:, :count] = small @ rotation
    spectrum[spectrum <= null_below] = 0.0
    spectrum[: max(0, rows.shape[1] - rows.shape[0])] = 0.0
    # Only rounding can have swapped two neighbours.
    return np.sort(spectrum), basis


def _second_moment(rows: Array, onto: Array | None, progress: Callable[[int, int], None]) -> Array:
    width = rows.shape[1] if onto is None else onto.shape[1]
    total = np.zeros((width, width))
    # Tall blocks, or adding up p × p matrices would cost more than computing them.
    for block in blocks(len(rows), min(rows.shape[1], 1024)):
        part = np.asarray(rows[block]) if onto is None else rows[block] @ onto
        with np.errstate(over="ignore", invalid="ignore"):
            total += part.T @ part
        progress(block.stop, len(rows))
    total /= len(rows)
    return total
