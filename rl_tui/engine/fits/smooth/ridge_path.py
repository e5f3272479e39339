"""The square loss's fits at every λ, for the price of one."""

from collections.abc import Sequence

import numpy as np

from rl_tui.engine.core.linalg import Matrix
from rl_tui.engine.core.types import Array


class RidgePath:
    """Uncertified, so it serves to choose λ, and never as a result. Y is n × K."""

    def __init__(self, X: Array, Y: Array, learns_bias: bool, weights: Array | None = None) -> None:
        Z, x_mean = centred_and_weighted(X, learns_bias, weights)
        Y, y_mean = centred_and_weighted(Y, learns_bias, weights)
        self._means = x_mean, y_mean
        tall = len(Z) >= Z.shape[1]
        spectrum, basis = np.linalg.eigh(Z.T @ Z if tall else Z @ Z.T)
        self._spectrum = np.maximum(spectrum, 0.0)
        self._directions = basis if tall else Z.T @ basis
        self._pulls = basis.T @ (Z.T @ Y if tall else Y)

    def scores(self, X: Matrix, lams: Sequence[float], origin: Array | float = 0.0) -> Array:
        """λ × rows × K, of the rows X + origin, in the precision of X."""
        penalties = X.shape[1] * np.array(lams)[:, None]
        weights = self._directions @ (self._pulls / (self._spectrum + penalties)[:, :, None])
        biases = self._means[1] + (origin - self._means[0]) @ weights
        scores = weights.mT.reshape(-1, X.shape[1]).astype(X.dtype) @ X.T
        return np.asarray(scores.reshape(len(lams), -1, len(X)) + biases[:, :, None]).mT


def centred_and_weighted(A: Array, learns_bias: bool, weights: Array | None) -> tuple[Array, Array]:
    """Rows whose plain fit, with no bias, is the one asked for; and the mean that came off."""
    mean = np.average(A, axis=0, weights=weights) if learns_bias else 0 * A[0]
    return (A - mean if weights is None else ((A - mean).T * np.sqrt(weights)).T), mean
