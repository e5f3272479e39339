"""The dark and the light theme, and the filters on all that the app draws."""

from functools import cache

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import Theme

from rl_tui.views.spelling import to_ascii

DARK = Theme(
    name="dark",
    primary="#5aa9e6",
    secondary="#9580ee",
    accent="#f0a13c",
    success="#3fbf8f",
    warning="#e5b94e",
    error="#f2705c",
    foreground="#d5dae3",
    background="#14171e",
    surface="#1c212b",
    panel="#262d3a",
    variables={
        "text-muted": "#8d96a6",
        "border-blurred": "#394152",
        "block-cursor-background": "#2d5278",
        "block-cursor-foreground": "#f0f3f8",
        "block-cursor-blurred-background": "#262d3a",
    },
)
LIGHT = Theme(
    name="light",
    dark=False,
    primary="#1668b0",
    secondary="#6850c8",
    accent="#b35900",
    success="#0b7d58",
    warning="#8f6400",
    error="#c0301c",
    foreground="#232935",
    background="#fdfdfc",
    surface="#f0f2f5",
    panel="#e1e5ec",
    variables={
        "text-muted": "#646d7c",
        "border-blurred": "#c3c9d4",
        "block-cursor-background": "#c4ddf5",
        "block-cursor-foreground": "#141820",
        "block-cursor-blurred-background": "#e1e5ec",
    },
)

_LOOKALIKES = {
    "─▔▁╸╺": "-", "━═": "=", "│┃║▏▕▐▌▊▎": "|", "█": "#", "░…": ".", "▾": "v", "●": "*",
}  # fmt: skip
_NO_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)])


class Inert(LineFilter):
    """No escape code reaches the terminal, whichever widget was handed a user's text."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            one if one.text.isprintable() else one._replace(text=one.text.translate(_NO_CONTROLS))
            for one in segments
        ]


class Colourless(LineFilter):
    """NO_COLOR: the terminal's own colours, where Textual would paint greys."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, style and _colourless(style), code) for text, style, code in segments]


def _colourless(style: Style) -> Style:
    # A list cannot be styled in reverse, so its highlight is known by its background.
    highlights = {theme.variables["block-cursor-background"] for theme in (DARK, LIGHT)}
    highlighted = style.bgcolor is not None and style.bgcolor.get_truecolor().hex in highlights
    # The meta data say what a click does.
    return style.without_color + Style(reverse=highlighted or None, meta=style.meta or None)


class AsciiOnly(LineFilter):
    """Replace what widgets draw, such as borders, cell for cell."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            each if each.text.isascii() else each._replace(text="".join(map(_plain, each.text)))
            for each in segments
        ]


@cache
def _plain(char: str) -> str:
    if char.isascii():
        return char
    for chars, plain in _LOOKALIKES.items():
        if char in chars:
            return plain
    if "\u2500" <= char <= "\u257f":  # box drawing
        return "+"
    if "\u2580" <= char <= "\u259f":  # blocks
        return " "
    return to_ascii(char).ljust(2)[: cell_len(char)]
