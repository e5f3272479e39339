"""A unit of work, as it is sent to a worker, and how it is performed there."""

import traceback
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from rl_tui.engine.core.results import CONTROL, NO_CONTROL, Kind, Outcome, Point, Result
from rl_tui.engine.data import GaussianClusters, Pool
from rl_tui.engine.experiments import EXPERIMENTS
from rl_tui.engine.experiments.base import Case
from rl_tui.engine.experiments.options import SourceOptions
from rl_tui.engine.planning.own_parts import unpack


@dataclass(frozen=True)
class Task:
    """Tasks name their data by its fingerprint, so that the data is sent to a worker only once."""

    experiment: str
    source: SourceOptions
    fingerprint: str
    simulated: bool
    kind: Kind
    variant: int | str
    points: list[Point]
    slow: bool = False  # worth a worker, and a place in the progress count
    seconds: float = 0.0  # a rough estimate; 0 if there is none
    own_parts: dict[str, bytes] = field(default_factory=dict)  # which a worker would lack
    settled: list[Point] | None = None  # the points, with what the theory has chosen for them
    threads: int = 1  # for BLAS, where cores would otherwise idle

    @property
    def label(self) -> str:
        first = self.points[0]
        if self.kind == "trial":
            return f"{first['source']}: trying {self.variant}"
        if self.kind == "glance":
            return f"{first['source']}: a first answer"
        if self.kind != "fit":
            return f"{first['source']}: {self.variant or 'map'} theory"
        size = f", n = {first['n']:,}" if "n" in first else ""
        return f"{first['source']}: p = {first['dim']:,}{size}, repetition {int(self.variant) + 1}"

    def results(self, outcomes: Iterable[Outcome]) -> list[Result]:
        pairs = zip(self.points, outcomes, strict=True)
        revision = EXPERIMENTS[self.experiment].revision
        return [
            outcome.as_result(self.kind, at, self.variant, revision(self.kind, at))
            for at, outcome in pairs
        ]

    def failed(self, note: str, **details: str) -> list[Result]:
        return self.results([Outcome({}, "failed", note, details)] * len(self.points))


def perform(task: Task, data: GaussianClusters | Pool) -> list[Result]:
    """One result for each of the task's points. An error fails them, not the run."""
    experiment, control = EXPERIMENTS[task.experiment], task.points[0].get(CONTROL, NO_CONTROL)
    case = Case(task.source, data, task.simulated, control)
    try:
        unpack(task.own_parts)
        if task.kind == "fit":
            points = task.settled or task.points
            return task.results(experiment.simulate(case, points, int(task.variant)))
        if task.kind == "trial":
            return task.results([experiment.trial(case, str(task.variant))])
        if task.kind == "glance":
            return task.results([experiment.glance(case, task.points[0])])
        if task.kind == "map":
            maps = [asdict(heatmap) for heatmap in experiment.maps(case)]
            return task.results(
                [Outcome(details={"maps": maps, "axes": experiment.axes(task.source)})]
            )
        return task.results(experiment.predict(case, str(task.variant), task.points))
    except Exception as error:
        return task.failed(f"{type(error).__name__}: {error}", traceback=traceback.format_exc())
