"""Starting a run: check it, claim its folder, then execute it here or in a detached process."""

import importlib.util
import os
import pickle
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rl_tui.engine.config.config import Config, Table, override
from rl_tui.engine.config.wording import words_of
from rl_tui.engine.core import values
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.files import trying_to
from rl_tui.engine.data import as_path, is_path
from rl_tui.engine.experiments.options import TEST_FILES
from rl_tui.engine.planning.estimate import estimate
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs import queueing
from rl_tui.runs.executors.base import child_environment, python_command
from rl_tui.runs.runner import Listener, Runner, predict
from rl_tui.runs.storage.claim import Claim, Progress
from rl_tui.runs.storage.compatibility import check_same, extended
from rl_tui.runs.storage.folder import OUR_FILES, RunFolder
from rl_tui.runs.storage.journal import JournalReader
from rl_tui.runs.storage.places import Places
from rl_tui.runs.storage.reading import RunReader
from rl_tui.runs.storage.store import RunStore
from rl_tui.runs.work import Job


@dataclass(frozen=True)
class _Before:
    """A stored run as it was when we claimed it."""

    state: str
    config: Config

    @classmethod
    def of(cls, run: RunFolder) -> "_Before":
        state = run.manifest().get("state")
        return cls(
            state if state in ("done", "failed", "cancelled") else "interrupted", run.config()
        )


@dataclass(frozen=True)
class PendingRun:
    """A claimed run. Call `execute` or `detach`, once."""

    run: RunFolder
    claim: Claim
    job: Job
    notices: list[str]
    before: _Before | None  # None for a new run
    made_folder: bool = False

    def execute(self, listener: Listener | None = None) -> RunSummary:
        try:
            Runner(self.run, self.claim, self.job, listener or Listener()).execute()
        except InputError:
            self._undo()
            raise
        finally:
            self.claim.release()
        return RunReader(self.run).summary()

    def detach(self) -> None:
        """Hand the claim to a runner of its own, which waits its turn on this host."""
        try:
            with trying_to("write to", self.run.path), self.run.log_path.open("ab") as log:
                self.run.update(state="queued", error="")
                child = subprocess.Popen(
                    python_command("rl_tui.runs.detached"),
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    env=child_environment(),
                    start_new_session=True,
                )
                assert child.stdin is not None
                with child.stdin:
                    # The child starts only once it has read this, so it never beats before we do.
                    self.claim.beat(Progress("queued"), child.pid)
                    queueing.take_ticket(child.pid)
                    pickle.dump(self, child.stdin)
        except InputError:
            self._undo()
            self.claim.release()
            raise
        threading.Thread(target=child.wait, daemon=True).start()

    def _undo(self) -> None:
        """Bad input leaves no half-made run, and leaves a stored one as it was."""
        with suppress(OSError, InputError):
            if self.before is not None:
                self.run.store_config(self.before.config)
                self.run.update(state=self.before.state)
            elif not _holds_results(self.run):
                RunStore(self.job.places.runs).unregister(self.run)
                self.run.remove_own_files()
                if self.made_folder:
                    self.run.path.rmdir()


def make_job(config: Config, places: Places, *, simulated: bool = True) -> tuple[Job, list[str]]:
    """The job and what to tell the user of it. Raises InputError for one that cannot run here."""
    if config.session.cluster:
        check_cluster_extra()
    found = estimate(config, places.folders, simulated=simulated)
    return Job(config, places, found.workers, simulated), found.notices


def predict_alone(config: Config, listener: Listener) -> RunSummary:
    """The theory, with no run folder."""
    job, _ = make_job(config, Places.of(config.session), simulated=False)
    return predict(job, listener)


def idle_notices(config: Config, flags: dict[str, Any]) -> list[str]:
    given = [key.replace("-", "_") for key, value in flags.items() if value is not None]
    idle = [key for key in config.without_effect(given) if values.as_text(flags.get(key)) != "none"]
    return [f"{key} has no effect: it applies to none of the sources" for key in idle]


def check_cluster_extra() -> None:
    if not all(map(importlib.util.find_spec, ("distributed", "dask_jobqueue"))):
        raise InputError('needs the cluster extra: pip install ".[cluster]" in a clone', "cluster")


def check_can_start(config: Config) -> None:
    """Raise InputError for a missing extra, or an `out` that is taken. It writes nothing."""
    if config.session.cluster:
        check_cluster_extra()
    if out := config.session.out:
        run = RunFolder(out.expanduser().resolve())
        if not run.exists():
            _check_free(run.path)
        elif not _is_false_start(run):
            check_same(run.config(), config, str(out))


