"""Fits to draws of one size, tested on the rows that they did not see."""

import math

from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Case
from rl_tui.engine.experiments.curve.held_out.large_pool import LargePoolTester
from rl_tui.engine.experiments.curve.held_out.pool import PoolTester
from rl_tui.engine.experiments.curve.held_out.tester import Path, Tested, Tester
from rl_tui.engine.labels import LABELS, reads_in_blocks, shape_of

__all__ = ["Path", "PoolTester", "Tested", "Tester", "tester_for"]


def tester_for(case: Case, at: Point, most_rows: float = math.inf) -> Tester:
    """With `most_rows`, it serves to choose λ, and tests on a fixed sample of a larger pool."""
    if (evaluation := LABELS[case.source.labels].evaluation(case, at)) is None:
        return Tester(case, at)
    if most_rows < math.inf:
        evaluation = evaluation.for_choosing_lam()
    kind = LargePoolTester if reads_in_blocks(case.source, shape_of(case)) else PoolTester
    return kind(case, at, evaluation, most_rows)
