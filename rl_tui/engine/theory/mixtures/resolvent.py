"""Traces of the resolvent G = (λI + Σ_c V̂_c Σ_c)⁻¹, in three forms of rising cost.

The identity counts as one more covariance, the last, with V̂ = λ and q̂ = 0. Its q is then
Q = ‖θ‖²/p, and derivatives in its V̂ are derivatives in λ. Arrays have one row for each α.

See docs/theory.md: Method.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.mixtures.geometry import Geometry


@dataclass(frozen=True)
class Traces:
    """With B = Σ_c q̂_c Σ_c and some root G = RRᵀ."""

    V: Array  # tr(Σ_c G)/p
    q: Array  # tr(Σ_c G B G)/p
    pairs: Array  # tr(Σ_c G Σ_d G)/p
    triples: Array  # tr(Σ_c G Σ_d G B G)/p
    vectors: Array  # Rᵀ times the given columns
    apply: Callable[[Array], Array]  # w -> Rᵀ Σ_c R w, for each c


class Resolvent(Protocol):
    batch: int  # how many α one call may take

    def traces(self, V_hat: Array, q_hat: Array, vectors: Array) -> Traces: ...


class Diagonal:
    """O(K²p). Exact for commuting covariances, and a starting point for the others."""

    def __init__(self, geometry: Geometry) -> None:
        self.dim = geometry.dim
        self.diagonals = np.vstack([geometry.diagonals, np.ones(geometry.diagonals.shape[1])])
        self.batch = max(1, 2_000_000 // self.diagonals.size)

    def traces(self, V_hat: Array, q_hat: Array, vectors: Array) -> Traces:
        G = V_hat @ self.diagonals
        np.reciprocal(G, out=G)
        powers = np.empty((2, *G.shape))  # G² and G³B
        np.multiply(G, G, out=powers[0])
        np.dot(q_hat, self.diagonals, out=powers[1])
        powers[1] *= G
        powers[1] *= powers[0]
        products = [powers @ (self.diagonals * row).T for row in self.diagonals]
        pairs, triples = np.stack(products, axis=2) / self.dim
        return Traces(
            V=G @ self.diagonals.T / self.dim,
            q=np.vecdot(pairs, q_hat[:, None]),
            pairs=pairs,
            triples=triples,
            vectors=np.sqrt(G)[:, :, None] * vectors if vectors.size else vectors,
            apply=lambda w: (G * w)[:, None] * self.diagonals,
        )


class Sketched:
    """O(Kp² + p³). V and q are exact; `pairs` and `triples`, which only steer, are estimates."""

    batch = 1
    probes = 16

    def __init__(self, geometry: Geometry) -> None:
        assert geometry.dense is not None
        self.dim, self.dense = geometry.dim, geometry.dense
        size = self.dense.shape[1]
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (size, self.probes))
        self.sketch = np.eye(size) if size <= 2 * self.probes else signs / np.sqrt(self.probes)

    def traces(self, V_hat: Array, q_hat: Array, vectors: Array) -> Traces:
        count, size, _ = self.dense.shape
        flat = self.dense.reshape(count, -1)
        A, B = (np.vstack([V_hat, q_hat])[:, :-1] @ flat).reshape(2, size, size)
        A[np.diag_indices(size)] += V_hat[0, -1]
        root = scipy.linalg.lapack.dtrtri(np.linalg.cholesky(A).T)[0]
        G = root @ root.T
        both = np.array([G, G @ B @ G])
        exact = np.vstack([flat @ both.reshape(2, -1).T, np.einsum("kii->k", both)])
        V, q = exact.T / self.dim

        def times(columns: Array) -> Array:
            """Σ_c times each column, as rows."""
            rows = (self.dense.reshape(-1, size) @ columns).reshape(count, size, -1)
            return np.concatenate([rows, columns[None]]).transpose(0, 2, 1).reshape(-1, size)

        def gram(left: Array, right: Array) -> Array:
            return left.reshape(count + 1, -1) @ right.reshape(count + 1, -1).T / self.dim

        probed = times(root @ self.sketch)
        solved = probed @ G
        pairs = _matched(gram(probed, solved), np.vstack([V_hat, q_hat]), np.array([V, q]))
        triples = _matched(gram(solved, solved @ B), V_hat, q[None])
        return Traces(
            V[None],
            q[None],
            pairs[None],
            triples[None],
            (root.T @ vectors)[None],
            lambda w: (times(root @ w.T) @ root)[None],
        )


def _matched(estimate: Array, vectors: Array, products: Array) -> Array:
    """Change a matrix by the least relative amounts that give it these known products.

    They are the directions in which V and q diverge at a threshold, so Newton's method needs
    them exactly.
    """
    known = products.T[:, :, None]
    shares = estimate[:, None] * vectors / np.where(known > 0, known, np.inf)
    missing = 1 - shares.sum(axis=2)
    return estimate * (1 + np.vecdot(np.linalg.pinv(shares, rcond=1e-8), missing[:, None]))


class Factored:
    """O(Kp³), and exact. It never forms G⁻¹, so clusters may differ in V̂ by many decades.

    That happens at vanishing λ, when singular covariances let some clusters be fitted exactly.
    """

    batch = 1

    def __init__(self, geometry: Geometry) -> None:
        self.dim = geometry.dim
        self.factors = [*geometry.factors, np.eye(geometry.diagonals.shape[1])]
        self.ends = np.cumsum([len(factor) for factor in self.factors])[:-1]

    def traces(self, V_hat: Array, q_hat: Array, vectors: Array) -> Traces:
        scales = np.sqrt(np.maximum(V_hat[0], 1e-30 * V_hat[0, -1]))
        rows = np.vstack([s * factor for s, factor in zip(scales, self.factors, strict=True)])
        # Householder's method keeps small rows accurate if it pivots and the large ones lead.
        order = np.argsort(-np.abs(rows).max(axis=1))
        basis, triangle, columns = scipy.linalg.qr(
            rows[order], mode="economic", pivoting=True, check_finite=False
        )
        blocks = np.split(basis[np.argsort(order)], self.ends)
        whitened = np.array([b.T @ b / s**2 for s, b in zip(scales, blocks, strict=True)])
        flat = whitened.reshape(len(scales), -1)
        pairs = flat @ flat.T / self.dim
        with_B = (whitened @ np.tensordot(q_hat[0], whitened, 1)).reshape(flat.shape)
        return Traces(
            np.einsum("cii->c", whitened)[None] / self.dim,
            q_hat @ pairs,
            pairs[None],
            (flat @ with_B.T)[None] / self.dim,
            scipy.linalg.solve_triangular(
                triangle, vectors[columns], trans="T", check_finite=False
            )[None],
            lambda w: (whitened @ w[0])[None],
        )
