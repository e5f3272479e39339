"""The test error of the square-loss minimiser over its bias and its squared norm."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated

from rl_tui.engine.core import values
from rl_tui.engine.core.options import choice_of, option
from rl_tui.engine.core.results import Heatmap, Outcome, Point, Trace
from rl_tui.engine.experiments.base import Case, Cost, Layout, numbers
from rl_tui.engine.experiments.flat_minima.clouds import (
    BIAS_HELP,
    INFINITE_BIAS,
    BiasedClouds,
    CloudsExperiment,
    Norms,
    SquareLossOptions,
    TunableBiases,
    bias_metrics,
    chosen_bias,
    clouds_at,
    imbalance_note,
    spans_decades,
    uniqueness_note,
)
from rl_tui.engine.experiments.options import axis_option
from rl_tui.engine.fits.smooth.sphere import SphereFit, SphereProblem
from rl_tui.engine.labels import draw
from rl_tui.engine.theory.flat_minima.fixed_norm import Minimiser, least, minimiser_at_norm

SWEEPS = ("alpha", "bias", "norm")
MAP_BIASES, MAP_NORMS = 61, 41
MOST_MAPS = 12


class LandscapeOptions(SquareLossOptions):
    bias: TunableBiases = option("learned,tuned", BIAS_HELP)
    norm: Norms = option("0.001:10:13:log", "LIST of squared norms ‖θ‖²/p.", "squared norm Q")
    against: Annotated[str, *choice_of("axis", ("auto", *SWEEPS))] = axis_option()


LandscapeCase = Case[LandscapeOptions]


class Landscape(CloudsExperiment[LandscapeOptions]):
    name = "landscape"
    about = "Two clouds: the test error over the bias and the squared norm."
    Options = LandscapeOptions
    ignores = CloudsExperiment.ignores | {"lam"}
    columns = ("bias", "norm")
    sweeps = SWEEPS

    def layout(self, source: LandscapeOptions) -> Layout:
        return self.laid_out(source, beside=("bayes_error",))

    def metrics(self, case: LandscapeCase) -> tuple[str, ...]:
        errors = ("test_error", "bayes_error", "train_loss", "train_error")
        return (*errors, "M", *bias_metrics(case.source), "multiplier")

    def predict(
        self, case: LandscapeCase, theory: str, points: Sequence[Point]
    ) -> Iterable[Outcome]:
        for point in points:
            clouds = clouds_at(case, point)
            if (found := _minimiser(clouds, point["norm"])) is None:
                yield Outcome(
                    {"test_error": clouds.blind_error} | clouds.bayes(), note=INFINITE_BIAS
                )
                continue
            metrics = _metrics(found, found.test_error, found.M) | clouds.bayes()
            metrics |= chosen_bias(point, found.b)
            yield Outcome(
                metrics, "ok", uniqueness_note(point, found), {"residual": found.residual}
            )

    def has_maps(self, source: LandscapeOptions) -> bool:
        return len(source.alpha) <= MOST_MAPS

    def maps(self, case: LandscapeCase) -> list[Heatmap]:
        source = case.source
        if case.dim != source.dim[0]:  # the theory does not depend on p
            return []
        return [_heatmap(source, clouds_at(case, {"alpha": alpha})) for alpha in source.alpha]

    def why_skipped(self, case: LandscapeCase, point: Point) -> str | None:
        return None if _minimiser(clouds_at(case, point), point["norm"]) else INFINITE_BIAS

    def simulate(
        self, case: LandscapeCase, points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        n = points[0]["n"]
        training = draw(case, n, repetition)
        problems = {
            learned: SphereProblem(training.X, training.y, case.rng(n, repetition, 2), learned)
            for learned in {point.get("bias") == "learned" for point in points}
        }
        for point in points:
            clouds, Q = clouds_at(case, point), point["norm"]
            expected = _minimiser(clouds, Q)
            assert expected is not None  # else the point is skipped
            # The theory's b is the fixed or tuned bias; a learned one is the fit's own.
            fit = problems[clouds.bias == "learned"].fit(Q, expected.b)
            certificate = {"gap": fit.gap, "residual": fit.residual}
            if not fit.converged:
                note = f"not certified: gap {fit.gap:.1e} a sample, residual {fit.residual:.1e}"
                yield Outcome({}, "failed", note, certificate)
                continue
            M = float(fit.theta.mean())  # v is all ones
            metrics = _metrics(fit, clouds.test_error(M, Q, fit.bias), M)
            metrics |= clouds.bayes(training) | chosen_bias(point, fit.bias)
            yield Outcome(metrics, details=certificate).noted(
                imbalance_note(point, clouds, expected)
            )

    def cost(self, source: LandscapeOptions, points: Sequence[Point]) -> Cost:
        n, p = points[0]["n"], points[0]["dim"]
        seconds = 2e-9 * n * p * min(n, p) + len(points) * (1e-3 + 4e-9 * n * p)
        return Cost(seconds, 8 * (8 * n * p + 4 * min(n, p) ** 2))


def _minimiser(clouds: BiasedClouds, Q: float) -> Minimiser | None:
    return clouds.solved(partial(minimiser_at_norm, clouds, Q), Q)


def _metrics(found: Minimiser | SphereFit, test_error: float, M: float) -> dict[str, float]:
    training = {"train_loss": found.train_loss, "train_error": found.train_error}
    return {"test_error": test_error, **training, "M": M, "multiplier": found.lam}


def _heatmap(source: LandscapeOptions, clouds: BiasedClouds) -> Heatmap:
    """Over the span of the norms and the fixed biases; a single value gets a span chosen for it."""
    low, high = min(source.norm), max(source.norm)
    if low == high:
        low, high = low / 30, high * 30
    log_y = spans_decades([low, high])
    norms = values.spaced(low, high, MAP_NORMS, log_y)
    tuning, learning = (replace(clouds, bias=bias) for bias in ("tuned", "learned"))
    learned = [minimiser_at_norm(clouds, Q, "learned") for Q in norms]
    # At ρ = 1/2 it is the learned path, and beyond ±1 it runs off to infinity.
    tuned = [each for Q in norms if (each := _minimiser(tuning, Q)) and each.b]
    spanned = [each.b for each in learned + tuned if abs(each.b) < 1]
    left, right = _bias_span(numbers(source.bias), spanned)
    biases = values.spaced(left, right, MAP_BIASES)
    cells = [[minimiser_at_norm(clouds, Q, b) for b in biases] for Q in norms]

    def shown(path: list[Minimiser]) -> list[Minimiser]:
        return [each for each in path if left <= each.b <= right]

    def best_along(path: BiasedClouds) -> list[Minimiser]:
        def test_error(Q: float) -> float:
            found = _minimiser(path, Q)
            return found.test_error if found else clouds.blind_error

        best = _minimiser(path, least(test_error, norms[::4]))
        return shown([best] if best else [])

    # The valley can be narrower than a cell, so the optimum is sought along the tuned path too.
    candidates = [*best_along(tuning), *shown(tuned), *itertools.chain(*cells)]
    best = min(candidates, key=lambda each: each.test_error)
    paths = {"learned bias": shown(learned), "tuned bias": shown(tuned)}
    paths[f"optimum {best.test_error:.4f}"] = [best]
    for each in best_along(learning):
        if each.test_error > best.test_error + 5e-5:
            paths[f"best learned {each.test_error:.4f}"] = [each]
    bayes = clouds.bayes()["bayes_error"]
    return Heatmap(
        title=f"{source.name}, α = {clouds.alpha:g}: Bayes error {bayes:.4f}",
        x=biases,
        y=norms,
        z=[[cell.test_error for cell in row] for row in cells],
        x_label="bias b",
        y_label="squared norm",
        z_label="test error",
        log_y=log_y,
        traces=[
            Trace(label, [each.b for each in path], [each.Q for each in path])
            for label, path in paths.items()
            if path
        ],
    )


def _bias_span(given: list[float], paths: list[float]) -> tuple[float, float]:
    if len(given) > 1:
        return min(given), max(given)
    low, high = (round(1.2 * extreme([0.0, *given, *paths]), 2) for extreme in (min, max))
    if high - low < 0.2 or not any(paths):
        reach = max(0.6, high, -low)
        return -reach, reach
    # Leave out the side that favours the rarer class, whose errors would take all the colours.
    return low, high
