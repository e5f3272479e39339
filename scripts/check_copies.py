"""The copies found in real pools, the recall of copies planted in them, and the time it takes.

    python scripts/check_copies.py digits mnist,features=random:erf,dim=500 wine.csv
    python scripts/check_copies.py --plant digits
    python scripts/check_copies.py --scaling

A pool is a name or a path, then any of its options as KEY=VALUE, with commas between.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from rl_tui.engine.data import DataSpec, Pool, load
from rl_tui.engine.data.copies.sets import Copies, find_copies
from rl_tui.runs.storage.places import Places

NOISES = (0.0, 0.1, 0.2, 0.3, 0.5)  # of each column's standard deviation, added to every copy
SET_SIZES = (2, 5, 30)
PLANTED_SHARE = 0.1


def rows_of(argument: str) -> np.ndarray:
    data, *pairs = argument.split(",")
    options: dict = dict(pair.split("=", 1) for pair in pairs)
    numbers = {key: int(options[key]) for key in ("dim", "seed") if key in options}
    pool = load(DataSpec(data, **options | numbers), Places.find().folders)
    if not isinstance(pool, Pool):
        raise SystemExit(f"{data} is a model, which has no rows.")
    return pool.rows


def timed(rows: np.ndarray) -> tuple[Copies, float]:
    start = time.process_time()
    return find_copies(rows), time.process_time() - start


def planted(rows: np.ndarray, size: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows with some turned into sets of copies, and each set's places."""
    rng = np.random.default_rng(0)
    count = max(1, round(PLANTED_SHARE * len(rows) / size))
    places = rng.choice(len(rows), (count, size), replace=False)
    changed = np.array(rows, np.float32)
    shifts = noise * changed.std(axis=0) * rng.standard_normal((count, size, rows.shape[1]))
    changed[places] = changed[places[:, :1]] + shifts
    return changed, places


def recall(rows: np.ndarray, places: np.ndarray) -> float:
    """The share of the planted rows, after each set's first, that joined an earlier one."""
    codes = np.sort(find_copies(rows).sets[places])
    return float(np.mean(codes[:, 1:] == codes[:, :-1]))


def print_found(name: str, rows: np.ndarray) -> None:
    copies, seconds = timed(rows)
    print(
        f"| {name} | {len(rows):,} × {rows.shape[1]:,} | {copies.exact} | {copies.near}"
        f" | {copies.share:.1%} | {copies.are_many} | {seconds:.3f} |"
    )


def print_recall(name: str, rows: np.ndarray) -> None:
    for size in (size for size in SET_SIZES if size <= PLANTED_SHARE * len(rows)):
        recalls = (f"{recall(*planted(rows, size, noise)):.2f}" for noise in NOISES)
        print(f"| {name} | {size} | {' | '.join(recalls)} |")


def print_scaling() -> None:
    print("| rows | columns | seconds | recall of pairs at noise 0.3 |")
    for width in (60, 784):
        for size in (10_000, 40_000, 160_000):
            rows = np.random.default_rng(1).standard_normal((size, width), np.float32)
            rows, places = planted(rows, size=2, noise=0.3)
            copies, seconds = timed(rows)
            joined = np.mean(np.ptp(copies.sets[places], axis=1) == 0)
            print(f"| {size:,} | {width} | {seconds:.2f} | {joined:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pools", nargs="*")
    parser.add_argument("--plant", action="store_true", help="the recall of planted copies")
    parser.add_argument("--scaling", action="store_true", help="times on Gaussian rows")
    arguments = parser.parse_args()
    if arguments.scaling:
        print_scaling()
    if arguments.plant:
        print(f"| pool | set size | {' | '.join(f'noise {noise}' for noise in NOISES)} |")
    elif arguments.pools:
        print("| pool | shape | exact | near | rows with a copy | many | seconds |")
    for pool in arguments.pools:
        (print_recall if arguments.plant else print_found)(Path(pool).name, rows_of(pool))


if __name__ == "__main__":
    main()
