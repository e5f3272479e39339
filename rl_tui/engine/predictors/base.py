"""What a theory of learning curves declares: when it applies, its cost, and its advice."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from rl_tui.engine.core.options import Part, Source
from rl_tui.engine.core.packing import pack_chances
from rl_tui.engine.core.rank import FAR_SCALES
from rl_tui.engine.core.reasons import Reason
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.data import Case, Shape
from rl_tui.engine.labels import LABELS, Labels
from rl_tui.engine.theory import Prediction
from rl_tui.engine.theory.margins import MarginLaw

Row = Mapping[str, Any]

LIVE_DIM = 1_000


@dataclass(frozen=True)
class Finding:
    """A cause of a deviation for which there is evidence, and what would remove it."""

    cause: str
    advice: str = ""
    theory: str = ""  # one that allows for the cause; advised only where it applies
    control: str = ""  # the twin of a pool that tests the cause


@dataclass(frozen=True)
class Predicted(Outcome):
    """With what a result does not store."""

    margins: MarginLaw | None = field(default=None, repr=False)


class Predictor(Part, ABC):
    """Subclass it in a file of its own, and add an instance to `PREDICTORS`."""

    output = "sign"  # as its labels have it
    batch = 5  # the points of one task, if it is slow: enough to repay what they share
    quick_form = ""  # a rougher theory, good enough for the app to show first

    def is_for(self, labels: Labels) -> bool:
        """Whether it is the form of its theory that these labels need."""
        return labels.output == self.output

    def is_default(self, source: Source) -> bool:
        """Whether `auto` means this theory. The first in the registry that says so is taken."""
        return False

    @abstractmethod
    def why_not_for(self, source: Source, at: Point) -> str | None:
        """Why it says nothing of these labels or this point, whatever the data."""

    def why_not_on(self, case: Case, at: Point) -> str | None:
        """Why it says nothing of this data."""
        return FAR_SCALES if case.data.loses_directions(at["lam"]) else None

    def why_not_evaluated(self, case: Case, at: Point) -> str | None:
        """Why it says nothing of fits that are drawn, weighted or tested as these are."""
        if not case.has_rows:
            return None
        labels = LABELS[case.source.labels]
        if case.pool.test or labels.weights(case, at) is not None:
            return f"the {self.name} theory takes no weights and no test file; resolved does"
        return labels.split(case).why_no_theory

    def weakness(self, case: Case, at: Point) -> Reason | None:
        """Why its number here may be far off."""
        return None

    def why_too_large(self, case: Case, at: Point) -> str | None:
        """Why it would take too long or too much memory. The user is told before any work."""
        return None

    def is_slow(self, case: Case) -> bool:
        """A slow theory runs in the workers, and is cached."""
        return False

    def is_live(self, case: Case, at: Point) -> bool:
        """Whether the app may compute this slow point unasked."""
        return case.dim <= LIVE_DIM

    def memory(self, source: Source, shape: Shape) -> int:
        """The bytes that it needs beyond the data."""
        return 0

    @abstractmethod
    def predict(self, case: Case, curves: list[list[Point]]) -> Iterator[Outcome]:
        """An outcome for each point in turn. A curve's points differ only in α."""

    def scores(self, case: Case, curve: list[Point]) -> list[float]:
        """What the best λ minimises, at each point. It may be rougher than `predict`."""
        metric = LABELS[case.source.labels].metric
        return [each.values.get(metric, math.inf) for each in self.predict(case, [curve])]

    def allowance(self, row: Row, facts: Row) -> float:
        """How far finite size may put the simulation from it, beyond what any theory is allowed."""
        return 0.0

    def findings(self, source: Source, row: Row, facts: Row) -> Iterator[Finding]:
        """What in these facts of the data explains that the row misses this theory."""
        yield from ()


def sample_count(at: Point) -> float:
    """n, which need not be whole where nothing is simulated."""
    return float(at.get("n") or at["alpha"] * at["dim"])


def predicted(
    prediction: Prediction, known: dict[str, float] | None = None, **details: Any
) -> Outcome:
    """A fixed point as an outcome, with its residual."""
    if prediction.row_errors is not None:
        details["row_errors"] = pack_chances(prediction.row_errors)
    if prediction.pool_sem:
        details["pool_sem"] = prediction.pool_sem
    return Predicted(
        {**prediction.values, **(known or {})},
        "ok" if prediction.converged else "failed",
        details={"residual": prediction.residual, **details},
        margins=prediction.margins,
    ).noted(*prediction.notes)
