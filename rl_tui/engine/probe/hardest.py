"""The rows that fits get wrong most often."""

from collections.abc import Sequence

import numpy as np

from rl_tui.engine.core.packing import unpack_singles
from rl_tui.engine.core.results import Result
from rl_tui.engine.report.per_row import labelled_chances, stored_chances
from rl_tui.engine.report.summary import Row

HARDEST_ROWS = 10
LEAST_CHANCE = 0.01


def hardest_rows(points: Sequence[tuple[Result, bool]], facts: Row) -> list[Row]:
    """`points` ascend in n, each with whether the fits carry it.

    With the whole pool drawn, every chance is 0 or 1. The smaller n tell the rows apart, and
    then the margin at the largest.
    """
    tables = [x for x in (stored_chances(*point) for point in points) if x is not None]
    if not tables or "rows" not in facts:
        return []
    chances = np.ma.masked_invalid(tables).mean(axis=0).filled(0.0).round(5)
    packed = points[-1][0].get("details", {}).get("measured", {}).get("row_margins")
    margins = unpack_singles(packed) if packed else np.zeros(len(chances))
    rows, first = list(labelled_chances(facts, chances)), np.lexsort((margins, -chances))
    return [rows[i] for i in first[:HARDEST_ROWS] if chances[i] >= LEAST_CHANCE]
