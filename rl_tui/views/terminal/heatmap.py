"""One heatmap in terminal cells: two pixels a cell in colour, and shades without it."""

from dataclasses import replace

from rl_tui.engine.core.results import Heatmap, Trace
from rl_tui.views.scales import Scale, colour_scale, drawable
from rl_tui.views.terminal.axes import Area, draw_frame, fit_area
from rl_tui.views.terminal.canvas import GREY, Canvas

SEQUENTIAL = ("440154", "3b528b", "21918c", "5ec962", "fde725")  # viridis
DIVERGING = ("053061", "4393c3", "f7f7f7", "d6604d", "67001f")
TRACE_COLOURS = ("#ffffff", "#ff5f87", "#ffaf00", "#87d7ff")
KEY_ROWS = 2
BAR_WIDTH = 16


def draw_heatmap(canvas: Canvas, heatmap: Heatmap) -> None:
    x, y = Scale.around(heatmap.x, heatmap.log_x), Scale.around(heatmap.y, heatmap.log_y)
    area = fit_area(canvas, x, y, KEY_ROWS if heatmap.traces else 1)
    if area is None:
        canvas.write(0, 0, "too small to draw", GREY)
        return
    if heatmap.matrix:
        side = min(area.height, area.width // 2)
        area = replace(area, width=2 * side, height=side, downwards=True)
    draw_frame(canvas, area, heatmap.title, heatmap.x_label, heatmap.y_label)

    scale, last = colour_scale(heatmap), 2 * area.height - 1
    columns = [_nearest(heatmap.x, x, k / (area.width - 1)) for k in range(area.width)]
    rows = [
        _nearest(heatmap.y, y, k / last if area.downwards else 1 - k / last)
        for k in range(last + 1)
    ]

    def share(i: int | None, j: int | None) -> float | None:
        value = None if i is None or j is None else heatmap.z[i][j]
        return scale.share(value) if value is not None and drawable(value) else None

    behind = {}
    for row, upper, lower in zip(area.rows, rows[::2], rows[1::2], strict=True):
        for column, j in zip(area.columns, columns, strict=True):
            char, style = _cell(canvas, heatmap, share(upper, j), share(lower, j))
            canvas.put(column, row, char, style)
            behind[column, row] = style[style.find(" on ") :] if " on " in style else ""

    below = area.top + area.height + 2
    end = canvas.write(0, below, f"{heatmap.z_label} {scale.low:.3g} ".lstrip(), GREY)
    width = max(3, min(BAR_WIDTH, canvas.width - end - 7))
    for k in range(width):
        canvas.put(end + k, below, *_cell(canvas, heatmap, k / (width - 1), k / (width - 1)))
    canvas.write(end + width, below, f" {scale.high:.3g}", GREY)

    end, pen = 0, canvas.pen
    for number, trace in enumerate(heatmap.traces):
        marks = pen.pick("✱◆▲", "XOV") if len(trace.x) == 1 else pen.pick("•×○", "oxv")
        char, colour = marks[number % 3], TRACE_COLOURS[number % len(TRACE_COLOURS)]
        for cell in _cells(trace, area):
            canvas.put(*cell, char, f"bold {colour}{behind[cell]}")
        canvas.put(end, below + 1, char, f"bold {colour} on #{SEQUENTIAL[1]}")
        end = canvas.write(end + 2, below + 1, trace.label) + 2


def _nearest(grid: list[float], scale: Scale, share: float) -> int | None:
    usable = (i for i, value in enumerate(grid) if drawable(value, scale.log))
    return min(usable, key=lambda i: abs(scale.share(grid[i]) - share), default=None)


def _cell(
    canvas: Canvas, heatmap: Heatmap, upper: float | None, lower: float | None
) -> tuple[str, str]:
    known = [share for share in (upper, lower) if share is not None]
    if not known:
        return " ", ""
    mean = sum(known) / len(known)
    stops = DIVERGING if heatmap.matrix else SEQUENTIAL
    if canvas.pen.color and not canvas.pen.ascii:
        return "▀", f"{_blend(stops, known[0])} on {_blend(stops, known[-1])}"
    shades = "=-~ .+#" if heatmap.matrix else canvas.pen.pick("·░▒▓█", ".:-=+*#%@")
    return shades[min(int(mean * len(shades)), len(shades) - 1)], f"{GREY} on {_blend(stops, mean)}"


def _blend(stops: tuple[str, ...], share: float) -> str:
    # Few enough colours that neighbouring cells often share a style.
    position = round(share * 48) / 48 * (len(stops) - 1)
    index = min(int(position), len(stops) - 2)
    pairs = zip(bytes.fromhex(stops[index]), bytes.fromhex(stops[index + 1]), strict=True)
    return "#" + bytes(round(a + (b - a) * (position - index)) for a, b in pairs).hex()


def _cells(trace: Trace, area: Area) -> list[tuple[int, int]]:
    """The cells along the parts of a trace that lie inside the map."""
    cells: list[tuple[int, int]] = []
    joined = False
    for x, y in zip(trace.x, trace.y, strict=True):
        inside = drawable(x) and drawable(y)
        inside = inside and area.x.low <= x <= area.x.high and area.y.low <= y <= area.y.high
        if inside:
            column, row = area.column(x), area.row(y)
            left, top = cells[-1] if joined else (column, row)
            steps = max(abs(column - left), abs(row - top), 1)
            cells += [
                (left + round((column - left) * k / steps), top + round((row - top) * k / steps))
                for k in range(1, steps + 1)
            ]
        joined = inside
    return cells
