"""The pool's left-out scores, less the noise that more rows would take out of them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

import numpy as np
import scipy

from rl_tui.engine.core.block_rows import block_size
from rl_tui.engine.core.linalg import row_blocks
from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation import Evaluation
from rl_tui.engine.evaluation.evaluation import levelled
from rl_tui.engine.evaluation.truth import ClassTruth, Mask, Rows, Truth
from rl_tui.engine.fits.smooth.directions import stacked
from rl_tui.engine.forecast.square_path import SquarePath, Stop

# All of these were tuned on the back-test's tuning pools. A pair runs from two classes to many.
MANY_CLASSES = 50
LEAD, SHRINKAGE = (1.1, 0.38), (0.0, 0.5)
RETUNED = 0.5  # how far the gain from moving to the best penalty for n counts
MOST_SHRUNK, TINY = 0.97, 1e-300
NO_ERRORS = 0.15  # rows, which a count of none stands for
FURTHEST = 4  # stops from the best for the MSE, to the best for the judged metric


def central_stops(path: SquarePath, evaluation: Evaluation) -> dict[Stop, float]:
    """Three penalties, halfway from the MSE's best to the judged metric's, with their costs."""
    first = path.stops.index(path.best(path.N))
    places = range(first, min(first + FURTHEST + 1, len(path.stops)))
    near = path.stops[max(first - 1, 0) : places[-1] + 2]
    costs = {stop: left_out_cost(path, evaluation, stop) for stop in near}

    def around(place: int) -> dict[Stop, float]:
        return {stop: costs[stop] for stop in path.stops[max(place - 1, 0) : place + 2]}

    best = min(places, key=lambda place: fmean(around(place).values()))
    return around(math.ceil((first + best) / 2))


def denoised_costs(
    path: SquarePath, evaluation: Evaluation, stops: Iterable[Stop], sizes: Sequence[float]
) -> Array:
    """The judged metric's, for the square loss at each of those sizes.

    A count of errors is noisy, so it is averaged over the stops, and over three leads on the scale
    where Gaussian margins give a straight line.
    """
    costs = np.mean([_at_stop(path, evaluation, stop, sizes) for stop in stops], axis=0)
    least = NO_ERRORS / path.N
    quantiles = scipy.special.ndtri(np.clip(costs, least, 1 - least))
    return np.asarray(scipy.special.ndtr(quantiles.mean(axis=1)))


def _at_stop(
    path: SquarePath, evaluation: Evaluation, stop: Stop, sizes: Sequence[float]
) -> list[list[float]]:
    scores, exposures = _scores(path, evaluation, stop), path.exposures(stop)
    return [list(_at_leads(path, evaluation, stop, scores.copy(), exposures, n)) for n in sizes]


def _at_leads(
    path: SquarePath, evaluation: Evaluation, stop: Stop, scores: Array, exposures: Array, n: float
) -> Iterator[float]:
    """The cost at the lead that n rows are worth, and one width of the noise to either side.

    Changes the scores in place and by blocks, since they may be many.
    """
    truth, compares_rows = evaluation.truth, evaluation.metrics[0].compares_rows
    assert isinstance(truth, ClassTruth)
    table, codes, K = scores.reshape(path.N, -1), truth.codes, len(truth.shares)
    targets, blocks = path.Y.reshape(path.N, -1), row_blocks(path.N, block_size(K))
    weights = np.ones(path.N) if path.weights is None else path.weights
    ends, mse = np.log([2, MANY_CLASSES]), _mse_in_reach(path, stop, n)
    lead, shrinkage = (np.interp(math.log(K), ends, pair) for pair in (LEAD, SHRINKAGE))
    noises = max(stop.R - mse, 0.0) * exposures[:, None]
    means = _class_means(table, codes)
    spread = sum(weights[x] @ np.square(table[x] - means[codes[x]]).sum(axis=1) for x in blocks)
    kept = np.sqrt(1 - np.minimum(shrinkage * noises / max(spread / path.N, TINY), MOST_SHRUNK))
    seen, unseen_counts = np.ones(path.N, bool), 1.0
    if K > 2 and not compares_rows:
        seen, unseen_counts = _even_counts(table, codes, weights, path.units, path.N / n)
        means = _class_means(table, codes)
    for block in blocks:
        table[block] += (1 - kept[block]) * (means[codes[block]] - table[block])
    leads = lead * kept * exposures[:, None] * (math.sqrt(max(stop.R / max(mse, TINY), 1)) - 1)
    widths = np.sqrt(noises * 2 / K)
    for steps in (leads,) if compares_rows else (leads - widths, widths, widths):
        for block in blocks:
            table[block] += steps[block] * targets[block]
        yield _cost_of_seen(evaluation, table.reshape(scores.shape), seen, unseen_counts)


def _mse_in_reach(path: SquarePath, stop: Stop, n: float) -> float:
    """Too large a penalty costs MSE by the scores' scale alone, so its gain is bounded."""
    gain, at_best = (path.mse_at(x, n) - path.mse(n) for x in (stop, path.best(path.N)))
    return path.mse_at(stop, n) - min(RETUNED * gain, at_best)


def _cost_of_seen(evaluation: Evaluation, scores: Array, seen: Mask, unseen_counts: float) -> float:
    cost, truth = _cost(evaluation, scores, evaluation.truth), evaluation.truth
    if seen.all():
        return cost
    of_seen = _cost(evaluation, scores[seen], truth[np.flatnonzero(seen)])
    return unseen_counts * cost + (1 - unseen_counts) * of_seen


def left_out_cost(path: SquarePath, evaluation: Evaluation, stop: Stop) -> float:
    return _cost(evaluation, _scores(path, evaluation, stop), evaluation.truth)


def _scores(path: SquarePath, evaluation: Evaluation, stop: Stop) -> Array:
    if evaluation.metrics[0].compares_rows:
        return levelled(*path.left_out(stop))
    return path.scores(stop)


def _cost(evaluation: Evaluation, scores: Array, truth: Truth) -> float:
    metric = evaluation.metrics[0]
    return metric.scale.cost(metric.expected(scores, truth, np.random.default_rng(0)))


def _class_means(table: Array, codes: Rows) -> Array:
    return np.array([table[codes == k].mean(axis=0, dtype=float) for k in range(codes.max() + 1)])


def _even_counts(
    table: Array, codes: Rows, weights: Array, units: Rows, fraction: float
) -> tuple[Mask, float]:
    """A class scores in proportion to its count, whose chance part fades as √(N/n).

    Scales the scores. Gives which rows have their class in another group; and how far the others
    still count, since a class that is only rare by chance would not stay unseen.
    """
    counts, sizes = np.bincount(codes, weights), np.bincount(units)
    by_chance = counts.mean() * (1 - 1 / len(counts)) * (sizes @ sizes) / len(codes)
    real = 1 - by_chance / max(counts.var(ddof=1), by_chance)
    expected = counts.mean() + real * (counts - counts.mean())
    seen = np.empty(len(codes), bool)
    for members in stacked(units, block_size(len(counts))):
        own_classes = np.arange(len(members))[:, None], codes[members]
        own = np.zeros((len(members), len(counts)))
        np.add.at(own, own_classes, weights[members])
        trained = counts - own
        is_known = trained > 1e-9 * counts
        wanted = expected + (trained - expected) * math.sqrt(fraction)
        factors = np.divide(wanted, trained, out=np.ones_like(trained), where=is_known)
        table[members] *= factors[:, None]
        seen[members] = is_known[own_classes]
    return seen, real + (1 - real) * fraction
