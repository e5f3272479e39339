"""What tasks yield, as the run folder stores it, and an index that counts each result once."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict, TypeVar

from rl_tui.engine.core.reasons import Note, Reason, worded

T = TypeVar("T")

# Where a result stands: source, dim and the experiment's axes, as text or finite numbers.
# An axis that does not apply is left out.
Point: TypeAlias = dict[str, Any]
PointKey: TypeAlias = frozenset[tuple[str, Any]]
# The axis that names a pool's twin. The pool's own points lack it, and its rows say "none".
CONTROL, NO_CONTROL = "control", "none"

# fit: one repetition of a simulated point. theory: the prediction there. line: the prediction on
# the finer grid of the plots. map: a case's heatmaps. trial: how another option did on a case.
# glance: a first answer for a point, until its own is known. source: the facts of a case's data.
Kind: TypeAlias = Literal["fit", "theory", "line", "map", "trial", "glance", "source"]
KINDS: tuple[Kind, ...] = ("source", "theory", "line", "map", "fit", "trial", "glance")

Status: TypeAlias = Literal["ok", "uncertified", "failed", "skipped", "no-theory"]
AVERAGED = ("ok", "uncertified")


class Result(TypedDict):
    """One line of `results.jsonl`."""

    kind: Kind
    at: Point
    variant: int | str  # a fit's repetition, or a prediction's theory
    status: Status
    values: dict[str, float]
    note: NotRequired[str]
    reasons: NotRequired[list[str]]  # the values of `Reason` that its note puts in words
    details: NotRequired[dict[str, Any]]
    revision: NotRequired[int]  # of the science that computed it; 1 if absent


@dataclass(frozen=True)
class Outcome:
    """What an experiment found at one point. Only `ok` and `uncertified` values are averaged."""

    values: Mapping[str, float] = field(default_factory=dict)
    status: Status = "ok"
    note: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)  # certificates; plain JSON
    reasons: tuple[Reason, ...] = ()  # those that `note` puts in words

    def noted(self, *notes: Note) -> "Outcome":
        reasons = (*self.reasons, *(each for each in notes if isinstance(each, Reason)))
        return replace(self, note=one_note(self.note, *map(worded, notes)), reasons=reasons)

    def extended(self, note: Note = "", **more: float) -> "Outcome":
        return replace(self, values={**self.values, **more}).noted(note)

    def as_result(self, kind: Kind, at: Point, variant: int | str, revision: int = 1) -> Result:
        finite = {name: float(x) for name, x in self.values.items() if math.isfinite(x)}
        result = Result(kind=kind, at=at, variant=variant, status=self.status, values=finite)
        if self.note:
            result["note"], result["reasons"] = self.note, [x.value for x in self.reasons]
        if self.details:
            result["details"] = plain(self.details)
        if revision > 1:
            result["revision"] = revision
        return result


@dataclass(frozen=True)
class Trace:
    """A path drawn over a heatmap; a single point is drawn as a mark."""

    label: str
    x: list[float]
    y: list[float]


@dataclass(frozen=True)
class Heatmap:
    """`z[i][j]` is the value at `y[i]`, `x[j]`; None where there is none. Keep it near 100×100."""

    title: str
    x: list[float]
    y: list[float]
    z: list[list[float | None]]
    x_label: str
    y_label: str
    z_label: str
    log_x: bool = False
    log_y: bool = False
    matrix: bool = False  # row 0 at the top, and a colour scale centred on 0
    traces: list[Trace] = field(default_factory=list)
    limits: tuple[float, float] | None = None  # of the colour scale, if it is shared

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Heatmap":
        return cls(**{**stored, "traces": [Trace(**trace) for trace in stored["traces"]]})


def grouped(items: Iterable[T], key: Callable[[T], Any]) -> dict[Any, list[T]]:
    """In order of first appearance."""
    groups: dict[Any, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def group(points: Iterable[Point], axes: Sequence[str]) -> list[list[Point]]:
    """Group the points that agree on `axes`."""
    return list(grouped(points, lambda point: tuple(map(point.get, axes))).values())


def one_note(*notes: str | None) -> str:
    """Several notes as one."""
    return "; ".join(dict.fromkeys(filter(None, notes)))


def reasons_of(result: Result) -> set[str]:
    if "reasons" in result or "note" not in result:
        return set(result.get("reasons", ()))
    # Lines of the first releases hold only words. Of their reasons, only this one is acted on.
    return {Reason.SWAYING_BIAS} if "class imbalance" in result["note"] else set()


def revision_of(result: Result) -> int:
    return result.get("revision", 1)


def case_of(at: Point) -> Point:
    """The part of a point that says which data it is for."""
    return {axis: at[axis] for axis in ("source", "dim", CONTROL) if axis in at}


def point_of(row: Mapping[str, Any], axes: Iterable[str]) -> Point:
    """Where the results behind a summary's row stand."""
    absent = {CONTROL: NO_CONTROL}
    return {axis: row[axis] for axis in axes if row[axis] not in (None, absent.get(axis))}


def point_key(at: Point) -> PointKey:
    return frozenset(at.items())


def plain(value: Any) -> Any:
    """`value` as strict JSON holds it: numpy's types undone, and None for NaN and inf."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class Results:
    """Results by kind, point and variant. The first stands, unless it had failed.

    A point holds results of one revision only, the latest.
    """

    def __init__(self, results: Iterable[Result] = ()) -> None:
        self.by_kind: dict[Kind, dict[PointKey, dict[int | str, Result]]] = {k: {} for k in KINDS}
        self.extend(results)

    def extend(self, results: Iterable[Result]) -> None:
        for result in results:
            variants = self.by_kind[result["kind"]].setdefault(point_key(result["at"]), {})
            if variants:
                ahead = revision_of(result) - revision_of(next(iter(variants.values())))
                if ahead < 0:
                    continue
                if ahead > 0:
                    variants.clear()
            known = variants.get(result["variant"])
            # Facts and maps follow the config, which a resumed run may have extended.
            if known is None or known["status"] == "failed" or result["kind"] in ("source", "map"):
                variants[result["variant"]] = result

    def with_facts(self) -> "Results":
        """A copy that later additions leave alone, less any case whose facts were lost."""
        cases = [set(key) for key in self.by_kind["source"]]
        copied = Results()
        for kind, points in self.by_kind.items():
            copied.by_kind[kind] = {
                key: dict(variants)
                for key, variants in points.items()
                if any(case <= key for case in cases)
            }
        return copied

    def at(self, kind: Kind, point: Point) -> Mapping[int | str, Result]:
        return self.by_kind[kind].get(point_key(point), {})

    def of(self, *kinds: Kind) -> Iterator[Result]:
        for kind in kinds:
            for variants in self.by_kind[kind].values():
                yield from variants.values()

    def __iter__(self) -> Iterator[Result]:
        return self.of(*KINDS)
