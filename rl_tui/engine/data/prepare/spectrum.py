"""The eigenvalues of XᵀX/N, with small ones told apart from zeros."""

from collections.abc import Callable

import numpy as np

from rl_tui.engine.core.block_rows import BlockRows
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.rank import RESOLVED, rounding
from rl_tui.engine.core.types import Array
from rl_tui.engine.data.cache.digests import blocks

Recast = Callable[[Array], Array]


def _unwatched(done: int, total: int) -> None:
    pass


def eigen_decompose(
    rows: Array | BlockRows,
    progress: Callable[[int, int], None] = _unwatched,
    recast: Recast = np.asarray,
) -> tuple[Array, Array]:
    """The ascending spectrum of the recast rows, and its basis. Null directions get exactly 0.

    Squaring X buries singular values below 1e-8 in rounding. So when some are that small, the
    rows are projected on the small directions and measured again, away from the large ones.
    """
    moment = _second_moment(rows, recast, None, progress)
    if not np.isfinite(moment).all() or (moment.max() < 1e-200 and rows[:].any()):
        raise InputError("the values are too large or too small to square. Rescale them.", "data")
    spectrum, basis = np.linalg.eigh(moment)
    del moment
    if spectrum[-1] <= 0:
        raise InputError("after preprocessing, every feature of every sample is 0.", "data")
    null_below = spectrum[-1] * rounding(*rows.shape) ** 2
    count = len(spectrum)
    while null_below < spectrum[count - 1] > spectrum[0] / RESOLVED:
        # A wide margin, since a kept direction leaks into these in inverse proportion to its size.
        count = int(np.searchsorted(spectrum[:count], 1e-5 * spectrum[count - 1]))
        small = basis[:, :count]
        spectrum[:count], rotation = np.linalg.eigh(_second_moment(rows, recast, small, progress))
        basis[:, :count] = small @ rotation
    spectrum[spectrum <= null_below] = 0.0
    spectrum[: max(0, rows.shape[1] - rows.shape[0])] = 0.0
    # Only rounding can have swapped two neighbours.
    return np.sort(spectrum), basis


def rank_in_own_units(rows: Array) -> int:
    """The rank once every column has the same scale."""
    norms = np.sqrt(np.einsum("ij,ij->j", rows, rows))
    norms[norms == 0] = 1.0
    spectrum, _ = eigen_decompose(rows, _unwatched, lambda block: block / norms)
    return int(np.count_nonzero(spectrum))


def centred_spectrum(rows: Array) -> tuple[Array, Array, Array]:
    """The rows' mean, and the spectrum and basis of their covariance."""
    # Measured from the first row, a constant column centres to exactly 0.
    first = np.array(rows[0])
    shift = sum((rows[block] - first).sum(axis=0) for block in blocks(*rows.shape)) / len(rows)
    return first + shift, *eigen_decompose(rows, _unwatched, lambda block: block - first - shift)


def _second_moment(
    rows: Array | BlockRows,
    recast: Recast,
    onto: Array | None,
    progress: Callable[[int, int], None],
) -> Array:
    width = rows.shape[1] if onto is None else onto.shape[1]
    total = np.zeros((width, width))
    # Tall blocks, or adding up p × p matrices would cost more than computing them.
    for block in blocks(len(rows), min(rows.shape[1], 1024)):
        part = recast(rows[block])
        part = part if onto is None else part @ onto
        with np.errstate(over="ignore", invalid="ignore"):
            total += part.T @ part
        progress(block.stop, len(rows))
    total /= len(rows)
    return total
