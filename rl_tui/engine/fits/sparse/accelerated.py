"""A start for the exact method: accelerated proximal gradients, in single precision."""

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.sparse.problem import SparseProblem, soft

MOST_STEPS, QUIET_STEPS = 150, 8


def accelerated(problem: SparseProblem) -> tuple[Array, Array]:
    """The weights and the multipliers, once the signs of the weights have stopped changing."""
    loss, columns = problem.loss, problem.columns.astype(np.float32)
    u = ahead = np.zeros(len(columns))
    h = h_ahead = problem.offset
    if not loss.smooth:
        return u, np.zeros_like(h)
    stiffness, age, quiet = 0.5, 0, 0
    for _ in range(MOST_STEPS):
        a = -loss.slope(h_ahead)
        force = columns @ a.astype(np.float32)
        while True:
            new = soft(stiffness * ahead + force, problem.l1) / (stiffness + problem.lam)
            h_new = new.astype(np.float32) @ columns + problem.offset
            step = new - ahead
            bend = (loss.slope(h_new) + a) @ (h_new - h_ahead)
            if not bend > stiffness * (step @ step) + 1e-10 * (a @ a):
                break
            stiffness *= 1.6
        quiet = quiet + 1 if np.array_equal(np.sign(new), np.sign(u)) else 0
        age = 0 if step @ (new - u) < 0 else age + 1  # a restart, once it has overshot
        momentum = age / (age + 3)
        ahead, h_ahead = new + momentum * (new - u), h_new + momentum * (h_new - h)
        u, h, stiffness = new, h_new, 0.95 * stiffness
        if quiet == QUIET_STEPS:
            break
    return u, -loss.slope(h)
