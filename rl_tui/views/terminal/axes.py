"""The frame of a terminal panel: its title, axes and ticks."""

from dataclasses import dataclass

from rich.cells import cell_len

from rl_tui.views.scales import Scale
from rl_tui.views.terminal.canvas import FAINT, GREY, Canvas

FRAME_ROWS = 3  # the title, the axis, and its ticks


@dataclass(frozen=True)
class Area:
    """The cells inside a frame."""

    left: int
    top: int
    width: int
    height: int
    x: Scale
    y: Scale
    downwards: bool = False

    def column(self, x: float) -> int:
        return self.left + self.x.cell(x, self.width)

    def row(self, y: float) -> int:
        cell = self.y.cell(y, self.height)
        return self.top + (cell if self.downwards else self.height - 1 - cell)

    @property
    def columns(self) -> range:
        return range(self.left, self.left + self.width)

    @property
    def rows(self) -> range:
        return range(self.top, self.top + self.height)


def fit_area(canvas: Canvas, x: Scale, y: Scale, spare_rows: int = 0) -> Area | None:
    """The room that the ticks leave; None if that is too little to draw in."""
    height = canvas.height - FRAME_ROWS - spare_rows
    left = max(map(len, _y_ticks(y, height).values()), default=0) + 1
    width = canvas.width - left
    return Area(left, 1, width, height, x, y) if width >= 4 and height >= 2 else None


def draw_frame(canvas: Canvas, area: Area, title: str, x_label: str, y_label: str) -> None:
    pen, bottom = canvas.pen, area.top + area.height
    # The title matters more, so the axis's name gives way to it.
    room = canvas.width - (cell_len(pen.spell(title)) + 2 if title else 0)
    end = canvas.write(0, 0, y_label, GREY, room) + 2 if room > 5 and y_label else 0
    centred = area.left + (area.width - cell_len(pen.spell(title))) // 2
    canvas.write(max(end, min(centred, room + 2), 0), 0, title, "bold")

    for row in area.rows:
        canvas.put(area.left - 1, row, pen.pick("│", "|"), FAINT)
    canvas.write(area.left - 1, bottom, pen.pick("└", "+") + pen.pick("─", "-") * area.width, FAINT)
    for value, label in _y_ticks(area.y, area.height).items():
        canvas.write(0, area.row(value), label.rjust(area.left - 1), GREY)
        canvas.put(area.left - 1, area.row(value), pen.pick("┤", "+"), FAINT)

    name = f" {x_label}"
    name_at = max(area.left, area.left + area.width - cell_len(pen.spell(name)))
    free = 0
    for value, label in area.x.ticks(min(area.width // 6, 11)).items():
        start = min(area.column(value) - len(label) // 2, canvas.width - len(label))
        if start >= free:
            canvas.put(area.column(value), bottom, pen.pick("┬", "+"), FAINT)
            free = canvas.write(start, bottom + 1, label, GREY) + 1
    canvas.write(name_at, bottom, name)


def _y_ticks(scale: Scale, height: int) -> dict[float, str]:
    return scale.ticks(min(height // 3 + 1, 9))
