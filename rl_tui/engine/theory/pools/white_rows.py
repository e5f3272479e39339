"""A pool's rows in whitened coordinates, where single precision is enough.

See docs/theory.md: Solving it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from rl_tui.engine.core.linalg import Matrix, boosted_cholesky, row_blocks, summed_gram, tall_times
from rl_tui.engine.core.types import Array

# Rows are copied and scaled this many at a time.
BLOCK = 1024
# Products with vectors are bound by memory, so each block serves several while it is in cache.
CACHED_BYTES = 400_000
# Up to this many entries, double precision costs little, and resolves rows that are fitted alone.
SMALL_POOL = 1_000_000


@dataclass(frozen=True, eq=False)
class WhiteRows:
    """Rows z_i whose columns are uncorrelated and of mean square 1. ‖θ‖² = Σ_j metric_j u_j².

    A learned bias is the last coordinate, whose metric is 0. Given the columns' own variances and
    the identity as a basis, the columns are only scaled.
    """

    Z: Matrix
    metric: Array
    dim: int  # p, null directions included

    @classmethod
    def of(
        cls, rows: Array, spectrum: Array, basis: Array, mean: Array | None = None
    ) -> "WhiteRows":
        """`spectrum` and `basis` are those of the rows less `mean`, which a learned bias needs."""
        kept = spectrum > 0
        whitening, rank = basis[:, kept] / np.sqrt(spectrum[kept]), int(kept.sum())
        precision = np.float64 if rows.size <= SMALL_POOL else np.float32
        Z: Matrix = np.ones((len(rows), rank if mean is None else rank + 1), precision)
        for block in row_blocks(len(rows), BLOCK):
            Z[block, :rank] = (rows[block] if mean is None else rows[block] - mean) @ whitening
        return cls(Z, np.pad(rows.shape[1] / spectrum[kept], (0, Z.shape[1] - rank)), rows.shape[1])

    @property
    def size(self) -> int:
        return len(self.Z)

    @property
    def learns_bias(self) -> bool:
        return bool(self.metric[-1] == 0)

    @cached_property
    def squares(self) -> Matrix:
        return np.square(self.Z)

    @property
    def moderate_lam(self) -> float:
        """A λ at which V is below 1 for any n: the mean of ‖z‖²."""
        return float(np.sum(1 / self.metric[self.metric > 0]))

    @property
    def vanishing_lam(self) -> float:
        """The λ that stands in for any smaller one, from the spectrum's harmonic mean."""
        return 1e-8 * np.count_nonzero(self.metric) ** 2 / float(self.metric.sum())

    def ridge_response(self, lam: float, n: float) -> float:
        """V of the square loss on Gaussian rows of this spectrum: a start for any loss."""
        low, high = -80.0, 80.0
        for _ in range(24):
            V = np.exp((low + high) / 2)
            grows = np.sum(1 / (lam * self.metric + n / (1 + V))) > V
            low, high = ((low + high) / 2, high) if grows else (low, (low + high) / 2)
        return float(V)


class Frame:
    """A copy of the rows that moves to the coordinates in which G is the identity.

    Each move starts from the last, so single precision resolves a G of any condition.
    """

    def __init__(self, rows: WhiteRows) -> None:
        self.Y = rows.Z.copy()
        # Columns that turn the frame's coordinates into those of the rows.
        self.to_rows = np.eye(len(rows.metric))

    def align(self, precision: Array, w: Array) -> Array:
        """Make G⁻¹ = diag(precision) + Σ_i w_i z_i z_iᵀ the identity. Returns each row's U."""
        prior = self.to_rows * np.sqrt(precision)[:, None]
        move = scipy.linalg.lapack.dtrtri(root(gram(self.Y, w) + prior.T @ prior))[0]
        self.to_rows = self.to_rows @ move
        self.Y = _times_triangle(self.Y, move, overwrite=True)
        return np.vecdot(self.Y, self.Y).astype(float)

    def spread(self, B: Array) -> Array:
        """Each row's y_iᵀBy_i."""
        scale = B.diagonal().max() + 1e-300
        # Reversed, the root is an upper triangle R with B = RRᵀ.
        triangle = root(B[::-1, ::-1] / scale).T[::-1, ::-1]
        W = np.empty(len(self.Y))
        for block in row_blocks(len(W), BLOCK):
            turned = _times_triangle(self.Y[block], triangle, overwrite=False)
            W[block] = np.vecdot(turned, turned)
        return scale * W

    def held_by(self, precision: Array) -> Array:
        """Each row's z_iᵀG diag(precision) Gz_i."""
        prior = self.to_rows * np.sqrt(precision)[:, None]
        return self.spread(prior.T @ prior)


