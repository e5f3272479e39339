"""Learning curves: ERM fits against the replica theory, along α, λ, the bias or label noise."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rl_tui.engine.core.rank import FAR_SCALES
from rl_tui.engine.core.results import Kind, Outcome, Point, Result, group
from rl_tui.engine.data import Case, GaussianModel, Shape, is_model
from rl_tui.engine.experiments.base import RARE_EVENTS, Cost, Experiment, Layout, scale_doubt
from rl_tui.engine.experiments.options import SourceOptions
from rl_tui.engine.fits import SOLVERS, Fit, Request, check_solver, fit_draw
from rl_tui.engine.fits.base import Solver
from rl_tui.engine.labels import LABELS, TrainingSet, draw
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.predictors import PREDICTORS, chosen_predictors
from rl_tui.engine.predictors.base import Finding, Row

CurveCase = Case[SourceOptions]

# Seconds for a fit on one core: (overhead, for each n·p, for each n·p·min(n, p)).
FIT_SECONDS = {"square": (5e-4, 5e-9, 2e-11), "hinge": (1e-2, 1e-7, 2.5e-10)}
SMOOTH_FIT_SECONDS = (4e-3, 4e-8, 3e-11)
# These grow without bound where the logistic loss separates the data at λ = 0.
SCALE_DEPENDENT = ("q", "Q", "M", "fitted_bias")


class Curve(Experiment[SourceOptions]):
    name = "curve"
    about = "Learning curves: ERM fits against the replica theory."
    Options = SourceOptions
    columns = ("bias", "label_noise")

    def check(self, source: SourceOptions) -> None:
        LABELS[source.labels].check(source)
        for loss in source.loss:
            check_solver(source.solver, loss)

    def axes(self, source: SourceOptions) -> dict[str, Sequence[Any]]:
        return {
            "loss": source.loss,
            "lam": source.lam,
            "bias": source.bias,
            **LABELS[source.labels].axes(source),
            "alpha": source.alpha,
        }

    def layout(self, source: SourceOptions) -> Layout:
        labels, axes = LABELS[source.labels], self.axes(source)
        numeric = {
            axis: [x for x in axes[axis] if not isinstance(x, str)]
            for axis in ("alpha", *labels.axes(source), "lam", "bias")
        }
        x = source.against if numeric.get(source.against) else _natural_axis(numeric)
        positive = [value for value in numeric[x] if value > 0] or [1]
        log_x = x in ("lam", "alpha") and max(positive) / min(positive) > 50
        return Layout(x, labels.metric, log_x, panels=("loss",), beside=labels.beside)

    def kinks(self, source: SourceOptions) -> Iterable[float]:
        return _exact_fit_limits(source, source.loss)

    def thresholds(self, source: SourceOptions, curve: Point) -> Iterable[float]:
        return (
            _exact_fit_limits(source, [curve["loss"]]) if self.layout(source).x == "alpha" else ()
        )

    def metrics(self, case: CurveCase) -> tuple[str, ...]:
        metrics = ["train_loss", "train_error", *LABELS[case.source.labels].metrics(case)]
        if "learned" in case.source.bias:
            metrics.append("fitted_bias")
        return (*metrics, "Q", "q", "V")

    def facts(self, case: CurveCase) -> dict[str, Any]:
        return LABELS[case.source.labels].facts(case)

    def theories(self, case: CurveCase) -> tuple[str, ...]:
        return tuple(each.name for each in chosen_predictors(case.source))

    def is_slow(self, case: CurveCase, theory: str) -> bool:
        return PREDICTORS[theory].is_slow(case)

    def theory_memory(self, source: SourceOptions, shape: Shape) -> int:
        own = sum(each.memory(source, shape) for each in chosen_predictors(source))
        return super().theory_memory(source, shape) + own

    def predict(self, case: CurveCase, theory: str, points: Sequence[Point]) -> Iterable[Outcome]:
        predictor, found, covered = PREDICTORS[theory], {}, []
        for at in points:
            if reason := predictor.why_not_for(case.source, at) or predictor.why_not_on(case, at):
                found[id(at)] = Outcome(status="no-theory", note=reason)
            else:
                covered.append(at)
        curves = group(covered, [axis for axis in self.axes(case.source) if axis != "alpha"])
        in_turn = [id(at) for curve in curves for at in curve]
        found.update(zip(in_turn, predictor.predict(case, curves) if curves else (), strict=True))
        return [found[id(at)] for at in points]

    def allowance(self, row: Row) -> float:
        allowance = super().allowance(row)
        if row["metric"] != "train_loss":
            return allowance
        if row["mean"] >= row["theory"]:  # rare events that go unseen can only lower a loss
            return allowance - RARE_EVENTS / min(row["n"], row["dim"])
        loss = LOSSES.usable().get(row["loss"])
        if row["bias"] == "learned" and loss and not loss.smooth:
            # Where the loss is linear, a learned bias gains the draw's whole class imbalance.
            return allowance + 1 / math.sqrt(row["n"])
        return allowance

    def findings(self, source: SourceOptions, row: Row, facts: Row) -> Iterator[Finding]:
        if row["status"] == "uncertified":
            yield Finding(
                f"the {source.solver} solver stopped short of the optimum", "use --solver auto"
            )
            return
        yield from super().findings(source, row, facts)
        for found in PREDICTORS[row["theory_kind"]].findings(source, row, facts):
            if found.theory and not PREDICTORS[found.theory].why_not_for(source, dict(row)):
                found = replace(found, advice=f"try --theory {found.theory}")
            yield found

    def revision(self, kind: Kind, at: Point) -> int:
        return 2 if kind in ("theory", "line") else 1

    def doubt(self, source: SourceOptions, outdated: Result) -> str | None:
        pool_classes = outdated["variant"] == "mixture" and "label_noise" in outdated["at"]
        if pool_classes and not is_model(source.data):
            return "the mixture theory does not say that it is in-sample, and so optimistic"
        return scale_doubt(source)

    def draws(self, points: Sequence[Point]) -> list[list[Point]]:
        return group(points, sorted(points[0].keys() - {"loss", "lam", "bias"})) if points else []

    def why_skipped(self, case: CurveCase, point: Point) -> str | None:
        lost = case.data.loses_directions(point["lam"])
        return FAR_SCALES if lost else super().why_skipped(case, point)

    def simulate(
        self, case: CurveCase, points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        training = draw(case, points[0]["n"], repetition, points[0])
        requests = [Request(point["loss"], point["lam"], point.get("bias")) for point in points]
        fits = fit_draw(training.X, training.y, requests, solver=case.source.solver)
        columns, wanted = _measure(case, points[0], training, fits), self.metrics(case)
        for i, (point, fit) in enumerate(zip(points, fits, strict=True)):
            values = {
                metric: columns[metric][i]
                for metric in wanted
                if metric in columns
                and self.reports(metric, point)
                and not (fit.diverges and metric in SCALE_DEPENDENT)
            }
            outcome = _fitted(fit, values, SOLVERS[case.source.solver])
            if outcome.status == "ok" and LABELS[case.source.labels].metric not in values:
                outcome = replace(outcome, note="the draw leaves no rows to test on")
            yield outcome

    def cost(self, source: SourceOptions, points: Sequence[Point]) -> Cost:
        n, p = points[0]["n"], points[0]["dim"]
        seconds = 1e-8 * n * p
        for point in points:
            fixed, passes, products = FIT_SECONDS.get(point["loss"], SMOOTH_FIT_SECONDS)
            seconds += fixed + n * p * (passes + products * min(n, p))
        return Cost(SOLVERS[source.solver].slowness * seconds, super().cost(source, points).memory)


def _measure(case: CurveCase, at: Point, training: TrainingSet, fits: list[Fit]) -> dict[str, Any]:
    """Every metric, as a column with one entry for each fit."""
    thetas = np.stack([fit.theta for fit in fits], axis=1) / math.sqrt(case.dim)
    biases = np.array([fit.bias for fit in fits])
    columns = {
        "train_loss": [fit.train_loss for fit in fits],
        "train_error": [fit.train_error for fit in fits],
        "Q": (thetas**2).sum(axis=0),
        "fitted_bias": biases,
    }
    # Not on a pool: each of its theories takes that variance about another mean.
    if isinstance(case.data, GaussianModel):
        columns["q"] = case.data.weights @ case.data.score_moments(thetas)[1]
    return columns | LABELS[case.source.labels].measure(case, at, training, thetas, biases)


def _fitted(fit: Fit, values: dict[str, float], solver: Solver) -> Outcome:
    """A fit as an outcome, with its certificate."""
    certificate = {"gap": fit.gap, "residual": fit.residual, "seconds": round(fit.seconds, 4)}
    if fit.converged:
        return Outcome(values, details=certificate)
    if solver.counts_uncertified and math.isfinite(fit.train_loss):
        return Outcome(values, "uncertified", fit.note, certificate)
    return Outcome({}, "failed", fit.note, certificate)


def _exact_fit_limits(source: SourceOptions, losses: Iterable[str]) -> list[float]:
    """The α up to which each loss fits random labels exactly. A stored run's loss may be absent."""
    known = LOSSES.usable() if LABELS[source.labels].are_coin_flips({}) else {}
    return [limit for name in losses if name in known and (limit := known[name].threshold)]


def _natural_axis(numeric: dict[str, list[float]]) -> str:
    """α, unless it has one value, or two beside a real sweep of something else."""
    longest, alphas = max(numeric, key=lambda axis: len(numeric[axis])), len(numeric["alpha"])
    return longest if alphas == 1 or (alphas == 2 and len(numeric[longest]) > 3) else "alpha"
