"""How far a pool's rows are independent: its groups, and the copies that cross them."""

from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case
from rl_tui.engine.data.copies.sets import MANY, find_copies
from rl_tui.engine.evaluation import Split
from rl_tui.engine.labels import LABELS

# Without its largest group, a fit to the rest must still stand for a fit to the whole pool.
LARGEST_GROUP = 0.25


def repeat_facts(case: Case) -> dict[str, Any]:
    """Of the rows that real labels use."""
    labels = LABELS[case.source.labels]
    if not case.has_rows or labels.metric == "train_loss":
        return {}
    pool, split = case.pool, labels.split(case)
    facts: dict[str, Any] = {}
    if pool.groups is not None:
        facts["groups"] = _count(
            split, "group_column" if case.source.group_column else "duplicates"
        )
    elif pool.repeating_ids and not pool.test:
        facts["repeating_ids"] = pool.repeating_ids
    if pool.test:
        if (seen := _test_copies(pool.rows, pool.test.rows)) >= MANY * len(pool.test.rows):
            facts["test_copies"] = seen
    elif case.source.duplicates != "group" and split.copies_cross:
        facts["copies"] = {"exact": pool.copies.exact, "near": pool.copies.near}
    return facts


def _count(split: Split, option: str) -> int:
    sizes = np.bincount(split.units)
    if sizes.max() > LARGEST_GROUP * split.size:
        raise InputError(
            f"the largest of the {len(sizes):,} groups holds {sizes.max():,} of the"
            f" {split.size:,} rows. To test on other groups, none may hold over"
            f" {LARGEST_GROUP:.0%}",
            option,
        )
    return len(sizes)


def _test_copies(training: Array, test: Array) -> int:
    """The test rows that have a copy among the training rows."""
    sets = find_copies(np.concatenate([training, test])).sets
    return int(np.isin(sets[len(training) :], sets[: len(training)]).sum())
