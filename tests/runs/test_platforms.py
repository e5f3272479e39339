"""Clocks that are corrected, and file systems that have no locks."""

import errno
import fcntl
import os
import time

import psutil
import pytest

from rl_tui.engine.data import DataSpec, Folders, load
from rl_tui.runs import queueing
from rl_tui.runs.storage import claim
from rl_tui.runs.storage.claim import Claim
from rl_tui.runs.storage.folder import RunFolder


class Waited(Exception):
    pass


def refuse_to_wait():
    raise Waited


class MacOS:
    """A process's start stays as it was recorded, and the boot time follows the clock."""

    def __init__(self, monkeypatch):
        self.started, self.correction = 1_700_000_500.25, 0.0

        def create_time(process, monotonic=False):
            # From 7.1, psutil shifts it in a process that has lived through the correction.
            shifted = psutil.version_info >= (7, 1) and not monotonic
            return self.started + (abs(self.correction) if shifted else 0)

        monkeypatch.setattr(psutil, "LINUX", False)
        monkeypatch.setattr(psutil, "OSX", True)
        monkeypatch.setattr(psutil, "boot_time", lambda: 1_700_000_000 + self.correction)
        monkeypatch.setattr(psutil._psplatform.Process, "create_time", create_time)


@pytest.fixture
def run(tmp_path):
    RunFolder(tmp_path).update(state="running")
    return RunFolder(tmp_path)


@pytest.mark.parametrize("seconds", [-0.5, -3600, 3600])
def test_a_clock_correction_on_macos_ends_no_run(seconds, run, monkeypatch):
    mac = MacOS(monkeypatch)
    Claim.take(run.path)
    queueing.take_ticket(os.getppid())
    mac.correction = seconds
    assert run.status().state == "running"
    run.request_cancel()
    with pytest.raises(Waited), queueing.turn(refuse_to_wait):
        pass

    mac.started += 1  # another process has taken the id
    assert run.status().state == "interrupted"


def test_a_correction_of_our_clock_ends_no_run_on_another_host(run, monkeypatch):
    Claim.take(run.path)
    monkeypatch.setattr(claim, "_machine", lambda: "another")
    assert run.status().state == "running"
    true_time = time.time
    monkeypatch.setattr(time, "time", lambda: true_time() + 3600)
    assert run.status().state == "running"


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP, 524])
def test_the_cache_and_the_queue_work_without_locks(number, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", refuse)
    queueing.take_ticket(os.getpid())
    with queueing.turn(refuse_to_wait):
        assert load(DataSpec("digits"), Folders(tmp_path / "a", tmp_path / "b")).size == 1797
    queueing.take_ticket(os.getppid())
    with pytest.raises(Waited), queueing.turn(refuse_to_wait):
        pass
