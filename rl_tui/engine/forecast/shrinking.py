"""The pool's left-out scores, less the noise that more rows would take out of them."""

import math

import numpy as np

from rl_tui.engine.core.block_rows import block_size
from rl_tui.engine.core.linalg import row_blocks
from rl_tui.engine.core.types import Array
from rl_tui.engine.evaluation import Evaluation
from rl_tui.engine.evaluation.evaluation import levelled
from rl_tui.engine.evaluation.truth import ClassTruth, Mask, Rows, Truth
from rl_tui.engine.fits.smooth.directions import stacked
from rl_tui.engine.forecast.square_path import SquarePath, Stop

# With many classes, the rest of the noise lies in their counts.
WITHIN_CLASSES = 0.9


def shrunk_cost(path: SquarePath, evaluation: Evaluation, n: float) -> float:
    """The judged metric's, for the square loss at n rows."""
    truth, stop = evaluation.truth, path.best(n)
    assert isinstance(truth, ClassTruth)
    scores, codes = _scores(path, evaluation, stop), truth.codes
    table = scores.reshape(path.N, -1)  # changed in place and by blocks, since it may be large
    blocks = row_blocks(path.N, block_size(table.shape[1]))
    weights = np.ones(path.N) if path.weights is None else path.weights
    means = _class_means(table, codes)
    spread = sum(weights[x] @ np.square(table[x] - means[codes[x]]).sum(axis=1) for x in blocks)
    share = (stop.R - path.mse(n)) / max(spread / path.N, 1e-300)
    seen, unseen_counts = np.ones(path.N, bool), 1.0
    if len(truth.shares) > 2 and not evaluation.metrics[0].compares_rows:
        seen, unseen_counts = _even_counts(table, codes, weights, path.units, path.N / n)
        means, share = _class_means(table, codes), share * WITHIN_CLASSES
    for block in blocks:
        centres = means[codes[block]]
        table[block] = centres + math.sqrt(max(1 - share, 0.0)) * (table[block] - centres)
    scores = table.reshape(scores.shape)
    of_all = _cost(evaluation, scores, truth)
    of_seen = of_all if seen.all() else _cost(evaluation, scores[seen], truth[np.flatnonzero(seen)])
    return unseen_counts * of_all + (1 - unseen_counts) * of_seen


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
