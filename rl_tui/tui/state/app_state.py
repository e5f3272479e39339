"""The session being edited, and what is remembered of it for the next start."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rl_tui.engine.config.config import Config, Table
from rl_tui.engine.config.file import find_config, load_config, read_table, save_config
from rl_tui.engine.config.presets import preset_tables, presets
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.files import write_atomically
from rl_tui.runs.storage.places import Places
from rl_tui.tui.state import Start
from rl_tui.tui.state.draft import Draft
from rl_tui.tui.state.form_options import OWN_KEYS

FIRST_PRESET = "quickstart"
FOLDERS = ("data_dir", "cache_dir", "runs_dir")
LAST_SESSION, SETTINGS = "session.toml", "app.json"


@dataclass(frozen=True)
class Origin:
    """Where the form's keys came from."""

    name: str
    table: Table
    path: Path | None = None  # the file whose comments a save keeps
    is_preset: bool = False


@dataclass(frozen=True)
class Preset:
    name: str
    title: str


@dataclass
class AppState:
    start: Start
    places: Places
    origin: Origin
    draft: Draft
    presets: list[Preset]
    theme: str = ""
    notice: str = ""  # why the last session was not restored
    _writing: threading.Lock = field(default_factory=threading.Lock)

    @property
    def edited(self) -> bool:
        return self.draft.table != self.origin.table

    def places_for(self, config: Config) -> Places:
        """The folders of the command line; else the config's; else the usual ones."""
        return Places.find(
            *(self.start.folders.get(k) or getattr(config.session, k) for k in FOLDERS)
        )

    def remember(self, config: Config | None = None) -> None:
        """Store the settings, and `config` as the last session. A full disk does not stop us."""
        state, origin = self.places.state, self.origin
        source = origin.name if origin.is_preset else origin.path and str(origin.path)
        with self._writing, suppress(OSError, InputError):
            state.mkdir(parents=True, exist_ok=True)
            settings = _settings(state) | {"theme": self.theme}
            if config is not None:
                save_config(config, state / LAST_SESSION)
                settings["origin"] = source
            write_atomically(state / SETTINGS, json.dumps(settings), durable=False)


def read_origin(name: str) -> Origin:
    """A TOML file or a preset. Its values may be invalid: the form then says which."""
    path = find_config(name).absolute()
    table = read_table(path)
    if table.get("quick"):
        table = load_config(path).table
    is_preset = path in presets().values()
    return Origin(path.stem if is_preset else path.name, table, path, is_preset)


def editable(stored: Config) -> Table:
    """A run's config, with what its sources share lifted to the top as a person would write it."""
    table = stored.resolved()
    del table["version"]
    sources = table.pop("source")
    unnamed = [{k: v for k, v in own.items() if k != "name"} for own in sources]
    with suppress(InputError):
        if Config(**table, source=unnamed).sources == stored.sources:
            sources = unnamed  # made-up names follow the data when it is changed
    first, alone = sources[0], len(sources) == 1
    shared = {
        key: value
        for key, value in first.items()
        if alone or (key not in OWN_KEYS and all(own.get(key) == value for own in sources))
    }
    rest = [{key: value for key, value in own.items() if key not in shared} for own in sources]
    return table | shared | ({} if alone else {"source": rest})


def open_state(start: Start) -> AppState:
    places = Places.find(*map(start.folders.get, FOLDERS))
    settings, last = _settings(places.state), places.state / LAST_SESSION
    origin = read_origin(start.config or FIRST_PRESET)
    table, notice = origin.table, ""
    if not start.config:
        try:
            if last.exists():
                table = read_table(last)
                origin = Origin("last session", table)
        except (InputError, OSError) as error:
            notice = f"The last session could not be restored: {error}"
        if not (origin.is_preset or notice) and settings.get("origin"):
            with suppress(InputError, OSError):
                origin = read_origin(str(settings["origin"]))
    known = [Preset(name, table["title"]) for name, table in preset_tables().items()]
    known.sort(key=lambda preset: preset.name != FIRST_PRESET)
    return AppState(start, places, origin, Draft(table), known, str(settings.get("theme")), notice)


def _settings(state: Path) -> dict[str, Any]:
    try:
        settings = json.loads((state / SETTINGS).read_bytes())
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}
