"""Finding wrong labels against cleanlab, and choosing rows to label against chance.

    python -m benchmarks.labels suspects
    python -m benchmarks.labels least-sure

The suspects were tuned on other pools, among them other features of MNIST.
"""

import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from rl_tui.threads import ONE_THREAD

os.environ.update(ONE_THREAD)  # before numpy loads

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.preprocessing import StandardScaler

import rl_tui
from benchmarks.forecast.pools import RESNET, Rows, images, intents
from rl_tui.engine.probe.suspects import of_classes
from rl_tui.python.model import Model

N, SHARES = 3_000, (0.02, 0.05, 0.2)
SCORES = ("self_confidence", "normalized_margin")
LABELLED, ADDED, UNLABELLED, REPETITIONS = 300, 300, 5_000, 6


def pools() -> Iterator[tuple[str, Rows]]:
    yield "banking77", intents()
    yield "CIFAR-10 by ResNet-18", images("cifar10", RESNET)
    yield "MNIST + ReLU", images("mnist", "random:relu")
    yield "Fashion-MNIST + erf", images("fashion-mnist", "random:erf")


def flipped(rows: Rows, share: float, to_similar: bool, rng: np.random.Generator) -> np.ndarray:
    """A similar class is the one of the nearest mean."""
    K, y = rows.y.max() + 1, rows.y
    means = np.array([rows.X[y == k].mean(axis=0) for k in range(K)])
    distances = np.linalg.norm(means[:, None] - means, axis=2) + np.diag(np.full(K, np.inf))
    other = distances.argmin(axis=1)[y] if to_similar else (y + rng.integers(1, K, len(y))) % K
    return np.where(rng.random(len(y)) < share, other, y)


def by_cleanlab(X: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    X, grid = StandardScaler().fit_transform(X), {"C": np.logspace(-3, -1, 5)}
    tuned = GridSearchCV(LogisticRegression(max_iter=200), grid, scoring="neg_log_loss", cv=3)
    chances = cross_val_predict(tuned.fit(X, y).best_estimator_, X, y, method="predict_proba")
    return [-get_label_quality_scores(y, chances, method=method) for method in SCORES]


def suspects() -> None:
    print("| pool | flipped | towards | ours |", " | ".join(SCORES), "| wrong | estimate |")
    for name, pool in pools():
        rows = pool.cut(N, np.random.default_rng(0))
        for share, to_similar in [(0.0, False), *product(SHARES, (False, True))]:
            y = flipped(rows, share, to_similar, np.random.default_rng(1))
            found, wrong = of_classes(rows.X, y, np.arange(N)), y != rows.y
            rankings = [found.scores, *by_cleanlab(rows.X, y)] if share else []
            precisions = [f"{average_precision_score(wrong, each):.3f}" for each in rankings]
            case = f"{name} | {share:.0%} | {'similar' if to_similar else 'any'}"
            counts = f"{wrong.sum()} | {found.fewest} to {found.most}"
            print(f"| {case} | {' | '.join(precisions or '---')} | {counts} |", flush=True)


def model_of(rows: Rows, folder: str) -> Model:
    options = {"n": len(rows.y), "seeds": 1, "loss": "square", "preprocess": "none"}
    options |= {"theory": "exact", "runs_dir": folder, "cache_dir": folder, "workers": 1}
    rl_tui.probe(rows.X, rows.y, **options).export(path := Path(folder, "model.npz"), model=True)
    return rl_tui.load_model(path)


def errors_after_labelling(pool: Rows, rng: np.random.Generator, folder: str) -> list[float]:
    """Before; with rows chosen at random; and with those of least margin."""
    own, offered, fresh = np.split(rng.permutation(len(pool.y)), [LABELLED, LABELLED + UNLABELLED])
    first = model_of(pool[own], folder)
    margins = np.diff(np.sort(first.decision_function(pool.X[offered])))[:, -1]
    choices = offered[:ADDED], offered[np.argsort(margins)[:ADDED]]
    models = [first, *(model_of(pool[np.r_[own, chosen]], folder) for chosen in choices)]
    return [np.mean(model.predict(pool.X[fresh]) != pool.y[fresh]) for model in models]


def least_sure() -> None:
    print("| pool | before | at random | least sure | gain |")
    for name, pool in pools():
        with tempfile.TemporaryDirectory() as folder:
            rngs = map(np.random.default_rng, range(REPETITIONS))
            errors = np.array([errors_after_labelling(pool, rng, folder) for rng in rngs])
        gains, means = errors[:, 1] - errors[:, 2], (f"{x:.3f}" for x in errors.mean(axis=0))
        gain = f"{gains.mean():.3f} ± {gains.std(ddof=1) / np.sqrt(REPETITIONS):.3f}"
        print(f"| {name} | {' | '.join(means)} | {gain} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"suspects": suspects, "least-sure": least_sure}[sys.argv[1]]()
