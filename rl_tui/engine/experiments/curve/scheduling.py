"""Which theories of a learning curve are slow, and which fits wait for them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from rl_tui.engine.core.options import Source, named_by
from rl_tui.engine.core.results import Outcome, Point, Result
from rl_tui.engine.data import Case, Shape, is_model
from rl_tui.engine.evaluation import POOL_METRICS
from rl_tui.engine.experiments.curve import probe_cost
from rl_tui.engine.experiments.curve.check import OWN_FITS
from rl_tui.engine.experiments.curve.measurement import FEWEST_REPETITIONS
from rl_tui.engine.experiments.curve.options import TUNED, is_checked
from rl_tui.engine.experiments.curve.theory import why_no_theory
from rl_tui.engine.experiments.policies import Scheduling
from rl_tui.engine.forecast.result import METHOD
from rl_tui.engine.predictors import chosen_predictors, predictor_for
from rl_tui.engine.predictors.best_lam import BEST


class CurveScheduling(Scheduling):
    def is_slow(self, case: Case, theory: str) -> bool:
        own = predictor_for(theory, case.source).is_slow(case)
        return own or TUNED in case.source.bias or is_checked(case)

    def batch(self, case: Case, theory: str) -> int:
        return 1 if is_checked(case) else predictor_for(theory, case.source).batch

    def live_forms(self, case: Case, theory: str, at: Point) -> tuple[str, ...]:
        predictor = predictor_for(theory, case.source)
        if not (predictor.is_live(case, at) or why_no_theory(predictor, case, at)):
            return ()
        quick = predictor.quick_form
        covers = quick and not predictor_for(quick, case.source).why_not_for(case.source, at)
        return (quick, theory) if covers else (theory,)

    def cache_terms(self, source: Source, simulated: bool) -> dict[str, Any] | None:
        """A user's own metric may have changed in any way, and a probe's theory holds fits."""
        if POOL_METRICS.others(named_by(source, "metrics", "judged_by")):
            return None
        if not (source.probe and simulated):
            return {}
        # A curve's last point holds more than the others.
        last = max(source.shots or source.n or source.alpha)
        return {"solver": source.solver, "last": last, "forecast_method": METHOD}

    def memory(self, source: Source, shape: Shape) -> int:
        own = sum(each.memory(source, shape) for each in chosen_predictors(source))
        of_probe = probe_cost.memory(source, shape) if source.probe else 0
        return super().memory(source, shape) + own + of_probe

    def draw_memory(self, source: Source, shape: Shape, points: Sequence[Point]) -> int | None:
        return probe_cost.block_memory(source, shape)

    def seconds(self, source: Source, shape: Shape, task: str, at: Point) -> float:
        return probe_cost.seconds(source, shape, task, at) if source.probe else 0.0

    def fits_within(self, source: Source, theory: Result) -> dict[int, Outcome]:
        stored = {} if source.save_weights else theory.get("details", {}).get(OWN_FITS, {})
        return {int(k): Outcome(**fit) for k, fit in stored.items() if int(k) < source.seeds}

    def made_with_theory(self, source: Source, at: Point) -> int:
        is_shared = source.probe and at["lam"] == BEST and not source.save_weights
        return FEWEST_REPETITIONS if is_shared and not is_model(source.data) else 0

    def needs_theory(self, at: Point) -> bool:
        return bool(at["lam"] == BEST or at.get("bias") == TUNED)

    def settled(self, at: Point, predicted: Mapping[str, float]) -> Point:
        if not predicted:
            return at | {"lam": None}
        if at["lam"] == BEST:
            return at | {"lam": predicted["best_lam"]}
        return at | {"bias": predicted.get("fitted_bias", math.inf), TUNED: True}
