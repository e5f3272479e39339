"""The Configure pane: a form derived from the options that the experiments declare."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.events import DescendantFocus
from textual.message import Message
from textual.widgets import Static

from rl_tui.engine.config.config import MOST_SOURCES, SESSION_KEYS, Complaint
from rl_tui.engine.config.fields import Option, options_of
from rl_tui.engine.core import values
from rl_tui.engine.core.options import SECTIONS, Effect
from rl_tui.engine.experiments import EXPERIMENTS
from rl_tui.tui.explore.checking import Checked
from rl_tui.tui.explore.choosing import choose_value
from rl_tui.tui.explore.field import Field
from rl_tui.tui.explore.fold import Fold
from rl_tui.tui.explore.source_bar import SourceBar
from rl_tui.tui.state.app_state import AppState
from rl_tui.tui.state.draft import Draft
from rl_tui.tui.state.form_options import OWN_KEYS, sections
from rl_tui.tui.toolkit.advice import for_the_form
from rl_tui.tui.toolkit.background import flow
from rl_tui.tui.toolkit.text import KEY, clickable, clickable_text, count, rewrite, say, tell
from rl_tui.views.phrases import duration

FOLDED = SECTIONS[-1]


class ConfigurePane(Vertical):
    DEFAULT_CSS = """
    ConfigurePane {
        width: 32;
        VerticalScroll { height: 1fr; scrollbar-gutter: stable; padding-left: 1; }
        .section { color: $secondary; text-style: bold; }
        #hint {
            display: none; height: auto; min-height: 4; max-height: 6; padding: 0 1;
            color: $text-muted; background: $surface;
        }
        #cost { height: auto; max-height: 5; padding: 0 1; background: $panel; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "move(1)", "field", key_display="↑ ↓", priority=True, tooltip="Next field"),
        Binding("up", "move(-1)", "previous", show=False, priority=True),
    ]

    class Changed(Message):
        """The draft was edited."""

    def __init__(self, app_state: AppState) -> None:
        super().__init__(classes="pane")
        self.app_state = app_state
        options = self.draft.options
        self._sections = sections(options)
        self.fields = {
            key: Field(options[key])
            for keys in (["experiment"], *self._sections.values())
            for key in keys
        }
        self._sources, self._fold = SourceBar(), Fold(FOLDED)
        self._checked: Checked | None = None
        self._more_problems: list[Complaint] | None = None
        self._declared_by = ""
        self._last_key = "lam"

    @property
    def draft(self) -> Draft:
        return self.app_state.draft

    def compose(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            yield self.fields["experiment"]
            yield self._sources
            for title, keys in self._sections.items():
                yield self._fold if title == FOLDED else Static(title, classes="section")
                yield from (self.fields[key] for key in keys)
        yield Static(id="hint")
        yield clickable_text("cost")

    def on_mount(self) -> None:
        self.border_title = "Configure"

    def take_focus(self) -> None:
        shown = [field for field in self.fields.values() if field.display]
        wrong = [field for field in shown if field.problem]
        last = [field for field in shown if field.option.name == self._last_key]
        if shown:
            self.screen.set_focus((wrong or last or shown)[0].input)

    def show(self, checked: Checked, more_problems: list[Complaint] | None = None) -> None:
        """Show the fields that apply to a draft that has been checked, and its errors."""
        if checked.table != self.draft.table:
            return
        self._checked, self._more_problems = checked, more_problems
        self._declare()
        problems = checked.problems or more_problems or []
        shown = {key for position in self.draft.in_scope for key in checked.applicable[position]}
        if len(self.draft.in_scope) > 1:
            shown -= set(OWN_KEYS)
        beside, elsewhere = self._sort_problems(problems)
        shown |= set(SESSION_KEYS)
        folded = {key for key in shown & set(self._sections[FOLDED]) if self._may_fold(key)}
        folded -= beside.keys()
        self._fold.show(len(folded))
        for key, field in self.fields.items():
            typing = field.input.has_focus
            field.appear((key in shown and key not in folded) or key in beside)
            field.complain(beside.get(key, ""))
            self._fill(field, keep_text=typing)
        names = [self.draft.given("data", at) or "" for at in range(len(self.draft.sources))]
        if checked.config:
            names = [source.name for source in checked.config.sources]
        self._sources.show(self.draft, names, {problem.source for problem in problems})
        rewrite(self.query_one("#cost", Static), self._cost(checked, problems, elsewhere))

    def _may_fold(self, key: str) -> bool:
        field = self.fields[key]
        if self._fold.is_open or field.input.has_focus:
            return False
        given = {self.draft.given(key, at) for at in self.draft.in_scope}
        return field.option.traits.effect is Effect.DISPLAY or given <= {None, field.option.default}

    def on_fold_flipped(self) -> None:
        self.on_resize()

    def on_resize(self) -> None:
        if self._checked:
            self.show(self._checked, self._more_problems)

    def refill(self) -> None:
        """Show a draft that was changed other than by typing."""
        self._declare()
        for field in self.fields.values():
            self._fill(field)
        self.post_message(self.Changed())

    def _declare(self) -> None:
        name = self.draft.experiment
        if name in EXPERIMENTS and name != self._declared_by:
            self._declared_by = name
            for key, option in options_of(EXPERIMENTS[name].Options).items():
                if option != self.fields[key].option:
                    self.fields[key].declare(option)

    def _fill(self, field: Field, keep_text: bool = False) -> None:
        key, draft, checked = field.option.name, self.draft, self._checked
        current = checked if checked and checked.table == draft.table else None
        texts = self._texts(field.option, current)
        inherited = draft.table.get(key) if draft.scope is not None else None
        placeholder = field.option.default if inherited is None else values.as_text(inherited)
        placeholder = self.draft.options[key].traits.when_empty or placeholder
        if key == "title" and current and current.config:  # a preset's may have lapsed
            texts = {current.config.session.title}
        if len(texts) > 1:
            texts, placeholder = {""}, "differs"
        field.show(None if keep_text else texts.pop(), placeholder)

    def _texts(self, option: Option, checked: Checked | None) -> set[str]:
        """The option's values among the sources in scope that it applies to."""
        key, positions = option.name, self.draft.in_scope
        if checked and key not in SESSION_KEYS:
            positions = [at for at in positions if key in checked.applicable[at]] or positions
        texts = set()
        for position in positions:
            implied = None  # a choice that other keys make, as two-clouds does of class labels
            if option.choices and checked and checked.config:
                implied = values.as_text(getattr(checked.config.sources[position], key, None))
            texts.add(self.draft.given(key, position) or implied or option.default)
        return texts

    def _sort_problems(self, problems: list[Complaint]) -> tuple[dict[str, str], list[str]]:
        """The messages that have a field on show, and the others."""
        beside: dict[str, str] = {}
        elsewhere = []
        for problem in problems:
            key = (problem.field or "").partition(".")[0]
            sharing = {other.source for other in problems if other.field == problem.field}
            where, not_of_all = "", len(sharing) < len(self.draft.sources)
            if problem.source is not None and problem.source != self.draft.scope and not_of_all:
                where = f"source {problem.source + 1}: "
            in_scope = problem.source is None or problem.source in self.draft.in_scope
            if key in self.fields and in_scope and not (where and key in OWN_KEYS):
                beside.setdefault(key, where + problem.message)
            elif key not in beside:
                named = f"{key}: " if key else ""
                elsewhere.append((key, where + named + problem.message))
        return beside, [message for key, message in elsewhere if key not in beside]

    def _cost(self, checked: Checked, problems: list[Complaint], elsewhere: list[str]) -> Content:
        if problems or checked.estimate is None:
            wrong = len({problem.field for problem in problems})
            message = elsewhere[0] if elsewhere else f"{count(wrong, 'field')} to mend"
            return say(self, (f"✗ {for_the_form(message)}", "$error"))
        estimate = checked.estimate
        size = f"{count(estimate.fits, 'fit')}, ≈ {duration(estimate.seconds)}"
        return clickable(say(self, ("▶ Run ", KEY), size), "screen.explore('run')")

    def on_field_edited(self, event: Field.Edited) -> None:
        if event.key == "experiment":
            self.draft.switch_experiment(event.text)
            self.refill()
        else:
            self.draft.set(event.key, event.text)
            self.post_message(self.Changed())

    @flow
    async def on_field_asked(self, event: Field.Asked) -> None:
        field = event.field
        if (
            text := await choose_value(self, self.app_state, field.option, field.input.value)
        ) is not None:
            field.take(text)

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        hint = getattr(event.widget, "HINT", "")
        if field := self.fields.get(event.widget.name or ""):
            self._last_key = field.option.name
            hint = field.option.help.replace("LIST", "List")
            if "LIST" in field.option.help:
                hint += " As a,b,c or from:to:count."
        self.query_one("#hint", Static).update(say(self, for_the_form(hint)))
        self.query_one("#hint").display = True
        self.call_after_refresh((field or event.widget).scroll_visible, animate=False)

    def on_descendant_blur(self) -> None:
        self.query_one("#hint").display = self.screen.focused is None or self.has_focus_within

    def action_move(self, step: int) -> None:
        move = self.screen.focus_next if step > 0 else self.screen.focus_previous
        move("ValueInput, SourceBar, Fold")

    def on_source_bar_chosen(self, event: SourceBar.Chosen) -> None:
        self.draft.scope = event.scope
        if self._checked:
            self.show(self._checked)
        self.refill()

    @flow
    async def add_source(self) -> None:
        if len(self.draft.sources) >= MOST_SOURCES:
            tell(self, f"A session has at most {MOST_SOURCES} sources.", "warning")
        elif data := await choose_value(self, self.app_state, self.fields["data"].option, ""):
            self.draft.add_source(data)
            self.refill()

    def remove_source(self) -> None:
        if self.draft.scope is None:
            tell(self, "First choose which of several sources to remove, in the form.", "warning")
        else:
            self.draft.remove_source()
            self.refill()
