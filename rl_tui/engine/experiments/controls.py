"""What a control means for a source's labels: which twin it asks for, and where there is none."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Source
from rl_tui.engine.core.results import NO_CONTROL
from rl_tui.engine.data import Case, Pool, content_key
from rl_tui.engine.data.controls.rescaling import count_unequal, leverages
from rl_tui.engine.data.controls.twins import EQUAL_LEVERAGE, EQUAL_NORM, GAUSSIAN, Twin
from rl_tui.engine.labels import LABELS

# The mean and the covariance of fewer rows than this leave nothing to draw.
FEWEST_IN_A_GAUSSIAN = 3


def why_no_twin(source: Source, control: str, grouped: bool = False) -> str | None:
    if control == NO_CONTROL:
        return None
    if getattr(source, "probe", False):
        return "a probe answers for your own rows, and a twin's are others; use `rl-tui run`"
    if source.test:
        return "a twin has no test rows of its own, and the test file's are unlike its rows"
    if control == GAUSSIAN and grouped:
        return (
            "Gaussian rows are unrelated to each other, so they cannot stand for rows in groups;"
            f" {EQUAL_NORM} and {EQUAL_LEVERAGE} keep the groups"
        )
    return None


def controlled_cases(
    case: Case, controls: Sequence[str], load: Callable[[Twin], Pool | None]
) -> list[Case]:
    """One for each control, but for any whose twin `load` does not give."""
    twins = {each: _twin_of(case, each) for each in controls if each != NO_CONTROL}
    cases = []
    for control in controls:
        if control == NO_CONTROL:
            cases.append(case)
        elif (pool := load(twins[control])) is not None:
            cases.append(replace(case, data=pool, control=control, original=case))
    return cases


def twin_facts(case: Case) -> dict[str, Any]:
    """They replace or add to those of any pool. Its fingerprint is that of the user's data."""
    if case.original is None:
        return {}
    facts: dict[str, Any] = {"fingerprint": content_key(case.original.data)}
    return facts | _spreads(case.pool, case.control, _used(case).tobytes())


def twin_notices(case: Case) -> Iterator[str]:
    used = _used(case) if case.original else np.empty(0, int)
    if unequal := twin_facts(case).get("unequalised"):
        why = "they are 0"
        if case.control == EQUAL_LEVERAGE:
            why = "they would have to be rescaled too far"
        some = f"{unequal:,} of {len(used):,} rows"
        yield f"its {case.control} twin leaves {some} unequal, since {why}"
    if case.control == GAUSSIAN and _goes_by_class(case):
        sizes = np.bincount(np.asarray(case.pool.labels)[used])
        if same := int(sizes[sizes < FEWEST_IN_A_GAUSSIAN].sum()):
            yield f"its {GAUSSIAN} twin keeps {same:,} of its rows, whose classes have only 1 or 2"


def _twin_of(case: Case, control: str) -> Twin:
    source, pool, labels = case.source, case.pool, LABELS[case.source.labels]
    if reason := why_no_twin(source, control, pool.groups is not None):
        raise InputError(reason, "control")
    twin = Twin(pool, control, f"the {control} twin of {source.name}", _used(case))
    # Centring costs one rank, and leaves the leverages equal.
    if control == EQUAL_LEVERAGE and pool.rank >= len(twin.used) - 1:
        raise InputError(
            f"{len(twin.used):,} rows in {pool.rank:,} dimensions each have a direction to"
            f" themselves, so no rescaling changes their leverage; {EQUAL_NORM} applies",
            "control",
        )
    if control != GAUSSIAN:
        return twin
    targets = None if labels.has_teacher else labels.row_targets(case, {})
    return replace(twin, seed=source.seed, by_class=_goes_by_class(case), targets=targets)


def _goes_by_class(case: Case) -> bool:
    """Coin flips ignore the classes, and a teacher labels the twin's rows anew."""
    labels = LABELS[case.source.labels]
    ignores_them = labels.are_coin_flips({}) or labels.has_teacher or labels.output == "number"
    return case.pool.labels is not None and not ignores_them


def _used(case: Case) -> np.ndarray:
    return LABELS[case.source.labels].split(case).usable


@lru_cache(maxsize=8)  # the app asks at each change of the form
def _spreads(twin: Pool, control: str, used: bytes) -> dict[str, Any]:
    """Over all the rows that were replaced, and no others."""
    chosen = np.frombuffer(used, np.intp)
    whole = len(chosen) == twin.size
    rows = twin.rows if whole else twin.rows[chosen]
    norms = np.vecdot(rows, rows)
    hat = leverages(rows, (twin.spectrum, twin.basis) if whole else None)
    facts: dict[str, Any] = {
        "norm_spread": float(norms.std() / norms.mean()),
        "leverage_spread": float(hat.std() / hat.mean()),
    }
    if control != GAUSSIAN:
        facts["unequalised"] = count_unequal(norms if control == EQUAL_NORM else hat)
    return facts
