"""The theory of each metric against weighted fits, on a pool's own rows and on a test file.

A point is right if the gap is within 0.005 + 3 standard errors. The least n draws 30 samples of the
rarest class. Its argument is a file of text embeddings with 77 classes, which adds two pools.
"""

import math
import sys
import tempfile
from collections.abc import Iterator

import numpy as np

import rl_tui
from rl_tui.engine.data import DataSpec, load
from rl_tui.runs.storage.places import Places

POOL, LEAST_SAMPLES, REPETITIONS = 5_000, 30, 60
METRICS = ("test_error", "balanced_error", "auc", "top5_error", "r2")


def pools(embeddings: str) -> Iterator[tuple[str, np.ndarray, np.ndarray, dict]]:
    folders, rng = Places.find().folders, np.random.default_rng(0)
    mnist, fashion, cifar = (
        load(DataSpec(name, features="random:erf", dim=120), folders)
        for name in ("mnist", "fashion-mnist", "cifar10")
    )
    two = {"labels": "class", "loss": ["square", "logistic", "hinge"], "class_weight": "balanced"}
    many = {"labels": "multiclass", "loss": "square", "class_weight": "balanced"}
    eights = (mnist.labels != 8) | (rng.random(mnist.size) < 0.19)
    yield "MNIST, 8 against the rest", mnist.rows[eights], mnist.labels[eights] == 8, two
    yield "Fashion-MNIST, shirts", fashion.rows, fashion.labels == 6, two
    yield "CIFAR-10, 0 to 4", cifar.rows, cifar.labels < 5, two
    yield "MNIST, 3 and 5, with L1", mnist.rows, np.isin(mnist.labels, (3, 5)), two | {"l1": 0.3}
    kept = rng.random(fashion.size) < 1 - 0.08 * fashion.labels
    yield "Fashion-MNIST, ten unequal classes", fashion.rows[kept], fashion.labels[kept], many
    softmax = many | {"loss": "logistic"}
    yield "the same, softmax, p = 40", fashion.rows[kept, :40], fashion.labels[kept], softmax
    yield (
        "MNIST, the digit's value",
        mnist.rows,
        mnist.labels,
        {"labels": "target", "loss": "square"},
    )
    if embeddings:
        text = load(DataSpec(embeddings, preprocess="standardize"), folders)
        yield "text embeddings, four intents", text.rows, text.labels < 4, two
        yield "text embeddings, even intents", text.rows, text.labels % 2, two


def compared(X: np.ndarray, y: np.ndarray, keys: dict) -> list[dict]:
    pool, test = np.split(np.random.default_rng(1).permutation(len(X)), [POOL])
    rarest = 0.5 if keys["labels"] == "target" else np.bincount(y[pool]).min() / POOL
    least, most = math.ceil(LEAST_SAMPLES / rarest), int(0.7 * POOL)
    sizes = [least, round(math.sqrt(least * most)), most]
    data = {"data": (X[pool], y[pool])}
    sources = [{"name": "pool", **data}, {"name": "test file", **data, "test": (X[test], y[test])}]
    with tempfile.TemporaryDirectory() as folder:
        keys = keys | {"lam": 1, "bias": "learned", "n": sizes, "seeds": REPETITIONS}
        rows = rl_tui.run(source=sources, runs_dir=folder, cache_dir=folder, **keys).rows
    return [row for row in rows if row["metric"] in METRICS]


def used(row: dict) -> float:
    return abs(row["mean"] - row["theory"]) / (0.005 + 3 * row["sem"])


def main(embeddings: str = "") -> None:
    for name, X, y, keys in pools(embeddings):
        rows = compared(np.asarray(X), y.astype(int), keys)
        worst, rarest = max(rows, key=used), np.bincount(y).min() / len(y)
        print(
            f"| {name} | {rarest:.0%} | {sum(used(row) <= 1 for row in rows)} of {len(rows)}"
            f" | {worst['metric']}, {worst['loss']}, n = {worst['n']:,}, {worst['source']}"
            f" | {worst['theory']:.4f} | {worst['mean']:.4f} ± {worst['sem']:.4f}"
            f" | {used(worst):.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
