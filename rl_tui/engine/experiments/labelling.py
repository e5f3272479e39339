"""How a case's samples get their ±1 labels, and the draw of one labelled training set."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import GaussianModel, Pool
from rl_tui.engine.experiments.base import Case

SPLIT_FORMS = "even/odd, 3/8, 0,1,2/rest or cat/dog"


@dataclass(frozen=True)
class TrainingSet:
    X: Array
    y: Array
    rows: NDArray[np.intp] | None  # the rows of the pool that were drawn


def draw(case: Case[Any], n: int, repetition: int, noise: float = 0.0) -> TrainingSet:
    """Draw n labelled samples. Levels of noise share the samples, and their flips are nested."""
    sampling, labelling = case.rng(n, repetition).spawn(2)
    rows = None
    if isinstance(case.data, GaussianModel):
        sample = case.data.draw(sampling, n)
        X, classes = sample.X, sample.classes
    else:
        rows = np.sort(sampling.choice(usable_rows(case), n, replace=False))
        X = np.asarray(case.data.rows[rows])
        classes = np.zeros(n, int) if case.data.labels is None else case.data.labels[rows]
    y = np.where(labelling.random(n) < plus_chances(case)[classes], 1.0, -1.0)
    return TrainingSet(X, np.where(labelling.random(n) < noise, -y, y), rows)


def plus_chances(case: Case[Any], noise: float = 0.0) -> Array:
    """π_c for each class or cluster; NaN for those that the split leaves out."""
    names = class_names(case.data)
    if case.source.labels == "random":
        return np.full(max(len(names), 1), 0.5)
    if (
        isinstance(case.data, GaussianModel)
        and case.data.plus is not None
        and not case.source.classes
    ):
        plus = np.asarray(case.data.plus, dtype=float)
    elif isinstance(case.data, Pool) and len(names) == 2 and not case.source.classes:
        plus = np.array([0.0, 1.0])  # classes are sorted, so a file's −1/+1 or 0/1 keep their sense
    else:
        plus = split_classes(case.source.classes, names)
    if isinstance(case.data, GaussianModel) and np.isnan(plus).any():
        raise InputError("a model's split must place every cluster, as 0/rest does", "classes")
    return plus * (1 - noise) + (1 - plus) * noise


def usable_rows(case: Case[Any]) -> NDArray[np.intp]:
    """The rows of a pool that belong to a class of the split."""
    assert isinstance(case.data, Pool)
    plus = plus_chances(case)
    if case.data.labels is None:
        return np.arange(case.data.size)
    return np.flatnonzero(~np.isnan(plus[case.data.labels]))


@lru_cache(maxsize=1)  # asked for each point in turn
def usable_count(case: Case[Any]) -> int:
    return len(usable_rows(case))


def describe_split(case: Case[Any]) -> str:
    pairs = list(zip(class_names(case.data), plus_chances(case), strict=True))
    if any(0 < plus < 1 for _, plus in pairs):
        return "the model's label probabilities"
    first, second = (", ".join(name for name, plus in pairs if plus == side) for side in (1, 0))
    return f"+1 for {first} and −1 for {second}"


def class_names(data: GaussianModel | Pool) -> list[str]:
    if isinstance(data, GaussianModel):
        return [str(c) for c in range(len(data.weights))]
    return [] if data.labels is None else list(data.class_names)


def split_classes(split: str, names: Sequence[str]) -> Array:
    """1 for the classes on the split's first side, 0 for the second's, NaN for the others."""
    if len(names) < 2:
        raise InputError("class labels need data with two classes or more; use random", "labels")
    if not split:
        if not all(name.isdigit() for name in names):
            known = ", ".join(names[:20])
            raise InputError(f"say which of {known} to tell apart, as in {SPLIT_FORMS}", "classes")
        split = "even/odd"
    sides = split_sides(split)
    first, second = ({c for word in side for c in find_classes(word, names)} for side in sides)
    everything = set(range(len(names)))
    first = everything - second if sides[0] == ["rest"] else first
    second = everything - first if sides[1] == ["rest"] else second
    if shared := first & second:
        raise InputError(f"class {names[min(shared)]!r} is on both sides of {split!r}", "classes")
    if not (first and second):
        raise InputError(f"one side of {split!r} has no class", "classes")
    return np.array(
        [1.0 if c in first else 0.0 if c in second else np.nan for c in sorted(everything)]
    )


def split_sides(split: str) -> list[list[str]]:
    """The words on the two sides of a split. Two words with no divider are one a side."""
    sides = re.split(r"[/:]|[\s-](?:vs\.?|against)[\s-]|(?<=even)-(?=odd)|(?<=odd)-(?=even)", split)
    words = [[word.strip() for word in side.split(",") if word.strip()] for side in sides]
    if len(words) == 1 and len(words[0]) == 2:
        words = [[word] for word in words[0]]
    if len(words) != 2 or not all(words):
        raise InputError(f"{split!r} is no split in two; write {SPLIT_FORMS}", "classes")
    return words


def find_classes(word: str, names: Sequence[str]) -> list[int]:
    """The classes that a word means: a name, a number, a range such as 0-4, even or odd."""
    for spelling in (str, str.lower):
        if matches := [c for c, name in enumerate(names) if spelling(name) == spelling(word)]:
            return matches
    # Classes named by numbers go by those numbers, and any others by their position.
    numbered = all(name.isdigit() for name in names)
    numbers = [int(name) for name in names] if numbered else list(range(len(names)))
    if word == "rest":
        return []
    if word in ("even", "odd"):
        return [c for c, number in enumerate(numbers) if number % 2 == (word == "odd")]
    if span := re.fullmatch(r"(\d+)(?:-(\d+))?", word):
        low, high = int(span[1]), int(span[2] or span[1])
        if low in numbers and high in numbers:
            return [c for c, number in enumerate(numbers) if low <= number <= high]
    raise InputError(unknown("class", word, names), "classes")