def create_run(config: Config, places: Places, *, simulated: bool = True) -> PendingRun:
    """A new run; or, if the config's `out` already holds this config, that run resumed."""
    job, notices = make_job(config, places, simulated=simulated)
    store, out = RunStore(places.runs), config.session.out
    with trying_to("write to", out or places.runs):
        path = store.new_folder(config) if out is None else out.expanduser().resolve()
        made_folder = out is None or not path.exists()
        run = RunFolder(path.resolve())
        if not run.exists():
            _check_free(path)
            path.mkdir(parents=True, exist_ok=True)
        elif run.manifest().get("simulated", True) != simulated:
            raise InputError(f"{path} holds a run of the theory alone", "out")
        with _claimed(run) as claim:
            if run.exists() and not _is_false_start(run):
                check_same(run.config(), config, str(out))
                job = replace(job, config=extended(run.config(), config, run.name))
                return _pending(run, claim, job, notices, _Before.of(run))
            if run.exists():
                run.results_path.unlink(missing_ok=True)
                run.update(fingerprints={})
            words = (
                ", ".join(filter(None, words_of(config.experiment, x))) for x in config.sources
            )
            about = config.session.title or "; ".join(dict.fromkeys(words))
            run.update(about=about, experiment=config.experiment.name, simulated=simulated)
            return replace(_pending(run, claim, job, notices, None), made_folder=made_folder)


def reopen_run(run: RunFolder, places: Places, **flags: Any) -> PendingRun:
    """A stored run, to be finished. Flags may add repetitions and points, or change how it runs."""
    manifest = run.manifest()
    with trying_to("write to", run.path), _claimed(run) as claim:
        stored = run.config()
        asked = amended(stored, flags)
        config = extended(stored, asked, run.name)
        places = with_stored_data_folder(places, manifest, flags)
        job, notices = make_job(config, places, simulated=manifest.get("simulated", True))
        notices += idle_notices(asked, flags)
        return _pending(run, claim, job, notices, _Before.of(run))


def start_preparing(config: Config, places: Places) -> RunFolder:
    """Download and prepare the data, and compute slow theories, in a detached run."""
    title = "prepare " + ", ".join(source.name for source in config.sources)
    table = {key: value for key, value in config.table.items() if key not in ("out", "shard")}
    pending = create_run(Config(**table | {"title": title}), places, simulated=False)
    pending.detach()
    return pending.run


def amended(stored: Config, flags: dict[str, Any]) -> Config:
    """As `override`, but `data` and `test` name the sources' files anew, and keep the rest."""
    table, given = stored.resolved(), dict(flags)
    for key in TEST_FILES:
        if given.get(key) and (holders := [own for own in table["source"] if own.get(key)]):
            _name_anew(holders, key, str(given.pop(key)))
    for named in (table["source"], [own for own in table["source"] if is_path(own["data"])]):
        if named and len(given.get("data", ())) == len(named):
            for own, data in zip(named, given.pop("data"), strict=True):
                if own.get("test") == own["data"]:  # one archive holds both
                    own["test"] = data
                own["data"] = data
    for own in (each for each in table["source"] if each.get("test")):
        if not as_path(str(own["test"])).exists():
            problem = f"there is no file or folder {own['test']}"
            raise InputError(f"{problem}. If it has moved, name it again with --test.", "test")
    return Config(**override(table, given))


def _name_anew(sources: list[Table], key: str, path: str) -> None:
    """Among several different files, it stands for that of the same name, or one that is gone."""
    alike = [own for own in sources if Path(own[key]).name == Path(path).name]
    gone = [own for own in alike or sources if not Path(own[key]).exists()]
    for own in gone or alike or sources:
        own[key] = path


def _pending(
    run: RunFolder, claim: Claim, job: Job, notices: list[str], before: _Before | None
) -> PendingRun:
    run.store_config(job.config)
    run.cancel_path.unlink(missing_ok=True)
    run.update(state="running", data_dir=str(job.places.data))
    RunStore(job.places.runs).register(run)
    for message in ("resumed" if before else "created", *notices):
        run.log(message)
    return PendingRun(run, claim, job, notices, before)


def _is_false_start(run: RunFolder) -> bool:
    """Whether it failed on its input or was killed while being made, and so may be replaced."""
    aborted = run.manifest().get("state") == "failed" or not run.config_path.exists()
    return aborted and not _holds_results(run)


def _holds_results(run: RunFolder) -> bool:
    """Whether anything was computed, beyond what is known before the first task."""
    stored = JournalReader(run.results_path).read_new()
    return any(each["kind"] != "source" and each["status"] != "skipped" for each in stored)


def with_stored_data_folder(
    places: Places, manifest: dict[str, Any], flags: dict[str, Any]
) -> Places:
    """Unless told otherwise, look for the data where the run found it."""
    told = flags.get("data_dir") or os.environ.get("RL_TUI_DATA")
    used = Path(manifest.get("data_dir", places.data))
    return places if told or not used.is_dir() else replace(places, data=used)


def _check_free(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, not a folder", "out")
    # Other files may lie there, such as a scheduler's output; ours must overwrite none.
    taken = [name for name in OUR_FILES if os.path.lexists(path / name)]
    runners = path / "runners"
    if runners.exists() and not all(
        each.name.endswith((".json", ".tmp")) for each in runners.iterdir()
    ):
        taken.append("runners")
    if taken:
        raise InputError(f"{path} is no run folder, and already holds {taken[0]}", "out")


@contextmanager
def _claimed(run: RunFolder) -> Iterator[Claim]:
    claim = Claim.take(run.path)
    try:
        yield claim
    except BaseException:
        claim.release()
        raise
