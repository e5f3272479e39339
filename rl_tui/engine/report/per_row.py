"""Each row's own chance of error, from what a run has stored."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rl_tui.engine.core.packing import unpack_chances, unpack_integers
from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array

PLACE = ("source", "loss", "lam", "n")
COLUMNS = (*PLACE, "row", "label", "error_chance")


def rows_with_chances(at: Point, facts: Mapping[str, Any], packed: str) -> Iterator[dict[str, Any]]:
    """The rest of the point follows the usual columns."""
    place = {"n": round(at["alpha"] * at["dim"])} | at
    first = {key: place[key] for key in PLACE}
    rest = {key: value for key, value in at.items() if key not in (*PLACE, "alpha")}
    return (first | row | rest for row in labelled_chances(facts, unpack_chances(packed)))


def labelled_chances(facts: Mapping[str, Any], chances: Array) -> Iterator[dict[str, Any]]:
    """`row` counts all the pool's rows from 0, whether or not the labels use them."""
    classes, names = unpack_integers(facts["rows"]["classes"]), facts["rows"]["names"]
    used = np.flatnonzero(classes >= 0)
    for row, chance in zip(used.tolist(), chances.round(5).tolist(), strict=True):
        yield {"row": row, "label": names[classes[row]], "error_chance": chance}
