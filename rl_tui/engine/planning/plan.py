"""Which tasks come next, given the results so far."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rl_tui.engine.config.config import Config
from rl_tui.engine.core.options import named_by
from rl_tui.engine.core.quantities import check_metric
from rl_tui.engine.core.results import Kind, Outcome, Point, Result, Results, plain, revision_of
from rl_tui.engine.data import FEATURES, data_facts, feature_key
from rl_tui.engine.experiments import EXPERIMENTS
from rl_tui.engine.experiments.base import Case, Layout, content_key, group
from rl_tui.engine.experiments.controls import twin_facts, twin_notices
from rl_tui.engine.labels import shape_of
from rl_tui.engine.losses import own as own_losses
from rl_tui.engine.planning import own_parts
from rl_tui.engine.planning.repetitions import due
from rl_tui.engine.planning.tasks import Task


@dataclass
class _Draw:
    case: Case
    points: list[Point]
    metric: str
    due: list[int] = field(default_factory=list)


class Plan:
    def __init__(self, config: Config, cases: Sequence[Case]) -> None:
        self.experiment = config.experiment
        self.cases = cases
        self._metric = config.session.metric
        self._naming = config.naming
        self._own_parts = {each.name: own_parts.pack(each) for each in config.sources}
        self._points = []
        for case in cases:
            with self._naming(case.source):
                self._points.append(self.experiment.points(case))
        shard, self._shards = config.session.part
        self._shard = shard - 1
        self._stored_facts: dict[str, dict[str, Any]] = {}
        self._skipped: list[Result] = []
        self._draws: list[_Draw] = []
        for case, points in zip(cases, self._points, strict=True):
            if case.simulated:
                with self._naming(case.source):
                    self._add_draws(case, points)

    def _add_draws(self, case: Case, points: list[Point]) -> None:
        experiment = self.experiment
        metric = experiment.layout(case.source).metric
        for draw in experiment.draws(points):
            kept = []
            for at in draw:
                reason = experiment.why_impossible(at) or experiment.why_skipped(case, at)
                if reason:
                    skipped = Outcome(status="skipped", note=reason)
                    self._skipped.append(
                        skipped.as_result("fit", at, 0, experiment.revision("fit", at))
                    )
                else:
                    kept.append(at)
            if kept:
                self._draws.append(_Draw(case, kept, metric))

    def continue_from(self, stored: Results) -> None:
        """Keep to the theories and metrics that a stored run began with."""
        for facts in stored.of("source"):
            self._stored_facts[facts["at"]["source"]] = facts["details"]

    def theories(self, case: Case) -> tuple[str, ...]:
        stored = self._stored_facts.get(case.source.name, {}).get("theories", ())
        return self.experiment.continued_theories(case, stored)

    def notices(self) -> list[str]:
        of_cases = (
            x
            for case, points in zip(self.cases, self._points, strict=True)
            for x in self.experiment.reporting.notices(case, points)
        )
        of_twins = (f"{case.source.name}: {x}." for case in self.cases for x in twin_notices(case))
        return list(dict.fromkeys([*filter(None, self._name_clashes()), *of_cases, *of_twins]))

    def _name_clashes(self) -> Iterator[str]:
        yield EXPERIMENTS.clash(self.experiment.name)
        for case in self.cases:
            yield FEATURES.clash(feature_key(case.source.features))
            for option, registry in own_parts.REGISTRIES.items():
                yield from map(registry.clash, named_by(case.source, option))

    def opening_results(self) -> list[Result]:
        """What is known before any task: each case's facts, and the points that are skipped."""
        opening = []
        for case in self.cases:
            with self._naming(case.source):
                facts = data_facts(case.data) | self.experiment.reporting.facts(case)
                facts |= twin_facts(case)
                if losses := own_losses.digests(case.source.loss):
                    facts["losses"] = losses
                facts["simulated"] = case.simulated
                facts["metrics"] = self.experiment.metrics(case)
                if stored := self._stored_facts.get(case.source.name):
                    facts["metrics"] = self.experiment.reporting.continued(
                        facts["metrics"], stored["metrics"]
                    )
                facts["theories"] = self.theories(case)
            opening.append(Outcome(details=facts).as_result("source", case.at, ""))
        if opening:
            check_metric(self._metric, (each["details"] for each in opening))
        return opening + self._skipped

    def still_stands(self, stored: Result) -> bool:
        """Failed and corrected results are computed again, as are heatmaps whose lists grew."""
        if revision_of(stored) < self.experiment.revision(stored["kind"], stored["at"]):
            return False
        if stored["status"] == "failed" or stored["kind"] != "map":
            return stored["status"] != "failed"
        sources = (case.source for case in self.cases if case.at == stored["at"])
        return any(
            plain(self.experiment.axes(each)) == stored["details"]["axes"] for each in sources
        )

    def tasks(self, results: Results, *, waiting: bool = False) -> Iterator[Task]:
        """What is missing: fast theory, one repetition of everything, slow theory, then the rest.

        Once these are done, ask again: a target for the standard error may call for more, and so
        may fits that waited for their theory. With `waiting`, those fits are listed already.
        Trials come only when nothing else is left.
        """
        others = self._main_tasks(results, waiting)
        if (first := next(others, None)) is not None:
            yield from itertools.chain([first], others)
        if first is None or waiting:
            yield from self._trial_tasks(results)

    def _trial_tasks(self, results: Results) -> Iterator[Task]:
        for case in self.cases if self._shard == 0 else ():
            for name in self.experiment.trials(case):
                if name not in results.at("trial", case.at):
                    yield self._task(case, "trial", name, [case.at], slow=True)

    def has_only_trials_left(self, results: Results) -> bool:
        return next(self._main_tasks(results, waiting=True), None) is None

    def fits_within(self, new: list[Result]) -> Iterator[Result]:
        """Those that came with these theories. Shards keep to their own shares of the fits."""
        for theory in (each for each in new if each["kind"] == "theory" and self._shards == 1):
            at, experiment = theory["at"], self.experiment
            source = next(case.source for case in self.cases if case.source.name == at["source"])
            for repetition, fit in experiment.scheduling.fits_within(source, theory).items():
                yield fit.as_result("fit", at, repetition, experiment.revision("fit", at))

    def _glance_tasks(self, results: Results) -> Iterator[Task]:
        for case, points in zip(self.cases, self._points, strict=True):
            at = self.experiment.glance_point(case, points)
            if at and not results.at("theory", at) and self._shards == 1:
                yield self._task(case, "glance", "", [at], slow=True)

    def _main_tasks(self, results: Results, waiting: bool) -> Iterator[Task]:
        theory = list(self._theory_tasks())
        # Every shard needs the theory that its fits wait for.
        slow = [
            task
            for i, task in enumerate(task for task in theory if task.slow)
            if i % self._shards == self._shard
            or any(map(self.experiment.scheduling.needs_theory, task.points))
        ]
        slow.sort(key=lambda task: -task.seconds)  # so that the workers end together
        for draw in self._draws:
            source = draw.case.source
            draw.due = [due(source, draw.metric, results.at("fit", at)) for at in draw.points]
        rounds = max((max(draw.due) for draw in self._draws), default=1)
        ordered = itertools.chain(
            self._glance_tasks(results),
            (task for task in theory if not task.slow),
            self._fit_tasks(0),
            slow,
            *map(self._fit_tasks, range(1, rounds)),
        )
        for task in ordered:
            task.points[:] = [
                at for at in task.points if task.variant not in results.at(task.kind, at)
            ]
            if task.kind == "fit" and not waiting:
                task = self._settled(task, results)
            if task.points:
                yield task

    def _settled(self, task: Task, results: Results) -> Task:
        """The task without the points that still wait, and with what the theory chose."""
        points, settled = [], []
        for at in task.points:
            if not self.experiment.scheduling.needs_theory(at):
                settled.append(at)
            elif predictions := list(results.at("theory", at).values()):
                settled.append(self.experiment.scheduling.settled(at, predictions[0]["values"]))
            else:
                continue
            points.append(at)
        share = len(points) / max(len(task.points), 1)
        return replace(task, points=points, settled=settled, seconds=share * task.seconds)

    def _theory_tasks(self) -> Iterator[Task]:
        for case, points in zip(self.cases, self._points, strict=True):
            layout = self.experiment.layout(case.source)
            for theory in self.theories(case):
                slow = self.experiment.scheduling.is_slow(case, theory)
                lines = self.experiment.line_points(case, theory)
                grids: dict[Kind, list[Point]] = {"theory": points, "line": lines}
                for kind, grid in grids.items():
                    for curve in _curves(grid, layout):
                        step = (
                            self.experiment.scheduling.batch(case, theory) if slow else len(curve)
                        )
                        for start in range(0, len(curve), step):
                            part = curve[start : start + step]
                            yield self._task(case, kind, theory, part, slow)
            if self.experiment.has_maps(case.source):
                yield self._task(case, "map", "", [case.at])

    def _fit_tasks(self, repetition: int) -> Iterator[Task]:
        count = len(self._draws)
        # Small draws first bring the first points early; later, large ones first end together.
        for position in reversed(range(count)) if repetition else range(count):
            draw = self._draws[position]
            # Rotated, so that no shard gets the largest n every time.
            turn = repetition * count + (position + repetition) % count
            points = [at for at, its in zip(draw.points, draw.due, strict=True) if repetition < its]
            if points and turn % self._shards == self._shard:
                source, scheduling = draw.case.source, self.experiment.scheduling
                own = [at for at in points if repetition >= scheduling.made_with_theory(source, at)]
                seconds = self.experiment.cost(source, own).seconds if own else 0.0
                yield self._task(draw.case, "fit", repetition, points, True, seconds)

    def _task(
        self,
        case: Case,
        kind: Kind,
        variant: int | str,
        points: list[Point],
        slow: bool = False,
        seconds: float = 0.0,
    ) -> Task:
        if slow and kind != "fit" and case.simulated:
            cost, name = self.experiment.scheduling.seconds, variant if kind == "trial" else kind
            seconds = sum(cost(case.source, shape_of(case), str(name), at) for at in points)
        about = (self.experiment.name, case.source, content_key(case.data), case.simulated)
        return Task(*about, kind, variant, points, slow, seconds, self._own_parts[case.source.name])


def _curves(points: list[Point], layout: Layout) -> list[list[Point]]:
    """The points of each curve, ascending in α."""
    axes = {axis for point in points for axis in point} - layout.moving
    return [sorted(curve, key=lambda at: at.get("alpha", 0)) for curve in group(points, list(axes))]
