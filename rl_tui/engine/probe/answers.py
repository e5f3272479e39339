"""What a linear probe answers: how good a fit is, its λ, and the samples that a target needs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

from rl_tui.engine.core.options import Source
from rl_tui.engine.core.results import Result, grouped
from rl_tui.engine.evaluation import Weights, scale_of
from rl_tui.engine.evaluation.interval import Evidence
from rl_tui.engine.evaluation.scale import Scale
from rl_tui.engine.experiments.base import SIZES
from rl_tui.engine.experiments.curve.check import FITS, THEORY
from rl_tui.engine.experiments.curve.options import LOGISTIC, STANDARDIZE
from rl_tui.engine.forecast.result import FORECAST, REFUSAL, Forecast
from rl_tui.engine.probe import classes
from rl_tui.engine.probe.hardest import hardest_rows
from rl_tui.engine.probe.outlook import first_n, outlook
from rl_tui.engine.probe.points import ProbePoint
from rl_tui.engine.probe.ranking import Entry, ranked
from rl_tui.engine.report.summary import BASIS, Row, RunSummary


class Caution(StrEnum):
    REPEATED_ROWS = "repeated-rows"
    POSSIBLE_GROUPS = "possible-groups"
    NO_BETTER_THAN_CONSTANT = "no-better-than-constant"
    NEVER_PREDICTED = "never-predicted"
    RARE_CLASS = "rare-class"
    THEORY_REFUTED = "theory-refuted"
    SMALLER_N = "smaller-n"
    BETTER_LOSS = "better-loss"
    BETTER_PREPROCESS = "better-preprocess"


TRIALS = {Caution.BETTER_LOSS: LOGISTIC, Caution.BETTER_PREPROCESS: STANDARDIZE}


@dataclass(frozen=True)
class Answer:
    """For one curve along n, at the largest n that has a result."""

    curve: dict[str, Any]  # its source, p, loss and so on
    metric: str
    n: int
    error: float  # the value of that metric, even where higher is better
    pool_sem: float | None
    lam: float
    sklearn: dict[str, Any]  # `alpha` or `C`, for the features as they are, with no √p
    whole_pool: bool  # whether that n is all the rows that there are
    # The n at which the curve first meets the target, by interpolation; None if it never does.
    needed_n: int | None
    met_at_once: bool  # so `needed_n` is only the least n that was tried
    hardest: list[Row]  # row, label and error_chance, which is the mean over the curve's n
    # A 90% interval for fresh data; None where repeated rows make the pool no sample of such.
    low: float | None = None
    high: float | None = None
    baseline: float | None = None  # the same metric for the best constant prediction
    basis: str = THEORY  # "fits" if `error` or `needed_n` rests on any
    cautions: list[str] = field(default_factory=list)  # values of `Caution`
    error_basis: str = THEORY  # of `error` alone
    never_predicted: list[str] = field(default_factory=list)  # classes
    refuted_at: list[int] = field(default_factory=list)  # the n at which fits refute the theory
    shots: int | None = None
    metrics: list[Row] = field(default_factory=list)  # metric, value, low, high and baseline
    recalls: list[Row] = field(default_factory=list)  # label and recall, worst first
    confusions: list[Row] = field(default_factory=list)  # label, predicted and share
    forecast: list[Row] = field(default_factory=list)  # n, value, low, high and lam
    no_forecast: str | None = None  # a value of `Refusal`
    # The n beyond the pool at which the forecast, and each end of its interval, meets the target.
    forecast_n: int | None = None
    forecast_n_low: int | None = None
    forecast_n_high: int | None = None
    limited_by: str | None = None  # a value of `Limit`
    best_possible: float | None = None  # that any n is likely to give, if the pool can tell
    out_of_reach: bool = False  # the target is better than that


@dataclass(frozen=True, repr=False)
class Probe(RunSummary):
    """The summary of a probe's run, with its answers."""

    target_error: float | None = None

    @classmethod
    def of(cls, summary: RunSummary, target_error: float | None) -> Self:
        return cls(summary.config, summary.results, summary.folders, summary.notices, target_error)

    @cached_property
    def answers(self) -> list[Answer]:
        return [self._answer(curve, points) for curve, points in self._curves]

    @cached_property
    def ranking(self) -> list[Row]:
        """The curves that go by the first one's metric, best first."""
        entries = []
        for answer, (curve, points) in zip(self.answers, self._curves, strict=True):
            facts, last = self.facts[curve["source"], curve["dim"]], points[-1]
            evidence = Evidence.of(
                last.row, last.error, last.scale, last.result, "tested" not in facts
            )
            own = f"{curve['source']} {curve['dim']}"
            rows, draws = facts.get("same_rows", own), facts.get("same_draws", own)
            if answer.metric == self.answers[0].metric:
                entries.append(
                    Entry(
                        curve,
                        points,
                        rows,
                        draws,
                        answer.whole_pool,
                        evidence.sem,
                        evidence.dependence,
                    )
                )
        return ranked(entries)

    def trial_of(self, curve: Row, name: str) -> Result | None:
        return self.results.at("trial", {key: curve[key] for key in ("source", "dim")}).get(name)

    @cached_property
    def _curves(self) -> list[tuple[Row, list[ProbePoint]]]:
        def curve_of(point: ProbePoint) -> tuple[Any, ...]:
            fixed = (pair for pair in point.result["at"].items() if pair[0] not in SIZES)
            return (*sorted(fixed), ("theory_kind", point.result["variant"]))

        points = (
            ProbePoint(row, self.prediction_of(row), self._scale(row) or Scale())
            for row in filter(self._is_read, self.rows)
        )
        curves = grouped(points, curve_of)
        along_n = {key: sorted(curves[key], key=lambda point: point.n) for key in curves}
        order = sorted(
            curves, key=lambda key: ([*self.sources].index(dict(key)["source"]), str(key))
        )
        return [(dict(key), along_n[key]) for key in order]

    def cost_of(self, answer: Answer) -> float:
        """Its error, so that lower is better."""
        return (self._scale({**answer.curve, "metric": answer.metric}) or Scale()).cost(
            answer.error
        )

    @cached_property
    def naming_keys(self) -> list[str]:
        """The keys of `curve` that tell its answers apart. A source's own width goes unsaid."""
        keys = dict.fromkeys(key for answer in self.answers for key in answer.curve)
        if all(len(source.dim) == 1 for source in self.sources.values()):
            keys.pop("dim", None)
        return [key for key in keys if len({each.curve.get(key) for each in self.answers}) > 1]

    def _scale(self, row: Row) -> Scale | None:
        return scale_of(row["metric"], self.facts[row["source"], row["dim"]])

    def _is_read(self, row: Row) -> bool:
        """Coin flips have no test error for fits to check, so theirs is the theory alone."""
        if getattr(self.sources[row["source"]], "probe", False):
            return row.get(BASIS) not in (None, FORECAST)
        return row["metric"] == self.layouts[row["source"]].metric and row["theory"] is not None

    def _answer(self, curve: Row, points: list[ProbePoint]) -> Answer:
        source = self.sources[curve["source"]]
        last, facts = points[-1], self.facts[curve["source"], curve["dim"]]
        metric, size = last.row["metric"], facts.get("usable", facts.get("size"))
        lam: Any = last.result["values"].get("best_lam", curve["lam"])
        evidence = Evidence.of(last.row, last.error, last.scale, last.result, "tested" not in facts)
        needed, read = None, [last]
        if self.target_error is not None and last.cost < evidence.clear:
            target = min(last.scale.cost(self.target_error), evidence.clear)
            needed, crossing = _needed(points, target)
            read += crossing
        never = classes.never_predicted(last.measured, facts)
        refuted = [point.n for point in points if point.refutes_theory]
        found: dict[Caution, Any] = {
            Caution.REPEATED_ROWS: _has_copies(facts),
            Caution.POSSIBLE_GROUPS: "repeating_ids" in facts,
            Caution.NO_BETTER_THAN_CONSTANT: last.cost >= evidence.clear,
            Caution.NEVER_PREDICTED: never,
            Caution.RARE_CLASS: classes.rarest(facts)
            and classes.settings_for_a_rare_class(source, metric),
            Caution.THEORY_REFUTED: refuted,
            Caution.SMALLER_N: _stops_short(last, source, size),
        }
        for caution, name in TRIALS.items():
            tried = self.trial_of(curve, name)
            is_better = tried and tried.get("details", {}).get("is_better")
            found[caution] = is_better and (name != LOGISTIC or curve["loss"] == "square")
        judged = _metric_row(metric, last.error, evidence, last, facts)
        return Answer(
            curve,
            metric,
            last.n,
            last.error,
            evidence.sem if "counts" in last.measured else None,
            float(lam),
            _in_sklearn_terms(source, curve["loss"], lam * curve["dim"], facts.get("classes")),
            whole_pool=last.n == size,
            needed_n=needed,
            met_at_once=needed == points[0].n,
            hardest=hardest_rows([(point.result, point.by_fits) for point in points], facts),
            low=judged["low"],
            high=judged["high"],
            baseline=judged["baseline"],
            basis=FITS if any(point.by_fits for point in read) else THEORY,
            cautions=[caution.value for caution, holds in found.items() if holds],
            error_basis=FITS if last.by_fits else THEORY,
            never_predicted=never,
            refuted_at=refuted,
            shots=last.row.get("shots"),
            metrics=[judged, *self._other_metrics(last, facts)],
            recalls=classes.recalls(last.measured, facts),
            confusions=classes.confusions(last.measured, facts),
            **self._beyond(last, self.target_error if needed is None else None),
        )

    def _beyond(self, last: ProbePoint, missed_target: float | None) -> dict[str, Any]:
        """The fields that come from the forecast."""
        at, details = last.result["at"], last.result.get("details", {})
        if (found := Forecast.stored(details)) is None:
            return {"no_forecast": details.get(REFUSAL)}
        said = self._forecast_after(at) or self.forecasts.after(at, usual=True)
        return {"forecast": said} | outlook(found, last.scale, missed_target)

    def _other_metrics(self, point: ProbePoint, facts: Row) -> Iterator[Row]:
        """By the fits, since only the judged metric's theory is checked against them."""
        place = {**point.result["at"], "theory_kind": point.result["variant"]}
        for row in self.rows if point.measured else ():
            is_other = row["metric"] != point.row["metric"] and row["mean"] is not None
            if is_other and (scale := self._scale(row)) and place.items() <= row.items():
                evidence = Evidence.of(row, row["mean"], scale, point.result, "tested" not in facts)
                yield _metric_row(row["metric"], row["mean"], evidence, point, facts)


