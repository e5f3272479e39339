"""Learning curves: ERM fits against the replica theory, along α, λ, the bias or label noise."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Choices, one_of, option
from rl_tui.engine.core.rank import FAR_SCALES
from rl_tui.engine.core.results import Kind, Outcome, Point, Result, group
from rl_tui.engine.data import Case, Shape, is_model
from rl_tui.engine.experiments import curve_fits
from rl_tui.engine.experiments.base import RARE_EVENTS, SIZES, Cost, Experiment, Layout, scale_doubt
from rl_tui.engine.experiments.options import SHARED_AXES, SourceOptions
from rl_tui.engine.labels import LABELS
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.predictors import chosen_predictors, predictor_for
from rl_tui.engine.predictors.base import Finding, Predictor, Row
from rl_tui.engine.predictors.best_lam import BEST, predict_at_best

AXES = (*SHARED_AXES, "n")


class CurveOptions(SourceOptions):
    lam: Annotated[
        tuple[float | Literal["best"], ...], BeforeValidator(values.numbers(0, words=(BEST,)))
    ] = option(  # type: ignore[assignment]
        0.1, "LIST of ridge penalties λ; 0 is the limit λ → 0⁺, and best the theory's choice.", "λ"
    )
    against: Annotated[str, one_of("axis", AXES), Choices(AXES)] = option(
        "auto", "The horizontal axis of the curves."
    )
    n: Annotated[tuple[int, ...], BeforeValidator(values.numbers(1, 1e9, whole=True))] | None = (
        option(None, "LIST of sample counts, in place of alpha.", rival="alpha", when_empty="by α")
    )


CurveCase = Case[CurveOptions]


class Curve(Experiment[CurveOptions]):
    name = "curve"
    about = "Learning curves: ERM fits against the replica theory."
    Options = CurveOptions
    columns = ("bias", "label_noise")

    def applies(self, option: str, source: CurveOptions) -> bool:
        return super().applies(option, source) and not (option == "alpha" and source.n)

    def check(self, source: CurveOptions) -> None:
        labels = LABELS[source.labels]
        labels.check(source)
        curve_fits.check_fits(source)
        if BEST in source.lam and labels.metric == "train_loss":
            raise InputError(f"{labels.name} labels have no test error for best to lower", "lam")
        if BEST in source.lam and len(chosen_predictors(source)) > 1:
            raise InputError("best is the choice of one theory, so give only one", "theory")

    def axes(self, source: CurveOptions) -> dict[str, Sequence[Any]]:
        return {
            "loss": source.loss,
            "lam": source.lam,
            "bias": source.bias,
            **LABELS[source.labels].axes(source),
            **({"n": source.n} if source.n else {"alpha": source.alpha}),
        }

    def layout(self, source: CurveOptions) -> Layout:
        labels, axes = LABELS[source.labels], self.axes(source)
        size = "n" if source.n else "alpha"
        numeric = {
            axis: [x for x in axes[axis] if not isinstance(x, str)]
            for axis in (size, *labels.axes(source), "lam", "bias")
        }
        x = source.against if numeric.get(source.against) else _natural_axis(numeric, size)
        positive = [value for value in numeric[x] if value > 0] or [1]
        log_x = x in ("lam", size) and max(positive) / min(positive) > (20 if x == "n" else 50)
        if source.against == "alpha":
            x = "alpha"
        return Layout(x, labels.metric, log_x, ("loss",), labels.beside, size=size)

    def kinks(self, source: CurveOptions) -> Iterable[float]:
        return _exact_fit_limits(source, source.loss)

    def thresholds(self, source: CurveOptions, curve: Point) -> Iterable[float]:
        return (
            _exact_fit_limits(source, [curve["loss"]]) if self.layout(source).x == "alpha" else ()
        )

    def metrics(self, case: CurveCase) -> tuple[str, ...]:
        metrics = curve_fits.fit_metrics(case)
        return (*metrics, "best_lam") if BEST in case.source.lam else tuple(metrics)

    def reports(self, metric: str, at: Point) -> bool:
        return at["lam"] == BEST if metric == "best_lam" else super().reports(metric, at)

    def facts(self, case: CurveCase) -> dict[str, Any]:
        return LABELS[case.source.labels].facts(case)

    def theories(self, case: CurveCase) -> tuple[str, ...]:
        return tuple(each.name for each in chosen_predictors(case.source))

    def continued_theories(self, case: CurveCase, stored: Sequence[str]) -> tuple[str, ...]:
        """In a run of version 0.1, `auto` meant `mixture` for a pool's classes, and still does."""
        began_so = "mixture" in stored and "mixture" not in case.source.theory
        chosen = chosen_predictors(case.source, auto="mixture" if began_so else None)
        return tuple(each.name for each in chosen)

    def is_slow(self, case: CurveCase, theory: str) -> bool:
        return predictor_for(theory, case.source).is_slow(case)

    def slow_batch(self, case: CurveCase, theory: str) -> int:
        return predictor_for(theory, case.source).batch

    def live_forms(self, case: CurveCase, theory: str, at: Point) -> tuple[str, ...]:
        predictor = predictor_for(theory, case.source)
        if not (predictor.is_live(case, at) or _why_no_theory(predictor, case, at)):
            return ()
        return (predictor.quick_form, theory) if predictor.quick_form else (theory,)

    def notices(self, case: CurveCase) -> Iterable[str]:
        reasons = (
            predictor.why_too_large(case, {"loss": loss})
            for predictor in chosen_predictors(case.source)
            for loss in case.source.loss
        )
        simulated = case.simulated and case.source.lam != (BEST,)
        rest = " It is simulated all the same." if simulated else ""
        return [f"{case.source.name}: {reason}.{rest}" for reason in reasons if reason]

    def theory_memory(self, source: CurveOptions, shape: Shape) -> int:
        own = sum(each.memory(source, shape) for each in chosen_predictors(source))
        return super().theory_memory(source, shape) + own

    def predict(self, case: CurveCase, theory: str, points: Sequence[Point]) -> Iterable[Outcome]:
        predictor, found, covered = predictor_for(theory, case.source), {}, []
        for at in points:
            if reason := _why_no_theory(predictor, case, at):
                found[id(at)] = Outcome(status="no-theory", note=reason)
            else:
                covered.append(at)
        curves = group(covered, [axis for axis in self.axes(case.source) if axis not in SIZES])
        for curve in (each for each in curves if each[0]["lam"] == BEST):
            found.update(zip(map(id, curve), predict_at_best(predictor, case, curve), strict=True))
        if curves := [each for each in curves if each[0]["lam"] != BEST]:
            in_turn = [id(at) for curve in curves for at in curve]
            found.update(zip(in_turn, predictor.predict(case, curves), strict=True))
        return [found[id(at)] for at in points]

    def allowance_for(self, source: CurveOptions, row: Row, facts: Row) -> float:
        """In the unit of the labels, where they have one."""
        unit = facts.get("unit", 1.0)
        scaled = {**row, "theory": row["theory"] / unit, "mean": row["mean"] / unit}
        own = predictor_for(row["theory_kind"], source).allowance(scaled, facts)
        return unit * (self.allowance(scaled) + own)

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

    def findings(self, source: CurveOptions, row: Row, facts: Row) -> Iterator[Finding]:
        if row["status"] == "uncertified":
            yield Finding(
                f"the {source.solver} solver stopped short of the optimum", "use --solver auto"
            )
            return
        yield from super().findings(source, row, facts)
        at = _with_a_number(row)
        for found in predictor_for(row["theory_kind"], source).findings(source, at, facts):
            if found.theory and not predictor_for(found.theory, source).why_not_for(source, at):
                found = replace(found, advice=f"try --theory {found.theory}")
            yield found

    def revision(self, kind: Kind, at: Point) -> int:
        return 2 if kind in ("theory", "line") else 1

    def doubt(self, source: CurveOptions, outdated: Result) -> str | None:
        pool_classes = outdated["variant"] == "mixture" and "label_noise" in outdated["at"]
        if pool_classes and not is_model(source.data):
            return "the mixture theory does not say that it is in-sample, and so optimistic"
        return scale_doubt(source)

    def draws(self, points: Sequence[Point]) -> list[list[Point]]:
        return group(points, sorted(points[0].keys() - {"loss", "lam", "bias"})) if points else []

    def needs_theory(self, at: Point) -> bool:
        return bool(at["lam"] == BEST)

    def settled(self, at: Point, predicted: Mapping[str, float]) -> Point:
        return at | {"lam": predicted.get("best_lam")}

    def why_skipped(self, case: CurveCase, point: Point) -> str | None:
        if reason := super().why_skipped(case, point) or curve_fits.why_no_fit(case, point):
            return reason
        if point["lam"] == BEST:
            reason = _why_no_theory(chosen_predictors(case.source)[0], case, point)
            return reason and "with no theory to choose λ, give it a value"
        return FAR_SCALES if case.data.loses_directions(point["lam"]) else None

    def simulate(
        self, case: CurveCase, points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        return curve_fits.simulate(case, points, repetition)

    def cost(self, source: CurveOptions, points: Sequence[Point]) -> Cost:
        return curve_fits.cost(source, points)


def _why_no_theory(predictor: Predictor, case: CurveCase, at: Point) -> str | None:
    return (
        predictor.why_not_for(case.source, at)
        or predictor.why_not_on(case, _with_a_number(at))
        or predictor.why_too_large(case, at)
    )


def _with_a_number(at: Row) -> Point:
    """For tests of whether λ is too small: the best one never is."""
    return {**at, "lam": math.inf if at["lam"] == BEST else at["lam"]}


def _exact_fit_limits(source: CurveOptions, losses: Iterable[str]) -> list[float]:
    """The α up to which each loss fits random labels exactly. A stored run's loss may be absent."""
    known = LOSSES.usable() if LABELS[source.labels].are_coin_flips({}) else {}
    return [limit for name in losses if name in known and (limit := known[name].threshold)]


def _natural_axis(numeric: dict[str, list[float]], size: str) -> str:
    """α or n, unless it has one value, or two beside a real sweep of something else."""
    longest, sizes = max(numeric, key=lambda axis: len(numeric[axis])), len(numeric[size])
    return longest if sizes == 1 or (sizes == 2 and len(numeric[longest]) > 3) else size
