"""The local entropy around a minimiser: Franz-Parisi theory against Metropolis chains."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Annotated, Any

import numpy as np

from rl_tui.engine.core.options import NumberList, choice_of, listed, option
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.core.types import Bias
from rl_tui.engine.experiments.base import Case, Cost, Layout, group
from rl_tui.engine.experiments.flat_minima.clouds import (
    BiasedClouds,
    CloudsExperiment,
    CloudsOptions,
    bias_metrics,
    chosen_bias,
    clouds_at,
    imbalance_note,
)
from rl_tui.engine.experiments.options import Swept, axis_option
from rl_tui.engine.experiments.policies import Scheduling
from rl_tui.engine.fits import fit
from rl_tui.engine.fits.samplers.annealing import sample_local_entropy
from rl_tui.engine.fits.samplers.metropolis import ShellSampler
from rl_tui.engine.labels import draw
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory.flat_minima.any_loss import minimiser_of
from rl_tui.engine.theory.flat_minima.fixed_norm import minimiser_at_lam, tuned_bias
from rl_tui.engine.theory.flat_minima.local_entropy import Reference, local_entropy

SWEEPS = ("alpha", "lam", "bias", "cutoff", "distance")
FARTHEST = 1.99
BOUND = (
    "the simulated value is the bound min(Ψ + αβē), which lies above the share itself by a term"
    " of order log(p)/p"
)


class EntropyOptions(CloudsOptions):
    lam: Annotated[NumberList, listed(0, 1e12)] = option(
        "1,10,100", "LIST of the references' ridge penalties λ; 0 is the limit λ → 0⁺.", "λ"
    )
    distance: Annotated[NumberList, listed(0, FARTHEST)] = option(
        "0:0.2:5", "LIST of distances from the reference, d = 1 − cos(angle).", "distance d"
    )
    cutoff: Annotated[Swept, listed(0, 1, words=("own", "oracle"))] = option(
        "own", "The training error allowed: own (the reference's), oracle, or a LIST."
    )
    against: Annotated[str, *choice_of("axis", ("auto", *SWEEPS))] = axis_option()


EntropyCase = Case[EntropyOptions]


class EntropyScheduling(Scheduling):
    """Only the square loss has closed forms for the reference's margins."""

    def is_slow(self, case: Case, theory: str) -> bool:
        return bool(case.source.loss != ("square",))

    def live_forms(self, case: Case, theory: str, at: Point) -> tuple[str, ...]:
        return (theory,)


