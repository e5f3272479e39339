"""Changes of variable θ = T u under which the penalty stays diagonal."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
import scipy

from rl_tui.engine.fits.draw import Candidate, Draw
from rl_tui.engine.fits.linear import Cholesky, gram
from rl_tui.engine.fits.problem import Problem, Solution
from rl_tui.engine.fits.result import Request
from rl_tui.engine.fits.single import SingleRows
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.types import Array


class Coordinates(ABC):
    """A draw's rows in other coordinates. A learned bias is the last coordinate, unpenalised."""

    rows: Array
    # ‖θ‖² = Σ_j metric_j u_j².
    metric: Array
    # Below this λ, the penalty is lost in the rounding of every direction's own curvature.
    vanishing_lam: float

    def __init__(self, draw: Draw, learns_bias: bool) -> None:
        self.draw = draw
        # A learned bias absorbs the samples' mean; what remains is orthogonal to its column.
        self._mean = draw.y @ draw.rows / draw.n if learns_bias else None

    @cached_property
    def single(self) -> SingleRows:
        return SingleRows(self.rows)

    def stand_in(self, request: Request) -> float:
        """The request's λ, raised to where it vanishes. A fixed bias scales θ, and so λθ."""
        return max(self.draw.lam(request.lam), self.vanishing_lam / (1 + abs(request.fixed_bias)))

    def problem(self, request: Request, lam: float) -> Problem:
        offset = request.fixed_bias * self.draw.y
        return Problem(LOSSES[request.loss], self.rows, offset, lam * self.metric)

    def candidate(self, request: Request, lam: float, solution: Solution) -> Candidate:
        if self._mean is None:
            return Candidate(self._theta(solution.u), request.fixed_bias, solution.a, lam)
        theta = self._theta(solution.u[:-1])
        bias = solution.u[-1] / np.sqrt(self.draw.n) - self._mean @ theta
        return Candidate(theta, float(bias), solution.a, lam)

    @abstractmethod
    def _theta(self, u: Array) -> Array: ...

    def _features(self) -> Array:
        if self._mean is None:
            return self.draw.rows
        centred = np.outer(-self.draw.y, self._mean)
        centred += self.draw.rows
        return centred

    def _adopt(self, features: Array, metric: Array) -> None:
        self.rows, self.metric = features, metric
        if self._mean is not None:
            self.rows = np.column_stack([features, self.draw.y / np.sqrt(self.draw.n)])
            self.metric = np.append(metric, 0.0)


class Plain(Coordinates):
    """θ itself; or, with fewer samples than features, an orthonormal basis of their span."""

    vanishing_lam = 1e-20  # provided that the rows are well conditioned

    def __init__(self, draw: Draw, learns_bias: bool) -> None:
        super().__init__(draw, learns_bias)
        features = self._features()
        self._span = None
        if draw.n < draw.p:
            self._span = features
            features = self._root = Cholesky(gram(features.T), np.zeros(draw.n)).factor
        self._adopt(features, np.ones(features.shape[1]))

    def _theta(self, u: Array) -> Array:
        if self._span is None:
            return u
        return scipy.linalg.blas.dtrsv(self._root, u, lower=True, trans=1) @ self._span


class Whitened(Coordinates):
    """The left singular vectors as rows: the data's rank and conditioning no longer matter."""

    def __init__(self, draw: Draw, learns_bias: bool) -> None:
        super().__init__(draw, learns_bias)
        singular, right = _singular_pairs(self._features())
        # Centring leaves the rounding of the mean behind, so the mean counts in the threshold.
        mean = 0.0 if self._mean is None else np.sqrt(draw.n) * np.linalg.norm(self._mean)
        rank = int(np.sum(singular > draw.rounding * max(singular[0], mean)))
        self._basis = right[:rank].T
        self._basis /= singular[:rank]
        self._adopt(self._features() @ self._basis, singular[:rank] ** -2)
        self.vanishing_lam = 1e-15 * float(singular[rank - 1] ** 2 if rank else 1.0)

    def _theta(self, u: Array) -> Array:
        return self._basis @ u


def _singular_pairs(matrix: Array) -> tuple[Array, Array]:
    """Singular values and right singular vectors (as rows), by way of QR if the matrix is tall."""
    n, p = matrix.shape
    if n > p:
        matrix = np.triu(scipy.linalg.lapack.dgeqrt(min(p, 64), matrix)[0][:p])
    try:
        return scipy.linalg.svd(matrix, full_matrices=False, check_finite=False)[1:]
    except np.linalg.LinAlgError:  # divide and conquer fails to converge on rare matrices
        return scipy.linalg.svd(matrix, full_matrices=False, lapack_driver="gesvd")[1:]
