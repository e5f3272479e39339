"""Gaussian clusters, each a class of its own, under the one-hot square loss.

See docs/theory.md: Many classes.
"""

from collections.abc import Sequence

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory.classes.largest import error_chances
from rl_tui.engine.theory.mixtures.continuation import solve
from rl_tui.engine.theory.mixtures.curve import JITTER
from rl_tui.engine.theory.mixtures.equations import Equations
from rl_tui.engine.theory.mixtures.mixture import Mixture
from rl_tui.engine.theory.mixtures.resolvent import Diagonal, Factored, Traces
from rl_tui.engine.theory.prediction import Prediction

POINTS = 256  # for each dimension of the integral


def solve_one_hot(
    model: Mixture, lam: float, alphas: Sequence[float], learns_bias: bool
) -> list[Prediction]:
    """`model` has random labels: V does not depend on the labels, so it is solved for those."""
    geometry, alpha = model.geometry, np.asarray(alphas, dtype=float)
    scaled = max(lam / geometry.scale, geometry.vanishing_lam)
    equations = Equations(model, LOSSES["square"], None)
    resolvent = Diagonal(geometry) if geometry.dense is None else Factored(geometry)
    K, labels = len(model.weights), np.arange(len(model.weights))
    curve = [Prediction.failed("the fixed point was not found")] * len(alpha)
    with np.errstate(all="ignore"):
        solutions = solve(equations, alpha, scaled, JITTER * min(1.0, 1 / scaled))
        solved = np.flatnonzero(solutions.converged)
        for first in range(0, len(solved), batch := min(resolvent.batch, 1 + 100_000 // K**3)):
            rows = solved[first : first + batch]
            V = np.exp(solutions.x[rows, equations.of_V])
            V_hat = alpha[rows, None] * model.weights / (1 + V)
            hats = np.column_stack([V_hat, np.full(len(rows), scaled)])
            traces = resolvent.traces(hats, 0 * hats, geometry.means.T)
            misses, q, Q = _overlaps(traces, V, V_hat, learns_bias)
            m, spread = np.eye(K) - misses, np.einsum("nckk->nc", q)
            errors = (
                error_chances(
                    each.reshape(-1, K),
                    q.reshape(-1, K, K),
                    np.tile(labels, len(rows)),
                    POINTS * min(K - 1, 10),
                )
                for each in (m + V[:, :, None] * np.eye(K), m)
            )
            by_cluster = {
                "train_loss": (np.vecdot(misses, misses) + spread) / (1 + V) ** 2 / 2,
                **dict(zip(("train_error", "test_error"), errors, strict=True)),
                "q": spread / (K - 1),
            }
            table = {name: each.reshape(-1, K) @ model.weights for name, each in by_cluster.items()}
            for i, row in enumerate(rows):
                values = {name: float(column[i]) for name, column in table.items()}
                values["Q"] = float(Q[i]) / geometry.scale
                curve[row] = Prediction(values, float(solutions.residual[row]), True)
    return curve


def _overlaps(
    traces: Traces, V: Array, V_hat: Array, learns_bias: bool
) -> tuple[Array, Array, Array]:
    """e_c − m_c − b, q_c and Q, for each α.

    u = Rw minimises Σ_c V̂_c ‖e_c − uᵀμ_c − b‖² + ‖w‖², a ridge regression on K points.
    """
    K, means = V.shape[1], traces.vectors.mT
    targets = np.broadcast_to(np.eye(K), (len(V), K, K))
    if learns_bias:
        shares = (V_hat / V_hat.sum(axis=1, keepdims=True))[:, None]
        means, targets = means - shares @ means, targets - shares @ targets
    roots = np.sqrt(V_hat)[:, :, None]
    # Only the coordinates on which some mean lies can hold signal.
    used = means.any(axis=(0, 1))
    left, singular, right = np.linalg.svd(roots * means[:, :, used], full_matrices=False)
    singular = np.where(singular > 1e-14 * singular[:, :1], singular, 0.0)
    w = np.zeros(means.mT.shape)
    w[:, used] = right.mT @ (
        (singular / (1 + singular**2))[:, :, None] * (left.mT @ (roots * targets))
    )
    misses = targets - means @ w
    # The identity is the last covariance, so its row gives Q.
    signal = np.stack([traces.apply(w[:, :, k]) @ w for k in range(K)], axis=2)
    feedback = traces.pairs[:, :, :K] * (V_hat / (1 + V))[:, None]
    outer = (misses[:, :, :, None] * misses[:, :, None]).reshape(-1, K, K * K)
    source = feedback @ outer + signal.reshape(-1, K + 1, K * K)
    q = np.linalg.solve(np.eye(K) - feedback[:, :K], source[:, :K])
    of_weights = (source[:, K:] + feedback[:, K:] @ q).reshape(-1, K, K)
    return misses, q.astype(float).reshape(-1, K, K, K), np.einsum("nkk->n", of_weights)
