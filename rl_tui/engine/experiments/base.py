"""What an experiment declares: its options, its points, and how to predict and simulate them.

The planner turns that into tasks. Progress, storage, resume, shards, extra repetitions, tables and
plots are written once, for every experiment.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from rl_tui.engine.core import values
from rl_tui.engine.core.options import Effect, Part, traits_of
from rl_tui.engine.core.results import NO_CONTROL, Heatmap, Kind, Outcome, Point, Result, group
from rl_tui.engine.data import Case, content_key, is_path
from rl_tui.engine.experiments.options import TEST_FILES, SourceOptions
from rl_tui.engine.experiments.policies import Judging, Reporting, Scheduling
from rl_tui.engine.labels import why_too_many

__all__ = ["Case", "Cost", "Experiment", "Layout", "content_key", "grid", "group"]

OptionsT = TypeVar("OptionsT", bound=SourceOptions)

SIZES = ("alpha", "n", "shots")
LINE_POINTS = 50
BESIDE_A_KINK = (0.999, 1.001, 1.006, 1.02)
QUICK_DIM, QUICK_SEEDS, QUICK_VALUES = 200, 3, 6


@dataclass(frozen=True)
class Layout:
    """How a source's rows are read as curves."""

    x: str | None  # the axis along a curve; None where the rows are only a table
    metric: str  # shown first, judged by the verdict, and watched by target_sem
    log_x: bool = False
    panels: tuple[str, ...] = ()  # axes with one panel for each value
    beside: tuple[str, ...] = ()  # other metrics drawn with `metric`, such as the Bayes error
    theory_label: str = "theory"
    simulation_label: str = "simulation"
    log_y: bool = False  # for `metric`
    noted: str = ""  # a metric that is constant along a curve, and that its legend gives
    size: str = "alpha"  # which of SIZES was asked for, so that the others follow it
    nominal: tuple[float, ...] = ()  # the α asked for, where each p rounds them in its own way

    @property
    def moving(self) -> set[str | None]:
        """The coordinates that may change along a curve."""
        if self.x in SIZES:
            return {*SIZES}
        return {self.x, *SIZES} - {self.size}

    def curve_of(self, at: Mapping[str, Any]) -> Point:
        """What a point shares with the others of its curve."""
        shared = {**at, **self.rounded(at)}
        return {axis: value for axis, value in shared.items() if axis not in self.moving}

    def rounded(self, at: Mapping[str, Any]) -> Point:
        """The α that this point's was rounded from, where that matters."""
        if not self.nominal or at.get("alpha") is None:
            return {}
        return {"alpha": min(self.nominal, key=lambda alpha: abs(alpha - at["alpha"]))}


@dataclass(frozen=True)
class Cost:
    """The rough price of one task."""

    seconds: float
    memory: int  # bytes


