"""Fixtures that call the commands, in this process or as real ones."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

SITE = Path(__file__).parent / "site"
# 3 α × 2 losses × 3 repetitions: 18 fits.
SMALL = ["--dim", "30", "--alpha", "0.5,1.5,3", "--loss", "square,hinge", "--seeds", "3"]


@dataclass
class Ended:
    code: int
    out: str
    err: str

    def rows(self, metric="train_loss"):
        assert self.out, self.err
        return [row for row in csv.DictReader(io.StringIO(self.out)) if row["metric"] == metric]

    def numbers(self, metric="train_loss"):
        """The mean at each point, once every point is seen to be complete."""
        rows = self.rows(metric)
        assert {row["status"] for row in rows} == {"ok"}, self.err
        keys = ("loss", "lam", "n", "seeds")
        return {tuple(row[key] for key in keys): float(row["mean"]) for row in rows}


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def stored_fits(folder):
    """Every whole line of the journal that holds a fit, repeats included."""
    fits = []
    with suppress(FileNotFoundError):
        for line in (folder / "results.jsonl").read_bytes().splitlines():
            with suppress(ValueError):
                fits.append(json.loads(line))
    return [fit for fit in fits if fit["kind"] == "fit"]


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def cli(capfd, monkeypatch):
    """Call a command in this process."""
    from rl_tui.cli import terminal
    from rl_tui.cli.app import app
    from rl_tui.runs.interrupts import SIGNALS

    handlers = {number: signal.getsignal(number) for number in SIGNALS}
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setattr("locale.getencoding", lambda: "UTF-8")

    def call(*words):
        terminal.out.ascii = terminal.err.ascii = False
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            app([str(word) for word in words], prog_name="rl-tui")
        return Ended(stop.value.code, *capfd.readouterr())

    yield call
    for number, handler in handlers.items():
        signal.signal(number, handler)


class Started(subprocess.Popen):
    def ended(self):
        out, err = self.communicate(timeout=120)
        return Ended(self.returncode, out, err)

    def family(self):
        return psutil.Process(self.pid).children(recursive=True)


@pytest.fixture
def spawn(monkeypatch):
    """Start a command as a process. It and its workers load `site/sitecustomize.py`."""
    monkeypatch.setenv("PYTHONPATH", f"{SITE}{os.pathsep}{SITE.parents[2]}")
    started = []

    def start(*words, module="rl_tui", env=None, **options):
        command = [sys.executable, "-m", module, *map(str, words)]
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        started.append(
            Started(command, text=True, env=os.environ | (env or {}), **streams | options)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


class Gate:
    """While it is shut, workers do the first repetition and then wait."""

    def __init__(self, path):
        self.path = path
        path.touch()

    def held(self, count=1):
        """Wait until `count` workers are held, and return them."""
        wait_for(lambda: len(list(self.path.parent.glob("held-*"))) >= count)
        marks = self.path.parent.glob("held-*")
        return [psutil.Process(int(mark.name.removeprefix("held-"))) for mark in marks]

    def open(self):
        self.path.unlink(missing_ok=True)


@pytest.fixture
def gate(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_GATE", str(tmp_path / "gate"))
    shut = Gate(tmp_path / "gate")
    yield shut
    shut.open()


@pytest.fixture(scope="session")
def small_numbers():
    """The means of the SMALL run, worked out with no runner, worker or run folder."""
    from rl_tui.engine.config.config import Config
    from rl_tui.engine.data import Folders
    from tests.support.inline import run_inline

    keys = {flag[2:]: value for flag, value in zip(SMALL[::2], SMALL[1::2], strict=True)}
    rows = run_inline(Config(**keys), Folders(Path("/nonexistent"), Path("/nonexistent"))).rows
    means = {
        tuple(str(row[key]) for key in ("loss", "lam", "n", "seeds")): row["mean"]
        for row in rows
        if row["metric"] == "train_loss"
    }
    assert len(means) == 6
    return pytest.approx(means, abs=1e-9)
