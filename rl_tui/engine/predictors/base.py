"""What a theory of learning curves declares: when it applies, its cost, and its advice."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rl_tui.engine.core.options import Part
from rl_tui.engine.core.rank import FAR_SCALES
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.data import Case, Shape
from rl_tui.engine.theory import Prediction

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Finding:
    """A cause of a deviation for which there is evidence, and what would remove it."""

    cause: str
    advice: str = ""
    theory: str = ""  # one that allows for the cause; advised only where it applies


class Predictor(Part, ABC):
    """Subclass it in a file of its own, and add an instance to `PREDICTORS`."""

    def is_default(self, source: Any) -> bool:
        """Whether `auto` means this theory. The first in the registry that says so is taken."""
        return False

    @abstractmethod
    def why_not_for(self, source: Any, at: Point) -> str | None:
        """Why it says nothing of these labels or this point, whatever the data."""

    def why_not_on(self, case: Case[Any], at: Point) -> str | None:
        """Why it says nothing of this data."""
        return FAR_SCALES if case.data.loses_directions(at["lam"]) else None

    def is_slow(self, case: Case[Any]) -> bool:
        """A slow theory runs in the workers, is cached, and is left out of live previews."""
        return False

    def memory(self, source: Any, shape: Shape) -> int:
        """The bytes that it needs beyond the data."""
        return 0

    @abstractmethod
    def predict(self, case: Case[Any], curves: list[list[Point]]) -> Iterator[Outcome]:
        """An outcome for each point in turn. A curve's points differ only in α."""

    def findings(self, source: Any, row: Row, facts: Row) -> Iterator[Finding]:
        """What in these facts of the data explains that the row misses this theory."""
        yield from ()


def predicted(
    prediction: Prediction, known: dict[str, float] | None = None, **details: Any
) -> Outcome:
    """A fixed point as an outcome, with its residual."""
    return Outcome(
        {**prediction.values, **(known or {})},
        "ok" if prediction.converged else "failed",
        prediction.note,
        {"residual": prediction.residual, **details},
    )
