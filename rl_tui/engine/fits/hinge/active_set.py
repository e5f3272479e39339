"""The primal-dual active-set method on the hinge's dual, for a penalty that is even.

Given which samples lie on the margin, their multipliers solve one linear system in their kernel.
Samples change sides until none violates its condition. That takes a few systems where the margin
holds far fewer than p samples, and may cycle where it does not: then the method gives up.
"""

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.linalg import Matrix
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.dense import Cholesky, gram
from rl_tui.engine.fits.linalg.float32 import Float32Rows
from rl_tui.engine.fits.linalg.problem import Problem, Solution
from rl_tui.engine.losses.weighted import weights_of

Mask = NDArray[np.bool_]

ROUNDS, MOST_FACTORS = 8, 14
FULLEST_MARGIN = 0.93  # as a share of p
TOLERANCE = 1e-9  # on the margins


def active_set(problem: Problem, float32: Float32Rows, a: Array, near: Mask) -> Solution | None:
    """From a guess of the multipliers, and of the samples that may lie on the margin.

    Their kernel has single precision, so each round corrects what the last left in double.
    """
    (n, p), lam = problem.rows.shape, float(problem.penalty[0])
    a, near, box = a.copy(), near.copy(), None
    c = np.broadcast_to(weights_of(problem.loss), n)
    free = (a > 0) & (a < c)
    for _ in range(ROUNDS):
        u = a @ problem.rows / lam
        shortfall = 1 - problem.margins(u)
        violated = np.abs(np.where(free, shortfall, 0) + _against(a, c, shortfall)) > TOLERANCE
        if not violated.any():
            return Solution(u, a)
        if box is None or (violated & ~near).any():
            near |= violated
            if free.sum() > FULLEST_MARGIN * p or near.sum() > 1.5 * p:
                return None
            whole = near.sum() == n
            kernel = float32.kernel if whole else gram(float32.rows[near].T)
            box = _Box(kernel, p, box.factors if box else 0)
        if (solved := box.solve(a[near], c[near], free[near], lam * shortfall[near])) is None:
            return None
        a[near], free[near] = solved
    return None


def _against(a: Array, c: Array, gradient: Array) -> Array:
    """The part of the dual's gradient that pushes a multiplier off its bound."""
    return np.where(a == 0, np.maximum(gradient, 0), np.where(a == c, np.minimum(gradient, 0), 0))


class _Box:
    """Maximises gradient·d − dᵀ kernel d/2, with a + d between 0 and the rows' weights c."""

    def __init__(self, lower: Matrix, p: int, factors: int) -> None:
        self._kernel = lower + lower.T
        np.fill_diagonal(self._kernel, lower.diagonal())
        self._most_free, self.factors = FULLEST_MARGIN * p, factors
        self._factored: tuple[Mask, Cholesky] | None = None

    def solve(self, a: Array, c: Array, free: Mask, gradient: Array) -> tuple[Array, Mask] | None:
        new, free = a.copy(), free.copy()
        while self.factors < MOST_FACTORS and free.sum() <= self._most_free:
            if free.any():
                new[free] += self._factor(free).solve(self._left(gradient, new - a)[free])
            leaving = free & ((new <= 0) | (new >= c))
            joining = ~free & (_against(new, c, self._left(gradient, new - a)) != 0)
            if not (leaving.any() or joining.any()):
                return new, free
            new, free = np.clip(new, 0, c), free ^ (leaving | joining)
            self.factors += not free.any()  # so that no cycle is free of charge
        return None

    def _left(self, gradient: Array, change: Array) -> Array:
        return gradient - self._kernel @ change.astype(np.float32)

    def _factor(self, free: Mask) -> Cholesky:
        if self._factored is None or not np.array_equal(self._factored[0], free):
            block = self._kernel[free].compress(free, axis=1).T
            self._factored = free, Cholesky(block, np.zeros(len(block)))
            self.factors += 1
        return self._factored[1]
