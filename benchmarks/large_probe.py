"""Whole probes of large pools on two cores: their time, their memory, and how they grow.

The peer of the first is the commit before pools were read in blocks, so this needs a git clone.
It takes about 20 minutes, and 5 GB of disk.
"""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.harness import Comparison
from benchmarks.processes import watched

PEER = "272cfd9"
Size = tuple[int, int, int]  # N, p and K
USUAL: Size = (60_000, 768, 10)
# Each large pool, and one with so many times fewer rows, or classes.
GROWTH: tuple[tuple[Size, Size, int], ...] = (
    ((500_000, 768, 100), (50_000, 768, 100), 10),
    ((50_000, 1_024, 1_000), (50_000, 1_024, 100), 10),
)


@dataclass(frozen=True)
class Probed:
    seconds: float
    said: str


def save_pool(file: Path, N: int, p: int, K: int) -> None:
    """Classes in noise whose spectrum is a power law, as embeddings have it."""
    rng, scales = np.random.default_rng(0), np.arange(1, p + 1, dtype=np.float32) ** -0.5
    means = rng.standard_normal((K, p), np.float32) * np.float32((1 + np.log(K) / 2) / np.sqrt(p))
    X, y = rng.standard_normal((N, p), np.float32), rng.integers(K, size=N)
    for k in range(K):
        X[y == k] += means[k]
    X *= scales
    np.savez(file, X=X, y=y)


def measure() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as tree:
        source = subprocess.run(["git", "archive", PEER], capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", tree], input=source, check=True)
        found = [compared(USUAL, PEER, probed(USUAL, Path(tree)), target=4)]
    for large, small, times in GROWTH:
        one = probed(small)
        peer = f"{times} × that of {named(small)}"
        found.append(compared(large, peer, Probed(times * one.seconds, one.said), target=1))
    return found


def compared(size: Size, name: str, peer: Probed, target: float) -> Comparison:
    ours = probed(size)
    return Comparison(named(size), name, ours.seconds, peer.seconds, ours.said, peer.said, target)


def named(size: Size) -> str:
    return "{:,} × {:,}, {:,} classes".format(*size)


def probed(size: Size, tree: Path | None = None) -> Probed:
    """With no trial, since the report does not wait for those."""
    with tempfile.TemporaryDirectory() as folder:
        save_pool(file := Path(folder, "pool.npz"), *size)
        command = ["probe", str(file), "--loss", "square", "--preprocess", "none", "--workers", "2"]
        command += ["--format", "json", "--cache-dir", folder, "--runs-dir", folder]
        with (report := Path(folder, "report.json")).open("w") as output:
            seconds, peak = watched(command, tree, output)
        rows = json.loads(report.read_text())["rows"]  # the peer's report has no answers
    [whole] = (row for row in rows if (row["metric"], row["n"]) == ("test_error", size[0]))
    error = whole["theory"] or whole["mean"]  # a large pool has only fits
    share = peak / (4 * size[0] * size[1])
    return Probed(seconds, f"error {error:.4f}; peak {peak / 1e9:.2f} GB, {share:.1f} × float32")
