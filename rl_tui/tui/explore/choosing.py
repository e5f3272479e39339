"""Choosing a field's value: from a list, as a file of one's own, or among the data's classes."""

from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from rl_tui.engine.config.config import Config
from rl_tui.engine.config.fields import Option
from rl_tui.engine.data import (
    Callbacks,
    DataSpec,
    Folders,
    account_of,
    as_path,
    classes_of,
    is_model,
    is_quick_to_read,
    locate,
)
from rl_tui.engine.experiments.options import FURTHER_FILES
from rl_tui.engine.labels.base import require_classes
from rl_tui.tui.state.app_state import AppState
from rl_tui.tui.state.form_options import A_FILE, choices_of
from rl_tui.tui.toolkit.advice import for_the_form
from rl_tui.tui.toolkit.background import Lane, errand, explain
from rl_tui.tui.toolkit.choose import Choose
from rl_tui.tui.toolkit.paths import AskPath
from rl_tui.tui.toolkit.text import MUTED, say
from rl_tui.views.account import account_lines

FORMS = "Samples, as a table, arrays, embeddings or a folder of images; or a Gaussian model (.npz)."
TYPING_PAUSE = 0.2


class AskData(AskPath):
    """It shows what would be read, as soon as the path is a file's."""

    DEFAULT_CSS = "AskData #account { height: auto; min-height: 9; }"

    def __init__(self, folders: Folders, current: str) -> None:
        super().__init__("Data", FORMS, current)
        self._folders, self._account = folders, Static(id="account")
        self._readings = Lane(self, self._refuse, TYPING_PAUSE)

    def body(self) -> ComposeResult:
        yield from (*super().body(), self._account)

    def on_input_changed(self) -> None:
        self._readings.submit(partial(self._read, self.path.value.strip()), self._show)

    def _read(self, typed: str) -> list[tuple[str, str]]:
        if not (path := as_path(typed)).is_file():
            return []
        if is_model(spec := str(path)):
            return [("model", "a mixture of Gaussians")]
        if not is_quick_to_read(locate(DataSpec(spec), self._folders)):
            return [("large", "so it is read only when it is prepared")]
        lines = account_lines(account_of(DataSpec(spec), self._folders, Callbacks()))
        return [line for line in lines if line[0] not in ("source", "checksum")]

    def _show(self, lines: list[tuple[str, str]]) -> None:
        named = f"{as_path(self.path.value.strip())}: "
        rows = (
            say(self, (f"{heading:<12}", MUTED), for_the_form(text.removeprefix(named)))
            for heading, text in lines
        )
        self._account.update(Content("\n").join(rows))

    def _refuse(self, error: Exception) -> None:
        self._account.update(say(self, (f"✗ {explain(error)}", "$error")))


async def choose_value(
    widget: Widget, app_state: AppState, option: Option, current: str = ""
) -> str | None:
    ask = widget.app.push_screen_wait
    if option.name == "classes":
        return await _choose_classes(widget, *await errand(_classes_in_scope, app_state))
    if option.name in FURTHER_FILES:
        title = "Test file" if option.name == "test" else "Labels"
        return await ask(AskPath(title, option.help, current))
    many, ticked = bool(option.choices and option.choices.many), current.split(",")
    chosen = await ask(Choose(option.label, choices_of(option), [x.strip() for x in ticked], many))
    if chosen == [A_FILE]:
        return (
            await ask(AskData(app_state.places.folders, current if "/" in current else "")) or None
        )
    return None if chosen is None else ",".join(chosen)


def _classes_in_scope(app_state: AppState) -> tuple[Sequence[str], bool]:
    """Their names, and whether they are to be split in two."""
    draft = app_state.draft
    keys = draft.table | draft.sources[draft.in_scope[0]]
    kept = ["data", "label_column", "index_column", "labels_file", "array", "missing", "data_dir"]
    kept += ["group_column", "literal_labels"]
    config = Config(**{key: keys[key] for key in kept if key in keys})
    spec, folders = config.sources[0].data_spec(2), app_state.places_for(config).folders
    require_classes(names := classes_of(spec, folders))
    return names, draft.experiment in ("curve", "margins") and keys.get("labels") != "multiclass"


async def _choose_classes(widget: Widget, names: Sequence[str], split: bool) -> str | None:
    """The text of the option: two sides if `split`, else one list."""

    async def ask(heading: str, among: Sequence[str]) -> list[str]:
        question = Choose(heading, dict.fromkeys(among, ""), many=True)
        return await widget.app.push_screen_wait(question) or []

    def written(chosen: list[str]) -> str:
        # A name that holds a separator, such as T-shirt/top, goes by its position.
        return ",".join(
            str(names.index(name)) if set(name) & set(",/:") else name for name in chosen
        )

    first = await ask("Classes labelled +1" if split else "Classes", names)
    if not (first and split):
        return written(first) or None
    rest = [name for name in names if name not in first]
    second = rest if len(rest) < 2 else await ask("Classes labelled −1", rest)
    return f"{written(first)}/{written(second)}" if second else None
