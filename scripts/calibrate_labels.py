"""How often is a curve with real labels called deviant? The pools are in no other check.

Each curve has its own classes, random features and draws. `mixture`, which is known to be
optimistic, shows whether the verdict can still tell a wrong theory.
"""

import itertools
import sys
import tempfile
from collections import Counter

import numpy as np

import rl_tui

POOLS = (
    {"data": "cifar10", "features": "random:relu", "scale_features": True},
    {"data": "fashion-mnist", "features": "random:tanh"},
)
TASKS = ("square", "logistic", "hinge", "four classes", "regression")
CURVES, SIZES = 60, "20,50,120,300,800"


def source(seed: int, pool: dict, task: str, lam: float, bias: str) -> dict:
    rng = np.random.default_rng(seed)
    classes = [str(c) for c in rng.permutation(10)]
    keys = {"name": f"curve {seed}", "seed": seed, "dim": int(rng.choice([60, 100, 150]))}
    keys |= pool | {"lam": lam, "bias": bias}
    if task == "four classes":
        return keys | {"labels": "multiclass", "classes": ",".join(classes[:4])}
    if task == "regression":  # on the digit's value
        return keys | {"labels": "target", "data": "mnist"}
    return keys | {"classes": "/".join(classes[:2]), "loss": task, "theory": "auto,mixture"}


def main(first_seed: int = 1000, workers: int | None = None) -> None:
    settings = itertools.product(("none", "learned"), (0.01, 0.3, 3), POOLS, TASKS)
    sources = [
        source(first_seed + k, pool, task, lam, bias)
        for k, (bias, lam, pool, task) in zip(range(CURVES), settings, strict=True)
    ]
    with tempfile.TemporaryDirectory() as runs:
        summary = rl_tui.run(source=sources, n=SIZES, seeds=20, runs_dir=runs, workers=workers)
    for each in summary.verdicts:
        if each["theory_kind"] == "resolved" and each["verdict"] != "agrees":
            print(summary.sources[each["source"]].as_table(), each["verdict"], each["message"])
    print(dict(Counter((each["theory_kind"], each["verdict"]) for each in summary.verdicts)))
    print(Counter(each["variant"] for each in summary.failures), "failed")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
