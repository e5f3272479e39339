"""Learning curves: ERM fits against the replica theory, along any swept option."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from rl_tui.engine.core.rank import FAR_SCALES
from rl_tui.engine.core.results import Kind, Outcome, Point, Result, group
from rl_tui.engine.data import is_model
from rl_tui.engine.experiments.base import Cost, Experiment, Layout, grid, scale_doubt
from rl_tui.engine.experiments.curve import fits as curve_fits
from rl_tui.engine.experiments.curve import theory as curve_theory
from rl_tui.engine.experiments.curve.check import checked
from rl_tui.engine.experiments.curve.fitted_lam import fits_choose, with_fitted_lam
from rl_tui.engine.experiments.curve.forecasting import with_forecast, with_whole_pool
from rl_tui.engine.experiments.curve.glance import glance, glance_point
from rl_tui.engine.experiments.curve.judging import CurveJudging
from rl_tui.engine.experiments.curve.options import (
    CurveCase,
    CurveOptions,
    axes_of,
    case_at,
    check_options,
    is_checked,
    layout_of,
    size_of,
)
from rl_tui.engine.experiments.curve.reporting import CurveReporting, exact_fit_limits
from rl_tui.engine.experiments.curve.scheduling import CurveScheduling
from rl_tui.engine.experiments.curve.theory import why_no_theory, with_a_number
from rl_tui.engine.experiments.curve.trials import trial, trials_of
from rl_tui.engine.labels import LABELS
from rl_tui.engine.predictors import chosen_predictors, predictor_for
from rl_tui.engine.predictors.best_lam import BEST


class Curve(Experiment[CurveOptions]):
    name = "curve"
    about = "Learning curves: ERM fits against the replica theory."
    Options = CurveOptions
    columns: ClassVar[tuple[str, ...]] = ("bias", "label_noise")
    takes_threads = takes_test_file = True
    scheduling, reporting, judging = CurveScheduling(), CurveReporting(), CurveJudging()

    def applies(self, option: str, source: CurveOptions) -> bool:
        return super().applies(option, source) and (option != "alpha" or size_of(source) == option)

    def check(self, source: CurveOptions) -> None:
        check_options(source)
        curve_fits.check_fits(source)

    def axes(self, source: CurveOptions) -> dict[str, Sequence[Any]]:
        return axes_of(source)

    def controls(self, source: CurveOptions) -> Sequence[str]:
        return source.control

    def layout(self, source: CurveOptions) -> Layout:
        return layout_of(source)

    def points(self, case: CurveCase) -> list[Point]:
        if not case.source.shots:
            return with_whole_pool(case, super().points(case))
        classes = LABELS[case.source.labels].split(case).classes
        return grid(case.at, self.axes(case.source), realise=True, classes=classes)

    def kinks(self, source: CurveOptions) -> Iterable[float]:
        return exact_fit_limits(source, source.loss)

    def metrics(self, case: CurveCase) -> tuple[str, ...]:
        first = {axis: values[0] for axis, values in case.source.model_axes().items()}
        metrics = curve_fits.fit_metrics(case_at(case, first))
        metrics += ["best_lam"] if BEST in case.source.lam else []
        return (*metrics, "baseline") if case.source.probe else tuple(metrics)

    def theories(self, case: CurveCase) -> tuple[str, ...]:
        return tuple(each.name for each in chosen_predictors(case.source))

    def continued_theories(self, case: CurveCase, stored: Sequence[str]) -> tuple[str, ...]:
        """In a run of version 0.1, `auto` meant `mixture` for a pool's classes, and still does."""
        began_so = "mixture" in stored and "mixture" not in case.source.theory
        chosen = chosen_predictors(case.source, auto="mixture" if began_so else None)
        return tuple(each.name for each in chosen)

    def predict(self, case: CurveCase, theory: str, points: Sequence[Point]) -> Iterable[Outcome]:
        predictor, labels = predictor_for(theory, case.source), LABELS[case.source.labels]
        if is_checked(case):
            found = [with_forecast(checked(predictor, case, at), case, at) for at in points]
        else:
            theories = zip(points, curve_theory.predict(predictor, case, points), strict=True)
            found = [with_fitted_lam(outcome, predictor, case, at) for at, outcome in theories]
        for at, outcome in zip(points, found, strict=True):
            baseline = labels.baseline(case_at(case, at), at) if case.source.probe else None
            has_result = outcome.values or "measured" in outcome.details
            known = {} if baseline is None or not has_result else {"baseline": baseline}
            yield outcome.extended("", **known)

    def glance_point(self, case: CurveCase, points: list[Point]) -> Point | None:
        return glance_point(case, points)

    def glance(self, case: CurveCase, at: Point) -> Outcome:
        return glance(case, at)

    def trials(self, case: CurveCase) -> tuple[str, ...]:
        return trials_of(case)

    def trial(self, case: CurveCase, name: str) -> Outcome:
        return trial(case, name)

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

    def why_skipped(self, case: CurveCase, point: Point) -> str | None:
        if reason := super().why_skipped(case, point) or curve_fits.why_no_fit(case, point):
            return reason
        predictor = chosen_predictors(case.source)[0]
        chosen_by_fits = point["lam"] == BEST and (
            case.source.probe or fits_choose(predictor, case, point)
        )
        if self.scheduling.needs_theory(point) and not chosen_by_fits:
            reason = why_no_theory(predictor, case, point)
            return reason and "there is no theory here to choose λ or the bias"
        lost = not point.get("l1") and case.data.loses_directions(with_a_number(point)["lam"])
        return FAR_SCALES if lost else None

    def simulate(
        self, case: CurveCase, points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        return curve_fits.simulate(case_at(case, points[0]), points, repetition)

    def cost(self, source: CurveOptions, points: Sequence[Point]) -> Cost:
        return curve_fits.cost(source, points)
