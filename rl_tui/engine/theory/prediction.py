"""What a theory says about one point.

See docs/theory.md: Accuracy and limits.
"""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from rl_tui.engine.core.reasons import Note, worded
from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.margins import MarginLaw

if TYPE_CHECKING:
    from rl_tui.engine.theory.pools.scores import ScoreLaw


@dataclass(frozen=True)
class Prediction:
    """Metrics by name, less those that diverge or are undefined. Empty unless converged.

    `residual` is the largest relative mismatch in the equations. `notes` say what a user should
    know: why the point failed, or why a metric is missing.
    """

    values: dict[str, float]
    residual: float
    converged: bool
    notes: tuple[Note, ...] = ()
    # Of a theory that resolves a pool's rows: each row's chance of error, and the standard error
    # that a metric has as an estimate for fresh data, since the pool is itself a sample.
    row_errors: Array | None = field(default=None, compare=False, repr=False)
    pool_sem: dict[str, float] = field(default_factory=dict)
    scores: "ScoreLaw | None" = field(default=None, compare=False, repr=False)
    margins: MarginLaw | None = field(default=None, compare=False, repr=False)

    @property
    def note(self) -> str:
        return "; ".join(map(worded, self.notes))

    def only(self, *metrics: str) -> "Prediction":
        """With these of its metrics."""
        values, sem = (
            {k: v for k, v in each.items() if k in metrics} for each in (self.values, self.pool_sem)
        )
        errors = self.row_errors if "test_error" in values else None
        scores = self.scores if values.keys() & {"test_error", "test_mse"} else None
        return replace(self, values=values, pool_sem=sem, row_errors=errors, scores=scores)

    def noted(self, *notes: Note) -> "Prediction":
        """With more notes, unless it failed."""
        return replace(self, notes=(*self.notes, *filter(None, notes))) if self.converged else self

    @classmethod
    def failed(cls, note: str, residual: float = float("inf")) -> "Prediction":
        return cls({}, residual, False, (note,))
