"""Names for curves and panels, which say only what sets them apart."""

from collections.abc import Iterable, Sequence
from typing import Any

from rl_tui.engine.core import quantities
from rl_tui.engine.core.results import Point


def name_of(point: Point, axes: Iterable[str], separator: str = ", ") -> str:
    return separator.join(filter(None, (_phrase(axis, point.get(axis)) for axis in axes)))


def differing(points: Sequence[Point], axes: Iterable[str]) -> list[str]:
    """The axes on which the points differ. p counts only where it differs for the same data."""
    found = [axis for axis in axes if len({point.get(axis) for point in points}) > 1]
    if "dim" in found:
        data = {(point["data"], point["features"], point.get("dim")) for point in points}
        if len(data) == len({each[:2] for each in data}):
            found.remove("dim")
    return found


def is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def _phrase(axis: str, value: Any) -> str:
    quantity = quantities.of(axis)
    word = quantity.absent if value is None else value
    if word == "":
        return ""
    if isinstance(word, str) and quantity.phrase:
        return quantity.phrase.format(word)
    shown = f"{value:.4g}" if isinstance(value, float) else str(value).replace("inf", "∞")
    return f"{quantities.label(axis)} = {shown}"
