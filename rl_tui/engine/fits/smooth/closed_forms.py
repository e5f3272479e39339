"""Many fits of the square loss for the price of one: at every λ, or each without one row."""

from collections.abc import Sequence

import numpy as np
import scipy

from rl_tui.engine.core.types import Array

# A row's leverage must lie this far below 1, or the division loses its digits.
LEAST_SLACK = 1e-7


class RidgePath:
    """Uncertified, so it serves to choose λ, and never as a result. Y is n × K."""

    def __init__(self, X: Array, Y: Array, learns_bias: bool, weights: Array | None = None) -> None:
        Z, x_mean = _centred_and_weighted(X, learns_bias, weights)
        Y, y_mean = _centred_and_weighted(Y, learns_bias, weights)
        self._means = x_mean, y_mean
        tall = len(Z) >= Z.shape[1]
        spectrum, basis = np.linalg.eigh(Z.T @ Z if tall else Z @ Z.T)
        self._spectrum = np.maximum(spectrum, 0.0)
        self._directions = basis if tall else Z.T @ basis
        self._pulls = basis.T @ (Z.T @ Y if tall else Y)

    def scores(self, X: Array, lams: Sequence[float]) -> Array:
        """λ × rows × K."""
        penalties = X.shape[1] * np.array(lams)[:, None]
        weights = self._directions @ (self._pulls / (self._spectrum + penalties)[:, :, None])
        biases = self._means[1] - self._means[0] @ weights
        scores = X @ np.hstack(list(weights)) + biases.ravel()
        return scores.reshape(len(X), len(lams), -1).swapaxes(0, 1)


def leave_one_out(
    X: Array, Y: Array, lam: float, learns_bias: bool, weights: Array | None = None
) -> Array | None:
    """By the fit to the others, each row's prediction, and its mean one over all the rows.

    None where λ is too small to tell.
    """
    n, p = X.shape
    c = np.ones(n) if weights is None else weights
    Z = _centred_and_weighted(X, learns_bias, weights)[0] / np.sqrt(p)
    targets = _centred_and_weighted(Y, learns_bias, weights)[0]
    if p > n:
        Z = scipy.linalg.qr(Z.T, mode="economic")[1].T  # the same products of rows, in n columns
    try:
        factor = np.linalg.cholesky(Z.T @ Z + lam * np.eye(Z.shape[1]))
    except np.linalg.LinAlgError:
        return None
    W = scipy.linalg.solve_triangular(factor, Z.T, lower=True, overwrite_b=True)
    slack = 1 - np.einsum("ji,ji->i", W, W) - learns_bias * c / c.sum()
    if not lam or slack.min() < LEAST_SLACK:
        return None
    misses = (targets - W.T @ (W @ targets)).T / np.sqrt(c)
    mean_leverage = np.sqrt(c) * (W.T @ (W / np.sqrt(c)).mean(axis=1)) + learns_bias * c / c.sum()
    level = (Y - misses.T).mean(axis=0)
    return np.array([Y - (misses / slack).T, level - (misses * mean_leverage / slack).T])


def _centred_and_weighted(
    A: Array, learns_bias: bool, weights: Array | None
) -> tuple[Array, Array]:
    """Rows whose plain fit, with no bias, is the one asked for; and the mean that came off."""
    mean = np.average(A, axis=0, weights=weights) if learns_bias else 0 * A[0]
    return (A - mean if weights is None else ((A - mean).T * np.sqrt(weights)).T), mean
