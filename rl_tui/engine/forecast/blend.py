"""From the square loss's path and a probe's own curve, to a forecast with its interval."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from statistics import fmean

import numpy as np

from rl_tui.engine.evaluation import Evaluation
from rl_tui.engine.evaluation.interval import Evidence
from rl_tui.engine.evaluation.truth import ClassTruth
from rl_tui.engine.forecast.denoising import central_stops, denoised_costs
from rl_tui.engine.forecast.power_law import PowerLaw
from rl_tui.engine.forecast.result import FACTORS, Forecast
from rl_tui.engine.forecast.separation import Separation
from rl_tui.engine.forecast.square_path import SquarePath

# All of these were tuned on the back-test's tuning pools.
# On real data z² grows as this power of the signal. Where the pool's own curve is steeper, the
# power law gains a share, and all of its share from the second slope on.
USUAL_SLOPE, STEEP_SLOPE, LAWFUL_SHARE = 0.7, 1.6, 0.7
SIGNAL_SHARE = 0.4  # for metrics other than the error, on which the denoising was tuned
OTHER_LOSS_GAIN = 1.2  # in the logarithm of the cost, over the square loss's
DROP_SEM = 0.3  # the standard error of a forecast drop, as a share of it
LAM_REACH = 16  # a λ further than this from the path's lies where the error is level
ENDLESS = 1_000  # times N stands for n → ∞, where a level power law would still fall to 0


@dataclass(frozen=True)
class Pilot:
    """What fits with the probe's own loss have shown."""

    evaluation: Evaluation
    loss: str
    evidence: Evidence  # at n = N
    lam: float
    curve: Mapping[int, float]  # the cost at some n below N

    def power_law(self, N: int) -> PowerLaw:
        return PowerLaw.through({**self.curve, N: self.evidence.cost})


def forecast(path: SquarePath, pilot: Pilot) -> Forecast:
    now, path = pilot.evidence, path.steadied()
    sizes = [factor * path.N for factor in FACTORS]
    far = [ENDLESS * path.N] if path.is_complete else []
    found = (_of_rates if now.scale.is_rate else _of_mse)(path, pilot, sizes + far)
    costs = list(accumulate(found[: len(sizes)], min, initial=now.cost))
    bounds = [_cost_bounds(now, cost) for cost in costs]
    best, worst = (list(accumulate(ends, min)) for ends in zip(*bounds, strict=True))
    low, high = (worst, best) if now.scale.higher_is_better else (best, worst)
    limit = None
    if path.is_complete:  # by whichever method promises most, since it may stop someone labelling
        by_law = pilot.power_law(path.N)(*far) if pilot.curve else math.inf
        limit = now.scale.value(_cost_bounds(now, min(*found, by_law, now.cost))[0])
    values, lows, highs = (list(map(now.scale.value, each)) for each in (costs, low, high))
    lams = [pilot.lam, *(_lam(path, pilot, n) for n in sizes)]
    return Forecast([path.N, *sizes], values, lows, highs, lams, limit)


def _lam(path: SquarePath, pilot: Pilot, n: int) -> float:
    """Halfway, in the logarithm, between the pool's own and that of the square loss's path."""
    lam = path.lam(n, pilot.loss)
    return math.sqrt(lam * np.clip(pilot.lam, lam / LAM_REACH, lam * LAM_REACH))


def _of_mse(path: SquarePath, pilot: Pilot, sizes: Sequence[float]) -> list[float]:
    now = path.mse(path.N)
    return [pilot.evidence.cost * (path.mse(n) / now if now else 1.0) for n in sizes]


def _of_rates(path: SquarePath, pilot: Pilot, sizes: Sequence[float]) -> list[float]:
    now, evaluation, truth = pilot.evidence, pilot.evaluation, pilot.evaluation.truth
    assert now.baseline is not None and isinstance(truth, ClassTruth)
    curve = {**pilot.curve, path.N: now.cost}
    separation, power_law = Separation(now.baseline, 0.5 / path.N), pilot.power_law(path.N)
    steepness = (_slope(path, separation, curve) - USUAL_SLOPE) / (STEEP_SLOPE - USUAL_SLOPE)
    # Near the baseline a small change of the error is a large one of z, so a slope means little.
    lawful = LAWFUL_SHARE * float(np.clip(steepness, 0, 1)) * (1 - now.cost / now.baseline)
    stops = central_stops(path, evaluation)
    costs = denoised_costs(path, evaluation, stops, sizes)
    if pilot.loss != "square":
        costs = now.cost * (costs / np.maximum(fmean(stops.values()), costs)) ** OTHER_LOSS_GAIN
    if evaluation.metrics[0].name != "test_error":
        gains = np.array([path.signal(n) for n in sizes]) / path.signal(path.N)
        by_signal = map(separation.error, separation.of(now.cost) * gains ** (USUAL_SLOPE / 2))
        costs += SIGNAL_SHARE * (np.fromiter(by_signal, float) - costs)
    return [float(x + lawful * (power_law(n) - x)) for n, x in zip(sizes, costs, strict=True)]


def _slope(path: SquarePath, separation: Separation, curve: Mapping[int, float]) -> float:
    """Of log z² against the log of the signal. A small z is badly known, so it counts less."""
    z, signal = np.array([(separation.of(cost), path.signal(n)) for n, cost in curve.items()]).T
    if np.ptp(np.log(signal)) < 1e-9:
        return USUAL_SLOPE
    return float(np.polyfit(np.log(signal), 2 * np.log(z), 1, w=z * np.sqrt(list(curve)))[0])


def _cost_bounds(now: Evidence, cost: float) -> list[float]:
    """The pool's own uncertainty, scaled to the lower cost, and that of the drop."""
    fall = cost / now.cost if now.cost else 1.0
    then = replace(
        now,
        cost=cost,
        rows_sem=now.rows_sem * (math.sqrt(fall) if now.scale.is_rate else fall),
        fits_sem=math.hypot(now.fits_sem, DROP_SEM * (now.cost - cost)),
    )
    return sorted(map(now.scale.cost, then.interval))
