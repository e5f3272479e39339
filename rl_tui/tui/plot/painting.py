"""All that the Plot pane shows of a summary, worked out off the interface's thread."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from rl_tui.engine.probe.answers import Probe
from rl_tui.engine.report.summary import RunSummary
from rl_tui.views import tables
from rl_tui.views.charts import available_metrics, chart
from rl_tui.views.glance import glance_lines, open_glances
from rl_tui.views.probe import lead_lines
from rl_tui.views.scales import drawable
from rl_tui.views.shapes import Chart, Line, Panel, Series, legend_entries
from rl_tui.views.terminal.canvas import Pen
from rl_tui.views.terminal.page import Drawing, draw_chart, has_room

EARLIER = "before the change"


@dataclass(frozen=True)
class Viewing:
    """What the keys of the Plot pane have chosen."""

    metric: str | None = None
    view: str | None = None  # None is the config's own
    flip_x: bool = False  # between linear and logarithmic
    flip_y: bool = False
    hidden: frozenset[str] = frozenset()
    page: int = 0
    cursor: float | None = None
    table: bool = False


@dataclass(frozen=True)
class Readout:
    """The values of one series at the cursor."""

    series: Series
    panel: str
    values: str


@dataclass(frozen=True)
class Painting:
    sheet: "Sheet"
    viewing: Viewing
    drawing: Drawing
    pages: list[range]  # the panels on each page
    page: int
    axis: str  # along which the cursor moves
    stops: list[float]  # where the cursor may stand
    cursor: float | None
    readings: list[Readout]
    table: list[str] = field(default_factory=list)  # the title, the header and the rows


class Sheet:
    """One summary under one metric and view. It keeps what a redraw need not work out again."""

    def __init__(self, summary: RunSummary, metric: str | None, view: str | None) -> None:
        self.summary, self.view = summary, view or summary.config.session.view
        self.metrics = available_metrics(summary)
        self.metric = metric if metric in self.metrics else None
        self.chart = chart(summary, self.metric, view)
        self.series_names = [series.label for series in legend_entries(self.chart.curves)]
        self.verdicts: list[Text] = tables.verdict_lines(summary)
        self.tally = Counter(verdict["verdict"] for verdict in summary.verdicts)
        self.notes = [*summary.notices, *tables.note_lines(summary, self.metric)]
        self.answers = lead_lines(Probe.of(summary, None)) if summary.is_probe else []
        named = len(summary.sources) > 1
        self.glance = [
            x for each in open_glances(summary.results) for x in glance_lines(each, named)
        ]
        self.data = tables.data_lines(summary)

    @cached_property
    def table(self) -> tables.TextTable:
        return tables.summary_table(self.summary, self.metric)

    def adjusted(self, viewing: Viewing) -> Chart:
        """The chart with the chosen axes, and without the hidden series."""

        def adjust(panel: Panel) -> Panel:
            shown = [series for series in panel.series if series.label not in viewing.hidden]
            log_x, log_y = panel.log_x != viewing.flip_x, panel.log_y != viewing.flip_y
            return replace(panel, series=shown, log_x=log_x, log_y=log_y)

        panels = [adjust(each) if isinstance(each, Panel) else each for each in self.chart.panels]
        return replace(self.chart, panels=panels)


class Painter:
    """Use it from one thread at a time."""

    def __init__(self, pen: Pen) -> None:
        self._pen = pen
        self._sheet: Sheet | None = None
        self._asked: tuple[str | None, str | None] | None = None

    def paint(
        self,
        summary: RunSummary,
        viewing: Viewing,
        width: int,
        height: int,
        behind: RunSummary | None = None,
    ) -> Painting:
        sheet, asked = self._sheet, (viewing.metric, viewing.view)
        if sheet is None or sheet.summary is not summary or asked != self._asked:
            sheet = self._sheet = Sheet(summary, *asked)
            self._asked = asked
        whole = sheet.adjusted(viewing)
        if behind is not None:
            whole = _over(whole, Sheet(behind, *asked).adjusted(viewing))
        pages = _pages(whole, width, height)
        page = viewing.page % len(pages)
        shown = _part(whole, pages[page])
        axis = shown.curves[0].x_label if shown.curves else ""
        crossed = [panel for panel in shown.curves if panel.x_label == axis]
        stops = _stops(crossed)
        cursor = None
        if viewing.cursor is not None and stops:
            cursor = nearest(stops, viewing.cursor)
        readings = [] if cursor is None else _readings(crossed, cursor)
        drawing = draw_chart(shown, width, height, self._pen, cursor)
        table = self._table(sheet) if viewing.table else []
        return Painting(sheet, viewing, drawing, pages, page, axis, stops, cursor, readings, table)

    def _table(self, sheet: Sheet) -> list[str]:
        spell, table = self._pen.spell, sheet.table
        rows = [list(map(spell, row)) for row in (table.headers, *table.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join(
                " " * (w - cell_len(text)) + text for text, w in zip(row, widths, strict=True)
            )
            for row in rows
        ]
        return [spell(tables.table_title(sheet.summary, sheet.metric)), *lines]


def _over(new: Chart, old: Chart) -> Chart:
    """The new chart over the old one's lines in grey; those alone, until it has a panel."""

    def dimmed(panel: Panel) -> list[Series]:
        lines = [Line(line.x, line.y) for series in panel.series for line in series.lines]
        return [Series(EARLIER, None, lines=lines)] if lines else []

    if not new.curves:
        return replace(old, panels=[replace(each, series=dimmed(each)) for each in old.curves])
    panels: list[Any] = list(new.curves)
    for i, (panel, earlier) in enumerate(zip(new.curves, old.curves, strict=False)):
        if (panel.x_label, panel.y_label) == (earlier.x_label, earlier.y_label):
            panels[i] = replace(panel, series=dimmed(earlier) + panel.series)
    return replace(new, panels=panels)


