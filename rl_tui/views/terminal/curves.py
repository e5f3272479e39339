"""One panel of curves in terminal cells. plotext traces the lines."""

import itertools
import threading
from collections.abc import Iterator

import numpy as np

from rl_tui.views.scales import drawable, off_scale, panel_scales
from rl_tui.views.shapes import Line, Panel, Series
from rl_tui.views.terminal.axes import Area, draw_frame, fit_area
from rl_tui.views.terminal.canvas import COLOURS, FAINT, GREY, Canvas, Pen, letter, terminal_dash

# plotext has one figure for the whole process.
_PLOTEXT = threading.Lock()
# The braille dots that a cell keeps, by its column, for solid, dashed and dotted lines.
_DASHES = ((0xFF,), (0xFF, 0xFF, 0), (0x47, 0))
_BRAILLE = 0x2800

Polyline = list[tuple[float, float]]


def draw_curves(canvas: Canvas, panel: Panel, cursor: float | None = None) -> Area | None:
    area, pen = fit_area(canvas, *panel_scales(panel)), canvas.pen
    if area is None:
        canvas.write(0, 0, "too small to draw", GREY)
        return None
    missing = off_scale(panel)
    title = f"{panel.title} ({missing} off scale)".strip() if missing else panel.title
    draw_frame(canvas, area, title, panel.x_label, panel.y_label)
    for level in panel.levels:
        if drawable(level, area.y.log):
            for column in area.columns[::2] if level else area.columns:
                canvas.put(column, area.row(level), pen.pick("┄", "-"), FAINT)
    rules = [
        (x, pen.pick("┊", ":"), pen.colour(owner.style) if (owner := panel.owner_of(x)) else FAINT)
        for x in panel.thresholds
    ]
    if cursor is not None:
        rules.append((cursor, pen.pick("│", "|"), "bold"))
    for x, char, colour in rules:
        if area.x.low <= x <= area.x.high:
            for row in area.rows:
                canvas.put(area.column(x), row, char, colour)
    for series in panel.series:
        for line in series.lines:
            _draw_band(canvas, area, line)
        _draw_bars(canvas, area, series)
    _draw_lines(canvas, area, panel.series)
    _draw_marks(canvas, area, panel.series)
    return area


def line_tag(series: Series, pen: Pen) -> str:
    """Without marks, a letter on it tells a line from the others, where colour alone cannot."""
    if series.style is None or series.marks or not series.label:
        return ""
    return "" if pen.color and series.style < len(COLOURS) else letter(series.style)


def _draw_band(canvas: Canvas, area: Area, line: Line) -> None:
    if not line.band or not all(drawable(x, area.x.log) for x in line.x):
        return
    columns = [area.column(x) for x in line.x]
    edges = [[area.row(y) for y in edge] for edge in line.band]
    for column in range(columns[0], columns[-1] + 1):
        bottom, top = (round(float(np.interp(column, columns, edge))) for edge in edges)
        for row in range(top, bottom + 1):
            canvas.put(column, row, canvas.pen.pick("░", "~"), FAINT)


def _draw_bars(canvas: Canvas, area: Area, series: Series) -> None:
    bars = [mark for mark in series.marks if mark.width and drawable(mark.y, area.y.log)]
    for column in area.columns if bars else ():
        x = area.x.value((column - area.left) / (area.width - 1))
        bar = min(bars, key=lambda mark: abs(mark.x - x))
        if abs(bar.x - x) <= bar.width / 2 and bar.y > 0:
            for row in range(area.row(bar.y), area.rows.stop):
                canvas.put(column, row, canvas.pen.pick("░", "~"), FAINT)


