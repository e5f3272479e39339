"""Whole probes against scikit-learn scripts, by wall time on two cores, from a cold cache.

RL_TUI_DATA must hold MNIST and banking77. Each side's time includes its start and reading the file.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from benchmarks.forecast.pools import Rows, intents
from benchmarks.harness import Comparison
from rl_tui.engine.data import DataSpec, Pool, load
from rl_tui.runs.storage.places import Places

SHUFFLES, LARGEST_SHARE = 20, 0.9
# The logistic peer would take hours. It makes only so many shuffles, which stand for all, and is
# stopped after this many times our time.
LOGISTIC_SHUFFLES, PATIENCE = 2, 1.0
FEWEST_A_CLASS = 10  # or the inner folds of that peer fail

LOAD = """
import sys, numpy as np
from sklearn.linear_model import LogisticRegressionCV, RidgeClassifierCV
X, y = np.load(sys.argv[1]).values()
X = X.astype(float)
scale = X.var(axis=0).sum()
square = RidgeClassifierCV(scale * np.logspace(-3, 1, 9))
logistic = LogisticRegressionCV(Cs=np.logspace(-1, 3, 10) / scale, scoring="accuracy")
"""
ONE_FIT = LOAD + "square.fit(X, y)"
CURVE = (
    LOAD
    + """
from sklearn.model_selection import StratifiedShuffleSplit, learning_curve
for n in {sizes}:
    shuffles = StratifiedShuffleSplit({shuffles}, train_size=n, random_state=0)
    scores = learning_curve({loss}, X, y, train_sizes=[n], cv=shuffles, n_jobs=2)[2]
    print(n, 1 - scores.mean(), flush=True)
"""
)


@dataclass(frozen=True)
class Probed:
    seconds: float
    first_answer: float | None
    errors: dict[int, float]
    estimate: float  # of --dry-run


def pools() -> dict[str, Rows]:
    mnist = load(DataSpec("mnist", features="random:erf", dim=500), Places.find().folders)
    assert isinstance(mnist, Pool) and mnist.labels is not None
    X, y = np.asarray(mnist.rows), mnist.labels
    return {
        "ten classes": Rows(X, y),
        "two classes": Rows(X, y % 2),
        "300 rows": Rows(X[:300, :100], y[:300]),
        "banking77": intents(),
    }


def measure() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        files = {}
        for k, (name, rows) in enumerate(pools().items()):
            files[name] = Path(folder, f"{k}.npz")
            np.savez(files[name], X=rows.X.astype(np.float32), y=rows.y)
        found = []
        for name, target in (("ten classes", 6), ("banking77", 6), ("300 rows", 1)):
            found += square(name, files[name], target)
        return found + [logistic(x, files[x]) for x in ("two classes", "ten classes", "banking77")]


def square(name: str, file: Path, target: float) -> Iterator[Comparison]:
    ours = probed(file, "square")
    if ours.first_answer:
        one_fit = script(ONE_FIT, file)[0]
        yield Comparison(f"first answer, {name}", "one fit", ours.first_answer, one_fit, target=0.5)
    sizes = peer_sizes(ours)
    seconds, errors = script(CURVE.format(sizes=sizes, shuffles=SHUFFLES, loss="square"), file)
    said = accuracy(ours, errors)
    yield Comparison(
        f"square, {name}", "RidgeClassifierCV", ours.seconds, seconds, said, "", target
    )


def logistic(name: str, file: Path) -> Comparison:
    ours, classes = probed(file, "logistic"), len(set(np.load(file)["y"]))
    sizes = [n for n in peer_sizes(ours) if n >= FEWEST_A_CLASS * classes]
    code = CURVE.format(sizes=sizes, shuffles=LOGISTIC_SHUFFLES, loss="logistic")
    seconds, errors = script(code, file, PATIENCE * ours.seconds)
    start = script(LOAD, file)[0]
    seconds = start + (seconds - start) * SHUFFLES / LOGISTIC_SHUFFLES
    said, stopped = accuracy(ours, errors), len(errors) < len(sizes)
    return Comparison(
        f"logistic, {name}", "LogisticRegressionCV", ours.seconds, seconds, said, "", 3, stopped
    )


def peer_sizes(ours: Probed) -> list[int]:
    """Ours, but for the whole pool, which would leave the peer nothing to test on."""
    *smaller, whole = sorted(ours.errors)
    return [*smaller, int(LARGEST_SHARE * whole)]


def accuracy(ours: Probed, theirs: dict[int, float]) -> str:
    """The peer's inner folds need stratified draws, which err less where a class has few rows."""
    gaps = [f"{ours.errors[n] - theirs[n]:+.3f} at {n:,}" for n in theirs if n in ours.errors]
    return f"--dry-run said {ours.estimate:.3g} s; our error less the peer's: {', '.join(gaps)}"


def probed(file: Path, loss: str) -> Probed:
    """With no trial, since the report does not wait for those."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "rl_tui", "probe", str(file), "--loss", loss]
        command += ["--preprocess", "none", "--workers", "2", "--format", "json"]
        command += ["--cache-dir", folder, "--runs-dir", folder]
        start, first = time.perf_counter(), None
        with (
            (report := Path(folder, "report.json")).open("w") as output,
            subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE, text=True) as run,
        ):
            for line in run.stderr or ():
                first = time.perf_counter() - start if line.startswith("first answer") else first
        seconds, rows = time.perf_counter() - start, json.loads(report.read_text())["rows"]
        plan = subprocess.run([*command, "--dry-run"], capture_output=True, check=True)
    errors = {x["n"]: x["estimate"] for x in rows if x["basis"] in ("theory", "fits")}
    return Probed(seconds, first, errors, json.loads(plan.stdout)["seconds"])


def script(code: str, file: Path, limit: float | None = None) -> tuple[float, dict[int, float]]:
    """Its time, and the test error at each n that it reached."""
    start, command = time.perf_counter(), [sys.executable, "-W", "ignore", "-c", code, str(file)]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        try:
            if run.wait(limit):
                raise RuntimeError("the peer failed")
        except psutil.TimeoutExpired:
            for each in (*run.children(recursive=True), run):
                each.kill()
        seconds, lines = time.perf_counter() - start, run.stdout.read().splitlines()
    return seconds, {int(n): float(error) for n, error in map(bytes.split, lines)}
