"""A theory's histograms of the margins, and how far finite size may move them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.data import Case
from rl_tui.engine.experiments.curve.theory import predict
from rl_tui.engine.experiments.margins.fits import TEST, TRAINING, UNBOUNDED, with_histograms
from rl_tui.engine.experiments.margins.histogram import Histogram, cumulative, special_margins
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.predictors.base import Predicted, Predictor
from rl_tui.engine.predictors.stand_in import ROUNDING_WIDTHS

NO_WEIGHTS = "θ = 0, so the margins have no density"
NO_LAW = "this form of the theory does not give the margins' distribution"
UNSETTLED = "θ has no limit at this λ that the theory can reach; give a larger λ"


def with_margins(
    predictor: Predictor, case: Case, points: Sequence[Point], curve: Sequence[Outcome]
) -> Iterator[Outcome]:
    """`curve` holds what a learning curve's theory says at these points."""
    for at, outcome in zip(points, curve, strict=True):
        if outcome.status != "ok":
            yield outcome
        elif reason := _why_no_law(outcome, at):
            yield replace(outcome, status="no-theory", note=reason, reasons=())
        else:
            found = _histograms(outcome, at)
            near = _neighbours(predictor, case, at, outcome)
            details = {"residual": outcome.details["residual"], "blur": _blur(found, near)}
            yield with_histograms(replace(outcome, details=details), found)


def _why_no_law(outcome: Outcome, at: Point) -> str | None:
    if not isinstance(outcome, Predicted):
        return NO_LAW
    if "Q" not in outcome.values:  # a theory leaves out what diverges
        falls = LOSSES[at["loss"]].anatomy.keeps_falling
        return UNBOUNDED if falls and at["lam"] == 0 else UNSETTLED
    if not outcome.values["Q"]:
        return NO_WEIGHTS
    return None if outcome.margins else NO_LAW


def _histograms(outcome: Outcome, at: Point) -> dict[str, Histogram]:
    assert isinstance(outcome, Predicted) and outcome.margins
    law, loss = outcome.margins, LOSSES[at["loss"]]
    with np.errstate(over="ignore"):  # the search for the quantiles starts far out
        return {
            TRAINING: Histogram.of_law(partial(law.training_cdf, loss), special_margins(loss)),
            TEST: Histogram.of_law(law.test_cdf),
        }


def _neighbours(
    predictor: Predictor, case: Case, at: Point, outcome: Outcome
) -> list[dict[str, Histogram]]:
    """A sample of size n behaves like one of n ± √n."""
    if not case.simulated:
        return []
    spread = min(ROUNDING_WIDTHS / math.sqrt(at["n"]), 0.5)
    place = {axis: x for axis, x in at.items() if axis != "n"}
    place["lam"] = outcome.values.get("best_lam", at["lam"])
    points = [place | {"alpha": at["alpha"] * (1 + sign * spread)} for sign in (-1, 1)]
    found = predict(predictor, case, points)
    return [] if any(_why_no_law(x, at) for x in found) else [_histograms(x, at) for x in found]


def _blur(centre: dict[str, Histogram], near: list[dict[str, Histogram]]) -> dict[str, float]:
    """The distance to the neighbours' mean: O(1/p), but more beside a threshold."""
    tables = {side: cumulative([x[side] for x in (centre, *near)])[1] for side in centre if near}
    return {side: float(np.abs(x[1:].mean(axis=0) - x[0]).max()) for side, x in tables.items()}
