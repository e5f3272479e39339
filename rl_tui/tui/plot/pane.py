"""The Plot pane: a summary as curves or a table, with its verdicts and a cursor."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from rl_tui.engine.config.config import Config, validated
from rl_tui.engine.config.session import VIEWS
from rl_tui.engine.experiments.base import numbers
from rl_tui.engine.experiments.options import SourceOptions
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs.reopening import reopen_pool
from rl_tui.runs.runner import Listener
from rl_tui.runs.storage import Places
from rl_tui.tui.plot import captions
from rl_tui.tui.plot.answers import AnswersPage
from rl_tui.tui.plot.exporting import AskExport
from rl_tui.tui.plot.painting import Painter, Painting, Sheet, Viewing, nearest
from rl_tui.tui.plot.standing import Standing
from rl_tui.tui.plot.widgets import Banner, ChartView, TableView
from rl_tui.tui.toolkit.background import Lane, errand, explain, flow
from rl_tui.tui.toolkit.choose import Choose
from rl_tui.tui.toolkit.dialogs import TextPage
from rl_tui.tui.toolkit.keys import key
from rl_tui.tui.toolkit.paths import ask_where_to_write
from rl_tui.tui.toolkit.text import clickable_text, pen_of, rewrite, say, tell
from rl_tui.views.decisions import check_decision, export_decision
from rl_tui.views.export import FIGURES, TABLES, export
from rl_tui.views.figure.options import FigureOptions
from rl_tui.views.figure.page import save_figure

OUT_OF_DATE = "The form has an error, so this is the plot of an earlier session."
BANNER_ROWS = 4  # above a chart
GLANCE_SECONDS = 0.05


class PlotPane(Vertical, can_focus=True):
    DEFAULT_CSS = """
    PlotPane {
        width: 1fr;
        #toolbar { height: 1; text-wrap: nowrap; text-overflow: clip; background: $surface; }
        #findings { height: auto; max-height: 2; scrollbar-size-vertical: 0; }
        &.-reading #findings { height: 4; max-height: 4; scrollbar-size-vertical: 1; }
        &.-table ChartView { display: none; }
        &.-table TableView { display: block; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        key("next_metric", "m", "metric(1)", "Next metric"),
        key("previous_metric", "M", "metric(-1)", "Previous metric"),
        key("view", "v", "view", "Next view: curves, residuals, finite size, map"),
        key("log_x", "x", "flip('flip_x')", "Logarithmic or linear x axis"),
        key("log_y", "y", "flip('flip_y')", "Logarithmic or linear y axis"),
        key("table", "t", "flip('table')", "Table or plot"),
        key("hide", "h", "hide", "Hide or show series"),
        key("cursor_right", "right", "cursor(1)", "Move the cursor right", shown_as="→"),
        key("cursor_left", "left", "cursor(-1)", "Move the cursor left", shown_as="←"),
        key("next_panels", "right_square_bracket", "page(1)", "Next panels", shown_as="]"),
        key("previous_panels", "left_square_bracket", "page(-1)", "Previous panels", shown_as="["),
        key("details", "i", "report", "A probe's answers, verdicts, notes and facts"),
        key("export", "w", "export", "Export a figure or the data"),
        Binding("escape", "hide_cursor", show=False, priority=True),
        Binding("down", "scroll_by('down')", show=False),
        Binding("up", "scroll_by('up')", show=False),
        Binding("pagedown", "scroll_by('page_down')", show=False),
        Binding("pageup", "scroll_by('page_up')", show=False),
    ]

    class Painted(Message):
        pass

    def __init__(self, standing: Callable[[], Standing]) -> None:
        super().__init__(classes="pane")
        self._standing = standing
        self.summary: RunSummary | None = None
        self._behind: RunSummary | None = None
        self.viewing = Viewing()
        self._look: dict[str, str] = {}  # of the last figure that was exported
        self.painting: Painting | None = None
        self._lane = Lane(self, self._failed)
        self._painter = Painter(pen_of(self))
        self._chart, self._table = ChartView(), TableView()
        self._toolbar, self._banner = clickable_text("toolbar"), Banner()
        self._notes = clickable_text()
        self._findings = VerticalScroll(self._notes, id="findings", can_focus=False)

    def compose(self) -> ComposeResult:
        yield from (self._toolbar, self._banner, self._chart, self._table, self._findings)

    def show(self, summary: RunSummary | None, behind: RunSummary | None = None) -> None:
        """The theory of `behind` is drawn too, dimmed, but is never exported."""
        self.summary, self._behind = summary, behind
        self._repaint()

    def caption(self, title: Content, subtitle: Content | None = None) -> None:
        self.border_title, self.border_subtitle = title, subtitle

    def announce(self, banner: Content | None) -> None:
        """Lines above the plot, about what it lacks."""
        self._banner.whole = banner or Content()
        self._fit_banner()

    def _fit_banner(self) -> None:
        width, height = self.size
        self._banner.fit(width, BANNER_ROWS if self.summary else height - 1)

    async def caught_up(self) -> None:
        """Wait until the plot has followed the last key, or has failed to."""
        while self.summary is not None and self._standing() is Standing.BEHIND:
            await asyncio.sleep(GLANCE_SECONDS)

    def reset(self) -> None:
        self.viewing = Viewing()
        self.show(None)

    def _change(self, **changes: Any) -> None:
        self.viewing = replace(self.viewing, **changes)
        self._repaint()

    def _repaint(self) -> None:
        self._fit_banner()
        if self.summary is None:
            self.painting = None
            self._chart.show(None)
            for part in (self._toolbar, self._notes):
                part.update()
            self.remove_class("-table", "-reading")
        elif self.size.width:
            size = self._chart.size if self._chart.size.width else self.size
            self._lane.submit(
                partial(self._painter.paint, self.summary, self.viewing, *size, self._behind),
                self._hang,
            )

    def _hang(self, painting: Painting) -> None:
        if self.summary is None:
            return
        self.painting = painting
        self.post_message(self.Painted())
        reading = painting.cursor is not None and not painting.viewing.table
        self.set_class(painting.viewing.table, "-table")
        self.set_class(reading, "-reading")
        self._chart.show(painting.drawing)
        if painting.table:
            self._table.show(painting.table)
        self._toolbar.update(captions.toolbar(self, painting, self.size.width), layout=False)
        if reading:
            rewrite(self._notes, captions.readout(self, painting))
        else:
            roomy = self.screen.has_class("-tall")
            rewrite(self._notes, captions.findings(self, painting.sheet, roomy))

    def _failed(self, error: Exception) -> None:
        self.show(None)
        self.announce(say(self, (f"This cannot be drawn: {explain(error)}", "$error")))

    def on_chart_view_resized(self) -> None:
        self._repaint()

    def on_resize(self) -> None:
        self._repaint()

    def on_show(self) -> None:
        self._repaint()

    def on_chart_view_pointed(self, event: ChartView.Pointed) -> None:
        self._change(cursor=event.x)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Without a cursor to hide, escape belongs to the pane around this one.
        return action != "hide_cursor" or self.viewing.cursor is not None

    def action_hide_cursor(self) -> None:
        self._change(cursor=None)

    def action_flip(self, switch: str) -> None:
        self._change(**{switch: not getattr(self.viewing, switch)})

    def action_view(self) -> None:
        if self.summary is None:
            return
        config, views = self.summary.config, list(VIEWS)
        now = self.viewing.view or config.session.view
        if now != "finite-size" and all(len(each.dim) == 1 for each in config.sources):
            views.remove("finite-size")
        if now != "map" and not any(_sweeps(config, each) > 1 for each in config.sources):
            views.remove("map")
        view = views[(views.index(now) + 1) % len(views)]
        self._change(view=view, cursor=None, flip_y=False, table=False)

    def action_metric(self, step: int) -> None:
        if self.painting:
            names, metric = self.painting.sheet.metrics, self.viewing.metric
            position = names.index(metric) if metric in names else 0
            self._change(metric=names[(position + step) % len(names)])

    def action_page(self, step: int) -> None:
        if self.painting:
            self._change(page=(self.viewing.page + step) % len(self.painting.pages))

    def action_cursor(self, step: int) -> None:
        if self.viewing.table:
            self._table.scroll_relative(x=8 * step, animate=False)
        elif self.painting and self.painting.stops:
            stops = self.painting.stops
            position = 0 if step > 0 else -1
            if self.viewing.cursor is not None:
                position = (stops.index(nearest(stops, self.viewing.cursor)) + step) % len(stops)
            self._change(cursor=stops[position])

    def action_scroll_by(self, amount: str) -> None:
        scrolled = self._table if self.viewing.table else self._findings
        getattr(scrolled, f"scroll_{amount}")(animate=False)

    def action_report(self) -> None:
        sheet, said = self.painting.sheet if self.painting else None, self._banner.whole
        if self._standing() is Standing.OUT_OF_DATE:
            tell(self, OUT_OF_DATE, "warning")
        if not (sheet or said):
            return
        report = captions.report(self, sheet, said) if sheet else said
        if sheet and sheet.answers:
            self.app.push_screen(
                AnswersPage(self, sheet.summary, self._places(sheet.summary), report)
            )
        else:
            self.app.push_screen(TextPage("Verdicts and notes", Static(report)))

    def _places(self, summary: RunSummary) -> Places:
        app: Any = self.app
        places: Places = app.workspace.app_state.places_for(summary.config)
        return places

    @flow
    async def action_hide(self) -> None:
        names = self.painting.sheet.series_names if self.painting else []
        if not names:
            tell(self, "There is only one series here.")
            return
        shown = set(names) - self.viewing.hidden
        question = Choose("Series to show", dict.fromkeys(names, ""), shown, many=True)
        if (chosen := await self.app.push_screen_wait(question)) is not None:
            self._change(hidden=frozenset(names) - set(chosen))

    def _exportable(self) -> RunSummary | None:
        """Where there is none, the user is told why."""
        if self.summary is None:
            tell(self, "There is nothing to export yet.", "warning")
        elif self._standing() is Standing.OUT_OF_DATE:
            tell(self, f"{OUT_OF_DATE} Mend the form to export.", "warning")
            return None
        return self.summary

    @flow
    async def action_export(self) -> None:
        if (summary := self._exportable()) is None:
            return
        stem = summary.folder.name if len(summary.folders) == 1 and summary.folder else "figure"
        question = AskExport(f"{stem}.png", self._look, summary.is_probe)
        if (path := await ask_where_to_write(self, question)) is None:
            return
        await self.caught_up()
        if (summary := self._exportable()) is None:
            return
        raw, chosen, is_partial = False, None, self._standing() is Standing.PARTIAL
        if path.suffix.lower() in TABLES and summary.folders:
            kinds = {"summary": "One row for each point.", "raw": "One for each repetition."}
            if summary.is_probe:
                kinds["suspects"] = (
                    "One for each of the data's rows, the likeliest wrong label first."
                )
            if not (chosen := await self.app.push_screen_wait(Choose("Rows", kinds))):
                return
            raw = chosen == ["raw"]
        if (model := summary.is_probe and path.suffix.lower() == ".npz") or chosen == ["suspects"]:
            tell(self, "Reading the data again…")
            said = await errand(_decide, summary, self._places(summary), path, model)
            tell(self, f"Wrote {path}. {said}")
            return
        await errand(_write, summary, self.viewing, path, raw, dict(self._look))
        if is_partial:
            tell(
                self,
                f"Wrote {path}. It is partial: some results are missing so far.",
                "warning",
            )
        else:
            tell(self, f"Wrote {path}")


def _sweeps(config: Config, source: SourceOptions) -> int:
    lists = (*config.experiment.axes(source).values(), source.dim)
    return sum(len(numbers(each)) > 1 for each in lists)


def _decide(summary: RunSummary, places: Places, path: Path, model: bool) -> str:
    check_decision(path, summary.config, suspects=not model, model=model, others=False)
    return export_decision(reopen_pool(summary, None, Listener(), places), path, model=model)


def _write(
    summary: RunSummary, viewing: Viewing, path: Path, raw: bool, look: dict[str, str]
) -> None:
    if path.suffix.lower() in FIGURES:
        shown = Sheet(summary, viewing.metric, viewing.view).adjusted(viewing)
        save_figure(shown, path, validated(FigureOptions, look))
    else:
        export(summary, path, raw=raw)
