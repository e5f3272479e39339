"""What a linear probe answers: the best λ, the samples that a target needs, the hardest rows."""

import heapq
import math
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from rl_tui.engine.core.packing import unpack_chances
from rl_tui.engine.core.results import Result
from rl_tui.engine.labels import LABELS
from rl_tui.engine.report.per_row import labelled_chances
from rl_tui.engine.report.summary import Row, Summary

HARDEST_ROWS = 10


@dataclass(frozen=True)
class Answer:
    """For one curve along n. It comes from the theory, and n is the largest that has one."""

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


@dataclass(frozen=True, repr=False)
class Probe(Summary):
    """The summary of a probe's run, with its answers."""

    target_error: float | None = None

    @classmethod
    def of(cls, summary: Summary, target_error: float | None) -> "Probe":
        return cls(summary.config, summary.results, summary.folders, summary.notices, target_error)

    @property
    def answers(self) -> list[Answer]:
        curves: dict[Any, list[tuple[Row, Any]]] = {}
        for found in self.results.of("theory"):
            at = found["at"]
            if self._metric(at) in found["values"]:
                curve = {key: value for key, value in at.items() if key not in ("n", "alpha")}
                key = (*sorted(curve.items()), ("theory_kind", found["variant"]))
                curves.setdefault(key, []).append((at, found))
        return [self._answer(dict(key), curves[key]) for key in sorted(curves, key=str)]

    def _metric(self, at: Row) -> str:
        return LABELS[self.sources[at["source"]].labels].metric

    def _answer(self, curve: Row, points: list[tuple[Row, Any]]) -> Answer:
        at, last = max(points, key=lambda point: point[0]["n"])
        metric, facts = self._metric(at), self.facts[at["source"], at["dim"]]
        errors = sorted((place["n"], found["values"][metric]) for place, found in points)
        lam, details = last["values"].get("best_lam", at["lam"]), last.get("details", {})
        needed = None if self.target_error is None else _needed(errors, self.target_error)
        return Answer(
            curve,
            metric,
            *errors[-1],
            details.get("pool_sem", {}).get(metric),
            lam,
            _in_sklearn_terms(at["loss"], lam * at["dim"]),
            whole_pool=at["n"] == facts.get("usable", facts.get("size")),
            needed_n=needed,
            met_at_once=needed == errors[0][0],
            hardest=_hardest([found for _, found in points], facts),
        )


def _hardest(points: list[Result], facts: Row) -> list[Row]:
    """With the whole pool drawn, every chance is 0 or 1; the smaller n tell the rows apart."""
    packed = filter(None, (found.get("details", {}).get("row_errors") for found in points))
    if not (chances := [unpack_chances(each) for each in packed]):
        return []
    rows = labelled_chances(facts, np.mean(chances, axis=0))
    return heapq.nlargest(HARDEST_ROWS, rows, key=itemgetter("error_chance"))


def _needed(errors: list[tuple[int, float]], target: float) -> int | None:
    """Between two n, the error is taken to be linear in log n."""
    if errors[0][1] <= target:
        return errors[0][0]
    for (n, above), (later, below) in pairwise(errors):
        if below <= target:
            return min(later, math.ceil(n * (later / n) ** ((above - target) / (above - below))))
    return None


def _in_sklearn_terms(loss: str, penalty: float) -> dict[str, float]:
    """`penalty` is λp. LinearSVC's squared hinge lacks our factor ½."""
    if loss == "square":
        return {"alpha": penalty}
    factor = {"logistic": 1.0, "hinge": 1.0, "squared-hinge": 0.5}.get(loss)
    return {"C": factor / penalty} if factor and penalty else {}
