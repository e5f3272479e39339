"""What a theory says about one point.

See docs/theory.md: Accuracy and limits.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Prediction:
    """Metrics by name, less those that diverge or are undefined. Empty unless converged.

    `residual` is the largest relative mismatch in the equations. `note` says what a user should
    know: why the point failed, or why a metric is missing.
    """

    values: dict[str, float]
    residual: float
    converged: bool
    note: str = ""

    def noted(self, note: str) -> "Prediction":
        """With one more note, unless it failed."""
        notes = "; ".join(filter(None, [self.note, note]))
        return replace(self, note=notes) if self.converged else self

    @classmethod
    def failed(cls, note: str, residual: float = float("inf")) -> "Prediction":
        return cls({}, residual, False, note)
