"""How often does a probe name a winner between two embeddings that are equally good?

Each pair is two noisy views of the same rows, so that neither is better on fresh data.
"""

import tempfile
from collections.abc import Iterator

import numpy as np

import rl_tui
from rl_tui.engine.data import DataSpec, load
from rl_tui.runs.storage.places import Places

PAIRS, N = 50, 300
OPTIONS = {"n": N, "seeds": 1, "loss": "square", "preprocess": "none", "theory": "exact"}


def pools() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    mnist = load(DataSpec("mnist", features="random:erf", dim=100), Places.find().folders)
    yield "MNIST, ten classes", mnist.rows, mnist.labels
    yield "MNIST, even/odd", mnist.rows, mnist.labels % 2


def wrong_calls(X: np.ndarray, y: np.ndarray, noise: float) -> int:
    rng, calls = np.random.default_rng(0), 0
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(PAIRS):
            rows = np.sort(rng.choice(len(y), N, replace=False))
            views = [X[rows] + noise * rng.standard_normal(X[rows].shape) for _ in range(2)]
            probe = rl_tui.probe(views, y[rows], runs_dir=folder, cache_dir=folder, **OPTIONS)
            calls += not probe.ranking[1]["too_close"]
    return calls


if __name__ == "__main__":
    for name, X, y in pools():
        for noise in (0.2, 1.0):
            print(f"| {name} | {noise} | {wrong_calls(X, y, noise)} of {PAIRS} |", flush=True)
