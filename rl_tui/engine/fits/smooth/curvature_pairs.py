"""The memory of L-BFGS, and the gradient at which a smooth solver may stop."""

from collections import deque
from collections.abc import Callable

import numpy as np

from rl_tui.engine.core.types import Array

REMEMBERED = 10


class CurvaturePairs:
    """The latest steps and the changes of gradient that they made, over a preconditioner."""

    def __init__(self) -> None:
        self._precondition: Callable[[Array], Array] = np.copy
        self._scale = 1.0
        self._pairs: deque[tuple[Array, Array, float]] = deque(maxlen=REMEMBERED)

    def precondition(self, solve: Callable[[Array], Array], exact: bool) -> None:
        """An `exact` one inverts the Hessian here, so it needs no earlier step."""
        self._precondition, self._scale = solve, 1.0
        if exact:
            self._pairs.clear()

    @property
    def is_scaled(self) -> bool:
        """Whether a direction has about the length of Newton's step."""
        return bool(self._pairs)

    def add(self, step: Array, change: Array) -> bool:
        """False if the objective does not curve along the step."""
        if not (bend := float(np.vdot(step, change))) > 0:
            return False
        self._pairs.append((step, change, bend))
        if self._precondition is np.copy:  # any other has the Hessian's scale already
            self._scale = bend / float(np.vdot(change, change))
        return True

    def direction(self, gradient: Array) -> Array:
        rest, shares = -gradient, []
        for step, change, bend in reversed(self._pairs):
            shares.append(np.vdot(step, rest) / bend)
            rest -= shares[-1] * change
        direction = self._scale * self._precondition(rest)
        for (step, change, bend), share in zip(self._pairs, reversed(shares), strict=True):
            direction += (share - np.vdot(change, direction) / bend) * step
        return direction


def gradient_goal(a: Array, lam: float) -> float:
    """The gradient g that will do: the gap is ‖g‖²/2λ, unless g is as small as rounding allows."""
    size = max(float(np.linalg.norm(a)), 1e-100)
    return max(min((1e-11 * a.shape[-1] * lam) ** 0.5, 5e-8 * size), 1e-13 * size)
