"""What a linear probe answers: how good a fit is, its λ, and the samples that a target needs."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

from rl_tui.engine.core.results import Result, grouped
from rl_tui.engine.experiments.curve.check import FITS, GRAVE, THEORY, refutes
from rl_tui.engine.fits.certificate import GAP
from rl_tui.engine.probe.hardest import hardest_rows
from rl_tui.engine.probe.interval import mse_interval, rate_interval
from rl_tui.engine.report.summary import BASIS, ESTIMATE, Row, RunSummary

# A fit clearly beats the baseline by this many standard errors: the 99% point, and √2 since on
# pure noise the rows' errors depend on each other enough to double their mean's variance.
CLEARLY = 2.33 * math.sqrt(2)


class Caution(StrEnum):
    REPEATED_ROWS = "repeated-rows"
    POSSIBLE_GROUPS = "possible-groups"
    NO_BETTER_THAN_CONSTANT = "no-better-than-constant"
    NEVER_PREDICTED = "never-predicted"
    THEORY_REFUTED = "theory-refuted"
    SMALLER_N = "smaller-n"


@dataclass(frozen=True)
class Answer:
    """For one curve along n, at the largest n that has a result."""

    curve: dict[str, Any]  # its source, p, loss and so on
    metric: str
    n: int
    error: float
    pool_sem: float | None
    lam: float
    sklearn: dict[str, float]  # `alpha` or `C`, for the features as they are, with no √p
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


@dataclass(frozen=True)
class _Point:
    row: Row
    result: Result

    @property
    def n(self) -> int:
        return int(self.row["n"])

    @property
    def error(self) -> float:
        return float(self.row[ESTIMATE if self.row.get(BASIS) else "theory"])

    @property
    def by_fits(self) -> bool:
        return bool(self.row.get(BASIS) == FITS)

    @property
    def sem(self) -> float:
        return self.row["sem"] or 0.0

    @property
    def measured(self) -> Row:
        return dict(self.result.get("details", {}).get("measured", {}))

    @property
    def refutes_theory(self) -> bool:
        theory, mean = self.row["theory"], self.row["mean"]
        known = theory is not None and mean is not None
        return known and refutes(self.row["metric"], theory, mean, self.sem, GRAVE)


@dataclass(frozen=True, repr=False)
class Probe(RunSummary):
    """The summary of a probe's run, with its answers."""

    target_error: float | None = None

    @classmethod
    def of(cls, summary: RunSummary, target_error: float | None) -> Self:
        return cls(summary.config, summary.results, summary.folders, summary.notices, target_error)

    @cached_property
    def answers(self) -> list[Answer]:
        def curve_of(point: _Point) -> tuple[Any, ...]:
            fixed = (pair for pair in point.result["at"].items() if pair[0] not in ("n", "alpha"))
            return (*sorted(fixed), ("theory_kind", point.result["variant"]))

        points = (_Point(row, self.prediction_of(row)) for row in filter(self._is_read, self.rows))
        curves = grouped(points, curve_of)
        return [self._answer(dict(key), curves[key]) for key in sorted(curves, key=str)]

    def _is_read(self, row: Row) -> bool:
        """Coin flips have no test error for fits to check, so theirs is the theory alone."""
        if getattr(self.sources[row["source"]], "probe", False):
            return bool(row.get(BASIS))
        return row["metric"] == self.layouts[row["source"]].metric and row["theory"] is not None

    def _answer(self, curve: Row, points: list[_Point]) -> Answer:
        points = sorted(points, key=lambda point: point.n)
        last, facts = points[-1], self.facts[curve["source"], curve["dim"]]
        values, size = last.result["values"], facts.get("usable", facts.get("size"))
        lam: Any = values.get("best_lam", curve["lam"])
        baseline = values.get("baseline")
        low, high = (
            _interval(last, facts) if last.measured and "copies" not in facts else (None, None)
        )
        clear = math.inf  # the error below which a fit clearly beats the baseline
        if baseline is not None:
            clear = baseline - CLEARLY * _gain_sem(last, facts, baseline)
        needed, read = None, [last]
        if self.target_error is not None and last.error < clear:
            needed, crossing = _needed(points, min(self.target_error, clear))
            read += crossing
        never = _never_predicted(last, facts)
        refuted = [point.n for point in points if point.refutes_theory]
        asked = [n for n in self.sources[curve["source"]].n or () if n <= (size or math.inf)]
        found = {
            Caution.REPEATED_ROWS: "copies" in facts,
            Caution.POSSIBLE_GROUPS: "repeating_ids" in facts,
            Caution.NO_BETTER_THAN_CONSTANT: last.error >= clear,
            Caution.NEVER_PREDICTED: never,
            Caution.THEORY_REFUTED: refuted,
            Caution.SMALLER_N: last.n < max(asked, default=0),
        }
        return Answer(
            curve,
            last.row["metric"],
            last.n,
            last.error,
            _pool_sem(last, facts),
            float(lam),
            _in_sklearn_terms(curve["loss"], lam * curve["dim"], facts.get("classes")),
            whole_pool=last.n == size,
            needed_n=needed,
            met_at_once=needed == points[0].n,
            hardest=hardest_rows([(point.result, point.by_fits) for point in points], facts),
            low=low,
            high=high,
            baseline=baseline,
            basis=FITS if any(point.by_fits for point in read) else THEORY,
            cautions=[caution.value for caution, holds in found.items() if holds],
            error_basis=FITS if last.by_fits else THEORY,
            never_predicted=never,
            refuted_at=refuted,
        )


