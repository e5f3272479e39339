"""A test file's labels, matched to the pool's by their names."""

from typing import TYPE_CHECKING

import numpy as np

from rl_tui.engine.core.errors import InputError, quoted
from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Case
from rl_tui.engine.evaluation import Truth
from rl_tui.engine.evaluation.splits import TestFile
from rl_tui.engine.evaluation.truth import RealTargets, Rows, SeveralClasses, TwoClasses
from rl_tui.engine.labels.class_names import as_number, as_numbers

if TYPE_CHECKING:
    from rl_tui.engine.labels.base import Labels

MOST_NAMED = 5


def tested_file(labels: "Labels", case: Case, at: Point) -> tuple[TestFile, Truth] | None:
    """The rows whose class the labels use, and what is true of them."""
    if (test := case.pool.test) is None:
        return None
    if labels.output == "number":
        return TestFile(test.rows, np.arange(len(test.rows))), _targets(case)
    classes = _in_the_pool(case)[test.labels]
    if (codes := labels.class_codes(case)) is not None:
        usable = np.flatnonzero((classes >= 0) & (codes[classes] >= 0))
        truth: Truth = SeveralClasses(codes[classes[usable]], codes.max() + 1, are_logits(at))
    else:
        plus = labels.class_chances(case, at)
        assert plus is not None  # only the data's own labels take a test file
        usable = np.flatnonzero((classes >= 0) & ~np.isnan(plus[classes]))
        truth = TwoClasses(plus[classes[usable]])
    if not len(usable):
        raise InputError(f"{test.origin} has no row of the classes that are learnt", "test")
    return TestFile(test.rows, usable), truth


def are_logits(at: Point) -> bool:
    return at.get("loss") == "logistic"


def _targets(case: Case) -> RealTargets:
    test = case.pool.test
    assert test is not None
    for name in (each for each in test.class_names if as_number(each) is None):
        raise InputError(f"targets must be numbers, and {test.origin} has {quoted(name)}", "test")
    return RealTargets(np.array([as_number(each) for each in test.class_names])[test.labels], 0.0)


def _in_the_pool(case: Case) -> Rows:
    """For each of the test file's classes, the pool's of that name; −1 for one that is left out."""
    pool, test = case.pool, case.pool.test
    assert test is not None
    known: dict[object, int] = {}
    for names in (pool.class_aliases, pool.class_names):
        known |= {key: c for keys in (as_numbers(names), names) for c, key in enumerate(keys)}
    by_number = bool(as_numbers(test.class_names))
    found = [
        known.get(x, known.get(as_number(x), -1) if by_number else -1) for x in test.class_names
    ]
    unknown = [name for name, c in zip(test.class_names, found, strict=True) if c < 0]
    # Classes that are listed one by one leave out all others, here as in the pool.
    words = {word.strip() for side in case.source.classes.split("/") for word in side.split(",")}
    if unknown and not words <= {*pool.class_names, *pool.class_aliases}:
        theirs, ours = (", ".join(map(quoted, x[:MOST_NAMED])) for x in (unknown, pool.class_names))
        raise InputError(
            f"{test.origin}: {len(unknown):,} of its classes are not among the training rows':"
            f" {theirs}. Those have {len(pool.class_names):,}, such as {ours}. Spell them alike,"
            " or list those to use with --classes",
            "test",
        )
    return np.array(found)
