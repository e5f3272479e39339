"""The sample-resolved theory for many classes under the softmax. G has (K − 1)p rows.

See docs/theory.md: Many classes on a pool.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.classes.softmax import Fields, Means, Softmax, contrasts
from rl_tui.engine.theory.numerics.mixing import Change, from_larger_lam
from rl_tui.engine.theory.pools.outputs import LEAST_V
from rl_tui.engine.theory.pools.report import NOT_FOUND, pooled, share_drawn
from rl_tui.engine.theory.pools.scores import FitLaw, ScoreLaw, matrix_root, normal_samples
from rl_tui.engine.theory.pools.white_rows import (
    Matrix,
    WhiteRows,
    covariance_root,
    root,
    shares,
    times,
)
from rl_tui.engine.theory.prediction import Prediction

TOLERANCE = 2e-3
# A row has at least this many pairs of points, and the pool at least this many in all.
ROW_PAIRS, POOL_PAIRS = 6, 8_000
ERROR_POINTS = 256


def predict_softmax(
    rows: WhiteRows, labels: NDArray[np.int64], lam: float, n: float, weights: Array | None = None
) -> Prediction:
    """`labels` counts the classes from 0, and λ is above 0."""
    K = int(labels.max()) + 1
    softmax = Softmax(labels, _points(rows.size, K - 1))
    means_at = softmax.means if weights is None else partial(_weighted_means, softmax, weights)

    last: dict[str, Array] = {}

    def start(lam: float) -> Array:
        # At ω = 0 the softmax curves by 1/K.
        V = rows.ridge_response(lam * K, n)
        U = K * times(rows.squares, 1 / (lam * K * rows.metric + n / (1 + V))) + LEAST_V
        return Fields.isotropic(U, 0.3 * U * min(V, 1) / (1 + V), K - 1).x

    change_at = partial(_change, rows, means_at, share_drawn(rows, n), last)
    found = from_larger_lam(change_at, start, lam, rows.moderate_lam / K, TOLERANCE)
    if not found.residual < TOLERANCE:
        return Prediction.failed(NOT_FOUND, found.residual)
    fields = Fields.of(found.x)
    means, errors = means_at(fields), fields.test_errors(labels, ERROR_POINTS)
    by_row = {"train_loss": means.loss, "train_error": means.error, "test_error": errors}
    squares = last["theta"].T ** 2 + last["GBG"].diagonal().reshape(K - 1, -1)
    Q = float(squares.sum(axis=0) @ rows.metric) / rows.dim
    return pooled(by_row, found.residual, {"Q": Q}, _score_law(rows, fields, last))


def _weighted_means(softmax: Softmax, c: Array, fields: Fields) -> Means:
    each = c[:, None, None]
    at = softmax.means(replace(fields, root_V=np.sqrt(each) * fields.root_V))
    return Means(c[:, None] * at.f, each**2 * at.e, each * at.a, c * at.loss, at.error)


def _score_law(rows: WhiteRows, fields: Fields, last: dict[str, Array]) -> ScoreLaw:
    D, E = fields.m.shape[1], contrasts(fields.m.shape[1] + 1)

    def of_the_fit(count: int) -> Array:
        samples = covariance_root(last["GBG"]).T @ normal_samples(len(last["GBG"]), count)
        return samples.reshape(D, -1, count).swapaxes(0, 1)

    def on_the_rows(fits: Array) -> Array:
        return times(rows.Z, fits.reshape(len(fits), -1)).reshape(rows.size, D, -1)

    def of_the_rows(count: int) -> Matrix:
        return fields.root_q @ matrix_root(last["W"], -0.5) @ on_the_rows(of_the_fit(count))

    def paired(count: int) -> tuple[Array, Array]:
        pulls = matrix_root(last["t"]) @ normal_samples(rows.size * D, count).reshape(-1, D, count)
        forces = times(rows.Z.T, pulls.reshape(rows.size, -1)).reshape(-1, D, count)
        fits = last["G"] @ forces.swapaxes(0, 1).reshape(-1, count)
        fits = fits.reshape(D, -1, count).swapaxes(0, 1)
        return fits, last["forth"] @ (on_the_rows(fits) - last["U"] @ pulls)

    ratios = _contracted(rows.Z.mean(axis=0)[None], last["G"], D) @ matrix_root(last["U"], -1)
    fit = FitLaw(last["theta"], of_the_fit, lambda moves: ratios @ moves, paired)
    return ScoreLaw(rows.Z, fit, fields.m, of_the_rows, lambda omega: omega @ E.T)


def _points(N: int, D: int) -> Array:
    """Each row's own random axes, with opposite points on each at a normal vector's distance."""
    rng = np.random.default_rng(0)
    turns = -(-max(ROW_PAIRS, POOL_PAIRS // N) // D)
    axes = np.linalg.qr(rng.standard_normal((N, turns, D, D)))[0].mT.reshape(N, -1, D)
    half = axes * np.sqrt(rng.chisquare(D, (N, turns * D, 1)))
    return np.concatenate([half, -half], axis=1)


def _change(
    rows: WhiteRows,
    means_at: Callable[[Fields], Means],
    s: float,
    last: dict[str, Array],
    lam: float,
    x: Array,
) -> Change:
    """It also leaves the fit's mean and covariance in `last`."""
    fields, Z = Fields.of(x), rows.Z
    mean, (D, p) = means_at(fields), (x.shape[2], Z.shape[1])
    back = np.linalg.inv(np.eye(D) - s * mean.a @ fields.V)  # k⁻ᵀ
    w = s * back @ mean.a
    gamma = s * np.vecdot(back, (mean.f + np.vecdot(mean.a, fields.m[:, None]))[:, None])
    taken = mean.f[:, :, None] * mean.f[:, None] + mean.a @ fields.q @ mean.a
    t = s * back @ (mean.e - s * taken) @ back.mT

    last.clear()  # its matrices are large
    G = _weighted_gram(Z, w)
    G[np.diag_indices_from(G)] += np.tile(lam * rows.metric, D)
    G = scipy.linalg.lapack.dpotri(root(G), overwrite_c=True)[0]
    G += np.triu(G, 1).T
    theta = (G @ times(Z.T, gamma).T.ravel()).reshape(D, p).T
    GBG = G @ _weighted_gram(Z, t) @ G
    U, W = _contracted(Z, G, D), _contracted(Z, GBG, D)
    forth: Array = np.linalg.inv(np.eye(D) - U @ w).astype(float)  # k⁻¹
    last.update(theta=theta, G=G, GBG=GBG, t=t, U=U, W=W, forth=forth)
    m = np.vecdot(forth, (times(Z, theta) - np.vecdot(U, gamma[:, None]))[:, None])
    return fields.change(m, forth @ U, forth @ (W - U @ t @ U) @ forth.mT)


def _weighted_gram(Z: Matrix, weights: Array) -> Array:
    """Σ_i weights_i ⊗ z_i z_iᵀ, for symmetric weights."""
    D, p = weights.shape[1], Z.shape[1]
    scaled, scale = shares(weights, Z)
    total = np.empty((D, p, D, p))
    for a, b in zip(*np.triu_indices(D), strict=True):
        total[a, :, b] = total[b, :, a] = (Z * scaled[:, a, b, None]).T @ Z
    total *= scale
    return total.reshape(D * p, D * p)


def _contracted(Z: Matrix, matrix: Array, D: int) -> Array:
    """Each row's D×D matrix (I ⊗ z_i)ᵀ matrix (I ⊗ z_i)."""
    blocks, result = matrix.reshape(D, Z.shape[1], D, -1), np.empty((len(Z), D, D))
    for a, b in zip(*np.triu_indices(D), strict=True):
        block, scale = shares(blocks[a, :, b], Z)
        result[:, a, b] = result[:, b, a] = scale * np.vecdot(Z @ block, Z).astype(float)
    return result