def _pool_sem(point: _Point, facts: Row, rate: float | None = None) -> float | None:
    """With `rate`, as if that were the error rate."""
    if (count := facts.get("independent")) is None:
        return None
    if point.row["metric"] == "test_mse":
        return point.measured.get("spread", 0.0) / math.sqrt(count)
    error = min(max(point.error if rate is None else rate, 1 / (count + 1)), count / (count + 1))
    return math.sqrt(error * (1 - error) / count)


def _interval(point: _Point, facts: Row) -> tuple[float, float]:
    """A model's error is already that of fresh data, so only the fits' own noise is left."""
    # The rows' errors depend on each other: by a factor of 2 in variance where x tells nothing.
    dependence = 1 + min(1.0, point.error / (point.result["values"].get("baseline") or 1.0))
    if point.row["metric"] == "test_mse":
        of_pool = (_pool_sem(point, facts) or 0.0) * math.sqrt(dependence)
        return mse_interval(point.error, math.hypot(of_pool, point.sem))
    return rate_interval(point.error, facts.get("independent", 1e12) / dependence, point.sem)


def _gain_sem(point: _Point, facts: Row, baseline: float) -> float:
    """Of the baseline less the error, were they equal. Sharing their rows can make it smaller."""
    if (count := facts.get("independent")) is None:
        return max(point.sem, GAP * baseline)
    alone = _pool_sem(point, facts, baseline) or 0.0
    paired = point.measured.get("gain_spread", math.inf) / math.sqrt(count)
    one_row = (baseline if point.row["metric"] == "test_mse" else 1.0) / count
    return math.hypot(min(alone, max(paired, one_row)), point.sem)


def _needed(points: list[_Point], target: float) -> tuple[int | None, list[_Point]]:
    """The n, and the points that it is read off. Between two, the error is linear in log n."""
    if points[0].error <= target:
        return points[0].n, points[:1]
    for before, after in pairwise(points):
        if after.error <= target:
            share = (before.error - target) / (before.error - after.error)
            n = math.ceil(before.n * (after.n / before.n) ** share)
            return min(after.n, n), [before, after]
    return None, []


def _never_predicted(point: _Point, facts: Row) -> list[str]:
    named = zip(facts.get("predicted", ()), point.measured.get("named", ()), strict=False)
    return [name for name, count in named if not count]


def _in_sklearn_terms(loss: str, penalty: float, classes: int | None) -> dict[str, float]:
    """`penalty` is λp. LinearSVC's squared hinge lacks our factor ½.

    For two classes scikit-learn fits the difference of our softmax's two θ, of twice their ‖θ‖².
    """
    if loss == "square":
        return {"alpha": penalty}
    factor = {"logistic": 2.0 if classes == 2 else 1.0, "hinge": 1.0, "squared-hinge": 0.5}
    return {"C": factor[loss] / penalty} if loss in factor and penalty else {}
