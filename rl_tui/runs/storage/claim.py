"""A runner's claim on a run folder, which is also its heartbeat.

Claims are numbered files, created exclusively, and the highest number holds the run. That needs no
file lock, so it works on NFS; and a runner that was taken for dead sees that it has a successor.
"""

import json
import os
import socket
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from functools import cache
from pathlib import Path

import psutil

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.files import write_atomically

BEAT_SECONDS = 1.0
# Generous, since NFS clients cache a file's times for some seconds.
STALE_SECONDS = 30.0


@dataclass(frozen=True)
class Progress:
    stage: str = "starting"  # what is counted: "fits", or a step of preparing data
    done: int = 0
    total: int = 0
    failed: int = 0
    rate: float | None = None  # a second
    seconds_left: float | None = None
    activities: list[str] = field(default_factory=list)  # what each busy worker is on


@dataclass(frozen=True)
class Heartbeat:
    host: str
    alive: bool
    progress: Progress


class ClaimLostError(RuntimeError):
    """Another runner has taken the run over."""


class Claim:
    def __init__(self, run: Path, number: int) -> None:
        self.inherited = _read(_claim_path(run, number - 1)).progress  # the last runner's
        self._path = _claim_path(run, number)
        self._successor = _claim_path(run, number + 1)
        self._held = True

    @classmethod
    def take(cls, run: Path) -> "Claim":
        """Claim the run, or raise InputError if a live runner holds it."""
        (run / "runners").mkdir(exist_ok=True)
        latest = _latest(run)
        if latest and (host := _holder(_claim_path(run, latest))):
            raise InputError(f"{run} is being written by a runner on {host}; watch or cancel it")
        claim = cls(run, latest + 1)
        try:
            claim._path.touch(exist_ok=False)
        except FileExistsError:
            raise InputError(f"another runner has just started on {run}") from None
        try:
            claim.beat(claim.inherited)
        except OSError:
            claim.release()
            raise
        return claim

    def beat(self, progress: Progress, pid: int | None = None) -> None:
        """Show that the runner, this process or `pid`, lives."""
        owner = {
            "host": socket.gethostname(),
            "machine": _machine(),
            **_process(pid or os.getpid()),
        }
        write_atomically(self._path, json.dumps(owner | asdict(progress)), durable=False)

    def check(self) -> None:
        if self._successor.exists():
            raise ClaimLostError("another runner has taken this run over")

    def forget(self) -> None:
        """The claim went with its folder, so a file of its name is now another runner's."""
        self._held = False

    def release(self) -> None:
        # A time of 0 marks it, since that needs no space on a full disk.
        if self._held:
            with suppress(OSError):
                os.utime(self._path, (0, 0))


def read_heartbeat(run: Path) -> Heartbeat | None:
    latest = _latest(run)
    return _read(_claim_path(run, latest)) if latest else None


def is_running(pid: int, started: float) -> bool:
    """Whether that very process lives on this machine, rather than a later one with its id."""
    try:
        return abs(start_mark(pid) - started) < 1e-3 and (
            psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        )
    except psutil.Error:
        return False


def start_mark(pid: int) -> float:
    """A number for when a process started, which stays the same when the clock is set."""
    if psutil.OSX:
        # There the boot time moves with the clock, and so does `create_time` in some processes.
        # psutil hashes a process by its id and the start that the kernel recorded, which stays.
        return hash(psutil.Process(pid)) % 2**32
    boot = psutil.boot_time()  # first, since that renews the one which `create_time` adds
    return psutil.Process(pid).create_time() - boot


def _process(pid: int) -> dict[str, float]:
    return {"pid": pid, "started": start_mark(pid)}


def _read(path: Path) -> Heartbeat:
    try:
        with path.open() as file:
            written, text = os.fstat(file.fileno()).st_mtime, file.read()
    except OSError:
        written, text = 0.0, ""
    try:
        beat = json.loads(text)
    except ValueError:
        beat = {}
    if not written:
        alive = False
    elif beat.get("machine") == _machine():
        alive = is_running(beat["pid"], beat["started"])
    else:
        offset = _clock_offset(path.parent, round(time.time() - time.monotonic()))
        alive = time.time() + offset - written < STALE_SECONDS
    progress = Progress(
        **{each.name: beat[each.name] for each in fields(Progress) if each.name in beat}
    )
    return Heartbeat(beat.get("host", "another host"), alive, progress)


def _holder(path: Path) -> str | None:
    """The host of the live runner behind a claim.

    A job that was killed and requeued elsewhere finds its own last heartbeat still fresh, so a
    heartbeat from another machine is watched until it beats again or goes stale.
    """
    first = path.stat().st_mtime_ns
    while (beat := _read(path)).alive:
        if _machine() in path.read_text() or path.stat().st_mtime_ns not in (first, 0):
            return beat.host
        time.sleep(BEAT_SECONDS / 4)
    return None


@cache
def _clock_offset(folder: Path, _clock_setting: int) -> float:
    """How far the file server's clock is ahead of ours; 0 where we may not write to ask.

    The second argument changes when our clock is set, so that the server is asked again.
    """
    try:
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".clock") as probe:
            return os.fstat(probe.fileno()).st_mtime - time.time()
    except OSError:
        return 0.0


@cache
def _machine() -> str:
    """Tells apart machines, boots and containers, each of which has process ids of its own."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()}/{boot}/{Path('/proc/self/ns/pid').stat().st_ino}"
    except OSError:
        return f"{socket.gethostname()}/"


def _latest(run: Path) -> int:
    claims = (run / "runners").glob("*.json")
    return max((int(path.stem) for path in claims if path.stem.isdigit()), default=0)


def _claim_path(run: Path, number: int) -> Path:
    return run / "runners" / f"{number}.json"
