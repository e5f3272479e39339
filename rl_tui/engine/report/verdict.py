"""Whether a simulated curve agrees with its theory. docs/universality.md has the method."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_UP, Context
from functools import partial
from typing import Any

import scipy

from rl_tui.engine.config.config import Config
from rl_tui.engine.core import quantities
from rl_tui.engine.core.results import CONTROL, Results, case_of, point_of, reasons_of
from rl_tui.engine.evaluation import scale_of
from rl_tui.engine.evaluation.scale import Scale
from rl_tui.engine.experiments.base import SIZES
from rl_tui.engine.fits.certificate import GAP
from rl_tui.engine.report.diagnosis import Deviation, Neighbour

AGREES, DEVIATES, TOO_FEW = "agrees", "deviates", "too few repetitions"

# The chance that noise alone makes some point deviate; and again, some group of neighbours.
FALSE_ALARMS = 0.02
NEIGHBOURHOODS = (2, 3)
FEWEST_TO_DEVIATE, FEWEST_TO_AGREE = 3, 5
# Agreement is claimed only if a gap of this share of the curve's height would have shown.
COARSEST_RESOLUTION = 0.25
LOWEST_HEIGHT = 0.05
# A test error's bound must also be under this share of its span, or of its height, or this small.
SPAN_SHARE, HEIGHT_SHARE, FINE_ENOUGH = 0.5, 0.1, 0.025
# A gap under this share of the bound is not worth a word.
LEAST_SAID = 0.1

Row = dict[str, Any]
Identity = tuple[tuple[str, Any], ...]  # the values that a curve's rows share


@dataclass(frozen=True)
class _Comparison:
    row: Row
    gap: float
    noise: float  # the half-width of the confidence interval
    allowance: float  # for finite size
    floor: float  # the solvers' own accuracy

    @property
    def tolerance(self) -> float:
        return self.noise + self.allowance + self.floor

    @property
    def is_significant(self) -> bool:
        return abs(self.gap) > self.noise + self.floor

    @property
    def score(self) -> float:
        """The part of the gap that finite size leaves unexplained, as a normal deviate."""
        excess = abs(self.gap) - self.allowance - self.floor
        if excess <= 0 or not self.row["sem"]:
            return 0.0
        tail = scipy.special.stdtr(self.row["seeds"] - 1, -excess / self.row["sem"])
        return math.copysign(scipy.special.ndtri(max(tail, 1e-300)), self.gap)


def judge(
    config: Config, rows: Sequence[Row], results: Results, facts: Mapping[tuple[str, int], Row]
) -> list[Row]:
    experiment = config.experiment
    if not experiment.judged:
        return []
    layouts = {source.name: experiment.layout(source) for source in config.sources}
    axes = dict.fromkeys(axis for each in results.of("theory") for axis in each["at"])

    def facts_at(row: Row) -> Row:
        """A twin has its own."""
        case = point_of(row, case_of(row))
        twin = results.at("source", case).get("") if CONTROL in case else None
        return twin["details"] if twin else facts[row["source"], row["dim"]]

    curves: dict[Identity, list[Row]] = {}
    for row in rows:
        layout = layouts[row["source"]]
        compared = row["theory"] is not None and row["mean"] is not None
        if row["metric"] == layout.metric and compared:
            fixed = [axis for axis in (*axes, "theory_kind") if axis not in layout.moving]
            place = row | layout.rounded(row)
            curves.setdefault(tuple((axis, place[axis]) for axis in fixed), []).append(row)

    judged: dict[Identity, tuple[Row, list[Row]]] = {}
    deviations = []
    for identity, curve in curves.items():
        whole = facts_at(curve[0])
        pool = whole.get("usable", whole.get("size"))
        # One pass over the whole pool is all that there is to do there.
        if not (drawn := [row for row in curve if not (row.get("basis") and row["n"] == pool)]):
            continue
        first, allowances, reasons = curve[0], [], {}
        x = layouts[first["source"]].x or "dim"
        source = next(each for each in config.sources if each.name == first["source"])
        unit, scale = quantities.unit_of(first["metric"], whole), scale_of(first["metric"], whole)
        for row in curve:
            at = point_of(row, axes)
            prediction = results.at("theory", at)[row["theory_kind"]]
            details = prediction.get("details", {})
            rounding = details.get("rounding", {}).get(row["metric"]) or 0.0
            finite_size = experiment.judging.allowance(source, row, facts_at(row))
            allowances.append(rounding + finite_size)
            behind = (prediction, *results.at("fit", at).values())
            reasons[row[x]] = set().union(*map(reasons_of, behind))
        verdict = dict(identity) | {"metric": first["metric"], "axis": x}
        verdict |= _compare(curve, allowances, x, unit, scale, min(row["seeds"] for row in drawn))
        if verdict["verdict"] == DEVIATES:
            worst = next(row for row in curve if row[x] == verdict["at"])
            about = facts_at(worst), reasons[worst[x]], partial(_neighbour, judged, identity)
            deviations.append((verdict, Deviation(experiment, source, worst, *about)))
        judged[identity] = verdict, curve
    for verdict, deviation in deviations:  # once the verdicts of its neighbours are known
        verdict |= deviation.explained()
    return [verdict for verdict, _ in judged.values()]


def _neighbour(
    judged: Mapping[Identity, tuple[Row, list[Row]]], identity: Identity, axis: str, value: str
) -> Neighbour | None:
    """The worst point of a curve, on the curve that differs from it only in this value."""
    own = judged[identity][0]
    other = tuple((name, value if name == axis else its) for name, its in identity)
    verdict, curve = judged[other] if other in judged and other != identity else ({}, [])
    rows = (row for row in curve if row[own["axis"]] == own["at"])
    return next((Neighbour(row, verdict["verdict"] == AGREES) for row in rows), None)


def _outside(compared: list[_Comparison], points: int, independent: bool) -> list[_Comparison]:
    """The points that deviate alone, or together with neighbours on the same side."""
    alone = [abs(each.gap) > each.tolerance for each in compared]
    found = list(alone)
    limit = -scipy.special.ndtri(FALSE_ALARMS / (2 * points * len(NEIGHBOURHOODS)))
    for width in NEIGHBOURHOODS if independent else ():
        for start in range(len(compared) - width + 1):
            scores = [each.score for each in compared[start : start + width]]
            alike = min(scores) > 0 or max(scores) < 0
            # A point that deviates alone would drag in any neighbour.
            joint = alike and not any(alone[start : start + width])
            if joint and abs(sum(scores)) > limit * math.sqrt(width):
                found[start : start + width] = [True] * width
    return [each for each, deviates in zip(compared, found, strict=True) if deviates]


def _compare(
    curve: list[Row],
    allowances: list[float],
    x: str,
    unit: float,
    scale: Scale | None,
    repetitions: int,
) -> Row:
    """Student's t at each point, with the false alarms shared among the points (Bonferroni)."""
    theories, compared = [(scale or Scale()).cost(row["theory"]) for row in curve], []
    height = max(LOWEST_HEIGHT * unit, *map(abs, theories))
    coarsest, widest = COARSEST_RESOLUTION * height, math.inf
    if scale is not None:  # a metric of test rows
        span = max(theories) - min(theories)
        coarsest = widest = max(SPAN_SHARE * span, HEIGHT_SHARE * height, FINE_ENOUGH * unit)
    for row, allowance in zip(curve, allowances, strict=True):
        if row["seeds"] >= FEWEST_TO_DEVIATE:
            t = -float(scipy.special.stdtrit(row["seeds"] - 1, FALSE_ALARMS / (2 * len(curve))))
            gap, noise = row["mean"] - row["theory"], t * row["sem"]
            compared.append(_Comparison(row, gap, noise, min(allowance, widest), GAP * unit))
    found: Row = {"verdict": TOO_FEW, "points": len(curve), "resolution": None, "where": []}
    found |= dict.fromkeys(("at", "gap", "z", "cause", "advice", "explained_by"))
    if compared:
        usual = statistics.median(each.noise + each.floor for each in compared)
        found["resolution"] = max(usual, *(abs(row["mean"] - row["theory"]) for row in curve))

    # Only points of different n or p come from different draws.
    if outside := _outside(compared, len(curve), independent=x in (*SIZES, "dim")):
        worst = max(outside, key=lambda each: abs(each.gap))
        at, z = worst.row[x], worst.row["z"]
        size = f"{worst.gap:+.2g}" + ("" if z is None else f" ({abs(z):.0f} standard errors)")
        place = f"{quantities.label(x)} = {_value(at)}"
        return found | {
            "verdict": DEVIATES,
            "where": [each.row[x] for each in outside],
            "at": at,
            "gap": worst.gap,
            "z": z,
            "message": f"at {len(outside)} of {len(curve)} points, most at {place}: {size}",
        }
    if repetitions < FEWEST_TO_AGREE:
        return found | {"message": f"to tell, each point needs {FEWEST_TO_AGREE} or more"}
    unsure = max(0.0 if each.is_significant else abs(each.gap) for each in compared)
    if usual > coarsest or unsure > widest:
        return found | {"message": f"a gap of {_bound(max(usual, unsure))} would go unseen"}
    excused = _excused(compared, x, LEAST_SAID * found["resolution"])
    return found | {"verdict": AGREES, "message": f"within ±{_bound(found['resolution'])}{excused}"}


