"""Time and peak memory of one fit as p grows. The yardstick is the product XᵀX."""

import tracemalloc
from functools import partial

import numpy as np

from benchmarks.harness import Comparison, cpu_time
from benchmarks.samples import proof, task

DIMS = (500, 1000, 2000, 4000)
FITS = (("square", 0.1), ("logistic", 0.1), ("logistic", 0.0), ("hinge", 0.1), ("hinge", 1e-15))
ALPHA = 3


def measure() -> list[Comparison]:
    task("logistic", "Gaussian", 1, 1, p=10).ours()  # so that no import counts as a fit's memory
    rows = []
    for p in DIMS:
        product = None
        for loss, lam in FITS:
            cell = task(loss, "Gaussian", lam, ALPHA, p)
            product = product or cpu_time(partial(np.matmul, cell.X.T, cell.X)).seconds
            tracemalloc.start()  # it sees numpy's arrays, and so scipy's workspaces
            ours = cell.ours(repeats=1)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            if p <= 1000:  # tracing slows only the small fits
                ours = cell.ours()
            limit = 3 * cell.X.nbytes + 8 * p * p
            memory = (
                f"peak {peak / 1e6:.0f} MB = {peak / cell.X.nbytes:.2f} × X, "
                f"{'within' if peak <= limit else 'OVER'} the limit of {limit / 1e6:.0f} MB"
            )
            reached = f"{proof(ours.value)}; {memory}"
            rows.append(Comparison(f"{cell.name}, p = {p}", "XᵀX", ours.seconds, product, reached))
    return rows
