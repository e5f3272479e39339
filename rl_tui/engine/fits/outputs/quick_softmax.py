"""The softmax as the quasi-Newton solver takes it: with one row of u and of the scores a class."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.float32 import Float32Rows
from rl_tui.engine.fits.linalg.rows import Rows
from rl_tui.engine.fits.problem import Problem, Solution
from rl_tui.engine.fits.smooth.quasi_newton import quasi_newton


def quick_softmax(rows: Rows, float32: Float32Rows, penalty: Array, Y: Array) -> Solution | None:
    loss: Any = _Softmax(Y.T.copy())
    problem = _Transposed(loss, rows, np.zeros(Y.T.shape), penalty)
    solution = quasi_newton(problem, float32, may_factor=lambda: True)
    return solution and Solution(solution.u.T, solution.a.T)


class _Softmax:
    def __init__(self, Y: Array) -> None:
        self._right, self._wrong = Y, 1 - Y
        self._last = np.zeros(0), np.zeros(0)

    def slope(self, scores: Array) -> Array:
        """A chance near 1 goes by its small complement."""
        wrong = self._chances(scores) * self._wrong
        return wrong - self._right * wrong.sum(axis=0)

    def curvature(self, scores: Array) -> Array:
        """The Hessian's diagonal, which is all that steers the solver."""
        chances = self._chances(scores)
        return chances * (1 - chances)

    def _chances(self, scores: Array) -> Array:
        if not np.array_equal(scores, self._last[0]):
            powers = np.exp(scores - scores.max(axis=0))
            self._last = scores, powers / powers.sum(axis=0)
        return self._last[1]


@dataclass(frozen=True, eq=False)
class _Transposed(Problem):
    def margins(self, u: Array) -> Array:
        return np.ascontiguousarray((self.rows @ u.T).T)
