"""The runner: it does the work in a thread, while it beats, listens for a stop and keeps the state.

The work may sit in a library call for minutes; a stop must not wait for that.
"""

import threading
import time
import traceback
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from importlib import metadata

import rl_tui
from rl_tui.engine.config.config import Config
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.results import Result, Results
from rl_tui.engine.data import Callbacks, Case, content_key, why_changed
from rl_tui.engine.planning.plan import Plan
from rl_tui.engine.report.summary import RunSummary
from rl_tui.runs import queueing
from rl_tui.runs.errors import ResultsLostError, RunCancelledError, RunError
from rl_tui.runs.executors.base import ClusterError, WorkerLostError
from rl_tui.runs.storage.claim import BEAT_SECONDS, Claim, ClaimLostError, Progress
from rl_tui.runs.storage.folder import RunFolder
from rl_tui.runs.storage.journal import JournalWriter
from rl_tui.runs.storage.keeper import Keeper
from rl_tui.runs.work import Job, Work

TICK_SECONDS = 0.1
UNWIND_SECONDS = 0.5
# What each is called, its option, and the fact that holds its digests.
OWN_PARTS = (("loss", "loss", "losses"), ("metric", "metrics", "own_metrics"))
RECORDED_PACKAGES = ("numpy", "scipy", "scikit-learn", "cvxpy", "kymatio")


@dataclass(frozen=True)
class Listener:
    progress: Callable[[Progress], None] = lambda progress: None
    notice: Callable[[str], None] = lambda message: None
    started: Callable[[], None] = lambda: None  # the data is sound, and results will be stored
    glanced: Callable[[Result], None] = lambda glance: None  # a probe has a first answer
    answered: Callable[[], None] = lambda: None  # only a probe's trials are left; called often

    @property
    def callbacks(self) -> Callbacks:
        """For work on data outside a run."""
        return Callbacks(map, lambda *counted: self.progress(Progress(*counted)), self.notice)


def supervise(work: Work, body: Callable[[], None], tick: Callable[[], None]) -> None:
    """Run `body` in a thread, calling `tick` meanwhile. Whatever ends it, no worker is left."""
    errors: list[BaseException] = []
    finished = threading.Event()

    def guarded() -> None:
        try:
            body()
        except BaseException as error:
            errors.append(error)
        finally:
            finished.set()

    threading.Thread(target=guarded, daemon=True).start()
    try:
        while not finished.wait(TICK_SECONDS):
            tick()
    finally:
        work.stop()
        finished.wait(UNWIND_SECONDS)
    for error in errors:
        if isinstance(error, ClusterError | WorkerLostError | ClaimLostError | MemoryError):
            raise RunError(str(error) or "out of memory") from error
        raise error


def predict(job: Job, listener: Listener) -> RunSummary:
    """The theory alone, with no run folder."""
    work, results = Work(job, listener.notice), Results()

    def body() -> None:
        plan = work.prepare()
        results.extend(plan.opening_results())
        work.run(plan, results, store=lambda new: None)

    supervise(work, body, tick=lambda: listener.progress(work.progress))
    return RunSummary(job.config, results)


def load_cases(job: Job, listener: Listener) -> list[Case]:
    """Each source's data, downloaded and prepared if need be."""
    work, cases = Work(job, listener.notice), list[Case]()
    supervise(work, lambda: cases.extend(work.load()), lambda: listener.progress(work.progress))
    return cases


