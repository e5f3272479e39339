"""How soon the help and the app appear, beside the emptiest programs of their frameworks."""

import fcntl
import os
import pty
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable

from benchmarks.harness import Comparison, wall_time

REPEATS = 9
OURS = [sys.executable, "-m", "rl_tui"]
LIBRARIES = "numpy, scipy.linalg, scipy.special, textual.app"
EMPTY_TYPER = "import typer; app = typer.Typer(); app.command()(lambda: None); app()"
ONE_LABEL = """
from textual.app import App
from textual.widgets import Label

class One(App):
    def compose(self):
        yield Label("one label")

One().run()
"""


def measure() -> list[Comparison]:
    def help_of(command: list[str]) -> Callable[[], float]:
        return lambda: wall_time(lambda: subprocess.check_output([*command, "--help"])).seconds

    def frame_of(command: list[str], text: str) -> Callable[[], float]:
        return lambda: _until_drawn(command, text)

    typer, label = [sys.executable, "-c", EMPTY_TYPER], [sys.executable, "-c", ONE_LABEL]
    imports = [sys.executable, "-c", f"import {LIBRARIES}; print('imported', flush=True)"]
    ours_help, typer_help, first, plotted, one_label, imported = _interleaved(
        help_of(OURS),
        help_of(typer),
        frame_of(OURS, "loading the theory"),
        frame_of(OURS, "┤"),
        frame_of(label, "one label"),
        frame_of(imports, "imported"),
    )
    textual = "a one-label Textual app"
    return [
        Comparison("rl-tui --help", "an empty Typer app", ours_help, typer_help, target=1 / 1.5),
        Comparison("the app's first frame", textual, first, one_label, target=1 / 2),
        Comparison(
            "the app's first theory curve", f"import {LIBRARIES}", plotted, imported, target=1 / 1.6
        ),
    ]


def _interleaved(*timers: Callable[[], float]) -> list[float]:
    """Medians over turns, so that a busy moment hits all alike."""
    turns = [[timer() for timer in timers] for _ in range(REPEATS)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def _until_drawn(command: list[str], text: str) -> float:
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 140, 0, 0))
    with tempfile.TemporaryDirectory() as home:
        settings = {"TERM": "xterm-256color", "RL_TUI_STATE": home, "RL_TUI_RUNS": home}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        start, seen = time.perf_counter(), b""
        with subprocess.Popen(command, env=os.environ | settings, **streams) as process:
            os.close(terminal)
            try:
                while text.encode() not in seen:
                    seen += os.read(screen, 65_536)
                return time.perf_counter() - start
            finally:
                process.kill()
                os.close(screen)