def _draw_lines(canvas: Canvas, area: Area, all_series: list[Series]) -> None:
    pen = canvas.pen
    by_dash: dict[int, list[tuple[str, Polyline]]] = {}
    ends = []
    for series in all_series:
        colour = pen.colour(series.style)
        for line in series.lines:
            dash = terminal_dash(line.dash)
            paths = list(_paths(line, area))
            by_dash.setdefault(dash, []).extend((colour, path) for path in paths if len(path) > 1)
            ends += [(path[0], pen.pick("─", "-"), colour) for path in paths if len(path) == 1]
            if paths and (tag := line_tag(series, pen)):
                # Each at its own place, since lines often meet at their ends.
                longest = max(paths, key=len)
                place = longest[len(longest) * (1 + (series.style or 0) % 9) // 10]
                ends.append((place, tag, colour))
    for dash, paths_of_dash in sorted(by_dash.items(), reverse=True):
        pattern = _DASHES[dash]
        for column, row, char, colour in _braille_cells(paths_of_dash, area):
            if dots := (ord(char) - _BRAILLE) & pattern[column % len(pattern)]:
                char = pen.pick(chr(_BRAILLE + dots), _ascii_stroke(dots, dash))
                canvas.put(area.left + column, area.top + row, char, colour)
    for (x, y), char, colour in ends:
        canvas.put(area.column(area.x.value(x)), area.row(area.y.value(y)), char, colour)


def _ascii_stroke(dots: int, dash: int) -> str:
    if dash:
        return "-" if dash == 1 else ":"
    return "." if dots & 0xE4 else "'"  # the lower half of the cell, or only the upper


def _paths(line: Line, area: Area) -> Iterator[Polyline]:
    """The unbroken parts of a line, in shares of the axes: plotext aborts on anything else."""
    xs = [area.x.low, area.x.high] if line.is_level else line.x
    points = zip(xs, line.y, strict=True)
    for fine, part in itertools.groupby(
        points, key=lambda at: drawable(at[0], area.x.log) and drawable(at[1], area.y.log)
    ):
        if fine:
            path = [(area.x.share(x), area.y.share(y)) for x, y in part]
            stride = 1 + len(path) // (4 * area.width)  # more points would not show
            yield [*path[:-1:stride], path[-1]]


def _braille_cells(
    paths: list[tuple[str, Polyline]], area: Area
) -> Iterator[tuple[int, int, str, str]]:
    """The braille cells that the paths cross, as (column, row, character, colour)."""
    if not paths:
        return
    import plotext

    with _PLOTEXT:
        plotext.terminal.limit(False, False)
        figure = plotext.figure
        figure.clear()
        figure.theme("colorless")
        figure.plot_size(area.width, area.height)
        figure.axes(False)
        for axis, cells in (("x", area.width), ("y", area.height)):
            # The ends of an axis lie in the middle of its outer cells, where marks and ticks do.
            margin = 0.5 / (cells - 1)
            figure.ruler(axis).frequency(0)
            figure.ruler(axis).lim(-margin, 1 + margin)
            figure.ruler(axis).alignment(lim="edge")
        for colour, path in paths:
            pixel = plotext.pixel(foreground=tuple(bytes.fromhex(colour[1:])))
            marker = plotext.marker("braille", pixel=pixel)
            figure.draw(figure.signal(*map(list, zip(*path, strict=True)), marker=marker).lines())
        matrix = figure.build()
    for row, text in enumerate(matrix.string(colorless=True).splitlines()):
        for column, char in enumerate(text):
            if char != " ":
                yield column, row, char, "#" + bytes(matrix.get(row, column).foreground()).hex()


def _draw_marks(canvas: Canvas, area: Area, all_series: list[Series]) -> None:
    pen = canvas.pen
    shown = [
        (mark, series)
        for series in all_series
        for mark in series.marks
        # Markers on every bar would hide the theory's line.
        if drawable(mark.x, area.x.log) and drawable(mark.y, area.y.log) and not mark.width
    ]
    for mark, series in shown:
        if mark.error and drawable(mark.error):
            # A bar covers only the cells whose middle it reaches, so it never looks too long.
            for cell, row in enumerate(reversed(area.rows)):
                if abs(area.y.value(cell / (area.height - 1)) - mark.y) <= mark.error:
                    canvas.put(
                        area.column(mark.x), row, pen.pick("│", "|"), pen.colour(series.style)
                    )
    # References first, so that they never hide what they are there to be compared with.
    for mark, series in sorted(shown, key=lambda pair: pair[1].style is not None):
        marker = pen.marker(series.style, series.variant)
        canvas.put(area.column(mark.x), area.row(mark.y), marker, pen.colour(series.style))
