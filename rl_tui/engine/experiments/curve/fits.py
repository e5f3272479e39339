"""The simulation of a learning curve: one draw, fitted and measured at each of its points."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, cast

import numpy as np

from rl_tui.engine.core.block_rows import BlockRows
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Source
from rl_tui.engine.core.packing import pack_array
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.core.types import Output
from rl_tui.engine.data import Case
from rl_tui.engine.evaluation import Weights
from rl_tui.engine.experiments.base import Cost
from rl_tui.engine.experiments.flat_minima.clouds import INFINITE_BIAS
from rl_tui.engine.fits import SOLVERS, Fit, Request, check_solver, fit_requests
from rl_tui.engine.fits.outputs.block_ridge import BlockRidge, suits_blocks
from rl_tui.engine.fits.outputs.fitter import NO_LIMIT
from rl_tui.engine.labels import LABELS, TrainingSet, draw

# Seconds for a fit on one core: (overhead, for each n·p, for each n·p·min(n, p)).
FIT_SECONDS = {"square": (5e-4, 5e-9, 2e-11), "hinge": (1e-2, 1e-7, 2.5e-10)}
SMOOTH_FIT_SECONDS = (4e-3, 4e-8, 3e-11)
SPARSE_SLOWNESS = 3
SOFTMAX_SECONDS = 1.2e-7  # more, for each n·p, with ten classes
# These grow without bound where the logistic loss separates the data at λ = 0.
SCALE_DEPENDENT = ("q", "Q", "M", "fitted_bias")
NO_CHOICE = "the theory failed here, so it chose no λ or bias"


def check_fits(source: Source) -> None:
    """Refuse, before any work, what no solver fits."""
    labels = LABELS[source.labels]
    for loss in source.loss:
        if labels.losses and loss not in labels.losses:
            takes = " or ".join(labels.losses)
            raise InputError(f"{labels.name} labels take the {takes} loss, not {loss}", "loss")
        weighted = source.class_weight != Weights.name
        check_solver(
            source.solver, loss, output=labels.output, l1=any(source.l1), weighted=weighted
        )


def is_softmax(source: Source, at: Point) -> bool:
    return bool(LABELS[source.labels].output == "classes" and at["loss"] == "logistic")


def why_no_fit(case: Case, at: Point) -> str | None:
    return NO_LIMIT if is_softmax(case.source, at) and at["lam"] == 0 else None


def fit_metrics(case: Case) -> list[str]:
    labels = LABELS[case.source.labels]
    metrics = ["train_loss"] if labels.output == "number" else ["train_loss", "train_error"]
    metrics += labels.metrics(case)
    if labels.output != "classes":
        metrics += ["fitted_bias"] if {"learned", "tuned"} & set(case.source.bias) else []
        metrics += ["Q", "q", "V"]
        metrics += ["nonzero"] if any(case.source.l1) or labels.has_teacher else []
    evaluation = labels.evaluation(case, labels.first_point(case.source))
    further = [each.name for each in evaluation.metrics] if evaluation else []
    return list(dict.fromkeys([*metrics, "risk", *further]))


def simulate(case: Case, points: Sequence[Point], repetition: int) -> Iterator[Outcome]:
    return where_fitted(points, lambda rest: _outcomes(case, rest, repetition))


def where_fitted(
    points: Sequence[Point], outcomes_at: Callable[[list[Point]], Iterator[Outcome]]
) -> Iterator[Outcome]:
    """An outcome for each point. `outcomes_at` is given only those that have a fit."""
    unfit = [_without_a_fit(point) for point in points]
    outcomes = outcomes_at([point for point, its in zip(points, unfit, strict=True) if its is None])
    return (its or next(outcomes) for its in unfit)


def _without_a_fit(point: Point) -> Outcome | None:
    """Where the theory was to choose λ or the bias, and failed, or chose infinity."""
    if point["lam"] is None:
        return Outcome({}, "failed", NO_CHOICE)
    return Outcome({}, "skipped", INFINITE_BIAS) if point.get("bias") == math.inf else None


def request_at(at: Point) -> Request:
    return Request(at["loss"], at["lam"], at.get("bias"), at.get("l1", 0.0))


def fit_all(case: Case, training: TrainingSet, requests: Sequence[Request]) -> list[Fit]:
    output, solver = LABELS[case.source.labels].output, case.source.solver
    X, y, weights = training.samples, training.y, training.weights
    if isinstance(X, BlockRows) and solver == "auto" and all(map(suits_blocks, requests)):
        ridge = BlockRidge(X, y, Output(output), weights)
        if len(fits := list(takewhile(bool, map(ridge.fit, requests)))) == len(requests):
            return cast(list[Fit], fits)
    return fit_requests(training.X, y, requests, output=output, solver=solver, weights=weights)


def counts(case: Case, fit: Fit) -> bool:
    """Whether it is averaged in: a certified fit, or any from a solver that is taken as it is."""
    lenient = SOLVERS[case.source.solver].counts_uncertified
    return fit.converged or (lenient and math.isfinite(fit.train_loss))


def _outcomes(case: Case, points: Sequence[Point], repetition: int) -> Iterator[Outcome]:
    training = draw(case, points[0]["n"], repetition, points[0])
    fits = fit_all(case, training, [request_at(point) for point in points])
    yield from outcomes_of(case, points, training, fits)


def outcomes_of(
    case: Case,
    points: Sequence[Point],
    training: TrainingSet,
    fits: list[Fit],
    tested: dict[str, Any] | None = None,
) -> Iterator[Outcome]:
    """`tested` holds a column for each metric of the test rows, if those are known."""
    requests, labels = [request_at(point) for point in points], LABELS[case.source.labels]
    columns, wanted = _measure(case, points, training, fits, tested), fit_metrics(case)
    columns["risk"] = [_risk(*pair, len(training.y)) for pair in zip(requests, fits, strict=True)]
    for i, (request, fit) in enumerate(zip(requests, fits, strict=True)):
        left_out = set(SCALE_DEPENDENT if fit.diverges else ())
        if not (request.learns_bias or "tuned" in points[i]):
            left_out.add("fitted_bias")
        values = {name: columns[name][i] for name in wanted if name in columns.keys() - left_out}
        outcome = _fitted(case, fit, values)
        if outcome.status == "ok" and labels.metric not in values and not case.source.probe:
            outcome = replace(outcome, note="the draw leaves no rows to test on")
        if case.source.save_weights and outcome.values:
            weights = {"theta": pack_array(fit.theta), "bias": pack_array(np.asarray(fit.bias))}
            outcome = replace(outcome, details={**outcome.details, **weights})
        yield outcome


def _risk(request: Request, fit: Fit, n: int) -> float:
    """With a λ above 0, only a bias can diverge."""
    ridge = request.lam and request.lam / 2 * float(np.sum(fit.theta**2))
    return fit.train_loss + (ridge + request.l1 * float(np.abs(fit.theta).sum())) / n


def cost(source: Source, points: Sequence[Point]) -> Cost:
    n, p = points[0]["n"], points[0]["dim"]
    seconds = 1e-8 * n * p
    for point in points:
        fixed, passes, products = FIT_SECONDS.get(point["loss"], SMOOTH_FIT_SECONDS)
        seconds += fixed + n * p * (passes + products * min(n, p))
        if point.get("l1"):
            seconds += SPARSE_SLOWNESS * (fixed + n * p * (passes + products * min(n, p)))
        if is_softmax(source, point):
            seconds += SOFTMAX_SECONDS * n * p
    return Cost(SOLVERS[source.solver].slowness * seconds, 8 * (4 * n * p + 2 * p * p))


def _measure(
    case: Case,
    points: Sequence[Point],
    training: TrainingSet,
    fits: list[Fit],
    tested: dict[str, Any] | None,
) -> dict[str, Any]:
    """Every metric, as a column with one entry for each fit."""
    thetas = np.stack([fit.theta for fit in fits], axis=-1) / math.sqrt(case.dim)
    biases = np.stack([fit.bias for fit in fits], axis=-1)
    columns: dict[str, Any] = {
        "train_loss": [fit.train_loss for fit in fits],
        "train_error": [fit.train_error for fit in fits],
        "Q": (thetas**2).sum(axis=0),
        "fitted_bias": biases,
        "nonzero": (thetas != 0).mean(axis=0),
    }
    # Not on a pool: each of its theories takes that variance about another mean.
    if not case.has_rows and thetas.ndim == 2:
        columns["q"] = case.model.weights @ case.model.score_moments(thetas)[1]
    if tested is not None:
        return columns | tested
    labels, losses = LABELS[case.source.labels], np.array([at["loss"] for at in points])
    if thetas.ndim == 2 or not case.has_rows:
        return columns | labels.measure(case, points[0], training, thetas, biases)
    for loss in dict.fromkeys(losses):  # a softmax's scores are read in their own way
        own = np.flatnonzero(losses == loss)
        found = labels.measure(case, points[own[0]], training, thetas[..., own], biases[..., own])
        for name, column in found.items():
            columns.setdefault(name, np.empty(len(fits)))[own] = column
    return columns


def _fitted(case: Case, fit: Fit, values: dict[str, float]) -> Outcome:
    """A fit as an outcome, with its certificate."""
    certificate = {"gap": fit.gap, "residual": fit.residual, "seconds": round(fit.seconds, 4)}
    if fit.converged:
        return Outcome(values, details=certificate)
    if counts(case, fit):
        return Outcome(values, "uncertified", fit.note, certificate)
    return Outcome({}, "failed", fit.note, certificate)
