"""The pool's left-out scores, less the noise that more rows would take out of them."""

import math

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation import Evaluation
from rl_tui.engine.evaluation.evaluation import levelled
from rl_tui.engine.evaluation.truth import ClassTruth, Mask, Rows
from rl_tui.engine.forecast.square_path import SquarePath, Stop

# With many classes, the rest of the noise lies in their counts.
WITHIN_CLASSES = 0.9


def shrunk_cost(path: SquarePath, evaluation: Evaluation, n: float) -> float:
    """The judged metric's, for the square loss at n rows."""
    truth, stop = evaluation.truth, path.best(n)
    assert isinstance(truth, ClassTruth)
    scores, codes = _scores(path, evaluation, stop), truth.codes
    weights = np.ones(path.N) if path.weights is None else path.weights
    spread = (scores - _class_means(scores, codes)).reshape(path.N, -1)
    share = (stop.R - path.mse(n)) / max(np.mean(weights * np.vecdot(spread, spread)), 1e-300)
    seen, unseen_counts = np.ones(path.N, bool), 1.0
    if len(truth.shares) > 2 and not evaluation.metrics[0].compares_rows:
        factors, seen, unseen_counts = _evened_counts(codes, weights, path.units, path.N / n)
        scores, share = scores * factors, share * WITHIN_CLASSES
    means = _class_means(scores, codes)
    scores = means + math.sqrt(max(1 - share, 0.0)) * (scores - means)
    of_all = _cost(evaluation, scores, np.arange(path.N))
    of_seen = of_all if seen.all() else _cost(evaluation, scores, np.flatnonzero(seen))
    return unseen_counts * of_all + (1 - unseen_counts) * of_seen


def left_out_cost(path: SquarePath, evaluation: Evaluation, stop: Stop) -> float:
    return _cost(evaluation, _scores(path, evaluation, stop), np.arange(path.N))


def _scores(path: SquarePath, evaluation: Evaluation, stop: Stop) -> Array:
    scores, levels = path.left_out(stop)
    return levelled(scores, levels) if evaluation.metrics[0].compares_rows else scores


def _cost(evaluation: Evaluation, scores: Array, places: Rows) -> float:
    metric = evaluation.metrics[0]
    value = metric.expected(scores[places], evaluation.truth[places], np.random.default_rng(0))
    return metric.scale.cost(value)


def _class_means(scores: Array, codes: Rows) -> Array:
    totals = np.zeros((codes.max() + 1, *scores.shape[1:]))
    np.add.at(totals, codes, scores)
    return (totals.T / np.bincount(codes)).T[codes]


def _evened_counts(
    codes: Rows, weights: Array, units: Rows, fraction: float
) -> tuple[Array, Mask, float]:
    """A class scores in proportion to its count, whose chance part fades as √(N/n).

    Gives the factor for each score; which rows have their class in another group; and how far the
    others still count, since a class that is only rare by chance would not stay unseen.
    """
    counts, sizes = np.bincount(codes, weights), np.bincount(units)
    by_chance = counts.mean() * (1 - 1 / len(counts)) * (sizes @ sizes) / len(codes)
    real = 1 - by_chance / max(counts.var(ddof=1), by_chance)
    expected = counts.mean() + real * (counts - counts.mean())
    own = np.zeros((len(sizes), len(counts)))
    np.add.at(own, (units, codes), weights)
    trained = (counts - own)[units]
    is_known = trained > 1e-9 * counts
    wanted = expected + (trained - expected) * math.sqrt(fraction)
    factors = np.divide(wanted, trained, out=np.ones_like(trained), where=is_known)
    return factors, is_known[np.arange(len(codes)), codes], real + (1 - real) * fraction