class DiagonalFrame(Frame):
    """It takes G for diagonal, as it is where all rows weigh alike, and so needs no factor."""

    def __init__(self, rows: WhiteRows) -> None:
        self._rows, self._G = rows, np.ones(len(rows.metric))

    def align(self, precision: Array, w: Array) -> Array:
        self._G = 1 / (precision + times(self._rows.squares.T, w))
        return times(self._rows.squares, self._G)

    def held_by(self, precision: Array) -> Array:
        return times(self._rows.squares, precision * self._G**2)

    @cached_property
    def Y(self) -> Matrix:  # type: ignore[override]
        return self._rows.Z * np.sqrt(self._G).astype(self._rows.Z.dtype)

    @cached_property
    def to_rows(self) -> Array:  # type: ignore[override]
        return np.diag(np.sqrt(self._G))


def gram(rows: Matrix, weights: Array) -> Array:
    """Σ_i weights_i z_i z_iᵀ, for weights of 0 or more."""
    roots, scale = shares(np.sqrt(weights), rows)
    blocks = (rows[block] * roots[block, None] for block in row_blocks(len(rows), BLOCK))
    total = summed_gram(blocks, rows, lower=False)
    return (total + np.triu(total, 1).T).astype(float) * scale**2


def root(matrix: Array) -> Array:
    """An upper triangle R with RᵀR = matrix, which rounding may have left indefinite."""
    diagonal = matrix.diagonal() + 1e-30 * matrix.diagonal().max() + 1e-300
    if (triangle := boosted_cholesky(matrix, diagonal, (0, 1e-6, 1e-4), lower=False)) is None:
        raise np.linalg.LinAlgError("a matrix of the theory is not positive definite")
    return triangle


def covariance_root(covariance: Array) -> Array:
    """Some R with RᵀR = covariance. With fewer rows than weights, it has no triangular one."""
    try:
        return root(covariance)
    except np.linalg.LinAlgError:
        variances, axes = np.linalg.eigh(covariance)
        return np.asarray((axes * np.sqrt(np.maximum(variances, 0))).T)


def times(rows: Matrix, values: Array) -> Array:
    """rows @ values, in the rows' precision, for values of any size."""
    scaled, scale = shares(values, rows)
    return tall_times(rows, scaled).astype(float) * scale


def each_times(rows: Matrix, *vectors: Array) -> Array:
    """rows @ each vector, in one reading of the rows."""
    scaled, scales = zip(*(shares(vector, rows) for vector in vectors), strict=True)
    parts = [[rows[block] @ vector for vector in scaled] for block in _cached_blocks(rows)]
    return np.concatenate(parts, axis=1) * np.array(scales)[:, None]


def weighed_sums(rows: Matrix, *weights: Array) -> Array:
    """Each vector of weights @ rows, in one reading of the rows."""
    scaled, scales = zip(*(shares(vector, rows) for vector in weights), strict=True)
    parts = [[vector[block] @ rows[block] for vector in scaled] for block in _cached_blocks(rows)]
    return np.sum(parts, axis=0, dtype=float) * np.array(scales)[:, None]


def times_and_transposed(rows: Matrix, u: Array, w: Array) -> tuple[Array, Array]:
    """rows @ u, and (w × that) @ rows, in one reading of the rows."""
    (scaled_u, u_scale), (scaled_w, w_scale) = shares(u, rows), shares(w, rows)
    scores, force = np.empty(len(rows)), np.zeros(len(u))
    for block in _cached_blocks(rows):
        scores[block] = part = rows[block] @ scaled_u
        force += (scaled_w[block] * part) @ rows[block]
    return scores * u_scale, force * (u_scale * w_scale)


def _cached_blocks(rows: Matrix) -> list[slice]:
    return row_blocks(len(rows), max(CACHED_BYTES // max(rows[:1].nbytes, 1), 16))


def shares(values: Array, like: Matrix) -> tuple[Matrix, float]:
    """Numbers over their largest, and that. Negligible ones are 0, since subnormals are slow."""
    scale = float(np.abs(values).max(initial=0.0)) + 1e-300
    scaled, least = values / scale, np.finfo(like.dtype).eps ** 2
    return np.where(np.abs(scaled) > least, scaled, 0).astype(like.dtype), scale


def _times_triangle(rows: Matrix, upper: Array, overwrite: bool) -> Matrix:
    triangle, scale = shares(upper, rows)
    trmm = scipy.linalg.get_blas_funcs("trmm", (rows,))
    return trmm(scale, triangle, rows.T, trans_a=True, overwrite_b=overwrite).T
