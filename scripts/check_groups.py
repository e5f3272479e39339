"""The theory for whole groups against simulation, on real rows that are made into groups.

    python scripts/check_groups.py visits mnist --csv points.csv

A point is right if the gap is within 0.005 + 3 standard errors. An MSE is in units of the targets'
variance. The table has the points at which the theory is held to be reliable.
"""

import argparse
import csv
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import scipy

from rl_tui.engine.data import DataSpec, Pool, load
from rl_tui.engine.data.prepare.spectrum import centred_spectrum
from rl_tui.engine.evaluation.splits import WholeGroups
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory.pools import groups
from rl_tui.engine.theory.pools.group_limits import effective_groups, group_weakness, tilt
from rl_tui.engine.theory.pools.outputs import SignOutput, TargetOutput
from rl_tui.engine.theory.pools.white_rows import WhiteRows
from rl_tui.runs.storage.places import Places

GROUPS, FEATURES, CLASSES, REPETITIONS = 1200, 150, 5, 100
SHARES = (0.03, 0.1, 0.25, 0.5, 0.9)
SIZES = ("equal", "by class", "lognormal", "one large")
TASKS = ("two classes", "many classes", "real target")
SLACK, STANDARD_ERRORS = 0.005, 3


@dataclass(frozen=True)
class Recipe:
    lam: float
    noise: float  # on each copy, in units of the entries' standard deviation
    shifted: bool = False  # by up to one pixel each way
    activation: str | None = None  # of random features


RECIPES = {
    "visits": Recipe(0.1, 0.2),
    "mnist": Recipe(0.1, 0.1, True, "erf"),
    "fashion-mnist": Recipe(0.01, 0.0, True, "relu"),
    "cifar10": Recipe(0.1, 0.3, activation="relu"),
    "digits": Recipe(0.1, 0.0),
    "banking77": Recipe(1.0, 0.5, activation="erf"),
}
ACTIVATIONS = {"erf": scipy.special.erf, "relu": lambda x: np.maximum(x, 0)}


