"""A chart as a figure file for a paper: PNG, PDF or SVG."""

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.results import Heatmap
from rl_tui.views.figure.panels import draw_curves, draw_heatmap
from rl_tui.views.figure.style import (
    add_legend,
    colour_of,
    line_style,
    literal,
    marker_of,
    series_keys,
)
from rl_tui.views.shapes import Chart, Series

PANEL_INCHES = (3.5, 2.8)
STYLE = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "rl-tui",
    "text.usetex": False,
}
# matplotlib's settings are global while a figure is drawn.
_SETTINGS = threading.Lock()


def save_figure(chart: Chart, path: Path) -> None:
    if not chart.panels:
        raise InputError(chart.note, "to")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_figure(chart, path, path.suffix.lower().removeprefix("."))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}", "to") from None


def write_figure(chart: Chart, target: Path | IO[bytes], kind: str) -> None:
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    with _styled():
        _figure(chart).savefig(target, format=kind, dpi=200, metadata=undated, bbox_inches="tight")


def draw_figure(chart: Chart) -> Any:
    """A matplotlib figure that pyplot does not know of, and that a notebook can show."""
    if not chart.panels:
        raise InputError(chart.note, "view")
    with _styled():
        figure = _figure(chart)

    def as_png() -> bytes:
        figure.savefig(png := io.BytesIO(), format="png", dpi=120, bbox_inches="tight")
        return png.getvalue()

    figure._repr_png_ = as_png
    return figure


@contextmanager
def _styled() -> Iterator[None]:
    import matplotlib

    with _SETTINGS, matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _figure(chart: Chart) -> Any:
    from matplotlib.figure import Figure

    count = len(chart.panels)
    columns = chart.columns or (2 if count == 4 else min(count, 3))
    rows = math.ceil(count / columns)
    width, height = (1.4 * side if count == 1 else side for side in PANEL_INCHES)
    if len(chart.curves) < count:
        width += 0.5  # for a heatmap's colour bar
    figure = Figure((columns * width, rows * height + 0.6), layout="constrained")
    for position, panel in enumerate(chart.panels):
        axes = figure.add_subplot(rows, columns, position + 1)
        axes.set_title(literal(textwrap.fill(panel.title, 44)))
        axes.set(xlabel=literal(panel.x_label), ylabel=literal(panel.y_label))
        if isinstance(panel, Heatmap):
            draw_heatmap(axes, panel)
        else:
            draw_curves(axes, panel)
            if not chart.shares_legend:
                add_legend(axes, series_keys([panel]), loc="best")
    keys = series_keys(chart.curves) if chart.shares_legend else []
    sample = Series("", chart.only_style)
    for label, dash in chart.dashes.items():
        keys.append((label, {"color": colour_of(sample), "linestyle": line_style(dash)}))
    if chart.marks_key:
        look = marker_of(Series("", sample.style or 0)) | {
            "color": colour_of(sample),
            "linestyle": "",
        }
        keys.append((chart.marks_key, look))
    longest = max((len(label) for label, _ in keys), default=0)
    across = max(1, int(columns * width / (0.6 + 0.065 * longest)))
    add_legend(figure, keys, loc="outside lower center", ncols=across)
    if chart.title:
        title = textwrap.fill(chart.title, int(13 * columns * width))
        figure.suptitle(literal(title, longest=1000), fontsize=10)
    return figure
