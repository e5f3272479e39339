"""Where the theory for whole groups can stand in for fits.

`units` holds each row's group, counted from 0. See docs/theory.md: Groups.
"""

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.reasons import FEWEST_IN_A_CLASS, Reason

Units = NDArray[np.intp]

MOST_TILT = 0.01
# The count of groups in a draw must be this many of its standard deviations from the rank.
PEAK_DEVIATIONS = 2


def group_weakness(
    units: Units, n: float, rank: int, classes: Units | None = None
) -> Reason | None:
    """Of draws of n rows. A real target has no `classes`."""
    if n >= len(units):
        return None
    if n / len(units) * effective_groups(units, classes) < FEWEST_IN_A_CLASS:
        return Reason.FEW_GROUPS
    if tilt(units, n) > MOST_TILT:
        return Reason.UNEVEN_GROUPS
    return Reason.GROUP_PEAK if _is_near_peak(units, n, rank) else None


def effective_groups(units: Units, classes: Units | None = None) -> float:
    """Kish's count of the groups; given the classes, that of the class which has the fewest."""
    classes = np.zeros_like(units) if classes is None else classes
    cells, sizes = np.unique(classes * len(units) + units, return_counts=True)
    rows, squares = (np.bincount(cells // len(units), sizes**power) for power in (1, 2))
    return float(np.min(rows[rows > 0] ** 2 / squares[rows > 0]))


def tilt(units: Units, n: float) -> float:
    """The share of the test's weight that draws of n rows move from large groups to small ones.

    A group is tested if n rows come before it, which is the less likely the larger it is.
    """
    N, sizes = len(units), np.bincount(units)
    tested = sizes * np.maximum(N - n - sizes + 1, 0) / (N - sizes + 1)
    return float(np.abs(tested / tested.sum() - sizes / N).sum() / 2) if tested.any() else 1.0


def _is_near_peak(units: Units, n: float, rank: int) -> bool:
    """Whether some draws hold as many groups as the rows have directions.

    Groups of copies interpolate there, and the theory misses how the count of groups varies.
    """
    s, sizes = n / len(units), np.bincount(units)
    deviation = np.sqrt(s * (1 - s) * len(sizes)) * sizes.std() / sizes.mean()
    cut_group = 1
    return bool(abs(s * len(sizes) - rank) <= PEAK_DEVIATIONS * deviation + cut_group)
