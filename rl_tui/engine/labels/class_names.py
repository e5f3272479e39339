"""What the names of a file's classes suggest: amounts, or a mark for unlabelled rows."""

import math
from collections.abc import Sequence

# Up to this many whole numbers are classes, and raise no doubt.
FEW_CLASSES = 20


def as_number(name: str) -> float | None:
    try:
        number = float(name.replace("−", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def as_numbers(names: Sequence[str]) -> list[float]:
    """Empty unless each name is a number of its own: 250.0 beside 250.00 are codes."""
    numbers = [number for number in map(as_number, names) if number is not None]
    return numbers if len(set(numbers)) == len(names) else []


def are_decimals(names: Sequence[str]) -> bool:
    """Two values are two classes, however they are spelt."""
    return len(names) > 2 and not all(number.is_integer() for number in as_numbers(names))


def may_be_amounts(names: Sequence[str]) -> bool:
    """Many numbers, which are not simply a count from 0 or 1."""
    numbers = as_numbers(names)
    return len(numbers) > FEW_CLASSES and not -1 <= min(numbers) <= max(numbers) <= len(numbers)


def doubts_about(names: Sequence[str]) -> list[str]:
    """What to tell a user who takes these as classes."""
    numbers = sorted(as_numbers(names))
    if are_decimals(names) or may_be_amounts(names):
        return [
            f"the labels are {len(names):,} numbers from {numbers[0]:g} to {numbers[-1]:g}, and"
            " each is taken as a class. If they are amounts, pass --labels target"
        ]
    if len(numbers) > 2 and numbers[0] == -1:
        return [
            "the class -1 may mark rows that have no label, but it is learnt like any other."
            f" To leave it out, pass --classes {numbers[1]:.0f}-{numbers[-1]:.0f}"
        ]
    return []