def group_sizes(kind: str, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if kind == "by class":
        return rng.geometric(1 / (2 + codes))
    if kind == "lognormal":
        return np.ceil(rng.lognormal(0.5, 1.2, GROUPS)).astype(int)
    sizes = np.full(GROUPS, 4)
    if kind == "one large":
        sizes[0] = GROUPS // 4
    return sizes


def originals(name: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A row for each group, and its class."""
    if name == "visits":
        rows = rng.standard_normal((GROUPS, 60))
        return rows, np.argmax(rows[:, :CLASSES] + rng.standard_normal((GROUPS, CLASSES)), axis=1)
    if name == "banking77":
        name = str(Path(os.environ["RL_TUI_DATA"], "banking77", "banking77-minilm.npz"))
    pool = load(DataSpec(name), Places.find().folders)
    assert isinstance(pool, Pool) and pool.labels is not None
    chosen = rng.choice(pool.size, GROUPS, replace=False)
    # Unequal classes, so that balanced weights matter.
    codes = (pool.labels[chosen] / (pool.labels.max() + 1)) ** 1.5 * CLASSES
    return pool.rows[chosen] / pool.rows[chosen].std(), codes.astype(int)


def grouped(name: str, sizes: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows, and each one's group and class."""
    recipe, rng = RECIPES[name], np.random.default_rng(0)
    rows, codes = originals(name, rng)
    units = np.repeat(np.arange(GROUPS), group_sizes(sizes, codes, rng))
    X, width = rows[units], rows.shape[1]
    if recipe.shifted:
        images = X.reshape(len(X), round(width**0.5), -1)
        moves = rng.integers(-1, 2, (len(X), 2))
        X = np.array([np.roll(a, b, (0, 1)).ravel() for a, b in zip(images, moves, strict=True)])
    X = X + recipe.noise * rng.standard_normal(X.shape)
    if recipe.activation:
        X = ACTIVATIONS[recipe.activation](X @ rng.normal(0, width**-0.5, (width, FEATURES)))
    return X, units, codes[units]


def balanced(codes: np.ndarray) -> np.ndarray:
    counts = np.bincount(codes)
    return len(codes) / (np.count_nonzero(counts) * counts[codes])


def simulated(
    X: np.ndarray, units: np.ndarray, targets: np.ndarray, c: np.ndarray, lam: float, n: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each draw, the tested rows and their scores."""
    split = WholeGroups(cast(Pool, None), np.arange(len(X)), units)
    Z = np.column_stack([X / np.sqrt(X.shape[1]), np.ones(len(X))])
    penalty, rng = np.diag([lam] * X.shape[1] + [0.0]), np.random.default_rng(n)
    for _ in range(REPETITIONS):
        drawn = split.draw(n, rng)
        roots, tested = np.sqrt(c[drawn, None]), split.tested(drawn)
        scaled = Z[drawn] * roots
        theta = np.linalg.solve(scaled.T @ scaled + penalty, scaled.T @ (roots * targets[drawn]))
        if len(tested):
            yield tested, (Z @ theta)[tested]


def points(name: str, sizes: str) -> Iterator[dict]:
    X, units, codes = grouped(name, sizes)
    mean, spectrum, basis = centred_spectrum(X)
    rows, lam = WhiteRows.of(X, spectrum, basis, mean), RECIPES[name].lam
    plus, number = (codes >= 3).astype(int), (codes - codes.mean()) / codes.std()
    targets = np.column_stack([2.0 * plus - 1, number, np.eye(CLASSES)[codes]])
    for n in (round(share * len(X)) for share in SHARES):
        for weights, c in (("none", np.ones(len(X))), ("balanced", balanced(codes))):
            errors = np.array(
                [
                    (
                        np.mean(scores[:, 0] * targets[tested, 0] <= 0),
                        np.mean(scores[:, 2:].argmax(axis=1) != codes[tested]),
                        np.mean((scores[:, 1] - number[tested]) ** 2),
                    )
                    for tested, scores in simulated(X, units, targets, c, lam, n)
                ]
            )
            signs = SignOutput(LOSSES["square"], 1.0 * plus, weights=c)
            found = (
                groups.predict_grouped_signs(rows, units, signs, lam, n),
                groups.predict_grouped_one_hot(rows, units, codes, lam, n, weights=c),
                groups.predict_grouped_numbers(rows, units, TargetOutput(number), lam, n, 0.0, c),
            )
            labels = plus, codes, None
            for task, prediction, fits, classes in zip(TASKS, found, errors.T, labels, strict=True):
                metric = "test_mse" if classes is None else "test_error"
                theory = prediction.values.get(metric, np.inf)
                sem = fits.std(ddof=1) / np.sqrt(len(fits))
                yield {
                    "pool": name,
                    "sizes": sizes,
                    "task": task,
                    "weights": weights,
                    "n": n,
                    "drawn": effective_groups(units, classes) * n / len(X),
                    "tilt": tilt(units, n),
                    "theory": theory,
                    "mean": fits.mean(),
                    "sem": sem,
                    "used": abs(theory - fits.mean()) / (SLACK + STANDARD_ERRORS * sem),
                    "reliable": not group_weakness(units, n, len(rows.metric), classes),
                }


def table_row(name: str, found: list[dict]) -> str:
    worst = max(found, key=lambda point: point["used"])
    return (
        f"| {name} | {sum(point['used'] <= 1 for point in found)} of {len(found)}"
        f" | {worst['task']}, {worst['sizes']}, {worst['weights']}, n = {worst['n']:,}"
        f" | {worst['theory']:.4f} | {worst['mean']:.4f} ± {worst['sem']:.4f}"
        f" | {worst['used']:.0%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pools", nargs="*", help=f"any of {', '.join(RECIPES)}; all by default")
    parser.add_argument("--csv", type=Path, help="a file for every point")
    arguments = parser.parse_args()
    print("| pool | right | worst point | theory | simulation | tolerance used |")
    everything: list[dict] = []
    for name in arguments.pools or RECIPES:
        found = [point for sizes in SIZES for point in points(name, sizes)]
        print(table_row(name, [point for point in found if point["reliable"]]), flush=True)
        everything += found
    print(table_row("not reliable", [point for point in everything if not point["reliable"]]))
    if arguments.csv:
        with arguments.csv.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(everything[0]))
            writer.writeheader()
            writer.writerows(everything)


if __name__ == "__main__":
    main()
