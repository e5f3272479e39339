"""How series look in a figure."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.views.colours import nth_colour
from rl_tui.views.figure.options import FigureOptions
from rl_tui.views.shapes import Line, Series, Shade

# Okabe and Ito's palette, which stays distinct with colour blindness; markers differ too.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999933")
MARKERS = "os^Dv<>PXp*hd"
DASHES = ("-", "--", ":", "-.")
GREY = "0.45"
THRESHOLD = {"color": "0.6", "linewidth": 0.7, "linestyle": ":"}
OURS = {
    "font.size": 8,
    "axes.titlesize": "medium",
    "figure.titlesize": "medium",
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": "small",
    "legend.columnspacing": 1.2,
    "legend.handlelength": 2.2,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.35,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.6,
}
IN_ANY_STYLE = {
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "rl-tui",
    "text.usetex": False,  # names are the user's text, and no TeX
    "savefig.bbox": "standard",  # the width is the one asked for
}
# matplotlib's settings are global while a figure is drawn.
_SETTINGS = threading.Lock()


@contextmanager
def styled(options: FigureOptions) -> Iterator[None]:
    import matplotlib.style
    from matplotlib.rcsetup import cycler

    ours: Any = OURS | {"axes.prop_cycle": cycler(color=COLOURS)}
    sized = {"font.size": options.font_size} if options.font_size else {}
    sheets = [ours, *_sheet(options.style), IN_ANY_STYLE | sized]
    with _SETTINGS, matplotlib.style.context(sheets), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _sheet(name: str) -> list[Any]:
    import matplotlib.style

    if not name or name in matplotlib.style.available:
        return [name] if name else []
    if not (path := Path(name).expanduser()).is_file():
        raise InputError(
            f"{unknown('style', name, matplotlib.style.available)} Or a file.", "style"
        )
    try:
        return [matplotlib.rc_params_from_file(path, True, use_default_template=False)]
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is no matplotlib style: {str(error)[:100]}", "style") from None


class Palette:
    """Partners differ in their kind of line, or in lightness where that tells theories apart."""

    def __init__(self, several_theories: bool) -> None:
        import matplotlib
        from matplotlib.colors import to_hex

        self._several_theories = several_theories
        cycle = matplotlib.rcParams["axes.prop_cycle"].by_key().get("color", COLOURS)
        self._colours = tuple(map(to_hex, cycle))
        self._is_grey = all(each[1:3] == each[3:5] == each[5:] for each in self._colours)
        self._ramp = matplotlib.colormaps["viridis"]
        self.neutral = matplotlib.rcParams["text.color"]

    def colour(self, series: Series) -> Any:
        from matplotlib.colors import to_rgb

        if series.style is None:
            return GREY
        shade = series.shade or Shade(series.style)
        # A style of greys gains no colours; its markers still differ.
        position = shade.position % len(self._colours) if self._is_grey else shade.position
        colour: Any = nth_colour(self._colours, position)
        if shade.ramp:  # its yellow end is too pale for a thin line
            colour = self._ramp(0.88 * shade.position / (shade.ramp - 1))
        if shade.partner and self._several_theories:
            return tuple(1 - (1 - x) * 0.6**shade.partner for x in to_rgb(colour))
        return colour

    def is_neutral(self, series: Series, line: Line) -> bool:
        return line.for_all_data and series.shade is not None and series.shade.by_source

    def line(self, series: Series, line: Line) -> dict[str, Any]:
        partner = series.shade and not self._several_theories and series.shade.partner
        colour = self.neutral if self.is_neutral(series, line) else self.colour(series)
        return {"color": colour, "linestyle": line_style(partner or line.dash)}

    def marker(self, series: Series) -> dict[str, Any]:
        shape = "+x1"[series.variant % 3]
        if series.style is not None:
            shade = series.shade or Shade(series.style)
            number = shade.position if shade.partner is None else shade.partner
            shape = MARKERS[number % len(MARKERS)]
        hollow = {"markerfacecolor": "none", "markeredgewidth": 0.8}
        return {"marker": shape, "color": self.colour(series), **hollow}


def line_style(dash: int) -> str:
    return DASHES[dash % len(DASHES)]
