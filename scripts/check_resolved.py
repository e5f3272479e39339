"""The sample-resolved test error against simulation, on four pools of real images.

A point is right if the gap is within 0.003 + 0.15 K/n + 3 standard errors. Further arguments are
options of `rl_tui.run`, as KEY=VALUE; `cifar=FILE` replaces CIFAR-10 by a part of it.
"""

import sys
import tempfile

import rl_tui

SIZES = [50, 200, 1000, 3000]
REPETITIONS = 40


def sources(cifar: str) -> list[dict]:
    pools = {
        "MNIST + erf": {"data": "mnist", "features": "random:erf", "dim": 500, "lam": 0.5},
        "raw Fashion-MNIST": {"data": "fashion-mnist", "lam": 0.1},
        "digits": {"data": "digits", "lam": 0.1, "n": [50, 200, 600, 1200]},
        "ResNet-18 on CIFAR-10": {
            "data": cifar,
            "features": "pretrained:resnet18.a1_in1k",
            "lam": 0.05,
        },
    }
    tasks = {
        "two classes": {"classes": "0-4/5-9", "loss": ["square", "logistic", "hinge"]},
        "ten, square": {"labels": "multiclass", "loss": "square"},
        "ten, softmax": {"labels": "multiclass", "loss": "logistic", "n": [200, 1000], "dim": 100},
    }
    return [
        {"name": f"{pool} | {task}", "n": SIZES, **of_pool, **of_task}
        for task, of_task in tasks.items()
        for pool, of_pool in pools.items()
    ]


def main(cifar: str = "cifar10", **options: str) -> None:
    with tempfile.TemporaryDirectory() as runs:
        summary = rl_tui.run(
            source=sources(cifar), bias="learned", seeds=REPETITIONS, runs_dir=runs, **options
        )
    for name in summary.sources:
        rows = [r for r in summary.rows if r["source"] == name and r["metric"] == "test_error"]
        if any(row["theory"] is None for row in rows):
            print(f"| {name} | {rows[0]['note']} |")
            continue
        classes = 2 if "two" in name else 10
        for row in rows:
            row["gap"] = row["mean"] - row["theory"]
            row["used"] = abs(row["gap"]) / (0.003 + 0.15 * classes / row["n"] + 3 * row["sem"])
        worst, last = max(rows, key=lambda row: row["used"]), max(row["n"] for row in rows)
        late = max(abs(row["gap"]) for row in rows if row["n"] == last)
        print(
            f"| {name} | {sum(row['used'] <= 1 for row in rows)} of {len(rows)} | {late:.4f}"
            f" | {worst['loss']}, n = {worst['n']:,} | {worst['theory']:.4f}"
            f" | {worst['mean']:.4f} ± {worst['sem']:.4f} | {worst['used']:.0%} |"
        )
    for verdict in summary.verdicts:
        print(verdict["source"], verdict["loss"], verdict["verdict"], verdict["message"])


if __name__ == "__main__":
    main(**dict(argument.split("=", 1) for argument in sys.argv[1:]))
