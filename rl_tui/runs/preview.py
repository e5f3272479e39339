"""The fast theory of a session, in this process, for redrawing while a user types."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from rl_tui.engine.config.config import Config
from rl_tui.engine.core.results import Results, case_of
from rl_tui.engine.data import DataSpec, GaussianClusters, Pool, is_path, load_prepared
from rl_tui.engine.data.controls.twins import Twin
from rl_tui.engine.experiments.base import Case
from rl_tui.engine.experiments.controls import controlled_cases
from rl_tui.engine.planning.estimate import estimate
from rl_tui.engine.planning.plan import Plan
from rl_tui.engine.planning.tasks import Task, perform
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs.storage.places import Places
from rl_tui.runs.storage.theory_cache import TheoryCache

KEPT_DATA = 8


@dataclass(frozen=True)
class Pending:
    task: Task
    data: GaussianClusters | Pool
    quick: bool  # a rougher form of the theory, shown until that is known


@dataclass(frozen=True)
class Preview:
    summary: RunSummary
    unprepared: list[str]  # sources whose data must first be downloaded or prepared
    postponed: list[str]  # slow theories that are not cached, and are too slow for the app
    pending: list[Pending]  # the points that the app computes itself, in the background


class Previewer:
    """Never downloads or prepares at length. Use it from one thread at a time."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._data: OrderedDict[tuple[DataSpec, int], GaussianClusters | Pool] = OrderedDict()
        self._twins: dict[str, Pool] = {}

    def preview(
        self, config: Config, is_stale: Callable[[], bool] = lambda: False
    ) -> Preview | None:
        """None if `is_stale` turned true on the way. Raises InputError for bad data or limits."""
        estimate(config, self._places.folders, simulated=False)
        cases, unprepared = [], []
        for source in config.sources:
            controls = config.experiment.controls(source)
            for dim in source.dim:
                with config.naming(source):
                    data = self._load(source.data_spec(dim))
                    case = data and Case(source, data, simulated=False)
                    found = controlled_cases(case, controls, self._load_twin) if case else []
                cases += found
                if len(found) < len(controls):
                    unprepared.append(source.name)
        plan, cache = Plan(config, cases), TheoryCache(self._places.cache)
        results, postponed, pending = Results(plan.opening_results()), [], []
        for task in plan.tasks(results):
            if is_stale():
                return None
            case = next(each for each in cases if each.at == case_of(task.points[0]))
            if not task.slow:
                results.extend(perform(task, case.data))
                continue
            cached, missing = cache.split(task)
            results.extend(cached)
            if missing:
                forms = config.experiment.scheduling.live_forms(
                    case, str(task.variant), missing.points[0]
                )
                postponed += [] if forms else [str(task.variant)]
                pending += [
                    Pending(replace(missing, variant=form), case.data, form != task.variant)
                    for form in forms
                    if form == task.variant or form not in plan.theories(case)
                ]
        summary = RunSummary(config, results, notices=plan.notices())
        unprepared, postponed = (list(dict.fromkeys(each)) for each in (unprepared, postponed))
        return Preview(summary, unprepared, postponed, sorted(pending, key=lambda x: not x.quick))

    def _load_twin(self, twin: Twin) -> Pool | None:
        if found := self._twins.get(twin.key) or twin.load_prepared(self._places.cache):
            self._twins = dict([*self._twins.items(), (twin.key, found)][-KEPT_DATA:])
        return found

    def _load(self, spec: DataSpec) -> GaussianClusters | Pool | None:
        key = (spec, Path(spec.data).stat().st_mtime_ns if is_path(spec.data) else 0)
        data = self._data.pop(key, None) or load_prepared(spec, self._places.folders)
        if data is not None:
            self._data[key] = data
            if len(self._data) > KEPT_DATA:
                self._data.popitem(last=False)
        return data
