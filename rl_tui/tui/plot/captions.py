"""The words around a plot: its toolbar, its verdicts, the values at the cursor, a run's state."""

from functools import partial

from rich.text import Text
from textual.content import Content
from textual.dom import DOMNode
from textual.widget import Widget

from rl_tui.engine.core import quantities
from rl_tui.engine.report.verdict import AGREES, DEVIATES
from rl_tui.runs.storage import RunStatus
from rl_tui.tui.plot.painting import Painting, Sheet
from rl_tui.tui.toolkit.advice import for_the_form
from rl_tui.tui.toolkit.keys import key_of
from rl_tui.tui.toolkit.text import KEY, MUTED, STATE_STYLES, Part, clickable, count, pen_of, say
from rl_tui.views.phrases import counts

VERDICTS = {AGREES: ("✓", "$success"), DEVIATES: ("✗", "bold $error")}
VERBS = {AGREES: ("agrees", "agree"), DEVIATES: ("deviates", "deviate")}
UNDECIDED = ("?", "$warning")
LISTED_VERDICTS = 6
MOST_READINGS = 200


def toolbar(node: DOMNode, painting: Painting, width: int) -> Content:
    """The state of each of the plot's keys, as far as there is room."""
    viewing, sheet, key = painting.viewing, painting.sheet, partial(key_of, node)
    panels = sheet.adjusted(viewing).curves
    page, total = painting.pages[painting.page], len(sheet.chart.panels)
    span = str(page.stop) if len(page) == 1 else f"{page.start + 1}-{page.stop}"
    hidden = len(viewing.hidden & set(sheet.series_names))
    tools = [
        (
            f"{key('previous_panels')} {key('next_panels')}",
            f"{span}/{total}",
            "page(1)",
            total > 1 and not viewing.table,
        ),
        (key("next_metric"), quantities.label(sheet.metric or sheet.metrics[0]), "metric(1)", True),
        (key("hide"), f"{hidden} hidden", "hide", hidden),
        (key("view"), sheet.view, "view", not viewing.table),
        (key("table"), "plot" if viewing.table else "table", "flip('table')", True),
    ]
    if panels and not viewing.table:
        tools += [
            (key("log_x"), "log" if panels[0].log_x else "linear", "flip('flip_x')", True),
            (key("log_y"), "log" if panels[0].log_y else "linear", "flip('flip_y')", True),
            (f"{key('cursor_left')} {key('cursor_right')}", "cursor", "cursor(1)", True),
            (key("hide"), "hide", "hide", len(sheet.series_names) > 1 and not hidden),
        ]

    def drawn(letter: str, state: str, action: str) -> Content:
        return clickable(say(node, (letter, KEY), f" {state}"), f"screen.plot({action!r})")

    line, export = Content(""), drawn(key("export"), "export", "export")
    for letter, state, action, applies in tools:
        tool = drawn(letter, state, action) + "  "
        if applies and line.cell_length + tool.cell_length + export.cell_length <= width:
            line += tool
    return line + export


def readout(node: DOMNode, painting: Painting) -> Content:
    pen, shown = pen_of(node), painting.readings[:MOST_READINGS]
    names = [pen.spell(" · ".join(filter(None, (each.panel, each.series.label)))) for each in shown]
    width = max(map(len, names), default=0)
    parts: list[Part] = [
        (f"{painting.axis} = {painting.cursor:.6g}", "bold"),
        ("  esc hides the cursor", MUTED),
    ]
    for each, name in zip(shown, names, strict=True):
        style, variant = each.series.style, each.series.variant
        marker = (f"\n{pen.marker(style, variant)} ", pen.colour(style))
        parts += [marker, (name.ljust(width + 2 if width else 0), MUTED), each.values]
    return say(node, *parts)


def findings(node: Widget, sheet: Sheet, roomy: bool) -> Content:
    """Each curve's verdict if there is room for them, and else how many there are of each kind."""
    if sheet.glance:
        lines = (say(node, line.plain) for line in sheet.glance)
        width = node.size.width - 1  # a scrollbar may take a column
        return Content("\n").join(x.truncate(width, ellipsis=True) for x in lines)
    details = key_of(node, "details")
    more = say(node, (details, KEY), (" answers" if sheet.answers else " details", MUTED))
    if roomy and not sheet.answers and 0 < len(sheet.verdicts) <= LISTED_VERDICTS:
        return Content("\n").join(_verdicts(node, sheet.verdicts))
    parts = []
    for verdict, number in sorted(sheet.tally.items()):
        sign, style = VERDICTS.get(verdict, UNDECIDED)
        one, several = VERBS.get(verdict, ("undecided", "undecided"))
        words = one if number == 1 else several
        parts.append(say(node, (f"{sign} {number} {words}", style)))
    if sheet.notes:
        parts.append(say(node, (count(len(sheet.notes), "note"), "$warning")))
    if not parts and sheet.data:
        more = say(node, (details, KEY), (f" {sheet.data[0]}", MUTED))
        more = more.truncate(node.size.width, ellipsis=True)
    tally = Content("  ").join([*parts, clickable(more, "screen.plot('report')")])
    if sheet.answers:
        cautions = sum(line.plain.startswith("caution") for line in sheet.answers)
        warning = say(node, (f"{count(cautions, 'caution')}  " if cautions else "", "$warning"))
        headline = say(node, sheet.answers[0].plain).truncate(node.size.width, ellipsis=True)
        return Content("\n").join([headline, warning + clickable(more, "screen.plot('report')")])
    if not roomy:
        return tally
    deviant = [line for line in sheet.verdicts if _word(line) == DEVIATES]
    return Content("\n").join([tally, *_verdicts(node, deviant[:LISTED_VERDICTS])])


def report(node: DOMNode, sheet: Sheet, banner: Content) -> Content:
    none_yet = say(
        node, ("None: they need a simulation beside a theory that it should equal.", MUTED)
    )
    notes = [say(node, for_the_form(note)) for note in sheet.notes]
    sections = {
        "Notices": [line for line in banner.split() if line and line not in notes],
        "So far": [say(node, line.plain) for line in sheet.glance],
        "Verdicts": _verdicts(node, sheet.verdicts) or [none_yet],
        "Notes": notes,
        "Data": [say(node, line) for line in sheet.data],
    }
    return Content("\n\n").join(
        Content("\n").join([say(node, (title, "bold $secondary")), *lines])
        for title, lines in sections.items()
        if lines
    )


def run_state(node: DOMNode, run: RunStatus) -> Content:
    detail = f" {counts(run.progress)}" if run.progress.total or run.state == "running" else ""
    return say(node, (run.state, STATE_STYLES.get(run.state, "$error")), detail)


def _verdicts(node: DOMNode, lines: list[Text]) -> list[Content]:
    signed = ((line, *VERDICTS.get(_word(line), UNDECIDED)) for line in lines)
    return [say(node, (f"{sign} ", style), *_restyled(line, style)) for line, sign, style in signed]


def _word(line: Text) -> str:
    """The verdict itself, which is the first styled part of its line."""
    return "".join(line.plain[span.start : span.end] for span in line.spans[:1])


def _restyled(line: Text, style: str) -> list[Part]:
    """A verdict in the theme's colours: its word takes `style`, and its cause is muted."""
    edges = sorted({edge for span in line.spans for edge in (span.start, span.end)})
    return [
        (for_the_form(part.plain), MUTED if part.spans[0].style == "dim" else style)
        if part.spans
        else for_the_form(part.plain)
        for part in line.divide(edges)
    ]
