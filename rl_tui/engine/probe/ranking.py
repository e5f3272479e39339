"""Which of several curves is best, and how sure that is."""

import math
from dataclasses import dataclass
from typing import Any

from rl_tui.engine.evaluation.bootstrap import paired_sem, spread_of
from rl_tui.engine.probe.points import ProbePoint

Row = dict[str, Any]
CLEARLY = 2.0  # standard errors
FINEST_SHARE = 1e-3


@dataclass(frozen=True)
class Entry:
    curve: Row
    points: list[ProbePoint]  # along n
    rows: str  # equal for curves with the same rows
    draws: str  # and for those that also draw the same ones
    whole_pool: bool
    sem: float  # of its last point alone
    dependence: float  # the factor by which left-out rows raise a variance

    @property
    def last(self) -> ProbePoint:
        return self.points[-1]


def ranked(entries: list[Entry]) -> list[Row]:
    """The best first. Each gap is to the best, at each curve's own largest n."""
    entries = sorted(entries, key=lambda entry: entry.last.cost)
    return [_against(entries[0], entry) for entry in entries]


def _against(best: Entry, entry: Entry) -> Row:
    same_draws = (entry.rows, entry.draws) == (best.rows, best.draws)
    same_tests = same_draws or (entry.rows == best.rows and entry.whole_pool)
    paired = same_tests and entry.last.n == best.last.n
    own, other = (each.last.measured.get("replicates") for each in (entry, best))
    of_rows = (
        paired_sem(own, other) if paired and own and other else math.hypot(entry.sem, best.sem)
    )
    sem = math.hypot(of_rows, _of_draws(entry.last, best.last, same_draws))
    gap, margin = entry.last.cost - best.last.cost, CLEARLY * math.sqrt(entry.dependence)
    # Where no row tells two curves apart, their theories may still differ by a hair.
    finest = 1 / entry.last.n if entry.last.scale.is_rate else FINEST_SHARE * abs(entry.last.cost)
    at_n = {point.n: point for point in best.points}
    ahead = [
        point.n
        for point in entry.points[:-1]
        if point.n in at_n
        and at_n[point.n].cost - point.cost
        > margin * math.hypot(max(of_rows, finest), _of_draws(point, at_n[point.n], same_draws))
    ]
    return {
        "source": entry.curve["source"],
        "error": entry.last.error,
        "gap": gap,
        "gap_sem": 0.0 if entry is best else sem,
        "too_close": entry is not best and gap <= margin * max(sem, finest),
        "paired": paired or entry is best,
        "ahead_at": ahead,
        "n": entry.last.n,
        "curve": entry.curve,
    }


def _of_draws(one: ProbePoint, other: ProbePoint, paired: bool) -> float:
    """The standard error that a gap has from the fits' own draws."""
    first, second = (x.measured.get("values", {}).get(x.row["metric"], []) for x in (one, other))
    count = min(len(first), len(second))
    if paired and count > 1 and spread_of(first):
        return paired_sem(first, second) / math.sqrt(count - 1)
    return math.hypot(one.sem, other.sem)