class Experiment(Part, Generic[OptionsT]):
    """Subclass it in a file of its own, and add an instance to `EXPERIMENTS`."""

    about: ClassVar[str]
    Options: type[OptionsT]
    ignores: ClassVar[frozenset[str]] = frozenset()  # shared options that mean nothing here
    columns: ClassVar[tuple[str, ...]] = ()  # axes that always get a column in the summary
    judged: ClassVar[bool] = True  # whether simulation is expected to equal theory
    # Set it where failing depends on the value, so that a mean of the rest would be biased.
    needs_every_repetition: ClassVar[bool] = False
    # Whether a long simulation may use several BLAS threads. Not so where rounding would grow.
    takes_threads: ClassVar[bool] = False
    takes_test_file: ClassVar[bool] = False
    scheduling: ClassVar[Scheduling] = Scheduling()
    reporting: ClassVar[Reporting] = Reporting()
    judging: ClassVar[Judging] = Judging()

    @property
    def summary(self) -> str:  # type: ignore[override]
        return self.about

    # Options

    def effect(self, option: str, source: OptionsT) -> Effect:
        """What an option bears on. An axis only adds points, whatever it was declared as."""
        if option in self.axes(source):
            return Effect.POINTS
        return traits_of(self.Options, option).effect

    def applies(self, option: str, source: OptionsT) -> bool:
        """Whether `option` has any effect on this source."""
        if option in self.ignores or option not in self.Options.model_fields:
            return False
        if option in TEST_FILES and not self.takes_test_file:
            return False
        return traits_of(self.Options, option).applies(source) and source.uses(option)

    def check(self, source: OptionsT) -> None:
        """Raise InputError, with its field, for options that do not go together."""

    def quick(self, source: OptionsT) -> dict[str, Any]:
        """The options that `--quick` replaces."""
        smaller: dict[str, Any] = {
            name: [value[round(i)] for i in values.spaced(0, len(value) - 1, QUICK_VALUES)]
            for name, value in source
            if isinstance(value, tuple) and len(value) > QUICK_VALUES
        }
        shrink = min(1, QUICK_DIM / max(source.dim))
        smaller["dim"] = [max(round(p * shrink), min(p, 10)) for p in source.dim]
        smaller["seeds"] = min(source.seeds, QUICK_SEEDS)
        smaller["max_seeds"] = min(source.max_seeds, 2 * QUICK_SEEDS)
        return smaller

    # Points

    def axes(self, source: OptionsT) -> dict[str, Sequence[Any]]:
        """The values of each axis. The points are their product; "none" leaves an axis out."""
        raise NotImplementedError

    def controls(self, source: OptionsT) -> Sequence[str]:
        """Each is a case of its own, as each p is: the pool, or one of its twins."""
        return (NO_CONTROL,)

    def layout(self, source: OptionsT) -> Layout:
        raise NotImplementedError

    def metrics(self, case: Case[OptionsT]) -> tuple[str, ...]:
        """The metrics that get a row, whether theory or simulation gives them."""
        raise NotImplementedError

    def points(self, case: Case[OptionsT]) -> list[Point]:
        return grid(case.at, self.axes(case.source), realise=case.simulated)

    def kinks(self, source: OptionsT) -> Iterable[float]:
        """The α at which a theory may turn sharply."""
        return ()

    def line_points(self, case: Case[OptionsT], theory: str) -> list[Point]:
        """The finer grid on which plots draw a theory."""
        layout, axes = self.layout(case.source), self.axes(case.source)
        swept = layout.size if layout.x in SIZES else layout.x
        span = [x for x in numbers(axes.get(swept or "", ())) if x > 0 or not layout.log_x]
        if (
            swept is None
            or "shots" in axes
            or self.scheduling.is_slow(case, theory)
            or not 1 < len(span) < LINE_POINTS
        ):
            return []
        # A whole curve in α is solved at once; along another axis each point is a solve.
        count = LINE_POINTS if swept in SIZES else LINE_POINTS // 2
        finer = values.spaced(min(span), max(span), count, layout.log_x)
        if swept == "n":
            finer = sorted({round(n) for n in finer})
        if swept == "alpha":
            # An onset is so steep that an even grid would draw it in the wrong place.
            kinks = [x * (case.data.rank / case.dim) for x in self.kinks(case.source)]
            near = {kink * step for kink in kinks for step in BESIDE_A_KINK}
            finer = sorted({*finer, *(x for x in near if min(span) < x < max(span))})
        points = grid(case.at, {**axes, swept: finer}, realise=case.simulated and swept != "alpha")
        return [{axis: x for axis, x in at.items() if axis != "n" or "n" in axes} for at in points]

    # Theory

    def theories(self, case: Case[OptionsT]) -> tuple[str, ...]:
        """The names that rows carry as `theory_kind`."""
        return ("exact",)

    def continued_theories(self, case: Case[OptionsT], stored: Sequence[str]) -> tuple[str, ...]:
        """Those of a run that began with the `stored` ones."""
        return self.theories(case)

    def predict(
        self, case: Case[OptionsT], theory: str, points: Sequence[Point]
    ) -> Iterable[Outcome]:
        """One outcome for each point, in order. The points lie along one curve."""
        raise NotImplementedError

    def has_maps(self, source: OptionsT) -> bool:
        return False

    def maps(self, case: Case[OptionsT]) -> list[Heatmap]:
        return []

    def glance_point(self, case: Case[OptionsT], points: list[Point]) -> Point | None:
        """The one that gets a first answer, before any other task."""
        return None

    def glance(self, case: Case[OptionsT], at: Point) -> Outcome:
        raise NotImplementedError

    def trials(self, case: Case[OptionsT]) -> tuple[str, ...]:
        """What to try once all else is done, so that no other result waits for it."""
        return ()

    def trial(self, case: Case[OptionsT], name: str) -> Outcome:
        raise NotImplementedError

    # Corrections

    def revision(self, kind: Kind, at: Point) -> int:
        """Raise it for results that a correction changes. `resume` then computes them again."""
        return 1

    def doubt(self, source: OptionsT, outdated: Result) -> str | None:
        """What may be wrong with a stored result of an earlier revision, if anything."""
        return None

    # Simulation

    def draws(self, points: Sequence[Point]) -> list[list[Point]]:
        """Group the points that one task simulates together, on one draw of the data."""
        return group(points, ("n",))

    def why_impossible(self, point: Point) -> str | None:
        """Why a point cannot be simulated on any data, if it cannot."""
        return None

    def why_skipped(self, case: Case[OptionsT], point: Point) -> str | None:
        """Why a point cannot be simulated on this data, if it cannot."""
        return why_too_many(case, point["n"]) if "n" in point else None

    def simulate(
        self, case: Case[OptionsT], points: Sequence[Point], repetition: int
    ) -> Iterable[Outcome]:
        """One outcome for each point of a draw, in order; each the same without the others."""
        raise NotImplementedError

    def cost(self, source: OptionsT, points: Sequence[Point]) -> Cost:
        """The price of simulating one draw once, for estimates and memory limits."""
        n, p = points[0].get("n", 0), points[0]["dim"]
        seconds = len(points) * (0.002 + 5e-11 * n * p * min(n, p))
        return Cost(seconds, 8 * (4 * n * p + 2 * p * p))


def grid(
    at: Point, axes: Mapping[str, Sequence[Any]], *, realise: bool, classes: int = 2
) -> list[Point]:
    """The product of the axes. With `realise`, each α becomes n/p for a whole n of at least 1."""
    choices: list[list[Point]] = []
    for axis, along in axes.items():
        if axis == "n" or (axis == "alpha" and realise):
            per_unit = 1 if axis == "n" else at["dim"]
            sizes = sorted({max(1, round(value * per_unit)) for value in along})
            choices.append([{"alpha": n / at["dim"], "n": n} for n in sizes])
        elif axis == "shots":
            counts = {k: k * classes for k in sorted(along)}
            choices.append([{"alpha": n / at["dim"], "n": n, axis: k} for k, n in counts.items()])
        else:
            choices.append([{} if value == "none" else {axis: value} for value in along])
    return [
        {name: value for part in (at, *parts) for name, value in part.items()}
        for parts in itertools.product(*choices)
    ]


def numbers(along: Iterable[Any]) -> list[float]:
    """The values of an axis that are no words."""
    return [value for value in along if not isinstance(value, str)]


def scale_doubt(source: SourceOptions) -> str | None:
    """The fault of a pool's or a model file's theory at revision 1."""
    if is_path(source.data):
        return "the theory is wrong if the columns' scales are 1e6 or more apart"
    return None
