"""A probe's first answer, from one decomposition of the pool, to show while its curve fills in."""

from dataclasses import asdict
from typing import Any

import numpy as np

from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation import Evaluation
from rl_tui.engine.evaluation.truth import ClassTruth
from rl_tui.engine.experiments.curve.forecasting import (
    evidence_of,
    not_back_tested,
    square_path,
    why_no_forecast,
)
from rl_tui.engine.experiments.curve.held_out import Tested
from rl_tui.engine.experiments.curve.measurement import Measurement
from rl_tui.engine.experiments.curve.options import CurveCase, is_checked
from rl_tui.engine.experiments.curve.repeats import repeat_facts
from rl_tui.engine.forecast.blend import Pilot, forecast
from rl_tui.engine.forecast.denoising import left_out_cost
from rl_tui.engine.forecast.result import FORECAST, REFUSAL, Refusal
from rl_tui.engine.forecast.square_path import SquarePath, Stop
from rl_tui.engine.labels import LABELS, usable_count

FEWEST_ENTRIES = 200_000  # a smaller pool's whole probe is over before this is read
# From the stop of least MSE. The error's lies below it with many classes, and above for round ones.
OFFSETS = np.array([-7, -5, -3, -1, 0, 2, 4])
ALIKE = 1e-3  # of two λ whose errors differ by less, the larger is taken
SUSPECTS = 5


def glance_point(case: CurveCase, points: list[Point]) -> Point | None:
    """The point whose result it anticipates, if the source has one curve of the usual kind."""
    if not (is_checked(case) and case.has_rows) or case.pool.rows.size < FEWEST_ENTRIES:
        return None
    whole = [at for at in points if at["n"] == usable_count(case)]
    if len(whole) != 1 or whole[0]["loss"] != "square":
        return None
    return whole[0] if not_back_tested(case, whole[0]) in (None, Refusal.OWN_PART) else None


def glance(case: CurveCase, at: Point) -> Outcome:
    labels = LABELS[case.source.labels]
    evaluation, path = labels.evaluation(case, at), square_path(case, at)
    assert evaluation is not None
    evaluation = evaluation.for_choosing_lam()
    if not path.stops:
        return Outcome()
    stop, places, metric = _best_stop(path, evaluation), np.arange(path.N), evaluation.metrics[0]
    scores, levels = path.left_out(stop)
    values = evaluation.of_scores(scores, places, np.random.default_rng(0), levels)
    if np.isnan(values[metric.name]):
        return Outcome()
    measured = Measurement(metric.name, evaluation)
    measured.add(Tested(values, places, scores, levels))
    as_point = Outcome(values, details={"measured": measured.stored(is_last=False)})
    evidence = evidence_of(as_point, at, evaluation, values[metric.name])
    details: dict[str, Any] = {"metric": metric.name, "has_copies": "copies" in repeat_facts(case)}
    lam = stop.penalty / case.dim
    if refusal := why_no_forecast(case, at, evaluation, evidence):
        details[REFUSAL] = refusal.value
    else:
        details[FORECAST] = asdict(forecast(path, Pilot(evaluation, "square", evidence, lam, {})))
    if evidence.cost < evidence.clear:
        details["suspects"] = _suspects(evaluation, scores)
    known = {"best_lam": lam, "baseline": evaluation.baseline(metric)}
    return Outcome(values | known, details=details)


def _best_stop(path: SquarePath, evaluation: Evaluation) -> Stop:
    best = path.stops.index(path.moderate(path.N))
    if not evaluation.metrics[0].is_rate:
        return path.stops[best]
    near = [path.stops[k] for k in np.unique(np.clip(best + OFFSETS, 0, len(path.stops) - 1))]
    costs = np.array([left_out_cost(path, evaluation, stop) for stop in near])
    return near[int(np.argmax(costs <= costs.min() + ALIKE))]


def _suspects(evaluation: Evaluation, scores: Array) -> list[int]:
    """The pool's rows that the fits to the others miss by most."""
    truth = evaluation.truth
    misses = -truth.margins(scores) if isinstance(truth, ClassTruth) else truth.losses(scores)
    worst = np.argsort(-misses, kind="stable")[:SUSPECTS]
    return [int(row) for row in evaluation.split.usable[worst[misses[worst] > 0]]]
