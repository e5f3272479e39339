"""Labels from a linear teacher: ν = θ*·x/√p + √Δ ξ, or its sign."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
import scipy

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import NumberList, OptionModel, Source, listed, option
from rl_tui.engine.core.results import Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import MODELS, Case, Pool, Sample
from rl_tui.engine.labels.base import Labels, TrainingSet, describe_rows
from rl_tui.engine.labels.classes import FlipOptions, flipped
from rl_tui.engine.theory.teachers.model import Teacher, sign_error

# Keeps a pool's teacher apart from the random features of the same base seed.
TEACHER_STREAM = 0x7EAC


def _is_synthetic(source: Source) -> bool:
    return source.data in MODELS


class TeacherOptions(OptionModel):
    teacher_noise: Annotated[NumberList, listed(0, 1e6)] = option(
        0, "LIST of variances Δ of the noise on a teacher's output.", section="Data"
    )
    teacher_decay: Annotated[NumberList, listed(-20, 20)] = option(
        0, "LIST: a model's teacher has θ*_j² ∝ j^(−this).", section="Data", applies=_is_synthetic
    )
    teacher_density: Annotated[NumberList, listed(1e-9, 1)] = option(
        1,
        "LIST of shares of a model's teacher that are not 0.",
        section="Data",
        applies=_is_synthetic,
    )


class SignTeacherOptions(TeacherOptions, FlipOptions):
    pass


class _Teacher(Labels):
    bayes_metric: str

    def axes(self, source: Source) -> dict[str, Sequence[Any]]:
        shape = ("teacher_decay", "teacher_density") if _is_synthetic(source) else ()
        return {axis: getattr(source, axis) for axis in ("teacher_noise", *shape)}

    def facts(self, case: Case) -> dict[str, Any]:
        if case.has_rows:
            return {}
        data = case.model
        if len(data.weights) > 1 or data.means.any():
            raise InputError("a teacher needs one Gaussian of mean 0, or a pool", "labels")
        if not (_is_synthetic(case.source) or data.teacher is not None):
            raise InputError("this model file has no array named teacher", "labels")
        return {}

    def metrics(self, case: Case) -> list[str]:
        metrics = [self.metric]
        if not case.has_rows:
            plain = {"teacher_decay": min(case.source.teacher_decay, key=abs)}
            plain["teacher_density"] = max(case.source.teacher_density)
            if has_bayes_optimum(case, plain) or 0 in np.ravel(getattr(case.source, "decay", 1)):
                metrics.append(self.bayes_metric)
        return [*metrics, "m"]

    def teacher(self, case: Case, at: Point) -> Array:
        if case.has_rows:
            return _pool_teacher(case.pool, case.source.seed)
        data = case.model
        if data.teacher is not None:
            return data.teacher
        j = np.arange(1.0, data.dim + 1)
        used = j <= max(1, round(at.get("teacher_density", 1) * data.dim))
        weights = used * j ** (-at.get("teacher_decay", 0) / 2)
        return weights / np.sqrt(data.score_moments(weights[:, None])[1].item() / data.dim)

    def _output(self, case: Case, sample: Sample, at: Point, rng: np.random.Generator) -> Array:
        clean = sample.X @ self.teacher(case, at) / np.sqrt(case.dim)
        return clean + np.sqrt(at.get("teacher_noise", 0.0)) * rng.standard_normal(len(clean))

    def _row_outputs(self, case: Case) -> Array:
        return np.asarray(case.pool.rows @ self.teacher(case, {})) / np.sqrt(case.dim)

    def _overlaps(self, case: Case, at: Point, thetas: Array) -> tuple[float, Array, Array]:
        """⟨σθ*²⟩, m, and the variance of the part of each score that is not along the teacher."""
        model, star = case.model, self.teacher(case, at) / np.sqrt(case.dim)
        covariance = model.covariances[0]
        pushed = covariance * star if covariance.ndim == 1 else covariance @ star
        signal, m = float(star @ pushed), pushed @ thetas
        return signal, m, model.score_moments(thetas - np.outer(star, m / signal))[1][0]

    def measure(
        self, case: Case, at: Point, training: TrainingSet, thetas: Array, biases: Array
    ) -> dict[str, Array]:
        columns = super().measure(case, at, training, thetas, biases)
        if case.has_rows:
            columns["m"] = self._row_outputs(case) @ case.pool.rows @ thetas / case.pool.size
        return columns


class SignTeacher(_Teacher):
    name = "teacher"
    summary = "the sign of a linear teacher's output"
    Options = SignTeacherOptions
    metric, bayes_metric = "test_error", "bayes_error"
    beside = (bayes_metric,)

    def is_implied(self, given: Mapping[str, Any]) -> bool:
        return not given.keys().isdisjoint(TeacherOptions.model_fields)

    def axes(self, source: Source) -> dict[str, Sequence[Any]]:
        return {"label_noise": source.label_noise, **super().axes(source)}

    def facts(self, case: Case) -> dict[str, Any]:
        if case.has_rows:
            return describe_rows((self._row_outputs(case) > 0).astype(int), ("−1", "+1"))
        return super().facts(case)

    def label(self, case: Case, sample: Sample, at: Point, rng: np.random.Generator) -> Array:
        return flipped(np.where(self._output(case, sample, at, rng) > 0, 1.0, -1.0), at, rng)

    def measure_on_model(
        self, case: Case, at: Point, training: TrainingSet, thetas: Array, biases: Array
    ) -> dict[str, Array]:
        signal, m, rest = self._overlaps(case, at, thetas)
        noise, flips = at.get("teacher_noise", 0.0), at.get("label_noise", 0.0)
        # Only the teacher's own direction matters here.
        teacher = Teacher(np.full(1, signal), np.ones(1), noise, flips, case.model.scales)
        return {"test_error": sign_error(teacher, m, rest, biases), "m": m}

    def row_chances(self, case: Case, at: Point) -> Array:
        clean, noise, flips = (
            self._row_outputs(case),
            at.get("teacher_noise"),
            at.get("label_noise", 0.0),
        )
        plus = scipy.special.ndtr(clean / np.sqrt(noise)) if noise else (clean > 0).astype(float)
        return flips + (1 - 2 * flips) * plus


class LinearTeacher(_Teacher):
    name = "teacher-linear"
    title = "linear teacher"
    summary = "a linear teacher's output, for regression"
    Options = TeacherOptions
    output = "number"
    losses = ("square",)
    metric, bayes_metric = "test_mse", "bayes_mse"
    beside = (bayes_metric,)

    def facts(self, case: Case) -> dict[str, Any]:
        facts = super().facts(case)
        if case.data.teacher is not None:
            facts["unit"] = self._overlaps(case, {}, np.zeros((case.dim, 1)))[0]
        return facts

    def label(self, case: Case, sample: Sample, at: Point, rng: np.random.Generator) -> Array:
        return self._output(case, sample, at, rng)

    def measure_on_model(
        self, case: Case, at: Point, training: TrainingSet, thetas: Array, biases: Array
    ) -> dict[str, Array]:
        noise, (signal, m, rest) = self.target_noise(at), self._overlaps(case, at, thetas)
        return {"test_mse": noise + rest + (signal - m) ** 2 / signal + biases**2, "m": m}

    def row_targets(self, case: Case, at: Point) -> Array:
        return self._row_outputs(case)

    def target_noise(self, at: Point) -> float:
        return float(at.get("teacher_noise", 0.0))

    def baseline(self, case: Case, at: Point) -> float | None:
        if case.has_rows:
            return super().baseline(case, at)
        return self._overlaps(case, at, np.zeros((case.dim, 1)))[0] + self.target_noise(at)


def has_bayes_optimum(case: Case, at: Point) -> bool:
    """For Σ = I and equal weights, which a learner cannot tell from a random direction."""
    plain = at.get("teacher_decay") == 0 and at.get("teacher_density") == 1
    return plain and _is_synthetic(case.source) and bool(np.all(case.model.covariances == 1))


@lru_cache(maxsize=4)
def _pool_teacher(pool: Pool, seed: int) -> Array:
    weights = np.random.default_rng([seed, TEACHER_STREAM]).standard_normal(pool.dim)
    return weights / np.sqrt(np.mean(np.asarray(pool.rows @ weights) ** 2) / pool.dim)
