"""Option values as people write them: numbers, LISTs and names, from flags, TOML or Python."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

from rl_tui.engine.core.errors import quoted, unknown

LONGEST_LIST = 10_000
LIST_FORMS = "a,b,c or start:stop:count or start:stop:count:log"


def number(
    low: float = -math.inf, high: float = math.inf, *, exclusive: bool = False, whole: bool = False
) -> Callable[[Any], Any]:
    """A parser of one finite number between `low` and `high`."""
    allowed = _describe(low, high, exclusive, whole)

    def parse(given: Any) -> float:
        value = _to_float(given)
        inside = low < value < high if exclusive else low <= value <= high
        if not (math.isfinite(value) and inside) or (whole and value != int(value)):
            raise ValueError(f"must be {allowed}, not {_show(given)}")
        if whole:
            # Not through the float, which would merge large seeds.
            return int(given) if str(given).strip().isdigit() else int(value)
        return value + 0.0  # −0 is 0

    return parse


def numbers(
    low: float = -math.inf,
    high: float = math.inf,
    *,
    exclusive: bool = False,
    whole: bool = False,
    words: Sequence[str] = (),
) -> Callable[[Any], tuple[Any, ...]]:
    """A parser of a LIST of numbers, in which `words` may stand too. Repeats count once."""
    parse_number = number(low, high, exclusive=exclusive, whole=whole)

    def parse_item(item: Any) -> Iterable[Any]:
        word = str(item).lower()
        if word in words:
            return [word]
        if isinstance(item, str) and ":" in item:
            return (parse_number(round(x) if whole else x) for x in _expand(item))
        if words and isinstance(item, str) and word != "nan" and math.isnan(_to_float(item)):
            raise ValueError(f"{unknown('value', item, words)} Or numbers: {LIST_FORMS}.")
        return [parse_number(item)]

    def parse(given: Any) -> tuple[Any, ...]:
        values: dict[Any, None] = {}
        for item in items(given, LIST_FORMS):
            values.update(dict.fromkeys(parse_item(item)))
            if len(values) > LONGEST_LIST:
                raise ValueError(f"has more values than the limit of {LONGEST_LIST:,}")
        return tuple(values)

    return parse


def name(what: str, allowed: Iterable[str]) -> Callable[[Any], str]:
    """A parser of one name. `allowed` is read on each use, so it may be a live registry."""

    def parse(given: Any) -> str:
        word = str(given).strip().lower()
        if word not in allowed:
            raise ValueError(unknown(what, str(given), allowed))
        return word

    return parse


def names(what: str, allowed: Iterable[str]) -> Callable[[Any], tuple[str, ...]]:
    """A parser of a comma list of names."""
    parse_name = name(what, allowed)
    return lambda given: tuple(dict.fromkeys(map(parse_name, items(given, ", ".join(allowed)))))


def text(given: Any) -> str:
    """Free text; a number or a list written without quotes means its text."""
    if isinstance(given, Mapping | bool):
        raise ValueError(f"must be text, not {_show(given)}")
    return as_text(given).strip()


def as_text(value: Any) -> str:
    """The value as it is typed after a flag or into a form."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, list | tuple):
        return ",".join(map(as_text, value))
    return str(value)


def spaced(start: float, stop: float, count: int, log: bool = False) -> list[float]:
    """`count` values from `start` to `stop`, rounded so that 0.3 is not 0.30000000000000004."""
    if count == 1:
        return [start]
    first, last = (math.log10(start), math.log10(stop)) if log else (start, stop)
    inner = ((first * (count - 1 - i) + last * i) / (count - 1) for i in range(1, count - 1))
    return [start, *(float(f"{10**x if log else x:.15g}") for x in inner), stop]


def items(given: Any, forms: str) -> list[Any]:
    """The entries of a list, or of text with commas. `forms` says what they may be."""
    several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    found: list[Any] = []
    for entry in given if several else [given]:
        if isinstance(entry, str):
            found += filter(None, (part.strip() for part in entry.split(",")))
        else:
            found.append(entry)
        if len(found) > LONGEST_LIST:
            raise ValueError(f"has more values than the limit of {LONGEST_LIST:,}")
    if not found:
        raise ValueError(f"is empty; give at least one value ({forms})")
    return found


def _expand(span: str) -> list[float]:
    parts = [part.strip() for part in span.split(":")]
    log = parts[-1].lower() == "log"
    bounds = [_to_float(part) for part in (parts[:-1] if log else parts)]
    if len(bounds) != 3 or not all(map(math.isfinite, bounds)):
        raise ValueError(f"{quoted(span)} is no list of finite numbers; write {LIST_FORMS}")
    start, stop, count = bounds
    if count < 1 or count != int(count):
        raise ValueError(
            f"the count in {quoted(span)} must be a whole number from 1 ({LIST_FORMS})"
        )
    if count > LONGEST_LIST:
        raise ValueError(f"{quoted(span)} has {count:,.0f} values; the limit is {LONGEST_LIST:,}")
    if log and min(start, stop) <= 0:
        raise ValueError(f"a log range needs a start and a stop above 0, unlike {quoted(span)}")
    return spaced(start, stop, int(count), log)


def _to_float(given: Any) -> float:
    """NaN for whatever is no number, so that one range check refuses it."""
    if isinstance(given, bool) or not isinstance(given, Real | str):
        return math.nan
    try:
        return float(given.replace("−", "-") if isinstance(given, str) else given)
    except (ValueError, OverflowError):
        return math.nan


def _describe(low: float, high: float, exclusive: bool, whole: bool) -> str:
    kind = "a whole number" if whole else "a finite number"
    first, last = (f"{x:,.0f}" if whole else f"{x:g}" for x in (low, high))
    if math.isfinite(low) and math.isfinite(high):
        return f"{kind} " + (
            f"above {first} and below {last}" if exclusive else f"from {first} to {last}"
        )
    if math.isfinite(low):
        return f"{kind} " + (f"above {first}" if exclusive else f"of {first} or more")
    return kind


def _show(given: Any) -> str:
    return quoted(as_text(given[:100] if isinstance(given, list | tuple) else given))
