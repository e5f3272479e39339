"""What a chart is made of, before it is drawn in a terminal or in a figure file."""

import math
from dataclasses import dataclass, field

from rl_tui.engine.config.session import VIEWS
from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.results import Heatmap

THRESHOLD_MEANING = "threshold: exact fits at λ = 0 end here"


def check_view(view: str) -> None:
    if view not in VIEWS:
        raise InputError(unknown("view", view, VIEWS), "view")


@dataclass(frozen=True)
class Mark:
    """A simulated point and its standard error."""

    x: float
    y: float
    error: float | None = None
    width: float = 0.0  # of its bar, in a histogram


@dataclass(frozen=True)
class Line:
    """A path through (x, y), broken wherever y is NaN. A level runs from x = −inf to inf."""

    x: list[float]
    y: list[float]
    label: str = ""  # the theory; empty for a line that only guides the eye
    dash: int = 0  # 0 is solid
    for_all_data: bool = False
    band: tuple[list[float], list[float]] | None = None  # below and above each y

    @property
    def key(self) -> str:
        """What a legend calls it."""
        return f"{self.label}, with its 90% interval" if self.band else self.label

    @property
    def is_level(self) -> bool:
        return self.x == [-math.inf, math.inf]


@dataclass(frozen=True)
class Shade:
    """A series' colour in a figure, where a terminal has only its style."""

    position: int  # among the colours
    ramp: int = 0  # how many lie on a ramp; 0 if they are categories
    partner: int | None = None  # which of the series of one colour it is, if there are several
    by_source: bool = False


@dataclass(frozen=True)
class Series:
    label: str
    style: int | None  # picks the colour and the marker; None for a grey reference
    marks: list[Mark] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    variant: int = 0  # tells the markers of references apart
    shade: Shade | None = None
    thresholds: tuple[float, ...] = ()  # those of its panel that hold for its data


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    log_x: bool = False
    log_y: bool = False
    thresholds: tuple[float, ...] = ()  # vertical rules, drawn where the data reach them
    levels: tuple[float, ...] = ()  # horizontal rules, always in view
    from_zero: bool = False  # x = 0 is in view
    never_negative: bool = False  # so y ends at 0, whatever the error bars reach

    def owner_of(self, threshold: float) -> Series | None:
        """Where data of several ranks have several thresholds, the first series of this one."""
        if len(self.thresholds) < 2:
            return None
        return next((each for each in self.series if threshold in each.thresholds), None)


@dataclass(frozen=True)
class Chart:
    title: str
    panels: list[Panel | Heatmap]
    columns: int = 0  # the panels in a row of the figure; 0 leaves it to the space
    mark_label: str = "simulation"
    note: str = "Nothing to draw yet."  # shown when there is no panel
    repetitions: str = ""  # behind each mark

    @property
    def curves(self) -> list[Panel]:
        return [panel for panel in self.panels if isinstance(panel, Panel)]

    @property
    def shares_legend(self) -> bool:
        """Whether each colour means one thing in every panel."""
        keys = {(s.style, s.label) for p in self.curves for s in p.series if s.style is not None}
        return len(keys) == len(dict(keys))

    @property
    def marks_key(self) -> str:
        """What the legend says of the marks; empty where they need no explaining."""
        marks = [mark for panel in self.curves for series in panel.series for mark in series.marks]
        if any(mark.error is not None for mark in marks):
            return f"{self.mark_label} ± s.e."
        return self.mark_label if marks and self.dashes else ""

    @property
    def only_style(self) -> int | None:
        """The style of all coloured series, if they have just one; legends then use its colour."""
        styles = {series.style for panel in self.curves for series in panel.series} - {None}
        return styles.pop() if len(styles) == 1 else None

    @property
    def dashes(self) -> dict[str, int]:
        """The theories that are drawn, each with its kind of line."""
        coloured = (s for panel in self.curves for s in panel.series if s.style is not None)
        return {line.key: line.dash for s in coloured for line in s.lines if line.label}


def legend_entries(panels: list[Panel]) -> list[Series]:
    """One series for each label, preferring one with marks; references come last."""
    found: dict[str, Series] = {}
    for series in (series for panel in panels for series in panel.series if series.label):
        if series.label not in found or (series.marks and not found[series.label].marks):
            found[series.label] = series
    return sorted(found.values(), key=lambda each: (each.style is None, each.style))
