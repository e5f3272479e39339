"""Where data, caches, runs and the app's state are kept."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from rl_tui.engine.config.session import SessionOptions
from rl_tui.engine.data import Folders

APP = "rl-tui"


@dataclass(frozen=True)
class Places:
    data: Path
    cache: Path
    runs: Path
    state: Path

    @classmethod
    def find(
        cls, data: Path | None = None, cache: Path | None = None, runs: Path | None = None
    ) -> "Places":
        """The folders given; else those of RL_TUI_DATA and its kin; else the platform's."""
        home = platformdirs.user_data_path(APP)
        return cls(
            data=_first(data, "RL_TUI_DATA", home / "data"),
            cache=_first(cache, "RL_TUI_CACHE", platformdirs.user_cache_path(APP)),
            runs=_first(runs, "RL_TUI_RUNS", home / "runs"),
            state=_first(None, "RL_TUI_STATE", platformdirs.user_state_path(APP)),
        )

    @classmethod
    def of(cls, session: SessionOptions) -> "Places":
        return cls.find(session.data_dir, session.cache_dir, session.runs_dir)

    @property
    def folders(self) -> Folders:
        return Folders(data=self.data, cache=self.cache)


def _first(given: Path | None, variable: str, default: Path) -> Path:
    return Path(given or os.environ.get(variable) or default).expanduser().absolute()
