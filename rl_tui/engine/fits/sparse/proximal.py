"""The proximal method of multipliers, with semismooth Newton steps on the dual.

It needs only the loss's prox, so kinks are no obstacle; and each step costs only as much as the
weights that are not 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.linalg import norm
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.linalg.dense import Cholesky, gram
from rl_tui.engine.fits.sparse.problem import SparseProblem, soft

ROUNDS, STEPS = 60, 40
FIRST_REACH, GREATEST_REACH = 10.0, 1e8
# The pull of the multipliers to their last values, times the reach. Only a kink needs it.
ANCHOR = 1.0


def proximal(
    problem: SparseProblem, u: Array, a: Array, unit: float = 1.0
) -> Iterator[tuple[Array, Array]]:
    """Yields the weights and the multipliers after each round, from this start.

    `unit` is the size expected of the multipliers: the steps are those for the objective over it.
    """
    z, reach = problem.margins(u), FIRST_REACH
    for _ in range(ROUNDS):
        try:
            u, z, a, steps = _Round(problem, u, z, a, reach / unit, unit).solve()
        except np.linalg.LinAlgError:  # the reach has outgrown the precision
            steps = STEPS
        except ZeroDivisionError:  # the dual's slope is all rounding, so no round can help
            yield u, a
            return
        yield u, a
        growth = 10.0 if steps <= 4 else 3.0 if steps < STEPS else 0.3
        reach = min(reach * growth, GREATEST_REACH)


@dataclass(frozen=True, eq=False)
class _Round:
    """The problem with a pull of 1/reach towards the weights u and the margins z."""

    problem: SparseProblem
    u: Array
    z: Array
    a: Array
    reach: float
    unit: float

    @property
    def anchor(self) -> float:
        return ANCHOR / (self.reach * self.unit**2)

    def solve(self) -> tuple[Array, Array, Array, int]:
        problem, a, steps = self.problem, self.a, 0
        force = problem.columns @ a
        while True:
            u, z = self._shrunk(force), self._margins(a)
            used = np.flatnonzero(u)
            columns = problem.columns[used]
            gradient = u[used] @ columns + self._rest(a, z)
            moved = np.hypot(norm(u - self.u), norm(z - self.z))
            goal = max(0.1 * moved / np.sqrt(self.reach * self.unit), 1e-13 * norm(z))
            if steps == STEPS or (steps and norm(gradient) <= goal):
                return u, z, a, steps
            step = -self._newton(columns, used, z, gradient)
            push = problem.columns @ step
            length = self._length(a, force, step, push, float(gradient @ step))
            a, force, steps = a + length * step, force + length * push, steps + 1

    def _shrunk(self, force: Array) -> Array:
        problem, reach = self.problem, self.reach
        return soft(self.u + reach * force, reach * problem.l1) / (1 + reach * problem.lam)

    def _margins(self, a: Array) -> Array:
        return self.problem.loss.prox(self.z - self.reach * a, self.reach)

    def _rest(self, a: Array, z: Array) -> Array:
        """The dual gradient, less the weights' part."""
        return self.problem.offset - z + self.anchor * (a - self.a)

    def _newton(self, columns: Array, used: NDArray[np.intp], z: Array, gradient: Array) -> Array:
        """Solves with diag(slack) + columnsᵀ diag(1/stiffness) columns, in the smaller size."""
        loss = self.problem.loss
        on_jump = np.isin(z, [kink.at for kink in loss.anatomy.jumps])
        slack = ~on_jump / (1 / self.reach + loss.curvature(z)) + self.anchor
        stiffness = 1 / self.reach + self.problem.lam[used]
        if not len(columns):
            return gradient / slack
        if len(columns) >= len(z):
            return Cholesky(gram(columns, 1 / stiffness), slack).solve(gradient)
        p, shared = len(self.u), self.problem.gram
        # With many weights in use and a level loss, a part of the draw's Gram matrix will do.
        if shared and p < min(4 * len(used), 2 * len(z)) and not np.ptp(slack):
            small = Cholesky(shared().T[used].take(used, axis=1).T / slack[0], stiffness)
        else:
            small = Cholesky(gram((columns / np.sqrt(slack)).T), stiffness)
        return (gradient - small.solve(columns @ (gradient / slack)) @ columns) / slack

    def _length(self, a: Array, force: Array, step: Array, push: Array, start: float) -> float:
        """Where the dual's slope along the step is nearly 0, by false position."""
        low, high, length = (0.0, start), (1.0, 0.0), 1.0
        for attempt in range(30):
            trial = a + length * step
            slope = float(
                self._shrunk(force + length * push) @ push
                + self._rest(trial, self._margins(trial)) @ step
            )
            if abs(slope) <= 0.1 * abs(start) or (slope < 0 and not attempt):
                return length
            low, high = ((length, slope), high) if slope < 0 else (low, (length, slope))
            share = float(np.clip(low[1] / (low[1] - high[1]), 0.1, 0.9))
            length = low[0] + share * (high[0] - low[0])
        return low[0]
