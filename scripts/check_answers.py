"""Does a probe's 90% interval hold the error on fresh data, and does noise pass for signal?

Small pilots are cut from a large pool, whose other rows are the fresh data. scikit-learn fits each
pilot with the answer's `alpha`, and is tested on those, by every metric that the answer gives.
"""

import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from sklearn import metrics
from sklearn.linear_model import Ridge, RidgeClassifier

import rl_tui
from rl_tui.engine.data import DataSpec, load
from rl_tui.runs.storage.places import Places

PILOTS, SIZES = 100, (60, 300)
CLASSES, TARGETS = {"labels": "multiclass"}, {"labels": "target"}
RARE = CLASSES | {"class_weight": "balanced", "judged_by": "balanced_error"}


def pools() -> Iterator[tuple[str, np.ndarray, np.ndarray, dict]]:
    rng, folders = np.random.default_rng(0), Places.find().folders
    mnist, cifar = (
        load(DataSpec(name, features="random:erf", dim=100), folders)
        for name in ("mnist", "cifar10")
    )
    yield "MNIST, ten classes", mnist.rows, mnist.labels, CLASSES
    yield "MNIST, even/odd", mnist.rows, mnist.labels % 2, CLASSES
    yield "MNIST, 10% positives", mnist.rows, mnist.labels == 0, CLASSES
    yield "MNIST, 10% positives, weighted", mnist.rows, mnist.labels == 8, RARE
    yield "MNIST, the digit's value", mnist.rows, mnist.labels, TARGETS
    yield "CIFAR-10, vehicles", cifar.rows, np.isin(cifar.labels, (0, 1, 8, 9)), CLASSES
    yield "CIFAR-10, the class's number", cifar.rows, cifar.labels, TARGETS
    noise = rng.standard_normal((10_000, 50))
    yield "noise, two classes", noise, rng.integers(0, 2, len(noise)), CLASSES
    yield "noise, 10% positives, weighted", noise, rng.random(len(noise)) < 0.1, RARE
    yield "noise, by AUC", noise, rng.random(len(noise)) < 0.3, CLASSES | {"judged_by": "auc"}
    yield "noise, real targets", noise, rng.standard_normal(len(noise)), TARGETS


def check(X: np.ndarray, y: np.ndarray, options: dict, N: int) -> str:
    rng = np.random.default_rng(N)
    orders = (rng.permutation(len(X)) for _ in range(10 * PILOTS))
    orders = [order for order in orders if len(set(y[order[:N]])) > 1][:PILOTS]
    sources = [{"name": str(k), "data": (X[i[:N]], y[i[:N]])} for k, i in enumerate(orders)]
    keys = options | {"lam": "best", "bias": "learned", "n": N, "seeds": 1, "probe": True}
    with tempfile.TemporaryDirectory() as folder:
        answers = rl_tui.run(source=sources, runs_dir=folder, cache_dir=folder, **keys).answers
    held = defaultdict(list)
    for answer in (each for each in answers if each.low is not None):
        pilot, fresh = np.split(orders[int(answer.curve["source"])], [N])
        model = (Ridge if options is TARGETS else RidgeClassifier)(**answer.sklearn)
        true = on_fresh_data(model.fit(X[pilot], y[pilot]), X[fresh], y[fresh])
        for each in (each for each in answer.metrics if each["metric"] in true):
            held[each["metric"]].append(each["low"] <= true[each["metric"]] <= each["high"])
    beats = sum("no-better-than-constant" not in answer.cautions for answer in answers)
    shares = ", ".join(f"{name} {sum(each)} of {len(each)}" for name, each in held.items())
    return f"the interval holds for {shares}; {beats} clearly beat the baseline"


def on_fresh_data(model: Ridge | RidgeClassifier, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    predicted = model.predict(X)
    if isinstance(model, Ridge):
        return {"test_mse": np.mean((predicted - y) ** 2), "r2": metrics.r2_score(y, predicted)}
    scores = model.decision_function(X)
    found = {"test_error": np.mean(predicted != y)}
    found["balanced_error"] = 1 - metrics.balanced_accuracy_score(y, predicted)
    if scores.ndim == 1:
        return found | {"auc": metrics.roc_auc_score(y, scores)}
    if scores.shape[1] == y.max() + 1:  # the pilot held every class
        found["auc"] = metrics.roc_auc_score(np.eye(scores.shape[1])[y], scores)
        found["top5_error"] = 1 - metrics.top_k_accuracy_score(y, scores, k=5)
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, X, y, options in pools():
        for N in SIZES:
            print(f"{name}, N = {N}: {check(np.asarray(X), y, options, N)}", flush=True)
