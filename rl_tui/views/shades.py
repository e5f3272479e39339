"""Colours for a figure: a ramp along a numeric sweep, and one colour for related series."""

from collections.abc import Mapping
from typing import Any

from rl_tui.engine.core.results import Point
from rl_tui.views.naming import is_number
from rl_tui.views.shapes import Shade

FEWEST_ON_A_RAMP = 4
MOST_PARTNERS = 4  # the kinds of line that can be told apart


def shades_of(points: Mapping[str, Point]) -> dict[str, Shade]:
    """For each series' label, from the values that it names."""
    axes = dict.fromkeys(axis for point in points.values() for axis in point)
    along: dict[str, list[Any]] = {
        axis: list(dict.fromkeys(at.get(axis) for at in points.values())) for axis in axes
    }
    if not along:
        return {}

    def is_sweep(axis: str) -> bool:
        return len(along[axis]) >= FEWEST_ON_A_RAMP and all(map(is_number, along[axis]))

    lead = max(along, key=lambda axis: (is_sweep(axis), len(along[axis]), axis != "source"))
    others = {
        label: tuple(at.get(axis) for axis in axes if axis != lead) for label, at in points.items()
    }
    paired = len(along[lead]) < len(points)
    partners = list(dict.fromkeys(others.values()))
    if paired and len(partners) > MOST_PARTNERS:
        return {}
    order = sorted(along[lead]) if is_sweep(lead) else along[lead]
    return {
        label: Shade(
            order.index(at.get(lead)),
            len(order) if is_sweep(lead) else 0,
            partners.index(others[label]) if paired else None,
            by_source=lead == "source",
        )
        for label, at in points.items()
    }
