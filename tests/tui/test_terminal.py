"""The app as a process on a real pseudo-terminal."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
import time

import pytest

from tests.tui.driver import PATIENCE


@pytest.fixture
def on_terminal():
    started = []

    def start(arguments, environment, until, stderr=None):
        ours, theirs = pty.openpty()
        variables = {k: v for k, v in os.environ.items() if not k.startswith(("LC_", "LANG"))}
        child = subprocess.Popen(
            [sys.executable, "-m", "rl_tui", "tui", *arguments],
            stdin=theirs,
            stdout=theirs,
            stderr=stderr or theirs,
            env=variables
            | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
            | environment,
            start_new_session=True,
        )
        os.close(theirs)
        started.append(child)
        output, deadline = b"", time.monotonic() + PATIENCE
        while until not in output:
            assert time.monotonic() < deadline and child.poll() is None, output
            if select.select([ours], [], [], 0.1)[0]:
                output += os.read(ours, 65536)
        return child, ours, output

    yield start
    for child in started:
        child.kill()
        child.wait()


def test_a_plain_terminal_gets_ascii_without_colour_and_a_hangup_ends_the_app(
    on_terminal, config_file
):
    session = str(config_file("lam = [0.1, 1]\n"))
    child, terminal, output = on_terminal(
        [session], {"LANG": "C", "NO_COLOR": "1"}, b"lambda = 0.1"
    )
    assert output.isascii()
    assert not re.search(rb"\x1b\[(\d+;)*([34][0-8]|9[0-7])[;m]", output)
    child.send_signal(signal.SIGHUP)
    assert child.wait(PATIENCE) == 128 + signal.SIGHUP
    os.close(terminal)


def test_the_app_ends_when_its_terminal_is_gone_and_no_signal_says_so(on_terminal):
    child, terminal, _ = on_terminal([], {"LANG": "C.UTF-8"}, b"loading")
    os.close(terminal)  # it is not the child's controlling terminal, so no SIGHUP is sent
    assert child.wait(PATIENCE) == 128 + signal.SIGHUP


def test_the_first_frame_needs_no_numerics():
    script = """
import sys
from rl_tui.tui.shell.app import LabApp
from rl_tui.tui.state import Start

class Stopped(LabApp):
    async def _load(self):
        self.exit(sorted({"numpy", "scipy", "pydantic", "plotext"} & set(sys.modules)))

print(Stopped(Start()).run(headless=True))
"""
    found = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert found.stdout.strip() == "[]"


def test_it_draws_with_stderr_redirected(on_terminal, tmp_path):
    with (tmp_path / "errors").open("wb") as errors:
        on_terminal([], {}, b"Configure", errors)
    assert not (tmp_path / "errors").read_bytes()
