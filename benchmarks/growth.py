"""What ten times the pool and ten times the fits cost, and how soon a large run opens."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import rl_tui
from benchmarks.harness import Comparison, cpu_time
from benchmarks.processes import watched
from rl_tui.runs.storage.lines import encode
from rl_tui.views.charts import chart
from rl_tui.views.terminal.page import render

POOL_ROWS, DIM = 6_000, 500
LARGE_RUN = {"dim": 8, "alpha": "1:5:10", "lam": "0.1:1:10", "seeds": 1}
LARGE_REPETITIONS = 1_000


@dataclass(frozen=True)
class Usage:
    seconds: float
    memory: str


def measure() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, rng = Path(scratch), np.random.default_rng(0)
        pools = [folder / "small.npy", folder / "large.npy"]
        for pool, rows in zip(pools, (POOL_ROWS, 10 * POOL_ROWS), strict=True):
            np.save(pool, rng.standard_normal((rows, DIM)))
            rl_tui.predict(data=pool, cache_dir=folder)
        base = _run(folder, pools[0], 10)
        grown = {
            "ten times the pool (60,000 × 500)": _run(folder, pools[1], 10),
            "ten times the fits (900)": _run(folder, pools[0], 100),
        }
        peer = "90 fits on a pool of 6,000"
        rows = [
            Comparison(work, peer, usage.seconds, base.seconds, usage.memory, base.memory)
            for work, usage in grown.items()
        ]
        return [*rows, _large_run(folder / "large-run")]


def _run(folder: Path, pool: Path, seeds: int) -> Usage:
    flags = ["--loss=square,logistic,hinge", "--alpha=1,2,3", "--workers=2", "--format=csv"]
    flags += [f"--data={pool}", f"--seeds={seeds}", f"--cache-dir={folder}", f"--runs-dir={folder}"]
    seconds, peak = watched(["run", *flags])
    return Usage(seconds, f"peak {peak / 1e6:.0f} MB")


def _large_run(folder: Path) -> Comparison:
    """A real run's 100 fits, repeated under other repetition numbers."""
    fits = list(rl_tui.run(**LARGE_RUN, out=folder, runs_dir=folder.parent).results.of("fit"))
    journal = folder / "results.jsonl"
    with journal.open("ab") as file:
        for repetition in range(1, LARGE_REPETITIONS):
            file.writelines(encode(fit | {"variant": repetition}) + b"\n" for fit in fits)
    ours = cpu_time(lambda: render(chart(rl_tui.open_runs(folder)), 120, 35), 3)
    peer = cpu_time(lambda: [json.loads(line) for line in journal.read_text().splitlines()], 3)
    work = f"open and plot {len(fits) * LARGE_REPETITIONS:,} results"
    return Comparison(work, "json.loads on each line, and no more", ours.seconds, peer.seconds)
