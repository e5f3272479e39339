"""The theory of a learning curve, with the λ or the bias that it is asked to choose."""

import math
from collections.abc import Sequence
from itertools import product

from rl_tui.engine.core.reasons import Reason
from rl_tui.engine.core.results import Outcome, Point, group
from rl_tui.engine.experiments.base import SIZES
from rl_tui.engine.experiments.curve.options import TUNED, CurveCase, axes_of, case_at
from rl_tui.engine.experiments.flat_minima.clouds import INFINITE_BIAS
from rl_tui.engine.predictors import chosen_predictors
from rl_tui.engine.predictors.base import Predictor, Row, sample_count
from rl_tui.engine.predictors.best_lam import BEST, predict_at_best
from rl_tui.engine.theory.flat_minima.fixed_norm import NO_GAIN, Clouds, tuned_bias

FEW_WEIGHTS = 3
TOO_SPARSE = "hardly a weight is not 0 at this p, so many fits are θ = 0, which the theory ignores"


def predict(predictor: Predictor, case: CurveCase, points: Sequence[Point]) -> list[Outcome]:
    found: dict[int, Outcome] = {}
    for alike in group(points, list(case.source.model_axes())):
        found |= _of_one_model(predictor, case_at(case, alike[0]), alike)
    return [_with_weakness(_completed(found[id(at)], at), predictor, case, at) for at in points]


def why_no_theory(predictor: Predictor, case: CurveCase, at: Point) -> str | None:
    return (
        predictor.why_not_evaluated(case, at)
        or predictor.why_not_for(case.source, at)
        or predictor.why_not_on(case, with_a_number(at))
        or predictor.why_too_large(case, at)
    )


def weakness_notices(case: CurveCase, points: Sequence[Point]) -> list[str]:
    """One for each way in which a theory that will give numbers here is known to fail."""
    reached: dict[Reason, float] = {}
    for predictor, at in product(chosen_predictors(case.source), points):
        if not why_no_theory(predictor, case, at) and (weakness := predictor.weakness(case, at)):
            reached[weakness] = max(reached.get(weakness, 0), sample_count(at))
    return [
        f"{weakness.sentence}, as here up to n = {n:,.0f}. A probe answers from fits there"
        for weakness, n in reached.items()
    ]


def with_a_number(at: Row) -> Point:
    """For tests of whether λ is too small: the best one never is."""
    return {**at, "lam": math.inf if at["lam"] == BEST else at["lam"]}


def _of_one_model(predictor: Predictor, case: CurveCase, points: list[Point]) -> dict[int, Outcome]:
    """The outcomes, by the identity of their points."""
    found, plain = {}, []
    for curve in group(points, [axis for axis in axes_of(case.source) if axis not in SIZES]):
        covered = []
        for at in curve:
            if reason := why_no_theory(predictor, case, at):
                found[id(at)] = Outcome(status="no-theory", note=reason)
            else:
                covered.append(at)
        if covered and covered[0]["lam"] == BEST:
            found |= zip(map(id, covered), predict_at_best(predictor, case, covered), strict=True)
        elif covered and covered[0].get("bias") == TUNED:
            found |= {id(at): _at_tuned_bias(predictor, case, at) for at in covered}
        elif covered:
            plain.append(covered)
    in_turn = [id(at) for curve in plain for at in curve]
    return found | dict(zip(in_turn, predictor.predict(case, plain) if plain else (), strict=True))


def _at_tuned_bias(predictor: Predictor, case: CurveCase, at: Point) -> Outcome:
    def fixed(bias: float) -> Outcome:
        return next(predictor.predict(case, [[at | {"bias": bias}]]))

    clouds, unbiased = Clouds(at["alpha"], case.source.delta, case.source.rho), fixed(0.0).values
    flips = at.get("label_noise", 0.0)
    blind = flips + (1 - 2 * flips) * clouds.blind_error
    bias = tuned_bias(
        clouds, lambda b: fixed(b).values.get("test_error", blind), unbiased.get("Q") or 1.0
    )
    if math.isinf(bias) and unbiased.get("test_error", 1) < blind - NO_GAIN:
        bias = 0.0  # θ diverges, and a fixed bias has no effect
    if math.isinf(bias):
        return Outcome({"test_error": blind}, note=INFINITE_BIAS)
    found = fixed(bias)
    return found.extended(fitted_bias=bias) if found.values else found


def _with_weakness(outcome: Outcome, predictor: Predictor, case: CurveCase, at: Point) -> Outcome:
    weakness = predictor.weakness(case, at) if outcome.status == "ok" else None
    return outcome.noted(weakness or "")


def _completed(outcome: Outcome, at: Point) -> Outcome:
    """With the risk, which follows from the other metrics."""
    values = outcome.values
    lam, l1 = values.get("best_lam", at["lam"]), at.get("l1", 0.0)
    if "train_loss" not in values or (lam and "Q" not in values):
        return outcome
    penalty = lam * values.get("Q", 0.0) / 2 + l1 * values.get("L1", 0.0)
    few = l1 and 0 < values["nonzero"] * at["dim"] < FEW_WEIGHTS
    risk = values["train_loss"] + penalty / at["alpha"]
    return outcome.extended(TOO_SPARSE if few else "", risk=risk)
