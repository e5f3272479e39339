"""What the flat-minima experiments share: two clouds, and a tuned bias."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from pydantic import BeforeValidator

from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Choices, NumberList, Text, listed, option
from rl_tui.engine.core.reasons import Note, Reason
from rl_tui.engine.core.results import Kind, Point, Result
from rl_tui.engine.experiments.base import Case, Experiment, Layout, numbers
from rl_tui.engine.experiments.options import AGAINST_HELP as AGAINST_HELP  # also public here
from rl_tui.engine.experiments.options import Alphas, SourceOptions, Swept
from rl_tui.engine.fits.samplers.posterior_mean import posterior_mean
from rl_tui.engine.labels import TrainingSet
from rl_tui.engine.theory import bayes_error
from rl_tui.engine.theory.flat_minima.fixed_norm import Clouds, Minimiser, tuned_bias
from rl_tui.engine.theory.flat_minima.local_entropy import Reference

BIAS_WORDS = ("none", "learned", "tuned")
BIAS_HELP = "none, learned, tuned (the fixed bias of least test error), or a LIST of fixed values."
LEAST_DIM = 3  # below it, spheres and their shells fall into separate points
INFINITE_BIAS = "the best bias is infinite: no finite one beats giving every sample one label"
NOTABLE_SHIFT = 0.004  # of the test error

T = TypeVar("T")
TunableBiases = Annotated[Swept, listed(-1e6, 1e6, words=BIAS_WORDS)]
Norms = Annotated[NumberList, listed(1e-12, 1e6)]


class CloudsOptions(SourceOptions):
    data: Annotated[Text, Choices(("two-clouds",))] = option("two-clouds", "Only two-clouds.")
    alpha: Alphas = option(0.7, "LIST of α = n/p, the samples for each dimension.", "α")
    bias: TunableBiases = option("none", BIAS_HELP)


class SquareLossOptions(CloudsOptions):
    loss: Annotated[
        tuple[str, ...], BeforeValidator(values.names("loss", ("square",))), Choices(("square",))
    ] = option("square", "Only the square loss.")


CloudsT = TypeVar("CloudsT", bound=CloudsOptions)


class CloudsExperiment(Experiment[CloudsT]):
    ignores = frozenset({"classes", "label_noise", "theory", "solver"})
    sweeps: ClassVar[tuple[str, ...]]  # its axes besides the loss, the usual horizontal one last

    def check(self, source: CloudsT) -> None:
        for field, needed in (("data", "two-clouds"), ("labels", "class")):
            if (given := getattr(source, field)) != needed:
                raise InputError(f"{self.name} takes only {needed}, not {given!r}", field)
        if (dim := min(source.dim)) < LEAST_DIM:
            raise InputError(f"{self.name} needs at least {LEAST_DIM}, not {dim}", "dim")

    def axes(self, source: CloudsT) -> dict[str, Sequence[Any]]:
        return {axis: getattr(source, axis) for axis in ("loss", *self.sweeps)}

    def revision(self, kind: Kind, at: Point) -> int:
        return 2 if kind == "map" or at.get("bias") == "tuned" else 1

    def doubt(self, source: CloudsT, outdated: Result) -> str | None:
        if abs(outdated["values"].get("fitted_bias", 0)) > 1 - 1e-4:
            return "a tuned bias stopped at ±1, short of its optimum"
        return None

    def horizontal(self, source: CloudsT) -> str:
        """The axis asked for, or else the usual one unless another is the real sweep."""
        lengths = {axis: len(numbers(getattr(source, axis))) for axis in reversed(self.sweeps)}
        if lengths.get(source.against):
            return source.against
        usual, longest = self.sweeps[-1], max(lengths, key=lengths.__getitem__)
        return longest if lengths[usual] == 1 or lengths[usual] <= 3 < lengths[longest] else usual

    def laid_out(self, source: CloudsT, metric: str = "test_error", **rest: Any) -> Layout:
        x = self.horizontal(source)
        log_x = x not in ("bias", "angle") and spans_decades(getattr(source, x))
        return Layout(x, metric, log_x, **rest)


def spans_decades(along: Sequence[Any]) -> bool:
    found = numbers(along)
    return min(found) > 0 and max(found) > 30 * min(found)


def bias_metrics(source: CloudsOptions) -> tuple[str, ...]:
    return ("fitted_bias",) if {"learned", "tuned"} & set(source.bias) else ()


@dataclass(frozen=True)
class BiasedClouds(Clouds):
    """The clouds of one point, with the bias that is asked for there."""

    bias: Any = None

    def solved(self, solve: Callable[[Any], T], Q: float) -> T | None:
        """`solve` at this bias. None where it is tuned, for the squared norm Q, and infinite."""
        if self.bias != "tuned":
            return solve(self.bias)
        bias = tuned_bias(self, lambda b: solve(b).test_error, Q)  # type: ignore[attr-defined]
        return None if math.isinf(bias) else solve(bias)

    def bias_to_fit(self, expected: Minimiser) -> Any:
        return expected.b if self.bias == "tuned" else self.bias

    def bayes(self, training: TrainingSet | None = None) -> dict[str, float]:
        """The metric `bayes_error`: in theory, or of the Bayes-optimal classifier of a draw."""
        if training is None:
            return {"bayes_error": bayes_error(self.alpha, self.delta, self.rho)}
        theta, b = posterior_mean(training.X, training.y, self.delta, self.rho)
        return {"bayes_error": self.test_error(float(theta.mean()), float(np.mean(theta**2)), b)}


def clouds_at(case: Case, point: Point) -> BiasedClouds:
    return BiasedClouds(point["alpha"], case.source.delta, case.source.rho, point.get("bias"))


def chosen_bias(point: Point, b: float) -> dict[str, float]:
    """The metric `fitted_bias`, where the bias was not given as a number."""
    return {"fitted_bias": b} if point.get("bias") in ("learned", "tuned") else {}


def uniqueness_note(point: Point, minimiser: Minimiser) -> str:
    if minimiser.unique:
        return ""
    note = "beyond the interpolator's norm: the excess lies in a random null direction"
    return f"{note}, and the learned bias is not unique" if point.get("bias") == "learned" else note


def imbalance_note(point: Point, clouds: Clouds, found: Reference, scale: float = 1.0) -> Note:
    """Warn where a learned bias (times `scale`) varies enough between samples to move the error."""
    if point.get("bias") != "learned":
        return ""
    # Under the square loss it follows the mean label. Its variance adds to that of the scores.
    of_labels = 4 * clouds.rho * (1 - clouds.rho)
    variance = of_labels if isinstance(found, Minimiser) else found.bias_variance
    sway = scale**2 * variance / point["n"] / clouds.delta
    steady, swaying = (clouds.test_error(found.M, found.Q + x, scale * found.b) for x in (0, sway))
    if abs(swaying - steady) < NOTABLE_SHIFT:
        return ""
    return Reason.SWAYING_BIAS
