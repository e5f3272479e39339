"""Gaussian clusters, each a class of its own, under the one-hot square loss.

See docs/theory.md: Many classes.
"""

from collections.abc import Sequence

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory.classes.largest import error_chances
from rl_tui.engine.theory.continuation import solve
from rl_tui.engine.theory.curve import JITTER
from rl_tui.engine.theory.equations import Equations
from rl_tui.engine.theory.mixture import Mixture
from rl_tui.engine.theory.prediction import Prediction
from rl_tui.engine.theory.resolvent import Diagonal, Factored, Traces

POINTS = 4096


def solve_one_hot(
    model: Mixture, lam: float, alphas: Sequence[float], learns_bias: bool
) -> list[Prediction]:
    """`model` has random labels: V does not depend on the labels, so it is solved for those."""
    geometry, alpha = model.geometry, np.asarray(alphas, dtype=float)
    scaled = max(lam / geometry.scale, geometry.vanishing_lam)
    equations = Equations(model, LOSSES["square"], None)
    resolvent = Diagonal(geometry) if geometry.dense is None else Factored(geometry)
    curve = []
    with np.errstate(all="ignore"):
        solutions = solve(equations, alpha, scaled, JITTER * min(1.0, 1 / scaled))
        for i, V in enumerate(np.exp(solutions.x[:, equations.of_V])):
            if not solutions.converged[i]:
                curve.append(Prediction.failed("the fixed point was not found"))
                continue
            V_hat = alpha[i] * model.weights / (1 + V)
            hats = np.append(V_hat, scaled)[None]
            traces = resolvent.traces(hats, 0 * hats, geometry.means.T)
            values = _metrics(traces, model.weights, V, V_hat, learns_bias)
            curve.append(Prediction(values, float(solutions.residual[i]), True))
    return curve


def _metrics(
    traces: Traces, rho: Array, V: Array, V_hat: Array, learns_bias: bool
) -> dict[str, float]:
    """u = Rw minimises Σ_c V̂_c ‖e_c − uᵀμ_c − b‖² + ‖w‖², a ridge regression on K points."""
    K, means, targets = len(rho), traces.vectors[0].T, np.eye(len(rho))
    if learns_bias:
        means, targets = (each - V_hat @ each / V_hat.sum() for each in (means, targets))
    roots = np.sqrt(V_hat)[:, None]
    left, singular, right = np.linalg.svd(roots * means, full_matrices=False)
    singular = np.where(singular > 1e-14 * singular[0], singular, 0.0)
    w = right.T @ ((singular / (1 + singular**2))[:, None] * (left.T @ (roots * targets)))
    misses = targets - means @ w
    signal = np.stack([traces.apply(column[None])[0, :K] @ w for column in w.T], axis=1)
    feedback = traces.pairs[0, :K, :K] * (V_hat / (1 + V))
    source = np.tensordot(feedback, misses[:, :, None] * misses[:, None], 1) + signal
    q = np.linalg.solve(np.eye(K) - feedback, source.reshape(K, -1)).reshape(K, K, K)
    m, labels = np.eye(K) - misses, np.arange(K)
    squares = np.vecdot(misses, misses) + np.einsum("ckk->c", q)
    return {
        "train_loss": float(rho @ (squares / (1 + V) ** 2) / 2),
        "train_error": float(rho @ error_chances(m + np.diag(V), q, labels, POINTS)),
        "test_error": float(rho @ error_chances(m, q, labels, POINTS)),
        "q": float(rho @ np.einsum("ckk->c", q)) / (K - 1),
    }
