"""Changes of variable θ = T u under which the penalty stays diagonal."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.draw import Candidate, Draw
from rl_tui.engine.fits.linalg.dense import Cholesky, gram
from rl_tui.engine.fits.linalg.float32 import Float32Rows
from rl_tui.engine.fits.linalg.problem import Problem, Solution
from rl_tui.engine.fits.linalg.rows import Rows, dense_copy
from rl_tui.engine.fits.result import Request


class Coordinates(ABC):
    """A draw's rows in other coordinates. A learned bias is the last coordinate, unpenalised."""

    rows: Rows
    # ‖θ‖² = Σ_j metric_j u_j².
    metric: Array
    # Below this λ, the penalty is lost in the rounding of every direction's own curvature.
    vanishing_lam: float

    def __init__(self, draw: Draw, learns_bias: bool) -> None:
        self.draw, self.learns_bias = draw, learns_bias
        # A learned bias absorbs the samples' mean; what remains is orthogonal to its column.
        mean = draw.y @ draw.rows / draw.n if learns_bias else None
        self._original = replace(draw.rows, mean=mean)

    def float32(self) -> Float32Rows:
        return Float32Rows(self.rows)

    def stand_in_lam(self, request: Request) -> float:
        """The request's λ, raised to where it vanishes. A fixed bias scales θ, and so λθ."""
        return max(self.draw.lam(request.lam), self.vanishing_lam / (1 + abs(request.fixed_bias)))

    def problem(self, request: Request, lam: float) -> Problem:
        offset = request.fixed_bias * self.draw.y
        return Problem(self.draw.loss(request.loss), self.rows, offset, lam * self.metric)

    def candidate(self, request: Request, lam: float, solution: Solution) -> Candidate:
        theta, learned = self.theta_and_bias(solution.u)
        bias = float(learned) + request.fixed_bias
        return Candidate(theta, bias, solution.a, lam * solution.lam_factor)

    def theta_and_bias(self, u: Array) -> tuple[Array, Array | float]:
        """θ and the learned bias, or 0. With K outputs, u and both of these have K columns."""
        u = self._undo(u)
        return u[: self.draw.p], self._original.bias(u) if self.learns_bias else 0.0

    @abstractmethod
    def _undo(self, u: Array) -> Array:
        """θ, followed by the learned bias's coordinate if there is one."""


class Plain(Coordinates):
    """θ itself."""

    vanishing_lam = 1e-20  # provided that the rows are well conditioned

    def __init__(self, draw: Draw, learns_bias: bool) -> None:
        super().__init__(draw, learns_bias)
        self.rows = self._make_rows()
        self.metric = np.ones(self.rows.shape[1])
        if learns_bias:
            self.metric[-1] = 0.0
        self._float32 = Float32Rows(self.rows)

    def float32(self) -> Float32Rows:
        return self._float32

    def _make_rows(self) -> Rows:
        return self._original

    def _undo(self, u: Array) -> Array:
        return u


class Spanned(Plain):
    """For n < p: an orthonormal basis of the samples' span, from their kernel's Cholesky factor."""

    def _make_rows(self) -> Rows:
        draw = self.draw
        kernel = gram(dense_copy(self._original, draw.p, float, "C").T)
        self._root = Cholesky(kernel, np.zeros(draw.n)).factor
        if self.learns_bias:
            return np.column_stack([self._root, draw.y / np.sqrt(draw.n)])
        return self._root

    def _undo(self, u: Array) -> Array:
        n, p = self.draw.n, self.draw.p
        pulls = scipy.linalg.solve_triangular(
            self._root, u[:n], lower=True, trans=1, check_finite=False
        )
        return np.concatenate([(pulls.T @ self._original).T[:p], u[n:]])


def plain_kind(draw: Draw) -> type[Plain]:
    return Plain if draw.n >= draw.p else Spanned


class Whitened(Coordinates):
    """Independent, well-conditioned columns of norm 1, whatever the data's rank and spectrum."""

    def __init__(self, draw: Draw, learns_bias: bool) -> None:
        super().__init__(draw, learns_bias)
        self._basis = self._graded_basis()
        rank = self._basis.shape[1]
        if learns_bias:
            self._basis = scipy.linalg.block_diag(self._basis, 1.0)
        rows = self._original @ self._basis
        norms = np.sqrt(np.einsum("ij,ij->j", rows, rows))
        rows /= norms
        self._basis /= norms
        self.rows, self.metric = rows, norms**-2
        self.metric[rank:] = 0.0
        self.vanishing_lam = 1e-17 / float(self.metric.max(initial=1.0))

    def _undo(self, u: Array) -> Array:
        return self._basis @ u

    def _graded_basis(self) -> Array:
        """Orthonormal directions that span the samples, from the widest to the thinnest.

        Pivoted QR grades them nearly as well as the singular vectors do, in a third of the memory.
        """
        n, p = self.draw.n, self.draw.p
        spanning = dense_copy(self._original, p, float, "F" if n > p else "C")
        if n > p:
            spanning = scipy.linalg.lapack.dgeqrt(min(p, 64), spanning, overwrite_a=True)[0]
            spanning = np.triu(np.ascontiguousarray(spanning[:p]))
        basis, triangle, _ = scipy.linalg.qr(
            spanning.T, overwrite_a=True, mode="economic", pivoting=True, check_finite=False
        )
        # The uncentred samples set the threshold, since centring leaves their rounding behind.
        threshold = self.draw.rounding * np.sqrt(n / min(n, p))
        return basis[:, : int(np.sum(np.abs(triangle.diagonal()) > threshold))]
