"""The fits of one draw under an L1 penalty."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.linalg import Matrix
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.certificate import GAP, RESIDUAL, balance, errors, why_uncertified
from rl_tui.engine.fits.draw import Draw
from rl_tui.engine.fits.linalg.dense import gram
from rl_tui.engine.fits.linalg.problem import into_domain
from rl_tui.engine.fits.result import Fit, Request
from rl_tui.engine.fits.sparse.accelerated import accelerated
from rl_tui.engine.fits.sparse.problem import SparseProblem, gap_and_residual
from rl_tui.engine.fits.sparse.proximal import proximal
from rl_tui.engine.fits.sparse.simplex import simplex
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.losses.weighted import unweighted

# A solver goes on until it beats the certificate by this factor.
MARGIN = 100
# Where every sample is fitted, the multipliers are up to about this many times λ₁.
MULTIPLIERS_OVER_L1 = 100


@dataclass(frozen=True, eq=False)
class _Columns:
    """The signed columns at norm 1. With a learned bias they are centred, and it is the last."""

    matrix: Array
    kept: NDArray[np.intp]
    norms: Array
    mean: Array

    @cached_property
    def gram(self) -> Matrix:
        return gram(self.matrix.T)

    @classmethod
    def of(cls, draw: Draw, learns_bias: bool) -> "_Columns":
        X = draw.rows.X
        matrix = np.ones((draw.p + learns_bias, draw.n))
        matrix[: draw.p], mean = X.T, np.zeros(draw.p)
        if learns_bias:
            matrix[:-1] -= X[0, :, None]  # so that a constant column comes to exactly 0
            shift = matrix[:-1].mean(axis=1)
            matrix[:-1] -= shift[:, None]
            mean = X[0] + shift
        norms = np.sqrt(np.vecdot(matrix, matrix))
        matrix = matrix if norms.all() else matrix[norms > 0]
        matrix *= draw.y
        matrix /= norms[norms > 0, None]
        return cls(matrix, np.flatnonzero(norms[: draw.p]), norms[norms > 0], mean)


class SparseFitter:
    def __init__(self, draw: Draw) -> None:
        self.draw = draw
        self._built: dict[bool, _Columns] = {}

    def fit(self, request: Request, offset: Array | None = None) -> Fit:
        """`offset` is added to the margins, in place of the request's fixed bias."""
        draw, loss, learned = self.draw, self.draw.loss(request.loss), request.learns_bias
        if learned not in self._built:
            self._built = {learned: _Columns.of(draw, learned)}
        columns, count = self._built[learned], len(self._built[learned].kept)
        # A weight u is θ times this.
        units = columns.norms[:count] * draw.scale / draw.rows.norm
        lam, l1 = (
            np.pad(each, (0, int(learned))) for each in (request.lam / units**2, request.l1 / units)
        )
        offset = request.fixed_bias * draw.y if offset is None else offset
        problem = SparseProblem(loss, columns.matrix, offset, lam, l1, lambda: columns.gram)

        u, a, gap, residual = _solve(problem, draw.y if learned else None)
        theta, h, note = np.zeros(draw.p), problem.margins(u), why_uncertified(gap, residual)
        theta[columns.kept] = u[:count] / units
        bias = request.fixed_bias
        if learned:
            bias = float(
                u[-1] / columns.norms[-1] - columns.mean @ theta * draw.scale / draw.rows.norm
            )
        wrong = float(np.mean(errors(loss, h, a)))
        return Fit(theta, bias, float(loss.value(h).mean()), wrong, gap, residual, not note, note)


def _solve(problem: SparseProblem, balanced_by: Array | None) -> tuple[Array, Array, float, float]:
    """The best weights and multipliers, with their gap and residual."""
    best = None
    for route in _routes(problem):
        for u, a in route:
            a = into_domain(problem.loss, a)
            a = a if balanced_by is None else balance(a, balanced_by)
            gap, residual = np.nan_to_num(gap_and_residual(problem, u, a), nan=np.inf).tolist()
            if best is None or max(gap, residual) < max(best[2:]):
                best = u, a, gap, residual
            if gap <= GAP / MARGIN and residual <= RESIDUAL / MARGIN:
                break
        if best and not why_uncertified(*best[2:]):
            break
    assert best is not None
    return best


def _routes(problem: SparseProblem) -> Iterator[Iterator[tuple[Array, Array]]]:
    """Each is taken only if those before it have missed the certificate."""
    start = accelerated(problem)
    yield proximal(problem, *start)
    # On separable data the multipliers shrink with λ₁, and steps made for a size of 1 stall.
    if (unit := MULTIPLIERS_OVER_L1 * problem.usual_l1) < 1:
        yield proximal(problem, *start, unit)
    # Where only some samples can be separated, both sizes occur, and no unit suits them all.
    if unweighted(problem.loss) is LOSSES["hinge"] and not problem.lam.any():
        yield simplex(problem)
