"""Each row's own chance of error, from what a run has stored."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rl_tui.engine.core.packing import unpack_chances, unpack_integers, unpack_singles
from rl_tui.engine.core.results import Point, Result
from rl_tui.engine.core.types import Array

PLACE = ("source", "loss", "lam", "n")
COLUMNS = (*PLACE, "row", "label", "error_chance")


def stored_chances(prediction: Result, prefer_fits: bool = False) -> Array | None:
    """The theory's, or a probe's fits', in which a row that none was tested on has NaN."""
    details = prediction.get("details", {})
    theory, fits = details.get("row_errors"), details.get("measured", {}).get("row_errors")
    if fits and (prefer_fits or not theory):
        return unpack_singles(fits)
    return unpack_chances(theory) if theory else None


def rows_with_chances(
    at: Point, facts: Mapping[str, Any], chances: Array
) -> Iterator[dict[str, Any]]:
    """The rest of the point follows the usual columns."""
    place = {"n": round(at["alpha"] * at["dim"])} | at
    first = {key: place[key] for key in PLACE}
    rest = {key: value for key, value in at.items() if key not in (*PLACE, "alpha")}
    return (first | row | rest for row in labelled_chances(facts, chances))


def labelled_chances(facts: Mapping[str, Any], chances: Array) -> Iterator[dict[str, Any]]:
    """`row` counts all the pool's rows from 0, whether or not the labels use them."""
    classes, names = unpack_integers(facts["rows"]["classes"]), facts["rows"]["names"]
    used = np.flatnonzero(classes >= 0)
    for row, chance in zip(used.tolist(), chances.round(5).tolist(), strict=True):
        known = None if math.isnan(chance) else chance
        yield {"row": row, "label": names[classes[row]], "error_chance": known}