def nearest(stops: list[float], x: float) -> float:
    return min(stops, key=lambda stop: abs(stop - x))


def _pages(whole: Chart, width: int, height: int) -> list[range]:
    """As many panels a page as can be read, in whole rows of the figure; then each alone."""
    total, across = len(whole.panels), whole.columns or 1
    sizes = (
        size for size in range(min(total, 24), 1, -1) if size % across == 0 or across % size == 0
    )
    size = next((size for size in sizes if has_room(_part(whole, range(size)), width, height)), 1)
    if size > across:  # level the pages, rather than leave the last nearly empty
        size = across * math.ceil(total / (across * math.ceil(total / size)))
    alone = [range(k, k + 1) for k in range(total)] or [range(0)]
    if size == 1:
        return alone
    return [range(start, min(start + size, total)) for start in range(0, total, size)] + alone


def _part(whole: Chart, panels: range) -> Chart:
    columns = whole.columns if len(panels) >= whole.columns else 0
    return replace(whole, panels=whole.panels[panels.start : panels.stop], columns=columns)


def _stops(panels: list[Panel]) -> list[float]:
    """The simulated and forecast points; without any, every point of the theory."""
    series = [(each, panel.log_x) for panel in panels for each in panel.series]
    marks = {m.x for each, log in series for m in each.marks if drawable(m.x, log)}
    marks |= {x for each, _ in series for line in each.lines if line.band for x in line.x}
    lines = {x for each, log in series for line in each.lines for x in line.x if drawable(x, log)}
    return sorted(marks or lines)


def _readings(panels: list[Panel], x: float) -> list[Readout]:
    readings = []
    for panel in panels:
        for series in panel.series:
            theories = {
                line.label if series.style is not None else "theory": y
                for line in series.lines
                for at, y in zip(line.x, line.y, strict=True)
                if line.label and (at == x or line.is_level) and drawable(y)
            }
            parts = [f"{name} {y:.6g}" for name, y in theories.items()]
            for mark in (mark for mark in series.marks if mark.x == x):
                error = "" if mark.error is None else f" ± {mark.error:.2g}"
                parts.append(f"{'sim ' if theories else ''}{mark.y:.6g}{error}")
            if parts:
                title = panel.title if len(panels) > 1 else ""
                readings.append(Readout(series, title, "  ".join(parts)))
    return readings
