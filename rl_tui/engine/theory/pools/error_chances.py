"""Each row's chance of error among many classes, from samples of its Gaussian scores.

See docs/theory.md: Many classes on a pool.
"""

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.linalg import Matrix, row_blocks
from rl_tui.engine.core.types import Array

# A class that trails by more standard deviations than this never wins.
REACH = 5
BLOCK_ROWS = 128


def chances_of_error(
    m: Array, d: Matrix, labels: NDArray[np.int64], V: Array, blends: int
) -> Array:
    """Unseen, and in training, where a row's own class gains V. `d` holds N×K×R samples of ω − m.

    A blend of the samples with weights of norm 1 is another sample, and costs little.
    """
    N, _, count = d.shape
    own = np.arange(N), labels
    d, gaps = d - d[own][:, None], (m - m[own][:, None]).astype(d.dtype)
    may_win = -gaps <= np.sqrt(np.vecdot(d, d)) * min(1.0, REACH / count**0.5)
    may_win[own], gaps[own] = False, -np.inf
    rivals = may_win.sum(axis=1)
    weights = np.random.default_rng(1).standard_normal((count, blends))
    weights = (weights / np.linalg.norm(weights, axis=0)).astype(d.dtype)
    weights = np.hstack([weights, -weights])
    errors, contested = np.zeros((2, N)), np.argsort(rivals)[np.count_nonzero(rivals == 0) :]
    for rows in (contested[block] for block in row_blocks(len(contested), BLOCK_ROWS)):
        classes = np.argsort(~may_win[rows], axis=1, kind="stable")[:, : rivals[rows[-1]]].T
        leads = (d[rows, classes].reshape(-1, count) @ weights).reshape(-1, len(rows), 2 * blends)
        leads += gaps[rows, classes][:, :, None]
        lead = leads.max(axis=0)
        errors[:, rows] = np.mean(lead >= 0, axis=1), np.mean(lead >= V[rows, None], axis=1)
    return errors
