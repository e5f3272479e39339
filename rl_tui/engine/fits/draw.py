"""A draw's samples, in the units that the solvers and the certificate work in."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.rank import NEGLIGIBLE, rank_of, rounding, unit_columns
from rl_tui.engine.core.types import Array, Output
from rl_tui.engine.fits.linalg.rows import SignedRows
from rl_tui.engine.losses import LOSSES, Loss
from rl_tui.engine.losses.weighted import weighted

# In the draw's units, λ is held within these limits, so that no square leaves the floats' range.
SMALLEST_LAM, LARGEST_LAM = 1e-100, 1e100
# Below SLIGHT_LAM × n, λ no longer makes up for ill-conditioned data; above
# HUGE_LAM, products leave the range of single precision.
SLIGHT_LAM, HUGE_LAM = 1e-9, 1e12
# Columns of nearer scales can hide only a direction that is all but null in any units.
FAR_APART = 1e6


@dataclass(frozen=True, eq=False)
class Candidate:
    """A claimed minimiser in the draw's units, and the multipliers that are to prove it."""

    theta: Array
    bias: Any  # a number, or one for each output
    a: Array
    # The λ that was solved for. It stands in for a smaller one where both have one minimiser.
    lam: float


class Draw:
    """The rows y_i x_i/(√p scale), of mean squared norm 1: no solver sees the scale of X.

    `targets` are the labels as given. Unless they are signs, `y` is all +1. The rows'
    `weights`, if they differ, are above 0 and of mean 1.
    """

    def __init__(
        self, X: Array, targets: Array, output: Output = Output.SIGN, weights: Array | None = None
    ) -> None:
        self.n, self.p = X.shape
        self.targets, self.output, self.weights = targets, output, weights
        self.y = targets if output == Output.SIGN else np.ones(self.n)
        squares, peak = np.einsum("ij,ij->i", X, X), 1.0
        if not 1e-200 < squares.sum() < 1e200:
            check_finite(X)
            peak = float(np.abs(X).max()) or 1.0
            X = X / peak
            squares = np.einsum("ij,ij->i", X, X)
        norm = math.sqrt(squares.mean()) or 1.0
        self.scale = peak * (norm / math.sqrt(self.p))
        self.squared_norms = squares / norm**2
        self.rows = SignedRows(X if X.flags.forc else X.copy(), self.y, norm)
        # The relative change of X that counts as rounding.
        self.rounding = rounding(self.n, self.p)

    def loses_directions(self, lam: float) -> bool:
        """Whether a direction that matters at the user's λ is null only for its column's units."""
        return self.rounding**2 * self.n >= NEGLIGIBLE * self.lam(lam) and self._units_lower_rank

    @cached_property
    def has_far_scales(self) -> bool:
        X = self.rows.X
        norms = np.sqrt(np.einsum("ij,ij->j", X, X))
        return bool(norms.max() > FAR_APART * norms[norms > 0].min(initial=np.inf))

    @cached_property
    def _units_lower_rank(self) -> bool:
        return self.has_far_scales and rank_of(unit_columns(self.rows.X)) > rank_of(self.rows.X)

    def loss(self, name: str) -> Loss:
        """The loss of the margins, with each row's weight in it."""
        return weighted(LOSSES[name], self.weights)

    def lam(self, lam: float) -> float:
        """The user's λ in these units."""
        return lam and min(max(lam / self.scale / self.scale, SMALLEST_LAM), LARGEST_LAM)

    def theta(self, theta: Array, lam: float) -> Array:
        """θ in the user's units, from a fit at the user's λ."""
        if self.lam(lam) == LARGEST_LAM:  # θ is proportional to 1/λ by then
            return theta * LARGEST_LAM * (self.scale / lam)
        return theta / self.scale

    def margins(self, candidate: Candidate) -> Array:
        return self.rows @ candidate.theta + candidate.bias * self.y


def check_finite(X: Array) -> None:
    if not np.isfinite(X).all():
        row, column = np.argwhere(~np.isfinite(X))[0]
        raise InputError(f"must be finite, but X[{row}, {column}] is {X[row, column]}", "X")
