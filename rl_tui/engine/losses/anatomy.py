"""What the theory and the solvers need to know of a loss, read off its own functions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import Pointwise

# A slope that underflows before this margin falls exponentially, or faster.
FAST_TAIL = 1e4
FAR = 1e100


@dataclass(frozen=True)
class Kink:
    """A margin at which the slope bends or jumps, with the slope on either side."""

    at: float
    left: float
    right: float


@dataclass(frozen=True)
class Anatomy:
    kinks: tuple[Kink, ...]
    # The loss is least from the first of these margins to the second. Both are infinite if every
    # larger margin pays.
    best_from: float
    best_to: float
    fast_tail: bool
    # The bounds of −ℓ′, and so of a sample's multiplier.
    least_pull: float
    greatest_pull: float

    @property
    def jumps(self) -> tuple[Kink, ...]:
        return tuple(kink for kink in self.kinks if kink.left != kink.right)

    @property
    def jump_at_zero(self) -> Kink | None:
        """The samples that stay on such a jump have margin 0, which counts as an error."""
        return next((kink for kink in self.jumps if kink.at == 0), None)

    @property
    def keeps_falling(self) -> bool:
        """Whether every larger margin pays, so that θ runs away on separable data at λ = 0."""
        return self.best_from == np.inf

    @property
    def turns_flat(self) -> bool:
        """Whether a whole range of margins is best."""
        return self.best_to > self.best_from + 1e-3

    @property
    def is_hinge(self) -> bool:
        """Convexity leaves such a loss no other form."""
        pulls = self.least_pull, self.greatest_pull
        return self.jumps == (Kink(1.0, -1.0, 0.0),) and pulls == (0, 1)


def beside(kinks: Array, side: float) -> Array:
    """Margins just off the kinks, far enough that a formula's rounding cannot mistake the side."""
    return kinks * (1 + side * 1e-13 * np.sign(kinks)) + side * 1e-13


def find_anatomy(slope: Pointwise, curvature: Pointwise, kinks: Array) -> Anatomy:
    with np.errstate(all="ignore"):
        scale = abs(slope(np.zeros(1))[0])
        left, right = (
            slope(h) + curvature(h) * (kinks - h) for h in (beside(kinks, -1), beside(kinks, 1))
        )
        # V multiplies these, and can be 1e20: what is 0 or equal up to rounding must be so exactly.
        left, right = (np.where(np.abs(side) < 1e-11 * scale, 0.0, side) for side in (left, right))
        right = np.where(np.abs(right - left) < 1e-11 * (scale + np.abs(left)), left, right)
        best_from = _first_margin(lambda h: slope(h) >= 0)
        best_to = _first_margin(lambda h: slope(h) > 0)
        fades = best_from == np.inf or abs(slope(np.array([0.9 * best_from]))[0]) < 1e-12 * scale
        greatest_pull, least_pull = map(float, -slope(np.array([-FAR, FAR])))
    return Anatomy(
        kinks=tuple(map(Kink, kinks.tolist(), left.tolist(), right.tolist())),
        best_from=np.inf if fades else best_from,
        best_to=best_to,
        fast_tail=bool(fades and best_from < FAST_TAIL),
        least_pull=least_pull,
        greatest_pull=greatest_pull,
    )


def _first_margin(holds: Callable[[Array], NDArray[np.bool_]]) -> float:
    """The least positive margin from which on a condition holds, to the last bit."""
    grid = np.append(0.0, 2.0 ** np.arange(-20, 60))
    if not holds(grid[-1:])[0]:
        return np.inf
    for _ in range(8):
        first = max(int(np.argmax(holds(grid))), 1)
        found = float(grid[first])
        grid = np.linspace(grid[first - 1], found, 257)
    return found
