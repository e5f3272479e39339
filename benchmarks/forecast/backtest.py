"""One trial: the truth from its whole pool, and a probe's forecast from each of its pilots."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.forecast.peers import mean_of_three
from benchmarks.forecast.pools import Rows
from benchmarks.forecast.trials import DEFAULT, OPTIONS, Trial
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.results import Point
from rl_tui.engine.data import Case, load
from rl_tui.engine.experiments.curve.check import checked
from rl_tui.engine.experiments.curve.forecasting import own_curve, pilot_of, square_path
from rl_tui.engine.experiments.curve.held_out import tester_for
from rl_tui.engine.forecast.blend import forecast
from rl_tui.engine.forecast.result import FACTORS, Refusal
from rl_tui.engine.labels import judged_metric
from rl_tui.engine.predictors import chosen_predictors
from rl_tui.runs.probing import assemble_probe
from rl_tui.runs.runner import Listener
from rl_tui.runs.storage.places import Places

Record = dict[str, Any]
MOST_DRAWN = 0.8  # of a pool, so that the rest can test
# The truth is a mean over as many draws as hold this many rows, within bounds.
RIDGE_ROWS, OTHER_ROWS, MOST_DRAWS = 50_000, 10_000, 30
FURTHEST = 1e3  # the factor by which a walk may move λ


class Truth:
    """The cost at one n, as a mean over draws from the whole pool, on a lattice of λ."""

    def __init__(self, case: Case, at: Point, start: float) -> None:
        is_ridge = at["loss"] == "square"
        self._tester, self._start = tester_for(case, at, len(case.pool.rows)), start
        self._draws = min(math.ceil((RIDGE_ROWS if is_ridge else OTHER_ROWS) / at["n"]), MOST_DRAWS)
        # The square loss gives many λ for the price of one.
        self._step, reach = (2.0, 6) if is_ridge else (4.0, 1)
        self._costs: dict[int, float] = {}
        before, best = None, self._best_after(range(-reach, reach + 1))
        while best != before and self._step ** abs(best) < FURTHEST:
            before, best = best, self._best_after([best - 1, best + 1])
        self.lam, self.cost = start * self._step**best, self._costs[best]

    def regret(self, lam: float) -> float:
        """What this λ, moved to the lattice, loses to the best."""
        place = int(np.clip(round(math.log(lam / self._start, self._step)), -12, 12))
        self._best_after([place])
        return self._costs[place] - self.cost

    def _best_after(self, places: Iterable[int]) -> int:
        if new := [place for place in places if place not in self._costs]:
            lams = [self._start * self._step**place for place in new]
            costs = np.mean([self._tester.path(k)(lams) for k in range(self._draws)], axis=0)
            self._costs |= zip(new, np.nan_to_num(costs, nan=math.inf), strict=True)
        return min(self._costs, key=lambda place: (self._costs[place], abs(place)))


def records_of(trial: Trial) -> list[Record]:
    """Errors and MSEs are costs, so lower is better. An MSE is a share of the targets' variance."""
    rows, found = trial.source.rows(), []
    with tempfile.TemporaryDirectory() as folder:
        case, at = _probe(rows, trial, folder)
        sizes = {factor * N for N in trial.pilots for factor in (1, *FACTORS)}
        truths, lam = {}, float(rows.X.var(axis=0).mean())
        for n in sorted(n for n in sizes if n <= MOST_DRAWN * len(rows.y)):
            truths[n] = Truth(case, at | {"n": n}, lam)
            lam = truths[n].lam
        unit = rows.y.var() if judged_metric(case.source) == "test_mse" else 1.0
    for N, count in trial.pilots.items():
        for k in range(count * trial.times):
            place = {"pool": trial.pool, "kind": trial.kind, "N": N, "pilot": k}
            pilot = rows.cut(N, np.random.default_rng([N, k]))
            found += [place | each for each in _of_pilot(pilot, trial, truths, unit)]
    return found


def _of_pilot(rows: Rows, trial: Trial, truths: dict[int, Truth], unit: float) -> Iterator[Record]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            case, at = _probe(rows, trial, folder)
        except InputError:
            yield {"refusal": "too many classes"}
            return
        point = checked(chosen_predictors(case.source)[0], case, at)
        pilot = pilot_of(point, case, at) if "measured" in point.details else Refusal.NO_FIT
        if isinstance(pilot, Refusal):
            yield {"refusal": pilot.value}
            return
        path, cost = square_path(case, at), pilot.evidence.scale.cost
        ours = forecast(path, pilot)
        pilot = replace(pilot, curve=pilot.curve or own_curve(case, at))
        power_law = pilot.power_law(path.N)
        for n in truths.keys() & ours.n[1:]:
            said, truth = ours.at(n), truths[n]
            best, worst = sorted((cost(said["low"]), cost(said["high"])))
            costs = {
                "truth": truth.cost,
                "truth at N": truths[path.N].cost,
                "forecast": cost(said["value"]),
                "best": best,
                "worst": worst,
                "last value": pilot.evidence.cost,
                "power law": power_law(n),
                "mean of three": mean_of_three(path, pilot, n) if trial.kind == DEFAULT else np.nan,
                "regret": truth.regret(said["lam"]) if n == ours.n[-1] else np.nan,
                "limit": np.nan if ours.limit is None else cost(ours.limit),
                "least truth": min(each.cost for each in truths.values()),
            }
            yield {"factor": n // path.N} | {name: x / unit for name, x in costs.items()}


def _probe(rows: Rows, trial: Trial, folder: str) -> tuple[Case, Point]:
    """A probe's point at n = N."""
    options = {"data": (rows.X, rows.y), "n": len(rows.y), "cache_dir": folder}
    options |= {"labels": "target"} if rows.y.dtype.kind == "f" else {}
    options |= OPTIONS.get(trial.kind, {}) | (
        {} if rows.groups is None else {"groups": rows.groups}
    )
    config = assemble_probe(options, Listener())
    [source] = config.sources
    case = Case(source, load(source.data_spec(source.dim[0]), Places.of(config.session).folders))
    config.experiment.reporting.facts(case)  # which refuses what a probe would
    [at] = config.experiment.points(case)
    return case, at
