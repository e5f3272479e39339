"""Entropy-SGD against its theory, beside plain and replicated SGD at the same norm."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Annotated

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import NumberList, choice_of, listed, number, option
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
from rl_tui.engine.experiments.flat_minima.replicas import predicted_barycentre
from rl_tui.engine.experiments.options import axis_option
from rl_tui.engine.fits.samplers.entropy_sgd import INNER_STEPS, OUTER_STEPS, entropy_sgd
from rl_tui.engine.fits.samplers.replicated_sgd import STEPS, batch_size, replicated_sgd
from rl_tui.engine.labels import TrainingSet, draw
from rl_tui.engine.theory.flat_minima.entropy_sgd import Smoothed, smoothed_minimiser
from rl_tui.engine.theory.flat_minima.replicated import Replicas

SWEEPS = ("alpha", "bias", "scope", "norm")


class EntropySgdOptions(SquareLossOptions):
    norm: Norms = option("0.01:3:6:log", "LIST of squared norms ‖θ‖²/p.", "norm Q")
    scope: Annotated[NumberList, listed(1e-6, 1e6)] = option(
        "1,5", "LIST of Entropy-SGD's γ, which ties its inner loop to θ.", "scope γ"
    )
    replicas: Annotated[int, number(2, 100, whole=True)] = option(
        3, "The replicas of the replicated SGD beside it."
    )
    angle: Annotated[float, number(0, 90)] = option(
        80, "The angle between those replicas, in degrees.", "angle (degrees)"
    )
    against: Annotated[str, *choice_of("axis", ("auto", *SWEEPS))] = axis_option()


SgdCase = Case[EntropySgdOptions]


class EntropySgd(CloudsExperiment[EntropySgdOptions]):
    name = "entropy-sgd"
    about = "Two clouds: Entropy-SGD against its theory, beside plain and replicated SGD."
    Options = EntropySgdOptions
    ignores = CloudsExperiment.ignores | {"lam"}
    columns = ("bias", "scope", "norm")
    sweeps = SWEEPS
    # The runs that fall short are those nearest their random start.
    needs_every_repetition = True

    def check(self, source: EntropySgdOptions) -> None:
        super().check(source)
        if source.replicas > min(source.dim):
            raise InputError("at most p replicas can keep equal angles", "replicas")

    def layout(self, source: EntropySgdOptions) -> Layout:
        beside = (*_rivals(source, 1.0), "bayes_error")
        return self.laid_out(source, beside=beside, simulation_label="Entropy-SGD")

    def metrics(self, case: SgdCase) -> tuple[str, ...]:
        errors = ("test_error", *_rivals(case.source, 1.0), "bayes_error")
        return (*errors, "M", *bias_metrics(case.source), "effective_lam")

    def predict(self, case: SgdCase, theory: str, points: Sequence[Point]) -> Iterable[Outcome]:
        for point in points:
            clouds = clouds_at(case, point)
            beside = clouds.bayes()
            for metric, replicas in _rivals(case.source, point["norm"]).items():
                centre = predicted_barycentre(clouds, replicas)
                beside[metric] = centre.test_error if centre else clouds.blind_error
            if (found := _predicted(clouds, point)) is None:
                yield Outcome({"test_error": clouds.blind_error, **beside}, note=INFINITE_BIAS)
                continue
            own = {"test_error": found.test_error, "M": found.M, "effective_lam": found.ridge.lam}
            own |= chosen_bias(point, found.ridge.b)
            note = uniqueness_note(point, found.ridge)
            yield Outcome(own | beside, "ok", note, {"residual": found.residual})

    def draws(self, points: Sequence[Point]) -> list[list[Point]]:
        return group(points, ("n", "bias", "norm"))

    def why_skipped(self, case: SgdCase, point: Point) -> str | None:
        return None if _predicted(clouds_at(case, point), point) else INFINITE_BIAS

    def simulate(
        self, case: SgdCase, points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        n, Q, clouds = points[0]["n"], points[0]["norm"], clouds_at(case, points[0])
        training = draw(case, n, repetition)
        beside = clouds.bayes(training)
        beside |= _simulated_rivals(case, points[0], training, repetition)
        for point in points:
            expected = _predicted(clouds, point)
            assert expected is not None  # else the point is skipped
            bias, rng = clouds.bias_to_fit(expected.ridge), case.rng(n, repetition, 3)
            fit = entropy_sgd(training.X, training.y, Q, point["scope"], bias, rng)
            certificate = {"residual": fit.residual}
            if not fit.converged:
                note = f"Entropy-SGD ended with scores {fit.residual:.0%} from its optimum's"
                yield Outcome({}, "failed", note, certificate)
                continue
            M = float(fit.theta.mean())  # v is all ones
            own = {"test_error": clouds.test_error(M, Q, fit.bias), "M": M}
            own |= chosen_bias(point, fit.bias)
            note = imbalance_note(point, clouds, expected.ridge)
            yield Outcome(own | beside, details=certificate).noted(note)

    def cost(self, source: EntropySgdOptions, points: Sequence[Point]) -> Cost:
        n, p = points[0]["n"], points[0]["dim"]
        step = 2e-5 + 2e-9 * batch_size(n, p) * p
        each = OUTER_STEPS * INNER_STEPS * step + 1e-9 * n * n * (n + p)
        rivals = STEPS * (source.replicas + 4) * step
        return Cost(len(points) * each + rivals, 8 * (7 * n * p + 3 * n * n))


def _rivals(source: EntropySgdOptions, Q: float) -> dict[str, Replicas]:
    """Plain SGD is replicated SGD with one replica."""
    return {
        "sgd_error": Replicas(1, Q, 0),
        "replicated_error": Replicas(source.replicas, Q, source.angle),
    }


def _predicted(clouds: BiasedClouds, point: Point) -> Smoothed | None:
    Q = point["norm"]
    return clouds.solved(partial(smoothed_minimiser, clouds, Q, point["scope"]), Q)


def _simulated_rivals(
    case: SgdCase, point: Point, training: TrainingSet, repetition: int
) -> dict[str, float]:
    clouds, found = clouds_at(case, point), {}
    for metric, replicas in _rivals(case.source, point["norm"]).items():
        if expected := predicted_barycentre(clouds, replicas):
            bias = clouds.bias_to_fit(expected.minimiser)
            rng = case.rng(point["n"], repetition, 2, int(replicas.count))
            fit = replicated_sgd(training.X, training.y, replicas, bias, rng)
            if fit.converged:
                M = float(fit.barycentre.mean())
                found[metric] = clouds.test_error(M, fit.barycentre_norm, fit.bias)
    return found