class Entropy(CloudsExperiment[EntropyOptions]):
    name = "entropy"
    about = "Two clouds: the local entropy around a minimiser, against Metropolis sampling."
    Options = EntropyOptions
    columns = ("bias", "cutoff", "distance")
    sweeps = SWEEPS
    scheduling = EntropyScheduling()
    # Chains fail on the samples of lowest entropy, so a mean of the others would be too high.
    needs_every_repetition = True

    def layout(self, source: EntropyOptions) -> Layout:
        x = self.horizontal(source)
        panels = ("cutoff",) if x != "cutoff" else ()
        noted = "test_error" if x in ("distance", "cutoff") else ""
        return self.laid_out(
            source, "local_entropy", panels=panels, simulation_label="Metropolis bound", noted=noted
        )

    def metrics(self, case: EntropyCase) -> tuple[str, ...]:
        sampler = ("sampler_error", "r_hat") if case.simulated else ()
        reference = ("test_error", *bias_metrics(case.source))
        return ("local_entropy", "cutoff_error", "shell_error", "beta", *reference, *sampler)

    def predict(self, case: EntropyCase, theory: str, points: Sequence[Point]) -> Iterable[Outcome]:
        found: dict[int, Outcome] = {}
        for curve in group(points, ("loss", *SWEEPS[:-1])):
            found.update(zip(map(id, curve), _along_distance(case, curve), strict=True))
        return [found[id(point)] for point in points]

    def draws(self, points: Sequence[Point]) -> list[list[Point]]:
        # The chains cost far more than a draw, which each point repeats from the same seed.
        return [[point] for point in points]

    def why_skipped(self, case: EntropyCase, point: Point) -> str | None:
        (prediction,) = _along_distance(case, [point])
        return None if prediction.status == "ok" else "not sampled"

    def simulate(
        self, case: EntropyCase, points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        return [_sample(case, point, repetition) for point in points]

    def cost(self, source: EntropyOptions, points: Sequence[Point]) -> Cost:
        n, p, d = points[0]["n"], points[0]["dim"], points[0]["distance"]
        if points[0]["cutoff"] == "oracle":  # which most of a near shell meets anyway
            d = max(0, d - 0.35)
        work = min(30 * d * d, 10) * (p / 300) ** 2
        return Cost(0.05 + work * (0.5 + n / 400), 8 * (8 * n * p + 2 * p * p))


def _reference(clouds: BiasedClouds, point: Point) -> Reference | str:
    """The reference in theory, or why there is none."""
    # Tuning a bias takes many solves, but a user's own loss may change under its name.
    solve = _known_minimiser if point["loss"] in LOSSES.built_in else _minimiser
    found = solve(clouds, point["loss"], point["lam"])
    return f"no reference: {found}" if isinstance(found, str) else found


def _minimiser(clouds: BiasedClouds, loss: str, lam: float) -> Reference | str:
    def at(bias: Bias) -> Reference | str:
        if loss != "square":
            return minimiser_of(loss, clouds, lam, bias)
        return minimiser_at_lam(clouds, lam, bias) or "its norm diverges at α = 1 and λ = 0"

    def test_error(b: float) -> float:
        return clouds.blind_error if isinstance(found := at(b), str) else found.test_error

    if clouds.bias != "tuned":
        return at(clouds.bias)
    if isinstance(unbiased := at(None), str):
        return unbiased
    bias = tuned_bias(clouds, test_error, unbiased.Q)
    return "its test error falls for as long as the bias grows" if math.isinf(bias) else at(bias)


_known_minimiser = lru_cache(maxsize=256)(_minimiser)


def _along_distance(case: EntropyCase, curve: list[Point]) -> Iterator[Outcome]:
    point = curve[0]
    clouds = clouds_at(case, point)
    reference = _reference(clouds, point)
    if isinstance(reference, str):
        yield from (Outcome(status="no-theory", note=reference) for _ in curve)
        return
    named = {"own": reference.train_error, "oracle": clouds.test_error(M=1, Q=1, b=0)}
    cutoff = named[point["cutoff"]] if point["cutoff"] in named else float(point["cutoff"])
    known = {"cutoff_error": cutoff, "test_error": reference.test_error}
    known |= chosen_bias(point, reference.b)
    for found in local_entropy(clouds, reference, [each["distance"] for each in curve], cutoff):
        if found.value is None or found.beta is None:
            yield Outcome(status="no-theory", note=found.note)
        else:
            own = {
                "local_entropy": found.value,
                "shell_error": found.shell_error,
                "beta": found.beta,
            }
            outcome = Outcome(known | own, "ok", found.note, {"residual": found.residual})
            yield outcome.noted(*reference.notes)


def _sample(case: EntropyCase, point: Point, repetition: int) -> Outcome:
    n, clouds = point["n"], clouds_at(case, point)
    training = draw(case, n, repetition)
    expected = _reference(clouds, point)
    assert not isinstance(expected, str)  # else the point is skipped
    bias = expected.b if clouds.bias == "tuned" else clouds.bias
    reference = fit(training.X, training.y, loss=point["loss"], lam=point["lam"], bias=bias)
    certificate: dict[str, Any] = {"gap": reference.gap, "residual": reference.residual}
    if not reference.converged:
        return Outcome({}, "failed", f"the reference is {reference.note}", certificate)
    if reference.diverges:
        return Outcome({}, "failed", "the reference diverges on this sample", certificate)
    if not reference.theta.any():
        return Outcome({}, "failed", "the reference is θ = 0, which has no shell", certificate)

    # Named cutoffs are counted on this very sample, as they are in a sample of any size. The
    # theory's mean would ignore how hard the sample is, and might exclude the reference itself.
    own = round(reference.train_error * n)
    named = {"own": own, "oracle": np.count_nonzero(training.y * training.X.sum(axis=1) <= 0)}
    errors = named[point["cutoff"]] if point["cutoff"] in named else round(point["cutoff"] * n, 9)
    M, Q = float(reference.theta.mean()), float(np.mean(reference.theta**2))
    metrics = {"cutoff_error": errors / n, "test_error": clouds.test_error(M, Q, reference.bias)}
    metrics |= chosen_bias(point, reference.bias)
    note = imbalance_note(point, clouds, expected)
    if point["distance"] == 0:
        if own > errors:
            return Outcome({}, "failed", f"the reference's {own} errors exceed the cutoff")
        metrics |= {"local_entropy": 0.0, "shell_error": own / n}
        return Outcome(metrics, details=certificate).noted(note)

    rng = case.rng(n, repetition, 2, round(point["distance"] * 1e12))
    sampler = ShellSampler(
        training.X, training.y, reference.theta, reference.bias, point["distance"], rng
    )
    found = sample_local_entropy(sampler, errors)
    certificate["ladder"] = [
        {"beta": rung.beta, "error": rung.error, "sem": rung.error_sem, "r_hat": rung.r_hat}
        for rung in found.rungs
    ]
    if found.value is None or found.sem is None:
        return Outcome({}, "failed", found.note, certificate)
    metrics |= {"local_entropy": found.value, "shell_error": found.rungs[0].error}
    metrics |= {"sampler_error": found.sem, "r_hat": max(rung.r_hat for rung in found.rungs)}
    return Outcome(metrics, details=certificate).noted(BOUND, note)
