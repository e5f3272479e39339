"""The theory of a teacher's labels on one Gaussian: a model itself, or a pool's matching one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from rl_tui.engine.core.options import Source
from rl_tui.engine.core.rank import covariance_spectrum, without_nulls
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, GaussianClusters
from rl_tui.engine.labels import LABELS, Labels
from rl_tui.engine.labels.teacher import has_bayes_optimum
from rl_tui.engine.predictors import evidence
from rl_tui.engine.predictors.base import Finding, Predictor, Row, predicted
from rl_tui.engine.predictors.gaussian import heavy_tails
from rl_tui.engine.predictors.stand_in import NOT_DIAGONAL, with_blur
from rl_tui.engine.theory.numerics.scales import GAUSSIAN, Scales
from rl_tui.engine.theory.teachers.bayes import bayes_mse, bayes_sign_error
from rl_tui.engine.theory.teachers.curve import solve_teacher
from rl_tui.engine.theory.teachers.model import Teacher


class ExactTeacher(Predictor):
    name = "exact"

    def is_for(self, labels: Labels) -> bool:
        return labels.has_teacher

    def why_not_for(self, source: Source, at: Point) -> str | None:
        return None

    def why_not_on(self, case: Case, at: Point) -> str | None:
        return self.why_not_gaussian(case, at) or super().why_not_on(case, at)

    def why_not_gaussian(self, case: Case, at: Point) -> str | None:
        if case.has_rows:
            return "the exact theory needs a Gaussian model"
        return NOT_DIAGONAL if at.get("l1") and case.data.diagonals is None else None

    def scales(self, case: Case) -> Scales:
        return GAUSSIAN if case.has_rows else case.model.scales

    def is_slow(self, case: Case) -> bool:
        """Signs on rows of many scales take a double integral."""
        return self.scales(case) != GAUSSIAN and LABELS[case.source.labels].output == "sign"

    def predict(self, case: Case, curves: list[list[Point]]) -> Iterator[Outcome]:
        for curve in curves:
            first, teacher = curve[0], _teacher(case, curve[0], self.scales(case))
            known = _bayes(case, curve, teacher)

            def solve(alphas: list[float], at: Point = first, of: Teacher = teacher) -> Any:
                bias = at["bias"] if isinstance(at.get("bias"), float) else 0.0
                return solve_teacher(of, at["loss"], at["lam"], alphas, at.get("l1", 0.0), bias)

            for (point, details), its in zip(with_blur(solve, curve), known, strict=True):
                if first.get("bias") == "learned" and point.converged:
                    point = replace(point, values=_with_learned_bias(point.values))
                yield predicted(point, its, **details)


class GaussianTeacher(ExactTeacher):
    name = "gaussian"

    def why_not_gaussian(self, case: Case, at: Point) -> str | None:
        if not case.has_rows:
            return super().why_not_gaussian(case, at)
        if at.get("l1"):
            return "L1 depends on the basis, which the matching Gaussian loses; resolved keeps it"
        mean = case.pool.centred[0] if at.get("bias") else np.zeros(1)
        if mean @ mean > evidence.NOTABLE_SHARE * case.pool.spectrum.sum() / 5:
            return "with a bias, the gaussian theory of a teacher needs a centred pool"
        return None

    def scales(self, case: Case) -> Scales:
        return GAUSSIAN

    def findings(self, source: Source, row: Row, facts: Row) -> Iterator[Finding]:
        yield from heavy_tails(source, row)
        yield from evidence.unequal_leverage(facts)
        yield from evidence.small_pool(row, facts)


def _teacher(case: Case, at: Point, scales: Scales) -> Teacher:
    labels, data = LABELS[case.source.labels], case.data
    weights, noise = labels.teacher(case, at), at.get("teacher_noise", 0.0)
    assert weights is not None
    if data.diagonals is not None:
        spectrum = without_nulls(data.diagonals[0], data.dim)
    else:
        spectrum, basis = (
            (case.pool.spectrum, case.pool.basis) if case.has_rows else _axes(case.model)
        )
        weights = weights @ basis
    flips = at.get("label_noise", 0.0) if labels.output == "sign" else None
    return Teacher(spectrum, weights, noise, flips, scales)


@lru_cache(maxsize=2)
def _axes(model: GaussianClusters) -> tuple[Array, Array]:
    return covariance_spectrum(model.covariances[0])


def _with_learned_bias(values: dict[str, float]) -> dict[str, float]:
    """It is 0 in the limit, but never exactly, so that θ = 0 is right half of the time."""
    ties = () if values.get("nonzero", 1) else values.keys() & {"train_error", "test_error"}
    return values | {"fitted_bias": 0.0} | dict.fromkeys(ties, 0.5)


def _bayes(case: Case, curve: list[Point], teacher: Teacher) -> list[dict[str, float]]:
    if not has_bayes_optimum(case, curve[0]):
        return [{}] * len(curve)
    alpha, noise = np.array([at["alpha"] for at in curve]), teacher.noise
    scales = case.model.scales  # the data's own, whatever the theory puts in their place
    if teacher.flips is None:
        return [{"bayes_mse": least} for least in bayes_mse(alpha, noise, scales)]
    errors = bayes_sign_error(alpha, noise, teacher.flips, scales)
    return [{"bayes_error": least} for least in errors]
