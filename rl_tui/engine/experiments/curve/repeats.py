"""How far a pool's rows are independent: its groups, and the copies that cross them."""

from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import Case, Pool
from rl_tui.engine.data.copies.sets import MANY, Copies
from rl_tui.engine.labels import LABELS
from rl_tui.engine.labels.truth import Rows

# Without its largest group, a fit to the rest must still stand for a fit to the whole pool.
LARGEST_GROUP = 0.25


def repeat_facts(case: Case) -> dict[str, Any]:
    """Of the rows that real labels use."""
    labels, pool = LABELS[case.source.labels], case.data
    if not isinstance(pool, Pool) or labels.metric == "train_loss":
        return {}
    usable = labels.usable_rows(case, pool)
    facts: dict[str, Any] = {"independent": len(usable)}
    groups = usable if pool.groups is None else pool.groups[usable]
    if pool.groups is not None:
        facts = _group_facts(groups, "group_column" if case.source.group_column else "duplicates")
    elif pool.repeating_ids:
        facts["repeating_ids"] = pool.repeating_ids
    if case.source.duplicates != "group" and _cross(pool.copies, usable, groups):
        facts["copies"] = {"exact": pool.copies.exact, "near": pool.copies.near}
    return facts


def _group_facts(groups: Rows, option: str) -> dict[str, Any]:
    sizes = np.unique(groups, return_counts=True)[1]
    if sizes.max() > LARGEST_GROUP * len(groups):
        raise InputError(
            f"the largest of the {len(sizes):,} groups holds {sizes.max():,} of the"
            f" {len(groups):,} rows. To test on other groups, none may hold over"
            f" {LARGEST_GROUP:.0%}",
            option,
        )
    # Kish's effective count: that of equal groups whose mean would be as uncertain.
    return {"groups": len(sizes), "independent": len(groups) ** 2 / float(sizes @ sizes)}


def _cross(copies: Copies, usable: Rows, groups: Rows) -> bool:
    """Whether many rows have a copy outside their own group."""
    sets = copies.sets[usable]
    groups_in_set = np.bincount(np.unique([sets, groups], axis=1)[0])
    return bool(np.mean(groups_in_set[sets] > 1) >= MANY)