def _excused(compared: list[_Comparison], x: str, least: float) -> str:
    """The gaps that noise does not explain, and only finite size excuses."""
    clear = [each for each in compared if each.is_significant and abs(each.gap) > least]
    sides = {"low": [c for c in clear if c.gap > 0], "high": [c for c in clear if c.gap < 0]}
    said = [
        f"{'up to ' if len(side) > 1 else ''}{max(abs(each.gap) for each in side):.2g} {word}"
        f" {_places([each.row[x] for each in side], [each.row[x] for each in compared], x)}"
        for word, side in sides.items()
        if side
    ]
    return f", but the theory runs {', and '.join(said)}" if said else ""


def _places(some: list[Any], every: list[Any], x: str) -> str:
    """Both are in the curve's order."""
    name = quantities.label(x)
    if len(some) == 1:
        return f"at {name} = {_value(some[0])}"
    if some[0] == every[0] and some[-1] != every[-1]:
        return f"below {name} = {_value(every[every.index(some[-1]) + 1])}"
    return f"from {name} = {_value(some[0])} to {_value(some[-1])}"


def _value(at: Any) -> str:
    return f"{at:.3g}" if isinstance(at, float) else str(at)


def _bound(gap: float) -> str:
    """Rounded up, so that no point lies outside it."""
    return f"{float(Context(prec=2, rounding=ROUND_UP).create_decimal(repr(float(gap)))):g}"
