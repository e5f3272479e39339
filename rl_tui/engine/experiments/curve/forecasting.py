"""A probe's forecast, which is made and stored with its point at n = N."""

from dataclasses import asdict, replace

import numpy as np

from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.evaluation import POOL_METRICS, WEIGHTS, Evaluation
from rl_tui.engine.evaluation.interval import Evidence
from rl_tui.engine.experiments.curve.check import THEORY
from rl_tui.engine.experiments.curve.fitted_lam import best_fit
from rl_tui.engine.experiments.curve.options import CurveCase, is_checked
from rl_tui.engine.experiments.curve.repeats import repeat_facts
from rl_tui.engine.forecast.blend import Pilot, forecast
from rl_tui.engine.forecast.result import FEWEST_GROUPS, FEWEST_ROWS, FORECAST, REFUSAL, Refusal
from rl_tui.engine.forecast.square_path import SquarePath
from rl_tui.engine.labels import LABELS, draw, usable_count
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.predictors.best_lam import BEST

# The curve is measured here, so that the forecast does not depend on the grid that was asked for.
SHARES = (1 / 8, 1 / 4, 1 / 2)
TEST_ROWS = 20_000


def with_whole_pool(case: CurveCase, points: list[Point]) -> list[Point]:
    """A forecast starts from n = N, so that point is added if one is asked for."""
    if not (is_checked(case) and (N := usable_count(case))):
        return points
    sizes = {at["n"] for at in points}
    if N in sizes or not (case.source.forecast or max(sizes) > N):
        return points
    whole = {"alpha": N / case.dim, "n": N}
    return points + [at | whole for at in points if at["n"] == max(sizes)]


def with_forecast(point: Outcome, case: CurveCase, at: Point) -> Outcome:
    if "measured" not in point.details or at["n"] != usable_count(case) or "shots" in at:
        return point
    if isinstance(pilot := pilot_of(point, case, at), Refusal):
        return replace(point, details={**point.details, REFUSAL: pilot.value})
    found = forecast(square_path(case, at), pilot)
    return replace(point, details={**point.details, FORECAST: asdict(found)})


def pilot_of(point: Outcome, case: CurveCase, at: Point) -> Pilot | Refusal:
    if refusal := not_back_tested(case, at):
        return refusal
    evaluation = LABELS[case.source.labels].evaluation(case, at)
    assert evaluation is not None
    metric = evaluation.metrics[0]
    [by_fits] = point.details["measured"]["values"][metric.name]
    value = point.values[metric.name] if point.details["basis"] == THEORY else by_fits
    evidence = evidence_of(point, at, evaluation, value)
    if refusal := _would_flatter(case, evaluation, evidence):
        return refusal
    curve = own_curve(case, at) if metric.is_rate else {}
    if not np.isfinite(list(curve.values())).all():
        return Refusal.NO_FIT
    return Pilot(evaluation, at["loss"], evidence, point.values["best_lam"], curve)


def evidence_of(point: Outcome, at: Point, evaluation: Evaluation, value: float) -> Evidence:
    """For that value of the judged metric, at n = N."""
    metric, stored = evaluation.metrics[0], point.as_result("theory", at, "")
    return Evidence.of({"metric": metric.name, "sem": 0.0}, value, metric.scale, stored, True)


def why_no_forecast(
    case: CurveCase, at: Point, evaluation: Evaluation, evidence: Evidence
) -> Refusal | None:
    return not_back_tested(case, at) or _would_flatter(case, evaluation, evidence)


def square_path(case: CurveCase, at: Point) -> SquarePath:
    pool, split = draw(case, at["n"], 0, at), LABELS[case.source.labels].split(case)
    return SquarePath(pool.samples, pool.y, pool.weights, split.units)


def own_curve(case: CurveCase, at: Point) -> dict[int, float]:
    """The judged metric's cost at the best λ, below the n of this point."""
    sizes = (round(share * at["n"]) for share in SHARES)
    return {n: best_fit(case, at | {"n": n}, TEST_ROWS)[1] for n in sizes}


def not_back_tested(case: CurveCase, at: Point) -> Refusal | None:
    source = case.source
    if case.pool.test:
        return Refusal.TEST_FILE
    if not LABELS[source.labels].come_with_the_data or at.get("label_noise"):
        return Refusal.MADE_LABELS
    if at["lam"] != BEST or at.get("bias") != "learned" or at.get("l1"):
        return Refusal.OTHER_FIT
    parts = (LOSSES, at["loss"]), (WEIGHTS, source.class_weight), (POOL_METRICS, source.judged_by)
    return Refusal.OWN_PART if any(name and x.others([name]) for x, name in parts) else None


def _would_flatter(case: CurveCase, evaluation: Evaluation, evidence: Evidence) -> Refusal | None:
    repeats, split = repeat_facts(case), evaluation.split
    found = {
        Refusal.REPEATED_ROWS: "copies" in repeats,
        Refusal.POSSIBLE_GROUPS: "repeating_ids" in repeats,
        Refusal.FEW_ROWS: split.size < FEWEST_ROWS,
        Refusal.FEW_GROUPS: split.independent < FEWEST_GROUPS,
        Refusal.NO_BETTER_THAN_CONSTANT: evidence.cost >= evidence.clear,
    }
    return next(filter(found.get, found), None)
