"""One point of a probe's curve, as its answers read it."""

from dataclasses import dataclass

from rl_tui.engine.core.results import Result
from rl_tui.engine.evaluation.scale import Scale
from rl_tui.engine.experiments.curve.check import FITS, GRAVE, refutes
from rl_tui.engine.report.summary import BASIS, ESTIMATE, Row


@dataclass(frozen=True)
class ProbePoint:
    row: Row
    result: Result
    scale: Scale

    @property
    def n(self) -> int:
        return int(self.row["n"])

    @property
    def error(self) -> float:
        return float(self.row[ESTIMATE if self.row.get(BASIS) else "theory"])

    @property
    def cost(self) -> float:
        return self.scale.cost(self.error)

    @property
    def by_fits(self) -> bool:
        return bool(self.row.get(BASIS) == FITS)

    @property
    def sem(self) -> float:
        return self.row["sem"] or 0.0

    @property
    def measured(self) -> Row:
        return dict(self.result.get("details", {}).get("measured", {}))

    @property
    def refutes_theory(self) -> bool:
        theory, mean = self.row["theory"], self.row["mean"]
        known = theory is not None and mean is not None
        return known and refutes(self.scale, theory, mean, self.sem, GRAVE)
