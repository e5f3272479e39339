"""Text in a figure: taken literally, measured, and wrapped between its phrases."""

import re

from rl_tui.views.spelling import printable

# A space that stays within a line: beside a sign, as in "λ = 0.1", or in "Fig. 2".
_UNBROKEN = re.compile(r"(?<=[=≤≥<>+−×]) | (?=[=≤≥<>+−×·])|(?<=Fig\.) ")


def literal(text: str, longest: int = 90) -> str:
    lines = (
        line if len(line) <= longest else line[: longest - 1] + "…" for line in text.split("\n")
    )
    return "\n".join(map(printable, lines)).replace("$", r"\$")


def inches(text: str, size: float | str) -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size)
    return (
        float(text_to_path.get_text_width_height_descent(printable(text) or " ", font, False)[0])
        / 72
    )


def wrapped(text: str, room: float, size: float | str) -> str:
    """Lines of at most `room` inches, broken at a dot if that will do, and never in a formula."""
    lines: list[str] = []
    for phrase in printable(text[:400]).split(" · "):
        if lines and inches(f"{lines[-1]} · {phrase}", size) <= room:
            lines[-1] += f" · {phrase}"
            continue
        first, *words = (x.replace("\0", " ") for x in _UNBROKEN.sub("\0", phrase).split(" "))
        lines.append(first)
        for word in words:
            if inches(f"{lines[-1]} {word}", size) <= room:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
    return literal("\n".join(lines), longest=400)
