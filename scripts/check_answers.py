"""Does a probe's 90% interval hold the error on fresh data, and does noise pass for signal?

Small pilots are cut from a large pool, whose other rows are the fresh data. scikit-learn fits each
pilot with the answer's `alpha`, and is tested on those.
"""

import tempfile
import warnings
from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import Ridge, RidgeClassifier

import rl_tui
from rl_tui.engine.data import DataSpec, load
from rl_tui.runs.storage.places import Places

PILOTS, SIZES = 100, (60, 300)


def pools() -> Iterator[tuple[str, np.ndarray, np.ndarray, str]]:
    rng, folders = np.random.default_rng(0), Places.find().folders
    mnist, cifar = (
        load(DataSpec(name, features="random:erf", dim=100), folders)
        for name in ("mnist", "cifar10")
    )
    yield "MNIST, ten classes", mnist.rows, mnist.labels, "multiclass"
    yield "MNIST, even/odd", mnist.rows, mnist.labels % 2, "multiclass"
    yield "MNIST, 10% positives", mnist.rows, mnist.labels == 0, "multiclass"
    yield "MNIST, the digit's value", mnist.rows, mnist.labels, "target"
    yield "CIFAR-10, vehicles", cifar.rows, np.isin(cifar.labels, (0, 1, 8, 9)), "multiclass"
    yield "CIFAR-10, the class's number", cifar.rows, cifar.labels, "target"
    noise = rng.standard_normal((10_000, 50))
    yield "noise, two classes", noise, rng.integers(0, 2, len(noise)), "multiclass"
    yield "noise, real targets", noise, rng.standard_normal(len(noise)), "target"


def check(X: np.ndarray, y: np.ndarray, labels: str, N: int) -> str:
    rng = np.random.default_rng(N)
    orders = (rng.permutation(len(X)) for _ in range(10 * PILOTS))
    orders = [order for order in orders if len(set(y[order[:N]])) > 1][:PILOTS]
    sources = [{"name": str(k), "data": (X[i[:N]], y[i[:N]])} for k, i in enumerate(orders)]
    keys = {"labels": labels, "lam": "best", "bias": "learned", "n": N, "seeds": 1, "probe": True}
    with tempfile.TemporaryDirectory() as folder:
        answers = rl_tui.run(source=sources, runs_dir=folder, cache_dir=folder, **keys).answers
    held = []
    for answer in (each for each in answers if each.low is not None):
        pilot, fresh = np.split(orders[int(answer.curve["source"])], [N])
        model = (Ridge if labels == "target" else RidgeClassifier)(**answer.sklearn)
        predicted = model.fit(X[pilot], y[pilot]).predict(X[fresh])
        error = np.mean(
            (predicted - y[fresh]) ** 2 if labels == "target" else predicted != y[fresh]
        )
        held.append(answer.low <= error <= answer.high)
    beats = sum("no-better-than-constant" not in answer.cautions for answer in answers)
    return f"the interval holds in {sum(held)} of {len(held)}; {beats} clearly beat the baseline"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, X, y, labels in pools():
        for N in SIZES:
            print(f"{name}, N = {N}: {check(np.asarray(X), y, labels, N)}", flush=True)
