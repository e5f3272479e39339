"""What a user may ask of a figure file. Flags, the app's dialog and Python all come from this."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from rl_tui.engine.core import values
from rl_tui.engine.core.options import OptionModel, Text, choice_of, number, option

# In inches, as most journals have them.
WIDTHS = {"column": 3.4, "page": 7.0}
PER_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4, "pt": 72.27}
LOG_AXES = ("auto", "none", "x", "y", "xy")


def _inches(given: Any) -> float | None:
    text = values.as_text(given).strip().lower()
    if text in ("auto", *WIDTHS):
        return WIDTHS.get(text)
    unit = text[-2:] if text[-2:] in PER_INCH else "in"
    try:
        return values.number(1.5, 40)(float(text.removesuffix(unit)) / PER_INCH[unit])
    except ValueError:
        forms = "column, page, or from 1.5 to 40 inches, written as 3.4, 86mm, 8.6cm or 246pt"
        raise ValueError(f"must be {forms}") from None


def _limits(given: Any) -> tuple[float | None, ...]:
    ends = (given or ",").split(",") if isinstance(given, str) else given
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise ValueError("must be LOW,HIGH; either may be left empty")
    low, high = (None if end in ("", None) else values.number(-1e60, 1e60)(end) for end in ends)
    if low is not None and high is not None and low >= high:
        raise ValueError(f"must rise, but {low:g} is not below {high:g}")
    return low, high


Limits = Annotated[tuple[float | None, float | None], BeforeValidator(_limits)]


class FigureOptions(OptionModel):
    width: Annotated[float | None, BeforeValidator(_inches)] = option(
        "auto", "column, page, or inches, mm, cm or pt. One panel takes a column, more a page."
    )
    font_size: Annotated[float, number(3, 40)] | None = option(
        None, "In points; 8, or the style's own, if empty."
    )
    xlim: Limits = option("", "LOW,HIGH of the horizontal axis; either may be empty.", "x limits")
    ylim: Limits = option("", "LOW,HIGH of the vertical axis; either may be empty.", "y limits")
    log: Annotated[str, *choice_of("choice of axes", LOG_AXES)] = option(
        "auto", "Which axes are logarithmic.", "log axes"
    )
    share_y: bool = option(False, "Give the panels of one metric one vertical axis.")
    no_title: bool = option(False, "Leave the title out, as for a caption.")
    style: Text = option("", "A matplotlib style: its name, or an .mplstyle file.")
