"""The sample-resolved theory, which gives each row of a pool its own V and q."""

from collections.abc import Iterator
from typing import Any

from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.data import Case, Pool, Shape, too_few_rows
from rl_tui.engine.labels import LABELS
from rl_tui.engine.predictors import evidence
from rl_tui.engine.predictors.base import Finding, Predictor, Row, predicted
from rl_tui.engine.predictors.stand_in import solve_blurred
from rl_tui.engine.theory import Mixture, solve_resolved


class Resolved(Predictor):
    name = "resolved"
    summary = "the pool's own rows, each with its own V and q"
    full = True

    def why_not_for(self, source: Any, at: Point) -> str | None:
        if at.get("bias") or not LABELS[source.labels].are_coin_flips({}):
            return "the resolved theory needs random labels and no bias"
        return None

    def why_not_on(self, case: Case[Any], at: Point) -> str | None:
        if not isinstance(case.data, Pool):
            return "the resolved theory needs a pool of samples"
        if round(at["alpha"] * case.dim) > case.data.size:
            return too_few_rows(case.data.size, case.dim)
        return super().why_not_on(case, at)

    def is_slow(self, case: Case[Any]) -> bool:
        return isinstance(case.data, Pool)

    def memory(self, source: Any, shape: Shape) -> int:
        return 8 * 2 * (shape.rows or 0) * shape.dim

    def predict(self, case: Case[Any], curves: list[list[Point]]) -> Iterator[Outcome]:
        pool = case.data
        assert isinstance(pool, Pool)
        for curve in curves:
            loss, lam, alphas = curve[0]["loss"], curve[0]["lam"], [at["alpha"] for at in curve]
            points = solve_resolved(
                pool.rows, pool.spectrum, pool.basis, loss, lam, alphas, full=self.full
            )
            # Finite size rounds its thresholds as it does those of the matching Gaussian.
            gaussian = solve_blurred(Mixture.gaussian(pool.spectrum), curve)
            for point, (_, details) in zip(points, gaussian, strict=True):
                yield predicted(point, **details)


class ResolvedDiagonal(Resolved):
    name = "resolved-diagonal"
    summary = "the same, quicker and rougher"
    full = False

    def findings(self, source: Any, row: Row, facts: Row) -> Iterator[Finding]:
        return evidence.unequal_leverage(facts)
