"""A forecast as a run stores it, or the reason why there is none."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

FORECAST = "forecast"  # its `theory_kind`, and its key in the details of the point at n = N
REFUSAL = "no_forecast"
METHOD = 2  # raise it when the numbers change, so that the theory cache serves no older forecast
FACTORS = (2, 5, 10)
FEWEST_ROWS, FEWEST_GROUPS = 200, 50


@dataclass(frozen=True)
class Forecast:
    """Each list starts with what was measured at n = N. In between, they are linear in log n."""

    n: list[int]
    value: list[float]
    low: list[float]
    high: list[float]
    lam: list[float]
    limit: float | None  # the best value that any n could give; None if the pool cannot tell

    @classmethod
    def stored(cls, details: Mapping[str, Any]) -> "Forecast | None":
        return cls(**details[FORECAST]) if FORECAST in details else None

    def covers(self, n: int) -> bool:
        return self.n[0] < n <= self.n[-1]

    def at(self, n: int) -> dict[str, Any]:
        def along(column: Any) -> float:
            return float(np.interp(math.log(n), np.log(self.n), column))

        found = {name: along(getattr(self, name)) for name in ("value", "low", "high")}
        return {"n": n, **found, "lam": float(f"{math.exp(along(np.log(self.lam))):.4g}")}


class Refusal(StrEnum):
    """Runs store these values, so they never change."""

    REPEATED_ROWS = "repeated-rows"
    POSSIBLE_GROUPS = "possible-groups"
    NO_BETTER_THAN_CONSTANT = "no-better-than-constant"
    FEW_ROWS = "few-rows"
    FEW_GROUPS = "few-groups"
    TEST_FILE = "test-file"
    MADE_LABELS = "made-labels"
    OTHER_FIT = "other-fit"
    OWN_PART = "own-part"
    NO_FIT = "no-fit"

    @property
    def sentence(self) -> str:
        return _SENTENCES[self]


_SENTENCES = {
    Refusal.REPEATED_ROWS: "repeated rows would flatter it, unless they are grouped",
    Refusal.POSSIBLE_GROUPS: "the rows may come in groups, which would flatter it",
    Refusal.NO_BETTER_THAN_CONSTANT: "the fit does not clearly beat the constant baseline",
    Refusal.FEW_ROWS: f"it takes at least {FEWEST_ROWS} rows",
    Refusal.FEW_GROUPS: f"it takes in effect at least {FEWEST_GROUPS} groups",
    Refusal.TEST_FILE: "it is back-tested only on rows like the pool's own, and not on a test file",
    Refusal.MADE_LABELS: "it is back-tested only on the data's own labels, with no added noise",
    Refusal.OTHER_FIT: "it is back-tested only at the best λ, with a learned bias and no L1",
    Refusal.OWN_PART: "it is back-tested only for rl-tui's own losses, weights and metrics",
    Refusal.NO_FIT: "the fits that it rests on failed",
}
