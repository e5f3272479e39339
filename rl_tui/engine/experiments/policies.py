"""How an experiment's theory is scheduled, its results reported, and its curves judged.

These plain ones suit most experiments. Learning curves have their own.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rl_tui.engine.core.options import Source
from rl_tui.engine.core.results import Outcome, Point, Result
from rl_tui.engine.data import Case, Shape
from rl_tui.engine.predictors.base import Finding, Row

# A mean below this many samples' worth comes from events that few repetitions see.
RARE_EVENTS = 0.25


class Scheduling:
    def is_slow(self, case: Case, theory: str) -> bool:
        """A slow theory runs in the workers, and is cached."""
        return False

    def batch(self, case: Case, theory: str) -> int:
        """The points of a slow task: enough to share work, and few enough to show progress."""
        return 5

    def live_forms(self, case: Case, theory: str, at: Point) -> tuple[str, ...]:
        """What the app computes unasked for a slow theory: perhaps a quick form, then itself."""
        return ()

    def cache_terms(self, source: Source, simulated: bool) -> dict[str, Any] | None:
        """What else a slow theory's result depends on; None if it may not be cached."""
        return {}

    def memory(self, source: Source, shape: Shape) -> int:
        """The bytes that the largest theory task needs."""
        return 8 * 50 * shape.dim

    def draw_memory(self, source: Source, shape: Shape, points: Sequence[Point]) -> int | None:
        """The bytes that one draw needs, where the data's shape lowers the experiment's own."""
        return None

    def seconds(self, source: Source, shape: Shape, task: str, at: Point) -> float:
        """The rough time of a slow `theory`, a `glance` or a named trial; 0 if it is not known."""
        return 0.0

    def fits_within(self, source: Source, theory: Result) -> dict[int, Outcome]:
        """The repetitions that were made along with this theory."""
        return {}

    def made_with_theory(self, source: Source, at: Point) -> int:
        """How many of a point's repetitions are likely to be those."""
        return 0

    def needs_theory(self, at: Point) -> bool:
        """Whether this point can be simulated only once its theory is known."""
        return False

    def settled(self, at: Point, predicted: Mapping[str, float]) -> Point:
        """Such a point as `simulate` gets it. `predicted` is empty if the theory failed."""
        return at


class Reporting:
    def facts(self, case: Case) -> dict[str, Any]:
        """What to report of the data beyond the usual. Raise InputError if it does not suit."""
        return {}

    def notices(self, case: Case, points: Sequence[Point]) -> Iterable[str]:
        """What the user should know before any task starts."""
        return ()

    def continued(self, metrics: Sequence[str], stored: Sequence[str]) -> tuple[str, ...]:
        """Of its metrics, those of a run that began with the `stored` ones."""
        return tuple(metrics)

    def has_row(self, metric: str, at: Point) -> bool:
        """Whether one of its metrics gets a row at this point."""
        return metric != "fitted_bias" or isinstance(at.get("bias"), str)

    def thresholds(self, source: Source, curve: Point) -> Iterable[float]:
        """The places on the horizontal axis that a plot of this curve marks."""
        return ()

    def holds_for_all_data(self, source: Source, theory: str) -> bool:
        """Whether every source has the same curve, which a figure then draws in no one's colour."""
        return False


class Judging:
    def allowance(self, source: Source, row: Row, facts: Row) -> float:
        """The gap that finite size explains, on the side where the simulation lies."""
        return (abs(row["theory"]) + RARE_EVENTS) / min(row["n"] or row["dim"], row["dim"])

    def findings(self, source: Source, row: Row, facts: Row) -> Iterator[Finding]:
        """The causes of a row's deviation for which there is evidence."""
        yield from ()
