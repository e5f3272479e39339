"""The fast theory of a session, in this process, for redrawing while a user types."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rl_tui.engine.config.config import Config
from rl_tui.engine.core.results import Results
from rl_tui.engine.data import DataSpec, GaussianModel, Pool, is_path, load_prepared
from rl_tui.engine.experiments.base import Case, content_key
from rl_tui.engine.planning.estimate import estimate
from rl_tui.engine.planning.plan import Plan
from rl_tui.engine.planning.tasks import perform
from rl_tui.engine.report.summary import Summary
from rl_tui.runs.storage.places import Places
from rl_tui.runs.storage.theory_cache import TheoryCache

KEPT_DATA = 8


@dataclass(frozen=True)
class Preview:
    summary: Summary
    unprepared: list[str]  # sources whose data must first be downloaded or prepared
    postponed: list[str]  # slow theories that are not cached, and need a run


class Previewer:
    """Never downloads or prepares at length. Use it from one thread at a time."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._data: OrderedDict[tuple[DataSpec, int], GaussianModel | Pool] = OrderedDict()

    def preview(
        self, config: Config, is_stale: Callable[[], bool] = lambda: False
    ) -> Preview | None:
        """None if `is_stale` turned true on the way. Raises InputError for bad data or limits."""
        estimate(config, self._places.folders, simulated=False)
        cases, unprepared = [], []
        for source in config.sources:
            for dim in source.dim:
                with config.naming(source):
                    data = self._load(source.data_spec(dim))
                if data is None:
                    unprepared.append(source.name)
                else:
                    cases.append(Case(source, data, simulated=False))
        plan, cache = Plan(config, cases), TheoryCache(self._places.cache)
        results, postponed = Results(plan.opening_results()), []
        for task in plan.tasks(results):
            if is_stale():
                return None
            if task.slow:
                cached, missing = cache.split(task)
                results.extend(cached)
                if missing:
                    postponed.append(str(task.variant))
            else:
                data = next(c.data for c in cases if content_key(c.data) == task.fingerprint)
                results.extend(perform(task, data))
        return Preview(
            Summary(config, results), *(list(dict.fromkeys(x)) for x in (unprepared, postponed))
        )

    def _load(self, spec: DataSpec) -> GaussianModel | Pool | None:
        key = (spec, Path(spec.data).stat().st_mtime_ns if is_path(spec.data) else 0)
        data = self._data.pop(key, None) or load_prepared(spec, self._places.folders)
        if data is not None:
            self._data[key] = data
            if len(self._data) > KEPT_DATA:
                self._data.popitem(last=False)
        return data
