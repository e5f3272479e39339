"""The barycentre of replicas held at an angle: its theory against replicated SGD."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Annotated

from rl_tui.engine.core.options import NumberList, choice_of, listed, option
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.experiments.base import Case, Cost, Layout, group
from rl_tui.engine.experiments.flat_minima.clouds import (
    INFINITE_BIAS,
    BiasedClouds,
    CloudsExperiment,
    Norms,
    SquareLossOptions,
    bias_metrics,
    chosen_bias,
    clouds_at,
    imbalance_note,
    uniqueness_note,
)
from rl_tui.engine.experiments.options import Swept, axis_option
from rl_tui.engine.fits.samplers.replicated_sgd import STEPS, batch_size, replicated_sgd
from rl_tui.engine.labels import draw
from rl_tui.engine.theory.flat_minima.replicated import Barycentre, Replicas, barycentre

SWEEPS = ("alpha", "bias", "replicas", "angle", "norm")


class ReplicasOptions(SquareLossOptions):
    norm: Norms = option("0.01:10:7:log", "LIST of each replica's squared norm ‖θ‖²/p.", "norm Q₀")
    angle: Annotated[NumberList, listed(0, 180)] = option(
        "45,80", "LIST of angles between any two replicas, in degrees.", "angle (degrees)"
    )
    replicas: Annotated[Swept, listed(1, 1e9, whole=True, words=("inf",))] = option(
        "3,inf", "LIST of numbers of replicas; inf is the limit, in theory only."
    )
    against: Annotated[str, *choice_of("axis", ("auto", *SWEEPS))] = axis_option()


ReplicasCase = Case[ReplicasOptions]


class Replicated(CloudsExperiment[ReplicasOptions]):
    name = "replicas"
    about = "Two clouds: the barycentre of replicas held at an angle, against replicated SGD."
    Options = ReplicasOptions
    ignores = CloudsExperiment.ignores | {"lam"}
    columns = ("bias", "replicas", "angle", "norm")
    sweeps = SWEEPS

    def layout(self, source: ReplicasOptions) -> Layout:
        panels = ("norm",) if self.horizontal(source) == "angle" else ("angle",)
        beside = ("single_error", "bayes_error")
        return self.laid_out(
            source, panels=panels, beside=beside, simulation_label="replicated SGD"
        )

    def metrics(self, case: ReplicasCase) -> tuple[str, ...]:
        errors = ("test_error", "single_error", "bayes_error")
        return (*errors, "M", "Q", *bias_metrics(case.source), "replica_norm", "angle_reached")

    def predict(
        self, case: ReplicasCase, theory: str, points: Sequence[Point]
    ) -> Iterable[Outcome]:
        for point in points:
            clouds, replicas = clouds_at(case, point), _replicas(point)
            if replicas.obstacle:
                yield Outcome(status="no-theory", note=replicas.obstacle)
                continue
            found = predicted_barycentre(clouds, replicas)
            single = predicted_barycentre(clouds, Replicas(1, replicas.norm, 0))
            errors = {
                "test_error": found.test_error if found else clouds.blind_error,
                "single_error": single.test_error if single else clouds.blind_error,
                **clouds.bayes(),
            }
            if found is None:
                yield Outcome(errors, note=INFINITE_BIAS)
                continue
            centre = found.minimiser
            metrics = {
                **errors,
                "M": centre.M,
                "Q": centre.Q,
                "replica_norm": replicas.norm,
                "angle_reached": replicas.angle if replicas.count > 1 else math.nan,
                **chosen_bias(point, centre.b),
            }
            note = uniqueness_note(point, centre)
            yield Outcome(metrics, "ok", note, {"residual": centre.residual})

    def draws(self, points: Sequence[Point]) -> list[list[Point]]:
        return group(points, ("n", "bias", "replicas", "angle"))

    def why_impossible(self, point: Point) -> str | None:
        replicas = _replicas(point)
        if replicas.count == math.inf:
            return "infinitely many replicas exist only in theory"
        if replicas.count > point["dim"]:
            return f"at most p = {point['dim']:,} replicas can keep equal angles"
        return replicas.obstacle or None

    def why_skipped(self, case: ReplicasCase, point: Point) -> str | None:
        found = predicted_barycentre(clouds_at(case, point), _replicas(point))
        return None if found else INFINITE_BIAS

    def simulate(
        self, case: ReplicasCase, points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        n = points[0]["n"]
        training = draw(case, n, repetition)
        for point in points:
            clouds, replicas = clouds_at(case, point), _replicas(point)
            predicted = predicted_barycentre(clouds, replicas)
            assert predicted is not None  # else the point is skipped
            expected = predicted.minimiser
            rng = case.rng(n, repetition, 2, point["replicas"])
            fit = replicated_sgd(
                training.X, training.y, replicas, clouds.bias_to_fit(expected), rng
            )
            certificate = {"residual": abs(fit.barycentre_norm / expected.Q - 1)}
            if not fit.converged:
                note = (
                    f"SGD ended at an angle of {fit.angle:.4g}°, where the barycentre's squared "
                    f"norm is {fit.barycentre_norm:.3g} instead of {expected.Q:.3g}"
                )
                yield Outcome({}, "failed", note, certificate)
                continue
            M = float(fit.barycentre.mean())  # v is all ones
            metrics = {
                "test_error": clouds.test_error(M, fit.barycentre_norm, fit.bias),
                **clouds.bayes(training),
                "M": M,
                "Q": fit.barycentre_norm,
                "replica_norm": fit.replica_norm,
                "angle_reached": math.nan if fit.angle is None else fit.angle,
                **chosen_bias(point, fit.shared_bias),
            }
            note = imbalance_note(point, clouds, expected, math.sqrt(replicas.shrinkage))
            yield Outcome(metrics, details=certificate).noted(note)

    def cost(self, source: ReplicasOptions, points: Sequence[Point]) -> Cost:
        n, p, count = points[0]["n"], points[0]["dim"], _replicas(points[0]).count
        if count > p:
            return Cost(0.0, 0)
        rows = int(count) * batch_size(n, p)
        step = 8e-5 + 1e-9 * rows * p + 1e-10 * count * count * p
        return Cost(len(points) * STEPS * step, 8 * (4 * n * p + rows * p + 3 * int(count) * n))


def _replicas(point: Point) -> Replicas:
    return Replicas(float(point["replicas"]), point["norm"], point["angle"])


def predicted_barycentre(clouds: BiasedClouds, replicas: Replicas) -> Barycentre | None:
    return clouds.solved(partial(barycentre, clouds, replicas), replicas.norm)
