"""Opening, saving and shrinking the session, making it a probe, and its command line."""

from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from rl_tui.engine.config.config import Config, Table, quickened
from rl_tui.engine.config.file import save_config
from rl_tui.runs.probing import assemble_probe
from rl_tui.runs.runner import Listener
from rl_tui.runs.storage import check_replaceable
from rl_tui.tui.state.app_state import AppState, Origin, read_origin
from rl_tui.tui.state.draft import OF_THE_DATA, Draft
from rl_tui.tui.state.form_options import A_FILE
from rl_tui.tui.toolkit.advice import for_the_form
from rl_tui.tui.toolkit.background import errand, flow
from rl_tui.tui.toolkit.choose import Choose
from rl_tui.tui.toolkit.dialogs import TextPage
from rl_tui.tui.toolkit.keys import key_of
from rl_tui.tui.toolkit.paths import AskPath, ask_where_to_write
from rl_tui.tui.toolkit.text import MUTED, say, tell
from rl_tui.views.command import shell_command

COPIED = (
    "Copied to the clipboard, over SSH too if your terminal allows it (in tmux: set -g"
    " set-clipboard on). Or hold shift and select it."
)


class SessionFiles(Widget):
    """It draws nothing; being a widget lets it ask questions and send messages."""

    DEFAULT_CSS = "SessionFiles { display: none; }"

    class Replaced(Message):
        """The session has a new draft."""

    class Saved(Message):
        pass

    def __init__(self, app_state: AppState) -> None:
        super().__init__()
        self.app_state = app_state
        self._earlier: list[tuple[Origin, Draft]] = []

    def replace(self, origin: Origin, table: Table | None = None) -> None:
        app_state = self.app_state
        self._earlier.append((app_state.origin, app_state.draft))
        app_state.origin, app_state.draft = origin, Draft(origin.table if table is None else table)
        self.post_message(self.Replaced())

    def take(self, origin: Origin) -> None:
        """Another session, in place of this one."""
        self.replace(origin)
        tell(self, f"Opened {origin.name}. {key_of(self, 'undo')} brings back what you had.")

    def undo(self) -> None:
        if self._earlier:
            self.app_state.origin, self.app_state.draft = self._earlier.pop()
            self.post_message(self.Replaced())
        else:
            tell(self, "There is nothing to undo.")

    @flow
    async def open(self, name: str | None = None) -> None:
        if name is None:
            presets = {preset.name: preset.title for preset in self.app_state.presets}
            choices = presets | {A_FILE: "A TOML config of your own."}
            chosen = await self.app.push_screen_wait(
                Choose("Open", choices, [self.app_state.origin.name])
            )
            name = chosen[0] if chosen else None
        if name == A_FILE:
            name = await self.app.push_screen_wait(AskPath("Open", "The path of a TOML config."))
        if name:
            self.take(await errand(read_origin, name))

    @flow
    async def save(self) -> None:
        table, origin = self.app_state.draft.snapshot(), self.app_state.origin
        config = await errand(Config, **table)
        own_file = None if origin.is_preset else origin.path
        suggestion = (
            str(own_file) if own_file else f"{origin.name if origin.is_preset else 'session'}.toml"
        )
        question = AskPath("Save", "`rl-tui run FILE` runs it. Comments are kept.", suggestion)
        if path := await ask_where_to_write(self, question):
            await errand(check_replaceable, path, config, "save_config")
            await errand(save_config, config, path, origin.path)
            self.app_state.origin = Origin(path.name, table, path)
            await errand(self.app_state.remember, config)
            self.post_message(self.Saved())
            tell(self, f"Saved {path}")

    @flow
    async def quicken(self) -> None:
        table = self.app_state.draft.snapshot()
        self.replace(self.app_state.origin, await errand(lambda: quickened(Config(**table)).table))
        tell(self, f"Shrunk to a quick version. {key_of(self, 'undo')} brings back the full size.")

    @flow
    async def probe(self) -> None:
        """Of the source being edited, keep the data and how it is read."""
        draft, folders = self.app_state.draft, self.app_state.start.folders
        given = {key: draft.given(key, draft.in_scope[0]) for key in ("data", "dim", *OF_THE_DATA)}
        kept = {key: text for key, text in given.items() if text}
        tell(self, "Reading the data, to set up its probe…")
        notices: list[str] = []
        config = await errand(assemble_probe, kept | folders, Listener(notice=notices.append))
        table = {key: value for key, value in config.table.items() if key not in folders}
        self.replace(self.app_state.origin, table)
        keys = f"{key_of(self, 'run')} runs it, and {key_of(self, 'undo')} brings back what you had"
        tell(self, " ".join([f"This is now a probe. {keys}.", *map(for_the_form, notices)]))

    @flow
    async def show_command(self) -> None:
        table = self.app_state.draft.snapshot() | self.app_state.start.folders
        command = await errand(lambda: shell_command(Config(**table)))
        self.app.copy_to_clipboard(command)
        text = Static(say(self, "\n", command, "\n\n", (COPIED, MUTED)))
        await self.app.push_screen(TextPage("The same run from a shell", text))
