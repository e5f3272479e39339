"""Splits of a data set's classes in two, as people write them."""

import re
from collections.abc import Sequence

import numpy as np

from rl_tui.engine.core.errors import InputError, quoted, unknown
from rl_tui.engine.core.types import Array
from rl_tui.engine.labels.class_names import as_number, as_numbers

SPLIT_FORMS = "even/odd, 3/8, 0,1,2/rest or cat/dog"


def split_classes(split: str, names: Sequence[str], aliases: Sequence[str] = ()) -> Array:
    """1 for the classes on the split's first side, 0 for the second's, NaN for the others."""
    if len(names) < 2:
        raise InputError("class labels need data with two classes or more; use random", "labels")
    if not split:
        if not all(name.isdigit() for name in aliases or names):
            known = ", ".join(name[:30] for name in names[:20])
            raise InputError(
                f"the data has {len(names)} classes ({known}): use --labels multiclass for all,"
                f" or choose two sides with --classes, as in {names[0]}/rest",
                "classes",
            )
        split = "even/odd"
    sides = split_sides(split)
    first, second = (
        {c for word in side for c in find_classes(word, names, aliases)} for side in sides
    )
    everything = set(range(len(names)))
    first = everything - second if sides[0] == ["rest"] else first
    second = everything - first if sides[1] == ["rest"] else second
    if shared := first & second:
        raise InputError(
            f"class {names[min(shared)]!r} is on both sides of {quoted(split)}", "classes"
        )
    if not (first and second):
        raise InputError(f"one side of {quoted(split)} has no class", "classes")
    return np.array(
        [1.0 if c in first else 0.0 if c in second else np.nan for c in sorted(everything)]
    )


def listed_classes(listed: str, names: Sequence[str], aliases: Sequence[str] = ()) -> list[int]:
    """The classes of a comma list, in the data's order; or all of them."""
    words = filter(None, (word.strip() for word in listed.split(",")))
    chosen = sorted({c for word in words for c in find_classes(word, names, aliases)})
    if len(chosen or names) < 2:
        hint = "" if listed else ". For data with none, give --labels teacher"
        raise InputError(
            f"there must be two classes or more{hint}", "classes" if listed else "labels"
        )
    return chosen or list(range(len(names)))


def split_sides(split: str) -> list[list[str]]:
    """The words on the two sides of a split. Two words with no divider are one a side."""
    sides = re.split(r"[/:]|[\s-](?:vs\.?|against)[\s-]|(?<=even)-(?=odd)|(?<=odd)-(?=even)", split)
    words = [[word.strip() for word in side.split(",") if word.strip()] for side in sides]
    if len(words) == 1 and len(words[0]) == 2:
        words = [[word] for word in words[0]]
    if len(words) != 2 or not all(words):
        many = "; or, for more classes, use --labels multiclass" if len(words) == 1 else ""
        raise InputError(
            f"{quoted(split)} is no split in two; write {SPLIT_FORMS}{many}", "classes"
        )
    return words


def find_classes(word: str, names: Sequence[str], aliases: Sequence[str] = ()) -> list[int]:
    """The classes that a word means: a name, a number, a range such as 0-4, even or odd."""
    for spelling in (str, str.lower):
        if matches := [c for c, name in enumerate(names) if spelling(name) == spelling(word)]:
            return matches
    if aliases:
        return find_classes(word, aliases)
    values = as_numbers(names)
    if (value := as_number(word)) in values:  # a file's +1 or 1.0 is read as the class 1
        return [values.index(value)]
    # Classes named by numbers go by those numbers, and any others by their position.
    numbered = all(name.isdigit() for name in names)
    numbers = [int(name) for name in names] if numbered else list(range(len(names)))
    if word == "rest":
        return []
    if word in ("even", "odd"):
        return [c for c, number in enumerate(numbers) if number % 2 == (word == "odd")]
    if span := re.fullmatch(r"(\d+)(?:-(\d+))?", word):
        low, high = int(span[1]), int(span[2] or span[1])
        for scale in (values, numbers):
            if low in scale and high in scale:
                return [c for c, number in enumerate(scale) if low <= number <= high]
    raise InputError(unknown("class", word, names[:50]), "classes")
