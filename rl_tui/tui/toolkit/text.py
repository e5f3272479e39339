"""Text for widgets. It is never read as markup, and it is spelt in ASCII where the app is."""

from textual.content import Content
from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.style import Style
from textual.widgets import Static

from rl_tui.views.terminal.canvas import Pen

Part = str | tuple[str, str]  # text, or text and its style
MUTED, KEY = "$text-muted", "bold $accent"
STATE_STYLES = {
    "running": "bold $primary",
    "queued": "$secondary",
    "done": "$success",
    "cancelled": "$warning",
    "interrupted": "$warning",
}


def pen_of(node: DOMNode) -> Pen:
    return node.app.pen  # type: ignore[attr-defined]


def say(node: DOMNode, *parts: Part) -> Content:
    pen = pen_of(node)

    def spelt(text: str) -> str:
        return "\n".join(map(pen.spell, text.split("\n")))

    return Content.assemble(
        *(spelt(part) if isinstance(part, str) else (spelt(part[0]), part[1]) for part in parts)
    )


def clickable(content: Content, action: str) -> Content:
    """A widget that shows this runs `action` when it is clicked."""
    return content.stylize(Style.from_meta({"@click": action}))


def clickable_text(id: str | None = None) -> Static:
    """A widget whose clickable parts keep their own colours."""
    widget = Static(id=id)
    widget.auto_links = False
    return widget


def rewrite(widget: Static, content: Content) -> None:
    """Update a widget only if that changes it, since an update lays out the whole screen."""
    if not (isinstance(widget.content, Content) and widget.content.is_same(content)):
        widget.update(content)


def shortened(name: Content, width: int) -> Content:
    """In the middle, since a run's name ends in its time, and a file's in its kind."""
    if name.cell_length <= width:
        return name
    end = name[len(name) - max(width, 0) // 2 :]
    while end.cell_length > max(width, 0) // 2:  # a wide character takes two cells
        end = end[1:]
    return name.truncate(max(width - end.cell_length, 1), ellipsis=True) + end


def tell(node: DOMNode, message: str, severity: SeverityLevel = "information") -> None:
    seconds = 10 if severity == "error" else 4
    node.app.notify(say(node, message).plain, severity=severity, timeout=seconds, markup=False)


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
