"""The Explore tab: the form beside its theory, which becomes its run once there is one."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from rl_tui.engine.config.config import Config, Table
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs.launch import create_run, start_preparing
from rl_tui.runs.preview import Preview, Previewer
from rl_tui.runs.refining import Refiner
from rl_tui.runs.storage import Places, RunStatus
from rl_tui.tui.explore.checking import Checked, check_draft, checked_estimate, problems_of
from rl_tui.tui.explore.configure import ConfigurePane
from rl_tui.tui.explore.guide import guide
from rl_tui.tui.explore.session_files import SessionFiles
from rl_tui.tui.plot.captions import run_state
from rl_tui.tui.plot.pane import PlotPane
from rl_tui.tui.plot.standing import Standing
from rl_tui.tui.state.app_state import AppState
from rl_tui.tui.state.monitor import Follower, Monitor
from rl_tui.tui.toolkit.advice import for_the_form
from rl_tui.tui.toolkit.background import Lane, deliver, errand, explain, flow
from rl_tui.tui.toolkit.keys import key, key_of
from rl_tui.tui.toolkit.text import KEY, MUTED, clickable, count, rewrite, say, tell

TYPING_PAUSE = 0.06


@dataclass(frozen=True)
class Shown:
    """A preview, and the newest run of the same config if there is one."""

    checked: Checked
    preview: Preview
    run: RunStatus | None = None
    summary: RunSummary | None = None  # the run's, once it has results


class Explore(Vertical):
    DEFAULT_CSS = """
    Explore > #guide { height: auto; min-height: 2; padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        key("edit", "e", "edit", "Edit the form", "edit"),
        key("leave_form", "escape", "leave_form", "Leave the form for the plot", "plot", "esc"),
        key("run", "r", "run", "Run the simulation", "run"),
        key("run_in_form", "ctrl+r", "run", "Run, also from inside the form", "run", "^r"),
        key("lambda_up", "plus,equals_sign", "step_lambda(1)", "Step λ up", "λ up", "+"),
        key("lambda_down", "minus", "step_lambda(-1)", "Step λ down", shown_as="-"),
        key("prepare", "p", "prepare", "Prepare the data and the slow theories"),
        key("add_source", "a", "add_source", "Add a data source"),
        key("remove_source", "d", "remove_source", "Remove the source being edited"),
        key("shrink", "k", "files('quicken')", "Shrink to a quick version"),
        key("probe", "P", "probe", "Make the session a probe of its data"),
        key("open", "o", "files('open')", "Open a preset or a config file", "open"),
        key("save", "s", "files('save')", "Save the form as TOML", "save"),
        key("command", "c", "files('show_command')", "Show and copy the rl-tui run command"),
        key("undo", "u", "files('undo')", "Undo the last open, load, shrink or probe"),
        key("zoom", "z", "zoom", "Give the plot the whole width, or not", "zoom"),
    ]

    class Edited(Message):
        """The draft, or the file that it belongs to, has changed."""

    def __init__(self, app_state: AppState, monitor: Monitor) -> None:
        super().__init__()
        self.app_state, self._monitor = app_state, monitor
        self.form, self.plot = ConfigurePane(app_state), PlotPane(self._standing)
        self._guide = Static(id="guide")
        self.files = SessionFiles(app_state)
        self.shown: Shown | None = None
        self._checked: Checked | None = None
        self._runs: list[RunStatus] = []
        self._preparing: set[str] = set()
        self._checks = Lane(self, self._failed, TYPING_PAUSE)
        self._previews, self._reads = Lane(self, self._failed), Lane(self, self._failed)
        self._refinements, self._refiner = Lane(self, self._failed), Refiner()
        self._last_whole: RunSummary | None = None  # drawn dimmed while its successor is computed
        self._previewer: tuple[Places, Previewer] | None = None
        self._previewed: Shown | None = None
        self._follower = Follower()
        self._launching = False

    def compose(self) -> ComposeResult:
        yield from (self._guide, Horizontal(self.form, self.plot), self.files)

    def on_plot_pane_painted(self) -> None:
        if self.plot.painting:
            chart = self.plot.painting.sheet.chart
            rewrite(self._guide, guide(self, chart, self._guide.size.width))

    def on_mount(self) -> None:
        self._caption()
        self.form.refill()

    def on_unmount(self) -> None:
        self._refiner.close()

    def take_focus(self) -> None:
        self.screen.set_focus(self.plot)

    def on_session_files_replaced(self) -> None:
        self.shown = self._previewed = self._checked = self._last_whole = None
        self.plot.reset()
        self._guide.update()
        self._caption()
        self.form.refill()

    def on_session_files_saved(self) -> None:
        self.post_message(self.Edited())

    # From a key to the plot: check the draft, preview its theory, then look for its run.

    def on_configure_pane_changed(self) -> None:
        self.post_message(self.Edited())
        draft = self.app_state.draft
        self._checks.submit(partial(self._check, draft.snapshot(), draft.experiment), self._use)

    def _check(self, table: Table, experiment: str) -> Checked:
        checked = check_draft(self.app_state, table, experiment)
        if checked.config:
            self.app_state.remember(checked.config)
        return checked

    def _use(self, checked: Checked) -> None:
        if checked.table != self.app_state.draft.table:
            return
        self._checked = checked
        self.form.show(checked)
        self.refresh_bindings()
        if checked.places and checked.places.runs != self._monitor.store.root:
            self._monitor.look_now(checked.places.runs)
        self._previews.submit(partial(self._preview, checked), self._refine)
        self._caption()

    def _preview(self, checked: Checked) -> Shown | None:
        if checked.config is None or checked.places is None:
            return None
        if self._previewer is None or self._previewer[0] != checked.places:
            self._previewer = (checked.places, Previewer(checked.places))
        preview = self._previewer[1].preview(checked.config, self._previews.is_stale)
        return Shown(checked, preview) if preview else None

    def _refine(self, previewed: Shown) -> None:
        self._follow(previewed)
        self._refinements.submit(partial(self._refine_points, previewed), self._follow)

    def _refine_points(self, first: Shown) -> None:
        checked = first.checked

        def is_stale() -> bool:
            shown = self.shown
            by_its_run = shown is not None and shown.checked is checked and _is_active(shown)
            return self._refinements.is_stale() or self._checked is not checked or by_its_run

        def follow(preview: Preview) -> None:
            if self._checked is checked:
                self._follow(Shown(checked, preview))

        assert checked.places is not None
        for preview in self._refiner.refine(first.preview, checked.places, is_stale):
            deliver(self, follow, preview)

    def _follow(self, previewed: Shown) -> None:
        self._previewed = previewed
        self._reads.submit(partial(self._with_run, previewed, self._runs), self._show)

    def _with_run(self, previewed: Shown, runs: list[RunStatus]) -> Shown:
        theory = previewed.preview.summary
        if (run := self._follower.newest_of(theory.config, runs)) is None:
            return previewed
        shown = self.shown
        if shown and shown.run == run and shown.checked is previewed.checked:
            return shown
        try:
            summary = self._follower.read([run])
        except InputError:
            return previewed  # deleted in the meantime
        for case, facts in summary.facts.items():
            if theory.facts.get(case, facts)["fingerprint"] != facts["fingerprint"]:
                return previewed  # the file has changed since that run
        begun = summary.results.by_kind["fit"] or (summary.facts and not run.active)
        return Shown(previewed.checked, previewed.preview, run, summary if begun else None)

    def _show(self, shown: Shown) -> None:
        if self._previewed is None:
            return
        self.shown = shown
        summary = shown.summary or shown.preview.summary
        growing = bool(shown.preview.pending) and shown.summary is None
        if summary is not self.plot.summary:
            self.plot.show(
                summary if summary.facts else None, self._last_whole if growing else None
            )
        if not growing and summary.facts:
            self._last_whole = summary
        self._caption()

    def _failed(self, error: Exception) -> None:
        self.shown = self._previewed = None
        self.plot.show(None)
        self.plot.caption(say(self, "Plot"))
        self.plot.announce(say(self, (explain(error), "$error")))
        if isinstance(error, InputError) and self._checked:
            self.form.show(self._checked, problems_of(error))

    def runs_changed(self, runs: list[RunStatus]) -> None:
        before, self._runs = self._runs, runs
        were_active = {run.path for run in before if run.active}
        ended = [run for run in runs if not run.active and run.path in were_active]
        ended += [run for run in runs if not run.active and run.name in self._preparing]
        self._preparing -= {run.name for run in ended}
        if self._previewed is None:
            return
        preview = self._previewed.preview
        if ended and (preview.unprepared or preview.postponed or preview.pending):
            self.on_configure_pane_changed()
        if self.display:
            self._follow(self._previewed)

    def _standing(self) -> Standing:
        """How the plot stands to the form as it is now."""
        shown, checked = self.shown, self._checked
        if checked is None or checked.table != self.app_state.draft.table:
            return Standing.BEHIND
        if checked.config is None:
            return Standing.OUT_OF_DATE
        if shown is None or shown.checked is not checked:
            return Standing.BEHIND
        preview = shown.preview
        lacking = not shown.summary and (preview.pending or preview.unprepared or preview.postponed)
        return Standing.PARTIAL if lacking or _is_active(shown) else Standing.CURRENT

    def _caption(self) -> None:
        shown, standing = self.shown, self._standing()
        if standing is Standing.OUT_OF_DATE:
            state = say(self, ("out of date: the form has an error", "$error"))
        elif shown is None or standing is Standing.BEHIND:
            state = say(self, "computing the theory…")
        elif shown.run:
            state = run_state(self, shown.run)
        elif pending := shown.preview.pending:
            quick = pending[0].quick
            left = count(
                sum(len(each.task.points) for each in pending if each.quick == quick), "point"
            )
            form = "quick form first" if quick else f"{pending[0].task.variant} theory"
            state = say(self, (f"{form}: {left} to go…", "$warning"))
        else:
            state = say(self, f"theory alone · {key_of(self, 'run')} simulates")
        name = f" · {shown.run.name}" if shown and shown.run else ""
        self.plot.caption(say(self, "Plot", name), state)
        self.plot.announce(self._banner(shown) if shown else None)

    def _banner(self, shown: Shown) -> Content:
        preview, estimate = shown.preview, shown.checked.estimate
        notices = [*(estimate.notices if estimate else ()), *preview.summary.notices]
        if shown.summary and shown.summary.is_probe:  # its answers have their own cautions
            notices = []
        lines = [say(self, for_the_form(notice)) for notice in notices]
        if shown.run and shown.run.error:
            lines.insert(0, say(self, (shown.run.error, "$error")))
        if preparing := [run for run in self._runs if run.name in self._preparing]:
            lines.insert(0, Content.assemble("Preparing: ", run_state(self, preparing[0])))
        elif (preview.unprepared or preview.postponed) and not (shown.summary or _is_active(shown)):
            absent = any(not case.shape.available for case in estimate.cases) if estimate else False
            lacking = [f"the {kind} theory" for kind in preview.postponed]
            verb = "download and prepare" if absent else "prepare"
            offer = say(self, "Press ", (key_of(self, "prepare"), KEY), f" to {verb} ")
            offer += say(
                self, ", ".join(preview.unprepared + lacking), (" (in the background)", MUTED)
            )
            lines.insert(0, clickable(offer, "screen.explore('prepare')"))
        if shown.checked.has_unused_labels and len(self.app_state.draft.sources) == 1:
            press = f"{key_of(self, 'leave_form')} {key_of(self, 'probe')}"
            offer = say(self, "This file has labels. Press ", (press, KEY), " to probe them.")
            lines.insert(0, clickable(offer, "screen.explore('probe')"))
        return Content("\n").join(lines)

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "leave_form":
            return self.form.has_focus_within
        if action == "edit":
            return not self.form.has_focus_within
        return action != "step_lambda" or self.form.fields["lam"].display

    def action_edit(self) -> None:
        self.form.display = True
        self.form.take_focus()

    def action_leave_form(self) -> None:
        self.take_focus()
        self.form.refill()

    def action_zoom(self) -> None:
        self.take_focus()
        self.form.display = not self.form.display

    def action_step_lambda(self, direction: int) -> None:
        self.app_state.draft.step_lambda(direction, self.form.fields["lam"].option.default)
        self.form.refill()

    def action_add_source(self) -> None:
        self.form.add_source()

    def action_remove_source(self) -> None:
        self.form.remove_source()

    def action_probe(self) -> None:
        self.files.probe()

    def action_files(self, step: str) -> None:
        getattr(self.files, step)()

    @flow
    async def action_run(self) -> None:
        table, shown = self.app_state.draft.snapshot(), self.shown
        if self._launching or (shown and _is_active(shown) and shown.checked.table == table):
            tell(self, "This session is already running.", "warning")
            return
        self._launching = True
        try:
            await errand(self._launch, table)
        finally:
            self._launching = False
        self._monitor.look_now()

    def _launch(self, table: Table) -> None:
        config = Config(**table)
        places = self.app_state.places_for(config)
        # What the form refuses, in case it has not yet caught up with the last key.
        checked_estimate(config, places)
        Previewer(places).preview(config, is_stale=lambda: True)
        create_run(config, places).detach()

    @flow
    async def action_prepare(self) -> None:
        await self.plot.caught_up()
        shown = self.shown
        if self._standing() is Standing.OUT_OF_DATE:
            tell(self, "The form has an error. Mend it first.", "warning")
        elif not (shown and (shown.preview.unprepared or shown.preview.postponed)):
            tell(self, "There is nothing to prepare.")
        elif not self._preparing and shown.checked.config and shown.checked.places:
            run = await errand(start_preparing, shown.checked.config, shown.checked.places)
            self._preparing.add(run.name)
            self._monitor.look_now()


def _is_active(shown: Shown) -> bool:
    return shown.run is not None and shown.run.active
