"""Where a probe's stored forecasts stand among its points, and the rows that they give."""

from collections.abc import Iterator, Mapping
from typing import Any

from rl_tui.engine.core.results import Point, PointKey, Results, grouped, point_key
from rl_tui.engine.experiments.base import SIZES
from rl_tui.engine.forecast.result import FACTORS, FORECAST, REFUSAL, Forecast, Refusal

Row = dict[str, Any]
LOW, HIGH = "low", "high"  # a forecast's 90% interval


class Forecasts:
    def __init__(self, results: Results, points: list[Point]) -> None:
        self._ends = {
            _curve(each["at"]): each
            for each in results.of("theory")
            if {FORECAST, REFUSAL} & each.get("details", {}).keys()
        }
        self._points = grouped(points, _curve) if self._ends else {}

    def of(self, at: Point) -> Forecast | None:
        """That of this point's curve."""
        end = self._ends.get(_curve(at))
        return Forecast.stored(end["details"]) if end else None

    def covers(self, at: Point) -> bool:
        return bool((found := self.of(at)) and found.covers(at["n"]))

    def why_not(self, at: Point) -> str:
        """For a point beyond the pool that has no forecast; else empty."""
        if not (end := self._ends.get(_curve(at))) or at["n"] <= end["at"]["n"]:
            return ""
        if REFUSAL in end["details"]:
            return f"there is no forecast, since {Refusal(end['details'][REFUSAL]).sentence}"
        return f"there is no forecast beyond {FACTORS[-1]} times the pool"

    def after(self, at: Point, usual: bool) -> list[Row]:
        """If this is the point at n = N: the forecast at each n asked for, and the usual ones."""
        if not (found := self.of(at)) or at["n"] != found.n[0]:
            return []
        asked = (each["n"] for each in self._points[_curve(at)] if found.covers(each["n"]))
        return [found.at(n) for n in sorted({*asked, *(found.n[1:] if usual else ())})]


def forecast_rows(blank: Row, metric: str, said: Mapping[str, Any]) -> Iterator[Row]:
    """That of the judged metric, and that of its λ. `blank` is a row of the same curve."""
    place = {"n": said["n"], "alpha": said["n"] / blank["dim"]}
    row = blank | place | {"theory_kind": FORECAST, "status": "ok"}
    read = {"estimate": said["value"], "basis": FORECAST, LOW: said[LOW], HIGH: said[HIGH]}
    yield row | {"metric": metric, "theory": said["value"]} | read
    yield row | {"metric": "best_lam", "theory": said["lam"]}


def _curve(at: Point) -> PointKey:
    return point_key({axis: value for axis, value in at.items() if axis not in SIZES})