class Runner:
    """The one writer of a run folder, for as long as it holds the claim."""

    def __init__(self, run: RunFolder, claim: Claim, job: Job, listener: Listener) -> None:
        self._run, self._claim, self._job, self._listener = run, claim, job, listener
        self._work = Work(job, self._notice, run.log_path)
        self._keeper = Keeper(run, claim, self._notice)
        self._counting = False  # until then, progress counts rows of data rather than fits
        self._last_beat = 0.0

    def execute(self, *, queued: bool = False) -> None:
        """Compute what is missing and store the final state. The caller releases the claim."""
        state, message = "interrupted", ""
        try:
            with queueing.turn(self._tick) if queued else nullcontext():
                self._keeper.check_folder()
                self._run.update(state="running", error="")
                supervise(self._work, self._body, self._tick)
            failed = self._work.progress.failed
            state, message = ("failed", f"{failed} result(s) failed") if failed else ("done", "")
            self._listener.progress(self._work.progress)
        except RunCancelledError:
            state = "cancelled"
            raise
        except ClaimLostError as error:
            raise RunError(str(error)) from error
        except OSError as error:
            state, message = "failed", self._cannot_write(error)
            raise RunError(message) from error
        except Exception as error:
            state, message = "failed", str(error)
            if not isinstance(error, InputError | RunError):
                self._run.log(traceback.format_exc())
            raise
        finally:
            self._finish(state, message)

    def _body(self) -> None:
        plan = self._work.prepare()
        journal = JournalWriter(self._run.results_path)
        stored = journal.stored
        plan.continue_from(stored)
        opening = plan.opening_results()
        results = Results(filter(plan.still_stands, stored))
        fingerprints = self._fingerprints(plan, opening)
        self._keeper.begin(journal, fingerprints=fingerprints, packages=_package_versions())
        self._counting = True
        self._listener.started()
        self._store(
            [each for each in opening if each not in stored.at(each["kind"], each["at"]).values()]
        )
        results.extend(opening)
        self._work.run(plan, results, self._store)

    def _fingerprints(self, plan: Plan, opening: list[Result]) -> dict[str, str]:
        """Of the run's data and own parts. Refuses to go on with any that has changed."""
        known = self._run.manifest().get("fingerprints", {})
        for case in (each.original or each for each in plan.cases):
            name, found = f"{case.source.name}, p = {case.dim}", content_key(case.data)
            # A pool of its own width has one case, whatever that width has become.
            widths = [key for key in known if key.startswith(f"{case.source.name}, p = ")]
            resized = widths and name not in known and "dim" not in case.source.model_fields_set
            if name in known and _only_idle_labels_differ(self._job.config, case, known[name]):
                known[name] = found
            if resized or known.setdefault(name, found) != found:
                why = why_changed(case.source.data, known.get(name, ""), found, case.source.test)
                raise InputError(f"cannot resume {self._run.name}: {why}", "data")
        for facts in (each["details"] for each in opening if each["kind"] == "source"):
            for what, option, key in OWN_PARTS:
                for name, digest in facts.get(key, {}).items():
                    if known.setdefault(f"{what} {name}", digest) != digest:
                        why = f"the {what} {name!r} has been defined anew since the run began"
                        raise InputError(f"cannot resume {self._run.name}: {why}", option)
        return known

    def _store(self, results: list[Result]) -> None:
        self._keeper.store(results)
        for glance in (each for each in results if each["kind"] == "glance"):
            self._listener.glanced(glance)
        for failure in (each for each in results if each["status"] == "failed"):
            trace = failure.get("details", {}).get("traceback", "")
            self._run.log(f"failed at {failure['at']}: {failure.get('note', '')}\n{trace}".strip())

    def _tick(self) -> None:
        if self._work.is_answered:
            self._listener.answered()
        self._listener.progress(self._work.progress)
        # Listing the folder makes an NFS client look again; asking for one file may not.
        if self._run.cancel_path in self._run.path.iterdir():
            raise RunCancelledError(f"{self._run.name} was cancelled")
        if time.monotonic() - self._last_beat > BEAT_SECONDS / 2:
            self._last_beat = time.monotonic()
            self._keeper.patrol()
            with suppress(OSError):  # a full disk is reported when a result meets it
                self._claim.beat(self._work.progress)

    def _notice(self, message: str) -> None:
        self._run.log(message)
        self._listener.notice(message)

    def _finish(self, state: str, message: str) -> None:
        self._work.stop()
        try:
            self._keeper.close(self._job.config)
        except OSError as error:
            message = self._cannot_write(error)
            self._store_state("failed", message)
            if self._keeper.has_lost_results:
                raise ResultsLostError(f"{message}. Finished results may be lost") from error
            raise RunError(message) from error
        self._store_state(state, message)

    def _cannot_write(self, error: OSError) -> str:
        return f"cannot write to {self._run.path}: {error.strerror or error}"

    def _store_state(self, state: str, message: str) -> None:
        self._run.log(f"{state}: {message}" if message else state)
        # A successor owns the state now; and on a full disk the run shows as interrupted.
        with suppress(OSError, ClaimLostError, InputError):
            self._claim.check()
            self._run.cancel_path.unlink(missing_ok=True)
            self._claim.beat(self._work.progress if self._counting else self._claim.inherited)
            self._run.update(state=state, error=message)


def _only_idle_labels_differ(config: Config, case: Case, stored: str) -> bool:
    """A later version may find labels that an earlier one missed, in a run that uses none."""
    samples, _, labels = stored.rpartition("-")
    source = case.source
    unused = (
        config.experiment.name == "curve"
        and source.labels == "random"
        and "mixture" not in source.theory
    )
    return samples == case.data.fingerprint and (not labels or unused)


def _package_versions() -> dict[str, str]:
    versions = {"rl-tui": rl_tui.__version__}
    for package in RECORDED_PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
