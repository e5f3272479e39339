"""The theories for many classes: a model's exact one, and a pool's sample-resolved one."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rl_tui.engine.core.options import Source
from rl_tui.engine.core.reasons import Reason
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.data import Case, Shape
from rl_tui.engine.fits.outputs.fitter import NO_LIMIT
from rl_tui.engine.labels import LABELS, usable_count
from rl_tui.engine.predictors.base import Predictor, Row, predicted, sample_count
from rl_tui.engine.predictors.exact import ExactTheory
from rl_tui.engine.predictors.resolved import (
    FEW_SAMPLES,
    LIVE_PRODUCTS,
    RowTheory,
    drawn_groups,
    may_hurry,
)
from rl_tui.engine.predictors.stand_in import BIAS_NOISE_COST, DROWNED_SCORES
from rl_tui.engine.theory import Mixture, Prediction
from rl_tui.engine.theory.classes.clusters import solve_one_hot
from rl_tui.engine.theory.classes.softmax import MOST_CLASSES
from rl_tui.engine.theory.classes.softmax_clusters import solve_softmax
from rl_tui.engine.theory.pools.groups import predict_grouped_one_hot
from rl_tui.engine.theory.pools.one_hot import FINE, LIGHT, ROUGH, SKETCHY, Effort, predict_one_hot
from rl_tui.engine.theory.pools.softmax_rows import predict_softmax
from rl_tui.engine.theory.pools.white_rows import WhiteRows

# The softmax's G has (K − 1)p rows. The limits hold a point to minutes and to about 2 GB.
MOST_WEIGHTS, MOST_PRODUCTS, MOST_DENSE_WEIGHTS = 5_000, 2.5e11, 2_000
PROBE_PRODUCTS = 5e8  # beyond which a probe's fits are far quicker
# Of N·K under the square loss, and of N·K² under the softmax.
MOST_ENTRIES = 1e7


def _class_count(case: Case) -> int:
    codes = LABELS[case.source.labels].class_codes(case)
    assert codes is not None
    return int(codes.max()) + 1


def _is_softmax(at: Point) -> bool:
    return bool(at["loss"] == "logistic")


def _why_no_limit(at: Point) -> str | None:
    return NO_LIMIT if _is_softmax(at) and at["lam"] == 0 else None


def _bias_noise(case: Case, at: Point, values: Mapping[str, float]) -> float:
    """The variance that a draw's class counts give a learned bias, over that of the scores."""
    if at.get("bias") != "learned" or "q" not in values:
        return 0.0
    K = _class_count(case)
    return (K if _is_softmax(at) else 1 / K) / sample_count(at) / max(values["q"], 1e-300)


class ExactClasses(Predictor):
    name = "exact"
    batch = 1
    output = "classes"

    def why_not_for(self, source: Source, at: Point) -> str | None:
        return _why_no_limit(at)

    def why_not_on(self, case: Case, at: Point) -> str | None:
        if case.has_rows:
            return "the exact theory needs a Gaussian model"
        return super().why_not_on(case, at)

    def why_too_large(self, case: Case, at: Point) -> str | None:
        if case.has_rows or not _is_softmax(at):
            return None
        K = _class_count(case)
        if K > MOST_CLASSES:
            return f"the softmax's theory takes up to {MOST_CLASSES} classes, not {K}"
        if case.model.covariances.ndim == 3 and (K - 1) * case.dim > MOST_DENSE_WEIGHTS:
            limit = f"(K − 1)p ≤ {MOST_DENSE_WEIGHTS:,}"
            return f"with dense covariances, the softmax's theory needs {limit}"
        return None

    def is_slow(self, case: Case) -> bool:
        if case.has_rows:
            return False
        many = _class_count(case) > MOST_CLASSES
        return many or "logistic" in case.source.loss or ExactTheory().is_slow(case)

    def predict(self, case: Case, curves: list[list[Point]]) -> Iterator[Outcome]:
        data = case.model
        model = Mixture(data.weights, data.covariances, data.means, np.full(len(data.means), 0.5))
        for curve in curves:
            lam, learned = curve[0]["lam"], curve[0].get("bias") == "learned"
            alphas = [at["alpha"] for at in curve]
            if _is_softmax(curve[0]):
                found = [solve_softmax(model, lam, alpha, learned) for alpha in alphas]
            else:
                found = solve_one_hot(model, lam, alphas, learned)
            for at, point in zip(curve, found, strict=True):
                drowned = _bias_noise(case, at, point.values) > 1 / DROWNED_SCORES
                yield predicted(point.noted(Reason.DROWNED_SCORES if drowned else ""))

    def scores(self, case: Case, curve: list[Point]) -> list[float]:
        return [
            found.values.get("test_error", np.inf)
            + 2 * BIAS_NOISE_COST * _bias_noise(case, at, found.values)
            for at, found in zip(curve, self.predict(case, [curve]), strict=True)
        ]

    def allowance(self, row: Row, facts: Row) -> float:
        return FEW_SAMPLES * facts["classes"] / row["n"] if row["metric"] == "test_error" else 0.0


