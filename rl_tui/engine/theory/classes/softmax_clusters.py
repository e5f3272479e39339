"""Gaussian clusters, each a class of its own, under the softmax.

See docs/theory.md: Many classes.
"""

from functools import partial

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.classes.largest import normal_points
from rl_tui.engine.theory.classes.softmax import Fields, Softmax
from rl_tui.engine.theory.mixtures.geometry import Geometry
from rl_tui.engine.theory.mixtures.mixture import Mixture
from rl_tui.engine.theory.numerics.mixing import Change, from_larger_lam
from rl_tui.engine.theory.prediction import Prediction

TOLERANCE = 1e-4
POINTS, ERROR_POINTS = 2048, 8192


def solve_softmax(model: Mixture, lam: float, alpha: float, learns_bias: bool) -> Prediction:
    """λ is above 0."""
    geometry, K = model.geometry, len(model.weights)
    labels, lam = np.arange(K), lam / geometry.scale
    softmax = Softmax(labels, np.broadcast_to(normal_points(POINTS, K - 1), (K, POINTS, K - 1)))

    totals: dict[str, float] = {}

    def start(lam: float) -> Array:
        V = np.sum(geometry.diagonals / (lam + alpha / K * geometry.diagonals), axis=1)
        V = V / geometry.dim + 1e-100
        return Fields.isotropic(V, V * np.minimum(V, 1) / 3, K - 1).x

    change_at = partial(_change, geometry, softmax, alpha * model.weights, learns_bias, totals)
    with np.errstate(all="ignore"):
        found = from_larger_lam(change_at, start, lam, 1 / K, TOLERANCE)
    if not found.residual < TOLERANCE:
        return Prediction.failed("the fixed point was not found", found.residual)
    fields = Fields.of(found.x)
    means, errors = softmax.means(fields), fields.test_errors(labels, ERROR_POINTS)
    by_cluster = {"train_loss": means.loss, "train_error": means.error, "test_error": errors}
    by_cluster["q"] = np.einsum("ckk->c", fields.q) / (K - 1)
    values = {name: float(model.weights @ each) for name, each in by_cluster.items()}
    return Prediction(values | totals, found.residual, True)


def _change(
    geometry: Geometry,
    softmax: Softmax,
    sizes: Array,
    learns_bias: bool,
    totals: dict[str, float],
    lam: float,
    x: Array,
) -> Change:
    """m holds the bias too. Its step is Newton's, since m̂ falls by V̂ as m grows.

    It also leaves Q in `totals`.
    """
    fields = Fields.of(x)
    mean, (K, D) = softmax.means(fields), fields.m.shape
    V_hat, q_hat = sizes[:, None, None] * mean.a, sizes[:, None, None] * mean.e
    respond = _diagonal if geometry.dense is None else _dense
    V, q, solved, noise = respond(geometry, lam, V_hat, q_hat)
    overlaps = np.einsum("cj,jadb->cadb", geometry.means, solved).reshape(K * D, K * D)
    stiffness = np.einsum("cab,cd->cadb", V_hat, np.eye(K)).reshape(K * D, K * D)
    system = np.eye(K * D) + stiffness @ overlaps
    pull = (sizes[:, None] * mean.f).ravel() + stiffness @ fields.m.ravel()
    each = np.tile(np.eye(D), (K, 1))
    if learns_bias:
        system = np.block([[system, stiffness @ each], [each.T, np.zeros((D, D))]])
        pull = np.append(pull, np.zeros(D))
    m_hat, bias = np.split(np.linalg.solve(system, pull), [K * D])
    u = solved.reshape(-1, D, K * D) @ m_hat
    totals["Q"] = float(noise / geometry.dim + np.sum(u**2)) / geometry.scale
    spread = geometry.diagonals[:, :, None] * u if geometry.dense is None else geometry.dense @ u
    return fields.change(geometry.means @ u + (bias if learns_bias else 0), V, q + u.T @ spread)


def _diagonal(geometry: Geometry, lam: float, V_hat: Array, q_hat: Array) -> tuple[Array, ...]:
    """V_c, the noise's part of q_c, G(μ_c ⊗ I) for each c, and tr GBG."""
    sigma = geometry.diagonals
    G = np.linalg.inv(lam * np.eye(V_hat.shape[1]) + np.tensordot(sigma.T, V_hat, 1))
    GBG = G @ np.tensordot(sigma.T, q_hat, 1) @ G
    V, q = (np.tensordot(sigma, each, 1) / geometry.dim for each in (G, GBG))
    return V, q, np.einsum("jab,cj->jacb", G, geometry.means), np.einsum("jaa->", GBG)


def _dense(geometry: Geometry, lam: float, V_hat: Array, q_hat: Array) -> tuple[Array, ...]:
    assert geometry.dense is not None
    sigma, D, p = geometry.dense, V_hat.shape[1], geometry.dense.shape[1]
    A, B = (np.einsum("cij,cab->iajb", sigma, each, optimize=True) for each in (V_hat, q_hat))
    G = np.linalg.inv(lam * np.eye(p * D) + A.reshape(p * D, -1))
    G, GBG = (each.reshape(p, D, p, D) for each in (G, G @ B.reshape(p * D, -1) @ G))
    V, q = (np.tensordot(sigma, each, ((1, 2), (0, 2))) / geometry.dim for each in (G, GBG))
    return (
        V,
        q,
        np.einsum("iajb,cj->iacb", G, geometry.means, optimize=True),
        np.einsum("iaia->", GBG),
    )
