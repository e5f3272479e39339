"""The MNIST sweep as a whole command: against the reference solvers, and on one worker or two."""

import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress

import rl_tui
from benchmarks.harness import Comparison, wall_time

SWEEP = {
    "data": "mnist",
    "features": "random:erf",
    "dim": "1000",
    "loss": "square,logistic,hinge",
    "lam": "0.1,1,5",
    "alpha": "0.25:5:10",
    "seeds": "2",
}
# The reference solvers are stopped after this many times our time.
PATIENCE = 20


def measure() -> list[Comparison]:
    rl_tui.predict(**SWEEP)  # so that no side pays for preparing the features
    ours, our_fits = sorted(_sweep() for _ in range(3))[1]  # short enough to need a median
    theirs, their_fits = _sweep("--solver", "reference", limit=PATIENCE * ours)
    one, _ = _sweep("--workers", "1", "--seeds", "10")
    two, _ = _sweep("--workers", "2", "--seeds", "10")
    work, stopped = "the MNIST sweep, 2 repetitions", theirs >= PATIENCE * ours
    return [
        Comparison(
            f"{work}, all cores",
            "--solver reference",
            ours,
            theirs,
            our_fits,
            their_fits,
            9,
            stopped,
        ),
        Comparison(
            "the MNIST sweep, 10 repetitions, two workers", "one worker", two, one, target=1.7
        ),
    ]


def _sweep(*more: str, limit: float | None = None) -> tuple[float, str]:
    """The seconds that it took, and what became of its fits."""
    flags = [f"--{key}={value}" for key, value in SWEEP.items()]
    with tempfile.TemporaryDirectory() as runs:
        command = [sys.executable, "-m", "rl_tui", "run", *flags, *more, "--format=csv"]
        command += [f"--runs-dir={runs}", f"--out={runs}/sweep"]

        def run() -> None:
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(command, capture_output=True, timeout=limit, check=True)

        seconds = wall_time(run).seconds
        fits = list(rl_tui.open_runs(f"{runs}/sweep").results.of("fit"))
    counts = ", ".join(f"{n} {status}" for status, n in Counter(f["status"] for f in fits).items())
    worst = max((fit["details"]["gap"] or 0 for fit in fits), default=0)
    return seconds, f"fits {counts}; largest gap {worst:.0e}"
