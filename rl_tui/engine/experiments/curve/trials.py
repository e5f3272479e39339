"""Whether another loss or preparation would clearly beat the square loss on the data as it is."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from rl_tui.engine.core.options import Source
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Shape
from rl_tui.engine.evaluation import Evaluation
from rl_tui.engine.evaluation.bootstrap import paired_sem, replicates
from rl_tui.engine.evaluation.truth import Rows
from rl_tui.engine.experiments.curve.fits import counts, fit_all
from rl_tui.engine.experiments.curve.options import LOGISTIC, STANDARDIZE, CurveCase, is_checked
from rl_tui.engine.fits import Request
from rl_tui.engine.fits.outputs.softmax_path import SoftmaxPath
from rl_tui.engine.fits.smooth.ridge_path import RidgePath
from rl_tui.engine.forecast.square_path import SquarePath
from rl_tui.engine.labels import LABELS, TrainingSet, draw, reads_in_blocks, shape_of, usable_count

FOLDS, ENOUGH_TESTED, FEWEST_ROWS = 5, 2_500, 30
MOST_PRODUCTS = 4e8  # n p K of one fit
MOST_OF_A_LARGE_POOL = 4e6  # entries, since a trial holds several copies
UNEVEN_SCALES = 4  # the factor between two columns' standard deviations
LAM_FACTORS = (8, 1)  # on the λ that the square loss suggests for the logistic
CLEARLY, LEAST_GAIN = 2.6, 0.05  # standard errors, and a share of the cost

# From a training set and some test rows, their scores at each λ; NaN where a fit failed.
Method = Callable[[TrainingSet, Array], Array]


def trials_of(case: CurveCase) -> tuple[str, ...]:
    """Those that were asked for, and can matter here."""
    source, labels = case.source, LABELS[case.source.labels]
    if not (source.try_instead and is_checked(case) and labels.come_with_the_data):
        return ()
    if (usable_count(case) or 0) < FEWEST_ROWS or source.shots or any(source.l1):
        return ()
    is_unscaled = source.features == "none" and case.pool.preprocess in ("none", "center")
    matters = {LOGISTIC: labels.output != "number", STANDARDIZE: is_unscaled}
    return tuple(name for name in source.try_instead if matters.get(name))


def trial(case: CurveCase, name: str) -> Outcome:
    """Each side gets its best λ on the very folds that test it, so the square has the edge."""
    labels, at = LABELS[case.source.labels], {"loss": "square"}
    evaluation = labels.evaluation(case, at)
    assert evaluation is not None
    evaluation = evaluation.for_choosing_lam()
    pool, places, units = _affordable(case, evaluation)
    scales = pool.X.std(axis=0)
    if not scales.any():
        return Outcome()
    if name == STANDARDIZE and scales.max() < UNEVEN_SCALES * scales[scales > 0].min():
        return Outcome()
    path = SquarePath(pool.X, pool.y, pool.weights, units)
    folds = list(_folds(units, case.rng()))
    tested = places[np.concatenate([np.flatnonzero(held) for held in folds])]
    square = _best(evaluation, _ridge(path), pool, folds, tested)
    if name == LOGISTIC:
        of_logits = labels.evaluation(case, {"loss": LOGISTIC})
        assert of_logits is not None
        other = _best(of_logits.for_choosing_lam(), _logistic(case, path), pool, folds, tested)
    else:
        pool = replace(pool, X=pool.X / np.where(scales > 0, scales, 1))
        method = _ridge(SquarePath(pool.X, pool.y, pool.weights, units))
        other = _best(evaluation, method, pool, folds, tested)
    if square is None or other is None:
        return Outcome()
    sem, scale = paired_sem(square[1], other[1]), evaluation.metrics[0].scale
    is_better = square[0] - other[0] > max(CLEARLY * sem, LEAST_GAIN * abs(square[0]))
    values = {"square": scale.value(square[0]), "other": scale.value(other[0]), "sem": sem}
    return Outcome(values, details={"is_better": is_better})


def affordable_rows(source: Source, shape: Shape, outputs: int) -> int:
    rows = MOST_PRODUCTS / shape.dim / outputs
    if reads_in_blocks(source, shape):
        rows = min(rows, MOST_OF_A_LARGE_POOL / shape.dim)
    return min(shape.rows or 0, max(int(rows), 1_000))


def _affordable(case: CurveCase, evaluation: Evaluation) -> tuple[TrainingSet, Rows, Rows]:
    """As much of the pool as can be afforded, with its places and its groups."""
    split, at = evaluation.split, Point()
    outputs = evaluation.truth.constant_scores()[0].size
    drawn = draw(case, affordable_rows(case.source, shape_of(case), outputs), 0, at)
    pool = TrainingSet(drawn.X, drawn.y.astype(float), drawn.rows, drawn.weights)
    assert pool.rows is not None
    places = split.places(pool.rows)
    return pool, places, np.unique(split.units[places], return_inverse=True)[1]


def _folds(units: Rows, rng: np.random.Generator) -> Iterator[np.ndarray]:
    folds = (rng.permutation(units.max() + 1) % FOLDS)[units]
    for fold in np.unique(folds):
        if np.sum(folds < fold) < ENOUGH_TESTED:
            yield folds == fold


def _best(
    evaluation: Evaluation, method: Method, pool: TrainingSet, folds: list[np.ndarray], tested: Rows
) -> tuple[float, list[float]] | None:
    """The least cost over its λ, and that metric's bootstrap replicates there."""
    metric, rng = evaluation.metrics[0], np.random.default_rng(0)
    by_lam = np.concatenate([method(pool.without(held), pool.X[held]) for held in folds], axis=1)
    by_lam = by_lam.reshape(len(by_lam), len(tested), *pool.y.shape[1:])
    costs = {
        k: metric.scale.cost(evaluation.of_scores(scores, tested, rng)[metric.name])
        for k, scores in enumerate(by_lam)
        if not np.isnan(scores).any()
    }
    if not (known := [k for k in costs if np.isfinite(costs[k])]):
        return None
    best = min(known, key=costs.__getitem__)
    return costs[best], replicates(evaluation, by_lam[best], tested, None)[metric.name]


def _ridge(path: SquarePath) -> Method:
    best = path.stops.index(path.best(path.N))
    near_best = path.stops[max(best - 2, 0) : best + 5]

    def scores(training: TrainingSet, X: Array) -> Array:
        fits = RidgePath(
            training.X, training.y.reshape(len(training.X), -1), True, training.weights
        )
        return fits.scores(X, [stop.penalty / X.shape[1] for stop in near_best])

    return scores


def _logistic(case: CurveCase, path: SquarePath) -> Method:
    lams = [factor * path.lam(path.N, LOGISTIC) for factor in LAM_FACTORS]

    def scores(training: TrainingSet, X: Array) -> Array:
        if training.y.ndim == 2:
            return SoftmaxPath(training.X, training.y, True, training.weights).scores(X, lams)
        fits = fit_all(case, training, [Request(LOGISTIC, lam, "learned") for lam in lams])
        return np.array([x.decision_function(X) * (1 if counts(case, x) else np.nan) for x in fits])

    return scores