def _metric_row(
    metric: str, value: float, evidence: Evidence, point: ProbePoint, facts: Row
) -> Row:
    low, high = evidence.interval if point.measured and not _has_copies(facts) else (None, None)
    baseline = None if evidence.baseline is None else evidence.scale.value(evidence.baseline)
    return {"metric": metric, "value": value, "low": low, "high": high, "baseline": baseline}


def _has_copies(facts: Row) -> bool:
    return "copies" in facts or "test_copies" in facts


def _stops_short(last: ProbePoint, source: Source, size: int | None) -> bool:
    """Whether a larger draw was asked for. The whole pool stands for any n beyond it."""
    if shots := last.row.get("shots"):
        return bool(shots < max(source.shots))
    return last.n < max((n for n in source.n or () if n <= (size or math.inf)), default=0)


def _needed(points: list[ProbePoint], target: float) -> tuple[int | None, list[ProbePoint]]:
    """The n, and the points that it is read off."""
    n = first_n([point.n for point in points], [point.cost for point in points], target)
    if n is None:
        return None, []
    k = next(k for k, point in enumerate(points) if point.cost <= target)
    return n, points[max(k - 1, 0) : k + 1]


def _in_sklearn_terms(source: Source, loss: str, penalty: float, K: int | None) -> dict[str, Any]:
    """`penalty` is λp. LinearSVC's squared hinge lacks our factor ½.

    For two classes scikit-learn fits the difference of our softmax's two θ, of twice their ‖θ‖².
    """
    factor = {"logistic": 2.0 if K == 2 else 1.0, "hinge": 1.0, "squared-hinge": 0.5}
    if loss != "square" and not (loss in factor and penalty):
        return {}
    terms = {"alpha": penalty} if loss == "square" else {"C": factor[loss] / penalty}
    weighted = source.class_weight != Weights.name
    return {**terms, "class_weight": source.class_weight} if weighted else terms
