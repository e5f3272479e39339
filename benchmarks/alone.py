"""One large fit, alone in its run: on every core, against one thread."""

import statistics
import tempfile

import rl_tui
from benchmarks.harness import Comparison, wall_time

FIT = {"dim": 4000, "alpha": 3, "lam": 0.1, "seeds": 1}
REPEATS = 3


def measure() -> list[Comparison]:
    rows = []
    for loss in ("square", "logistic", "hinge"):
        turns = [(*_seconds(loss, None), *_seconds(loss, 1)) for _ in range(REPEATS)]
        fit, run, fit_on_one, run_on_one = map(statistics.median, zip(*turns, strict=True))
        rows.append(
            Comparison(f"{loss}, p = 4,000: the fit", "one thread", fit, fit_on_one, target=1.5)
        )
        rows.append(Comparison(f"{loss}, p = 4,000: the whole run", "one thread", run, run_on_one))
    return rows


def _seconds(loss: str, workers: int | None) -> tuple[float, float]:
    """The wall time of the fit, and of its run."""
    with tempfile.TemporaryDirectory() as runs:
        timed = wall_time(lambda: rl_tui.run(**FIT, loss=loss, workers=workers, runs_dir=runs))
    return next(timed.value.raw_rows())["seconds"], timed.seconds
