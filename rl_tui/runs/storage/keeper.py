"""Keeps a live run's results stored, whatever editors and sync tools do to its files."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rl_tui.engine.config.config import Config
from rl_tui.engine.core.results import Result
from rl_tui.runs.errors import ResultsLostError
from rl_tui.runs.storage.claim import Claim, ClaimLostError
from rl_tui.runs.storage.folder import RunFolder
from rl_tui.runs.storage.journal import JournalWriter


class Keeper:
    """The runner's two threads write through it. After `close`, it writes no more."""

    def __init__(self, run: RunFolder, claim: Claim, notice: Callable[[str], None]) -> None:
        self._run, self._claim, self._notice = run, claim, notice
        self._created = run.created()
        self._journal: JournalWriter | None = None
        self._writing = threading.Lock()
        self._closed = False

    @property
    def has_lost_results(self) -> bool:
        return self._journal is not None and self._journal.has_lost_results

    def begin(self, journal: JournalWriter, **manifest: Any) -> None:
        """Take charge of the journal, and add these entries to the manifest."""
        with self._writing:
            if not self._closed:
                self._check_ownership()
                self._run.update(**manifest)
                self._journal = journal

    def store(self, results: list[Result]) -> None:
        with self._writing:
            if self._closed or not results:
                return
            assert self._journal
            self._claim.check()
            if not self._journal.is_in_place():
                self._restore(self._journal)
            self._journal.append(results)

    def patrol(self) -> None:
        """Restore the journal now: the next result may be hours away, and a kill come first."""
        self.check_folder()
        if self._journal and self._writing.acquire(blocking=False):
            try:
                if not self._journal.is_in_place():
                    self._restore(self._journal)
            finally:
                self._writing.release()

    def close(self, config: Config) -> None:
        """Read the results back, since done must mean stored."""
        with self._writing:
            self._closed = True
        try:
            with suppress(ClaimLostError):  # the files are a successor's now
                self._check_ownership()
                if self._journal:
                    self._restore(self._journal)
                if not self._run.config_path.exists():
                    self._run.store_config(config)
        finally:
            if self._journal:
                self._journal.close()

    def check_folder(self) -> None:
        """Raise if the folder is gone, or has passed to another run."""
        created = self._run.created()
        if created is None:
            # With its config there, only the manifest is missing, and the next update writes one.
            is_ours = self._run.config_path.exists()
        else:
            is_ours = self._created in (created, None)
        if not is_ours:
            self._claim.forget()
            raise ResultsLostError(
                f"{self._run.path} was deleted or moved during the run, and its results with it"
            )
        self._created = created

    def _check_ownership(self) -> None:
        self.check_folder()
        self._claim.check()

    def _restore(self, journal: JournalWriter) -> None:
        self._check_ownership()
        if count := journal.restore():
            self._notice(
                f"{self._run.results_path} was changed from outside;"
                f" the {count:,} result(s) that it lacked are stored again"
            )