class ResolvedClasses(RowTheory):
    output = "classes"

    def why_not_for(self, source: Source, at: Point) -> str | None:
        return _why_no_limit(at)

    def why_too_large(self, case: Case, at: Point) -> str | None:
        N, K = usable_count(case) or 0, _class_count(case)
        sizes = f"at N = {N:,}, p = {case.dim:,} and K = {K:,}"
        if not _is_softmax(at):
            large = N * K > MOST_ENTRIES
            return f"the theory is too large {sizes}" if large else super().why_too_large(case, at)
        weights = (K - 1) * case.dim
        large = K > MOST_CLASSES or weights > MOST_WEIGHTS or N * K * K > MOST_ENTRIES
        if N and (large or N * weights**2 > MOST_PRODUCTS):
            return f"the softmax's theory is too large {sizes}; the square loss has a lighter one"
        is_unasked = case.simulated and case.source.probe and self.name not in case.source.theory
        if is_unasked and N * weights**2 > PROBE_PRODUCTS:
            return f"the softmax's theory is slow {sizes}; --theory resolved adds it to the fits"
        return None

    def is_live(self, case: Case, at: Point) -> bool:
        products = (usable_count(case) or 0) * (_class_count(case) * case.dim) ** 2
        return products <= LIVE_PRODUCTS if _is_softmax(at) else super().is_live(case, at)

    def memory(self, source: Source, shape: Shape) -> int:
        """For ten classes, since their number is not known before the data is read."""
        weights = min(9 * shape.dim, MOST_WEIGHTS) if "logistic" in source.loss else 0
        if all(self.is_left_to_fits(source, shape, loss) for loss in source.loss):
            return 0
        return super().memory(source, shape) + 4_000 * (shape.rows or 0) + 40 * weights**2

    def point(self, case: Case, rows: WhiteRows, at: Point) -> Prediction:
        return _on_rows(case, rows, at, LIGHT if may_hurry(case, at) else FINE)

    def rough(self, case: Case, rows: WhiteRows, at: Point) -> Prediction:
        return _on_rows(case, rows, at, SKETCHY if may_hurry(case, at) else ROUGH)


class NoDiagonalClasses(Predictor):
    name = "resolved-diagonal"
    output = "classes"

    def why_not_for(self, source: Source, at: Point) -> str | None:
        return "the diagonal form is too rough for many classes; resolved takes them"

    def predict(self, case: Case, curves: list[list[Point]]) -> Iterator[Outcome]:
        raise AssertionError("it covers no point")


@np.errstate(all="ignore")  # a step that overflows is taken back
def _on_rows(case: Case, rows: WhiteRows, at: Point, effort: Effort) -> Prediction:
    classes, lam, n = _row_classes(case), at["lam"], sample_count(at)
    weights = LABELS[case.source.labels].weights(case, at)
    if _is_softmax(at):
        return predict_softmax(rows, classes, lam, n, weights=weights)
    if (units := drawn_groups(case)) is not None:
        return predict_grouped_one_hot(rows, units, classes, lam, n, effort, weights)
    return predict_one_hot(rows, classes, lam, n, effort, weights)


def _row_classes(case: Case) -> Any:
    codes = LABELS[case.source.labels].class_codes(case)
    assert codes is not None
    codes = codes[case.pool.labels]
    return codes[codes >= 0]
