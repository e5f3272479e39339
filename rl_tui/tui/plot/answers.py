"""A probe's answers as a page of their own, with its suspect rows."""

from functools import partial

from textual.content import Content
from textual.dom import DOMNode
from textual.widgets import Static

from rl_tui.engine.probe.answers import Probe
from rl_tui.engine.probe.whole_pool import Suspects
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs.reopening import reopen_pool
from rl_tui.runs.runner import Listener
from rl_tui.runs.storage import Places
from rl_tui.tui.toolkit.advice import for_the_form
from rl_tui.tui.toolkit.background import Lane, explain
from rl_tui.tui.toolkit.dialogs import TextPage
from rl_tui.tui.toolkit.keys import key_of
from rl_tui.tui.toolkit.text import MUTED, say
from rl_tui.views.decisions import count_in_words, suspect_lines
from rl_tui.views.probe import sections

SHOWN_SUSPECTS = 10
TITLE = "bold $secondary"


class AnswersPage(TextPage):
    """`rest` follows the answers. The suspects come once the data has been read again."""

    def __init__(self, node: DOMNode, summary: RunSummary, places: Places, rest: Content) -> None:
        self._suspects = Static(_section(node, "Suspect labels", [say(node, ("Looking…", MUTED))]))
        parts = [
            Static(_section(node, title, [_styled(node, line.plain) for line in lines]))
            for title, lines in sections(Probe.of(summary, None)).items()
            if lines
        ]
        super().__init__("Answers", *parts[:-1], self._suspects, *parts[-1:], Static(rest))
        self._find = partial(_suspects_of, summary, places)
        self._export = key_of(node, "export")

    def on_mount(self) -> None:
        Lane(self, self._refuse).submit(self._find, self._show)

    def _show(self, found: tuple[list[str], Suspects]) -> None:
        notices, suspects = found
        shown = suspect_lines(suspects.rows[:SHOWN_SUSPECTS]) if suspects.count else []
        lines = [say(self, for_the_form(x)) for x in (*notices, count_in_words(suspects))]
        lines += [say(self, line) for line in shown]
        lines.append(
            say(self, (f"In the plot, {self._export} exports them all, or the model.", MUTED))
        )
        self._suspects.update(_section(self, "Suspect labels", lines))

    def _refuse(self, error: Exception) -> None:
        self._suspects.update(
            _section(self, "Suspect labels", [say(self, (explain(error), MUTED))])
        )


def _suspects_of(summary: RunSummary, places: Places) -> tuple[list[str], Suspects]:
    notices: list[str] = []
    return notices, reopen_pool(summary, None, Listener(notice=notices.append), places).suspects()


def _section(node: DOMNode, title: str, lines: list[Content]) -> Content:
    return Content("\n").join([say(node, (title, TITLE)), *lines, Content()])


def _styled(node: DOMNode, line: str) -> Content:
    """A command to run is for a shell, so its flags stay flags."""
    heading, colon, text = line.partition(": ")
    advice, run, command = text.partition(" Run: ")
    style = "bold $warning" if heading.startswith("caution") else "bold"
    return say(node, (heading + colon, style), for_the_form(advice) + run + command)
