"""The fewest training errors of a small sample, by mixed-integer programming."""

from dataclasses import dataclass

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.samplers.min_error import Classifier, isotropic

# A sample counts as right from this margin on, with rows of unit 1-norm and |θ_j| ≤ 1. It is
# well above the solver's tolerances of 1e-6, so that these cannot pass an error as right.
MARGIN = 1e-5
# A limit on nodes, unlike one on time, gives the same answer on a busy machine.
MOST_NODES = 200_000


@dataclass(frozen=True, eq=False)
class Exact:
    best: Classifier
    proven: bool  # that no θ with the least margin does better


def exact_min_error(X: Array, y: Array, known: Classifier) -> Exact:
    """Find the best θ with fewer errors than `known`, or prove that there is none.

    Minimises Σ z_i over z_i ∈ {0, 1}, subject to y_i θ·x_i + (1 + MARGIN) z_i ≥ MARGIN.
    """
    rows, back = isotropic(X, y)
    n, p = rows.shape
    hopeless = len(X) - n
    if known.errors <= hopeless:
        return Exact(known, True)
    rows /= np.abs(rows).sum(axis=1, keepdims=True)
    count = np.concatenate([np.zeros(p), np.ones(n)])
    optimize = scipy.optimize
    solved = optimize.milp(
        count,
        integrality=count,
        bounds=optimize.Bounds(count - 1, 1),
        constraints=[
            optimize.LinearConstraint(np.hstack([rows, (1 + MARGIN) * np.eye(n)]), lb=MARGIN),
            optimize.LinearConstraint(count, ub=known.errors - hopeless - 1),
        ],
        options={"node_limit": MOST_NODES},
    )
    if solved.x is None:
        return Exact(known, solved.status == 2)  # infeasible
    found = Classifier.counted(X, y, back @ solved.x[:p])
    proven = solved.status == 0 and found.errors <= round(solved.fun) + hopeless
    return Exact(min(known, found, key=lambda each: each.errors), proven)
