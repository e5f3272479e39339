"""Learning curves: ERM fits against the replica theory, along α, λ, the bias or label noise."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from rl_tui.engine.core.rank import FAR_SCALES
from rl_tui.engine.core.results import Kind, Outcome, Point, Result
from rl_tui.engine.data import GaussianModel, Pool, Shape, is_model
from rl_tui.engine.experiments import labelling
from rl_tui.engine.experiments.base import (
    Case,
    Cost,
    Experiment,
    Layout,
    group,
    scale_doubt,
    too_few_rows,
)
from rl_tui.engine.experiments.curve_theory import predict_curves
from rl_tui.engine.experiments.measures import measure
from rl_tui.engine.experiments.options import SourceOptions
from rl_tui.engine.fits import Fit, Request, fit_draw
from rl_tui.engine.losses import LOSSES

CurveCase = Case[SourceOptions]

# Seconds for a fit on one core: (overhead, for each n·p, for each n·p·min(n, p)).
FIT_SECONDS = {"square": (5e-4, 5e-9, 2e-11), "hinge": (1e-2, 1e-7, 2.5e-10)}
SMOOTH_FIT_SECONDS = (4e-3, 4e-8, 3e-11)
USUAL_CLASSES = 10


class Curve(Experiment[SourceOptions]):
    name = "curve"
    about = "Learning curves: ERM fits against the replica theory."
    Options = SourceOptions
    columns = ("bias", "label_noise")

    def check(self, source: SourceOptions) -> None:
        if source.classes:
            labelling.split_sides(source.classes)

    def axes(self, source: SourceOptions) -> dict[str, Sequence[Any]]:
        noise = {"label_noise": source.label_noise} if source.labels == "class" else {}
        return {
            "loss": source.loss,
            "lam": source.lam,
            "bias": source.bias,
            **noise,
            "alpha": source.alpha,
        }

    def layout(self, source: SourceOptions) -> Layout:
        numeric = {
            axis: [x for x in along if not isinstance(x, str)]
            for axis, along in self.axes(source).items()
        }
        x = source.against if numeric.get(source.against) else _natural_axis(numeric)
        positive = [value for value in numeric[x] if value > 0] or [1]
        classes = source.labels == "class"
        return Layout(
            x=x,
            metric="test_error" if classes else "train_loss",
            log_x=x in ("lam", "alpha") and max(positive) / min(positive) > 50,
            panels=("loss",),
            beside=("bayes_error",) if classes else (),
        )

    def kinks(self, source: SourceOptions) -> Iterable[float]:
        return [LOSSES[loss].threshold for loss in source.loss if source.labels == "random"]

    def metrics(self, case: CurveCase) -> tuple[str, ...]:
        source = case.source
        metrics = ["train_loss", "train_error"]
        if source.labels == "class":
            metrics.append("test_error")
            metrics += ["bayes_error"] * (source.data == "two-clouds")
            metrics += ["M"] * isinstance(case.data, GaussianModel)
        return (*metrics, *["fitted_bias"] * ("learned" in source.bias), "Q", "q", "V")

    def facts(self, case: CurveCase) -> dict[str, Any]:
        return {"split": labelling.describe_split(case)} if case.source.labels == "class" else {}

    def theories(self, case: CurveCase) -> tuple[str, ...]:
        if isinstance(case.data, GaussianModel):
            automatic = "exact"
        else:
            automatic = "gaussian" if case.source.labels == "random" else "mixture"
        chosen = (automatic if theory == "auto" else theory for theory in case.source.theory)
        return tuple(dict.fromkeys(chosen))

    def is_slow(self, case: CurveCase, theory: str) -> bool:
        if isinstance(case.data, Pool):
            return theory not in ("iid", "gaussian")
        dense = case.data.covariances.ndim == 3 and case.data.covariances.size > 50_000
        return dense and len(case.data.weights) > 1 and theory in ("exact", "mixture")

    def theory_memory(self, source: SourceOptions, shape: Shape) -> int:
        floats = 50 * shape.dim
        if shape.rows and any(theory.startswith("resolved") for theory in source.theory):
            floats += 2 * shape.rows * shape.dim
        if shape.rows and ("mixture" in source.theory or source.labels == "class"):
            floats += 3 * USUAL_CLASSES * shape.dim**2
        return 8 * floats

    def predict(self, case: CurveCase, theory: str, points: Sequence[Point]) -> Iterable[Outcome]:
        return predict_curves(case, theory, points)

    def revision(self, kind: Kind, at: Point) -> int:
        return 2 if kind in ("theory", "line") else 1

    def doubt(self, source: SourceOptions, outdated: Result) -> str | None:
        pool_classes = source.labels == "class" and outdated["variant"] == "mixture"
        if pool_classes and not is_model(source.data):
            return "the mixture theory does not say that it is in-sample, and so optimistic"
        return scale_doubt(source)

    def draws(self, points: Sequence[Point]) -> list[list[Point]]:
        return group(points, ("n", "label_noise"))

    def why_skipped(self, case: CurveCase, point: Point) -> str | None:
        if isinstance(case.data, Pool) and point["n"] > (rows := labelling.usable_count(case)):
            return too_few_rows(rows, case.dim)
        return FAR_SCALES if case.data.loses_directions(point["lam"]) else None

    def simulate(
        self, case: CurveCase, points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        noise = points[0].get("label_noise", 0.0)
        training = labelling.draw(case, points[0]["n"], repetition, noise)
        requests = [Request(point["loss"], point["lam"], point.get("bias")) for point in points]
        fits = fit_draw(training.X, training.y, requests, solver=case.source.solver)
        wanted = self.metrics(case)
        for point, fit, found in zip(
            points, fits, measure(case, training, fits, noise), strict=True
        ):
            if point.get("bias") != "learned":
                found.pop("fitted_bias", None)
            values = {metric: found[metric] for metric in wanted if metric in found}
            outcome = fitted(fit, values, case.source.solver)
            if outcome.status == "ok" and "test_error" in wanted and "test_error" not in values:
                outcome = replace(outcome, note="the draw leaves no rows to test on")
            yield outcome

    def cost(self, source: SourceOptions, points: Sequence[Point]) -> Cost:
        n, p = points[0]["n"], points[0]["dim"]
        seconds = 1e-8 * n * p
        for point in points:
            fixed, passes, products = FIT_SECONDS.get(point["loss"], SMOOTH_FIT_SECONDS)
            seconds += fixed + n * p * (passes + products * min(n, p))
        slower = 8 if source.solver == "reference" else 1
        return Cost(slower * seconds, super().cost(source, points).memory)


def fitted(fit: Fit, values: dict[str, float], solver: str = "auto") -> Outcome:
    """A fit as an outcome, with its certificate. Only reference fits count without one."""
    certificate = {"gap": fit.gap, "residual": fit.residual, "seconds": round(fit.seconds, 4)}
    if fit.converged:
        return Outcome(values, details=certificate)
    if solver == "reference" and math.isfinite(fit.train_loss):
        return Outcome(values, "uncertified", fit.note, certificate)
    return Outcome({}, "failed", fit.note, certificate)


def _natural_axis(numeric: dict[str, list[float]]) -> str:
    """α, unless it has one value, or two beside a real sweep of something else."""
    longest = max(("alpha", "label_noise", "lam", "bias"), key=lambda a: len(numeric.get(a, ())))
    alphas = len(numeric["alpha"])
    return longest if alphas == 1 or (alphas == 2 and len(numeric[longest]) > 3) else "alpha"
