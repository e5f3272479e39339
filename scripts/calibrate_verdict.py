"""How often is a curve on Gaussian data, where the theory is exact, called deviant?

Each of the 100 curves has a base seed of its own, so that they are independent.
"""

import itertools
import sys
import tempfile
from collections import Counter

import rl_tui

LOSSES = ("square", "logistic", "hinge")
LAMBDAS = (0, 1e-3, 0.1, 1, 10)
DIMS = (50, 100, 200)
# The second grid sits on and beside both thresholds.
GRIDS = ("0.25:5:10", "0.5,0.9,1,1.1,1.8,1.9,2,2.1,2.2,3")
CURVES = 100


def main(first_seed: int = 0) -> None:
    settings = itertools.cycle(itertools.product(DIMS, GRIDS, LOSSES, LAMBDAS))
    sources = [
        {
            "name": f"curve {k}",
            "seed": first_seed + k,
            "dim": p,
            "alpha": grid,
            "loss": loss,
            "lam": lam,
        }
        for k, (p, grid, loss, lam) in zip(range(CURVES), settings, strict=False)
    ]
    with tempfile.TemporaryDirectory() as runs:
        summary = rl_tui.run(data="gaussian", seeds=10, source=sources, runs_dir=runs)
    for each in summary.verdicts:
        if each["verdict"] != "agrees":
            print(
                f"p = {each['dim']}, {each['loss']}, λ = {each['lam']:g}:",
                each["verdict"],
                each["message"],
            )
    print(dict(Counter(each["verdict"] for each in summary.verdicts)))
    print(len(summary.failures), "failed fits")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
