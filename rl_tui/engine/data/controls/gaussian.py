"""Gaussian rows with exactly the moments of given rows.

They are drawn from the Gaussian law *given* those moments. Rows that are Gaussian already thus keep
their law, where independent draws would turn the moments' sampling noise into a signal.
"""

import numpy as np

from rl_tui.engine.core.rank import without_nulls
from rl_tui.engine.core.types import Array


def gaussian_rows(rows: Array, rng: np.random.Generator, targets: Array | None = None) -> Array:
    """They keep the mean and the covariance, and any covariance with the targets."""
    kept = _kept_directions(len(rows), targets)
    twin = np.array(rows)
    varying = np.flatnonzero((twin != twin[0]).any(axis=0))
    rest = twin[:, varying] - twin[0, varying]
    # In their own units, small columns are not lost in the rounding of large ones.
    units = np.linalg.norm(rest, axis=0)
    rest -= kept @ (kept.T @ rest)
    spreads, axes = _principal_axes(rest / units, most=len(rows) - kept.shape[1])
    # The axes enter twice, so that the signs which a library gives them do not change the draw.
    noise = rng.standard_normal(rest.shape) @ axes.T
    noise -= kept @ (kept.T @ noise)
    variances, turn = np.linalg.eigh(noise.T @ noise)
    whitening = turn / np.sqrt(variances) @ turn.T
    twin[:, varying] += noise @ (whitening * spreads @ axes * units) - rest
    return twin


def _kept_directions(count: int, targets: Array | None) -> Array:
    """Orthonormal columns over the rows: the constant, and the targets if they vary."""
    columns = [np.ones(count)]
    if targets is not None and np.ptp(targets):
        columns.append(targets - targets.mean())
    return np.linalg.qr(np.column_stack(columns)).Q


def _principal_axes(rows: Array, most: int) -> tuple[Array, Array]:
    """The singular values that are more than rounding, and their axes as rows."""
    _, spreads, axes = np.linalg.svd(np.linalg.qr(rows, mode="r"), full_matrices=False)
    rank = min(most, np.count_nonzero(without_nulls(spreads**2, *rows.shape)))
    return spreads[:rank], axes[:rank]
