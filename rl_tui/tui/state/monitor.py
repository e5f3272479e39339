"""Watching the folder of runs, whoever started them, and reading their results as they grow."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rl_tui.engine.config.config import SESSION_KEYS, Config, Table
from rl_tui.engine.config.session import SessionOptions
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.options import Effect, traits_of
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs.storage import RunFolder, RunReader, RunStatus, RunStore, combine
from rl_tui.tui.state.run_settings import settings_of

BUSY_SECONDS, IDLE_SECONDS = 0.4, 2.0
# Showing a large run takes time, and the workers need the cores: rest this much longer than that.
REST, LONGEST_REST = 5, 4.0
TEXTS = ("state", "about", "experiment", "created", "error")
RECENT_RUNS = 50  # how far back to look for a run of the form's config


class Monitor:
    """Calls `changed` from its own thread with every run's status, the newest first."""

    def __init__(self, root: Path, changed: Callable[[list[RunStatus]], None]) -> None:
        self.store = RunStore(root)
        self._changed = changed
        self._settled: dict[Path, tuple[int, RunStatus]] = {}
        self._wake = threading.Event()
        self._stopped = False

    def start(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def look_now(self, root: Path | None = None) -> None:
        if root is not None:
            self.store = RunStore(root)
        self._wake.set()

    def _watch(self) -> None:
        last: list[RunStatus] | None = None
        used = time.process_time()
        while not self._stopped:
            self._wake.clear()
            statuses = (self._status(name, run) for name, run in self.store.all().items())
            found = [status for status in statuses if status]
            found.sort(key=lambda status: status.created, reverse=True)
            if found != last:
                last = found
                self._changed(found)
            before, used = used, time.process_time()
            rest = min(max(BUSY_SECONDS, REST * (used - before)), LONGEST_REST)
            self._wake.wait(rest if any(each.active for each in found) else IDLE_SECONDS)

    def _status(self, name: str, run: RunFolder) -> RunStatus | None:
        """A run that has ended is read again only when its manifest changes."""
        try:
            written = (run.path / "manifest.json").stat().st_mtime_ns
            stamp, status = self._settled.get(run.path, (None, None))
            if status is None or stamp != written or status.active:
                status = run.status()
                # A manifest that was edited by hand may hold anything.
                texts: dict[str, Any] = {key: str(getattr(status, key)) for key in TEXTS}
                status = replace(status, **texts, settings=settings_of(run))
                self._settled[run.path] = (written, status)
        except OSError:
            return None  # deleted under our eyes
        return status if status.name == name else replace(status, name=name)


class Follower:
    """Reads only what is new of the runs last asked for. Use it from one thread at a time."""

    def __init__(self) -> None:
        self._readers: dict[tuple[Path, str], RunReader] = {}
        self._configs: dict[tuple[Path, int], Table] = {}

    def read(self, runs: Iterable[RunStatus]) -> RunSummary:
        # A folder may be deleted and used again, so a run is known by its birth too.
        self._readers = {
            key: self._readers.get(key) or RunReader(RunFolder(key[0]))
            for key in ((run.path, run.created) for run in runs)
        }
        return combine([reader.summary() for reader in self._readers.values()])

    def newest_of(self, config: Config, runs: Sequence[RunStatus]) -> RunStatus | None:
        wanted = _essence(config)
        for run in runs[:RECENT_RUNS]:
            with suppress(InputError, OSError):
                key = (run.path, (run.path / "config.toml").stat().st_mtime_ns)
                if key not in self._configs:
                    self._configs[key] = _essence(RunFolder(run.path).config())
                if self._configs[key] == wanted:
                    return run
        return None


def _essence(config: Config) -> Table:
    """A config without the keys that only say how it runs."""
    idle = [
        key for key in SESSION_KEYS if traits_of(SessionOptions, key).effect is Effect.EXECUTION
    ]
    return {key: value for key, value in config.resolved().items() if key not in idle}
