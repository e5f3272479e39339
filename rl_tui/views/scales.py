"""Axes: their limits, their ticks, and the one place that decides which values can be drawn."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from rl_tui.engine.core.results import Heatmap
from rl_tui.views.shapes import Panel

# Beyond these, the margins and ticks of an axis could overflow.
LARGEST, SMALLEST = 1e60, 1e-60


def drawable(value: float | None, log: bool = False) -> bool:
    return value is not None and (SMALLEST if log else -LARGEST) <= value <= LARGEST


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    log: bool = False

    @classmethod
    def around(cls, values: Iterable[float | None], log: bool = False) -> "Scale":
        kept = [value for value in values if value is not None and drawable(value, log)]
        low, high = (min(kept), max(kept)) if kept else (1.0, 1.0)
        if high - low > max(1e-9 * max(abs(low), abs(high)), SMALLEST):
            return cls(low, high, log)
        if log:
            return cls(low / 2, high * 2, log)
        half = abs(low) / 10 if abs(low) > SMALLEST else 1.0
        return cls(low - half, high + half)

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1; those outside it stay at its ends."""
        value = min(max(value, self.low), self.high)
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def value(self, share: float) -> float:
        if self.log:
            return self.low * (self.high / self.low) ** share
        return self.low + share * (self.high - self.low)

    def cell(self, value: float, cells: int) -> int:
        return round(self.share(value) * (cells - 1))

    def ticks(self, most: int) -> dict[float, str]:
        """Round values on the axis, about `most` at most, with their labels.

        Not matplotlib's ticks, whose import would delay every first plot in a terminal.
        """
        most = max(most, 2)
        if self.log and self.high > 9 * self.low:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            for digits in ((1, 2, 5), (1, 3), (1,)):
                found = [float(f"{digit}e{power}") for power in powers for digit in digits]
                found = [value for value in found if self.low <= value <= self.high]
                if len(found) <= most:
                    break
            stride = max(1, math.ceil(len(found) / most))
            return {value: _short(value) for value in found[::stride]}
        span = self.high - self.low
        power = math.floor(math.log10(span / most))
        found = []
        for step in (digit * 10.0**power for digit in (1, 2, 5, 10, 20)):
            first, last = math.ceil(self.low / step - 1e-6), math.floor(self.high / step + 1e-6)
            if last <= first and found:
                break
            found = [k * step for k in range(first, last + 1)]
            if len(found) <= most:
                break
        return {value: _short(value) for value in found}


def panel_scales(panel: Panel) -> tuple[Scale, Scale]:
    """Axes that hold every mark, error bar, line and level of a panel."""
    xs = [0.0] if panel.from_zero else []
    ys = list(panel.levels)
    for series in panel.series:
        points = [(mark.x, mark.y, mark.error) for mark in series.marks]
        points += [
            (m.x + side * m.width / 2, m.y, None)
            for m in series.marks
            for side in (-1, 1)
            if m.width
        ]
        for line in series.lines:
            if line.is_level:
                ys.append(line.y[0])
            points += [(x, y, None) for x, y in zip(line.x, line.y, strict=True)]
            ys += [y for edge in line.band or () for y in edge]
        for x, y, error in points:
            if drawable(x, panel.log_x) and drawable(y, panel.log_y):
                xs.append(x)
                ys += [y, y - (error or 0), y + (error or 0)]
    up = Scale.around(ys, panel.log_y)
    if panel.never_negative and not up.log:
        up = Scale(max(up.low, 0.0), up.high if any(ys) else 0.1)
    return Scale.around(xs, panel.log_x), up


def thresholds_in_view(panel: Panel) -> list[float]:
    across, _ = panel_scales(panel)
    return [x for x in panel.thresholds if across.low <= x <= across.high]


def colour_scale(heatmap: Heatmap) -> Scale:
    scale = Scale.around(heatmap.limits or (value for row in heatmap.z for value in row))
    reach = max(-scale.low, scale.high)
    return Scale(-reach, reach) if heatmap.matrix else scale


def off_scale(panel: Panel) -> int:
    """How many simulated points cannot be drawn, such as zeros on a log axis."""
    marks = (mark for series in panel.series for mark in series.marks)
    return sum(not (drawable(m.x, panel.log_x) and drawable(m.y, panel.log_y)) for m in marks)


def _short(value: float) -> str:
    if value and not 1e-3 <= abs(value) < 1e5:
        digits, power = f"{value:.11e}".split("e")
        return f"{digits.rstrip('0').rstrip('.')}e{int(power)}"
    return f"{value + 0.0:.12g}"
