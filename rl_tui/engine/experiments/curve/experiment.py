"""Learning curves: ERM fits against the replica theory, along any swept option."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.rank import FAR_SCALES
from rl_tui.engine.core.results import Kind, Outcome, Point, Result, group
from rl_tui.engine.data import Shape, is_model
from rl_tui.engine.evaluation.metrics.own import check_metrics
from rl_tui.engine.experiments.base import RARE_EVENTS, Cost, Experiment, Layout, scale_doubt
from rl_tui.engine.experiments.curve import fits as curve_fits
from rl_tui.engine.experiments.curve import theory as curve_theory
from rl_tui.engine.experiments.curve.check import checked
from rl_tui.engine.experiments.curve.options import (
    TUNED,
    CurveCase,
    CurveOptions,
    axes_of,
    case_at,
    check_options,
    layout_of,
)
from rl_tui.engine.experiments.curve.repeats import repeat_facts
from rl_tui.engine.experiments.curve.theory import weakness_notices, why_no_theory, with_a_number
from rl_tui.engine.labels import LABELS
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.predictors import chosen_predictors, predictor_for
from rl_tui.engine.predictors.base import Finding, Row
from rl_tui.engine.predictors.best_lam import BEST


class Curve(Experiment[CurveOptions]):
    name = "curve"
    about = "Learning curves: ERM fits against the replica theory."
    Options = CurveOptions
    columns = ("bias", "label_noise")
    takes_threads = True

    def applies(self, option: str, source: CurveOptions) -> bool:
        return super().applies(option, source) and not (option == "alpha" and source.n)

    def check(self, source: CurveOptions) -> None:
        check_options(source)
        curve_fits.check_fits(source)

    def axes(self, source: CurveOptions) -> dict[str, Sequence[Any]]:
        return axes_of(source)

    def layout(self, source: CurveOptions) -> Layout:
        return layout_of(source)

    def kinks(self, source: CurveOptions) -> Iterable[float]:
        return _exact_fit_limits(source, source.loss)

    def thresholds(self, source: CurveOptions, curve: Point) -> Iterable[float]:
        return (
            _exact_fit_limits(source, [curve["loss"]])
            if self.layout(source).x == "alpha" and not curve.get("l1")
            else ()
        )

    def metrics(self, case: CurveCase) -> tuple[str, ...]:
        first = {axis: values[0] for axis, values in case.source.model_axes().items()}
        metrics = curve_fits.fit_metrics(case_at(case, first))
        metrics += ["best_lam"] if BEST in case.source.lam else []
        return (*metrics, "baseline") if case.source.probe else tuple(metrics)

    def continued_metrics(self, case: CurveCase, stored: Sequence[str]) -> tuple[str, ...]:
        """The fits that version 0.1 stored have no risk, so its runs go on without."""
        return tuple(each for each in self.metrics(case) if each != "risk" or each in stored)

    def reports(self, metric: str, at: Point) -> bool:
        return at["lam"] == BEST if metric == "best_lam" else super().reports(metric, at)

    def facts(self, case: CurveCase) -> dict[str, Any]:
        # A swept model has no one scale.
        swept = {"trace": None} if "delta" in case.source.model_axes() else {}
        return (
            LABELS[case.source.labels].facts(case) | repeat_facts(case) | _own_metrics(case) | swept
        )

    def theories(self, case: CurveCase) -> tuple[str, ...]:
        return tuple(each.name for each in chosen_predictors(case.source))

    def continued_theories(self, case: CurveCase, stored: Sequence[str]) -> tuple[str, ...]:
        """In a run of version 0.1, `auto` meant `mixture` for a pool's classes, and still does."""
        began_so = "mixture" in stored and "mixture" not in case.source.theory
        chosen = chosen_predictors(case.source, auto="mixture" if began_so else None)
        return tuple(each.name for each in chosen)

    def holds_for_all_data(self, source: CurveOptions, theory: str) -> bool:
        return theory == "iid"

    def is_slow(self, case: CurveCase, theory: str) -> bool:
        own = predictor_for(theory, case.source).is_slow(case)
        return own or TUNED in case.source.bias or self.checks_theory(case.source, case.simulated)

    def checks_theory(self, source: CurveOptions, simulated: bool) -> bool:
        return source.probe and simulated

    def slow_batch(self, case: CurveCase, theory: str) -> int:
        checked = self.checks_theory(case.source, case.simulated)
        return 1 if checked else predictor_for(theory, case.source).batch

    def live_forms(self, case: CurveCase, theory: str, at: Point) -> tuple[str, ...]:
        predictor = predictor_for(theory, case.source)
        if not (predictor.is_live(case, at) or why_no_theory(predictor, case, at)):
            return ()
        quick = predictor.quick_form
        covers = quick and not predictor_for(quick, case.source).why_not_for(case.source, at)
        return (quick, theory) if covers else (theory,)

    def notices(self, case: CurveCase) -> Iterable[str]:
        reasons = (
            predictor.why_too_large(case, {"loss": loss})
            for predictor in chosen_predictors(case.source)
            for loss in case.source.loss
        )
        simulated = case.simulated and (case.source.probe or case.source.lam != (BEST,))
        rest = ". It is simulated all the same" if simulated else ""
        found = [reason + rest for reason in reasons if reason]
        found += LABELS[case.source.labels].notices(case)
        if not case.simulated:  # else the fits stand beside it
            found += weakness_notices(case, self.points(case))
        return [f"{case.source.name}: {notice}." for notice in found]

    def theory_memory(self, source: CurveOptions, shape: Shape) -> int:
        own = sum(each.memory(source, shape) for each in chosen_predictors(source))
        return super().theory_memory(source, shape) + own

    def predict(self, case: CurveCase, theory: str, points: Sequence[Point]) -> Iterable[Outcome]:
        predictor, labels = predictor_for(theory, case.source), LABELS[case.source.labels]
        if self.checks_theory(case.source, case.simulated):
            found = [checked(predictor, case, at) for at in points]
        else:
            found = curve_theory.predict(predictor, case, points)
        for at, outcome in zip(points, found, strict=True):
            baseline = labels.baseline(case_at(case, at), at) if case.source.probe else None
            has_result = outcome.values or "measured" in outcome.details
            known = {} if baseline is None or not has_result else {"baseline": baseline}
            yield outcome.extended("", **known)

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
        at = with_a_number(row)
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
        return (
            group(points, sorted(points[0].keys() - {"loss", "lam", "bias", "l1"}))
            if points
            else []
        )

    def needs_theory(self, at: Point) -> bool:
        return bool(at["lam"] == BEST or at.get("bias") == TUNED)

    def settled(self, at: Point, predicted: Mapping[str, float]) -> Point:
        if not predicted:
            return at | {"lam": None}
        if at["lam"] == BEST:
            return at | {"lam": predicted["best_lam"]}
        return at | {"bias": predicted.get("fitted_bias", math.inf), TUNED: True}

    def why_skipped(self, case: CurveCase, point: Point) -> str | None:
        if reason := super().why_skipped(case, point) or curve_fits.why_no_fit(case, point):
            return reason
        if self.needs_theory(point) and not (case.source.probe and point["lam"] == BEST):
            reason = why_no_theory(chosen_predictors(case.source)[0], case, point)
            return reason and "there is no theory here to choose λ or the bias"
        lost = not point.get("l1") and case.data.loses_directions(with_a_number(point)["lam"])
        return FAR_SCALES if lost else None

    def simulate(
        self, case: CurveCase, points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        return curve_fits.simulate(case_at(case, points[0]), points, repetition)

    def cost(self, source: CurveOptions, points: Sequence[Point]) -> Cost:
        return curve_fits.cost(source, points)


def _own_metrics(case: CurveCase) -> dict[str, Any]:
    if not case.source.metrics:
        return {}
    labels = LABELS[case.source.labels]
    first = {axis: values[0] for axis, values in labels.axes(case.source).items()}
    if (truth := labels.truth(case, first)) is None:
        raise InputError(f"{labels.name} labels do not say what each row's label is", "metrics")
    digests = check_metrics(case.source.metrics, truth)
    return {"own_metrics": digests} if digests else {}


def _exact_fit_limits(source: CurveOptions, losses: Iterable[str]) -> list[float]:
    """The α up to which each loss fits random labels exactly. A stored run's loss may be absent."""
    known = LOSSES.usable() if LABELS[source.labels].are_coin_flips({}) else {}
    return [limit for name in losses if name in known and (limit := known[name].threshold)]
