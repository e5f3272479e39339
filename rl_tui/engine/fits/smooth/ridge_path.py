"""The square loss's fits at every λ, for the price of one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rl_tui.engine.core.block_rows import BlockRows
from rl_tui.engine.core.linalg import Matrix
from rl_tui.engine.core.types import Array

RowsT = TypeVar("RowsT", Array, BlockRows)


class RidgePath:
    """Uncertified, so it serves to choose λ, and never as a result. Y is n × K."""

    def __init__(
        self, X: Array | BlockRows, Y: Array, learns_bias: bool, weights: Array | None = None
    ) -> None:
        Y, y_mean = centred_and_weighted(Y, learns_bias, weights)
        if isinstance(X, BlockRows):
            blocks, x_mean = centred_and_weighted(X, learns_bias, weights)
            spectrum, basis = np.linalg.eigh(blocks.gram())
            self._directions, self._pulls = basis, basis.T @ blocks.pulls(Y)
        else:
            Z, x_mean = centred_and_weighted(X, learns_bias, weights)
            tall = len(Z) >= Z.shape[1]
            spectrum, basis = np.linalg.eigh(Z.T @ Z if tall else Z @ Z.T)
            self._directions = basis if tall else Z.T @ basis
            self._pulls = basis.T @ (Z.T @ Y if tall else Y)
        self._means, self._spectrum = (x_mean, y_mean), np.maximum(spectrum, 0.0)

    def fits(self, lams: Sequence[float], origin: Array | float = 0.0) -> tuple[Array, Array]:
        """λ × p × K weights and λ × K biases, for rows that are measured from the origin."""
        penalties = len(self._directions) * np.array(lams)[:, None]
        weights = self._directions @ (self._pulls / (self._spectrum + penalties)[:, :, None])
        return weights, self._means[1] + (origin - self._means[0]) @ weights

    def scores(self, X: Matrix, lams: Sequence[float], origin: Array | float = 0.0) -> Array:
        """λ × rows × K, of the rows X + origin, in the precision of X."""
        weights, biases = self.fits(lams, origin)
        scores = weights.mT.reshape(-1, X.shape[1]).astype(X.dtype) @ X.T
        return np.asarray(scores.reshape(len(lams), -1, len(X)) + biases[:, :, None]).mT


def centred_and_weighted(A: RowsT, learns_bias: bool, weights: Array | None) -> tuple[RowsT, Array]:
    """Rows whose plain fit, with no bias, is the one asked for; and the mean that came off."""
    roots = None if weights is None else np.sqrt(weights)
    if isinstance(A, BlockRows):
        mean = A.average(weights) if learns_bias else np.zeros(A.shape[1])
        return replace(A, origin=mean, roots=roots), mean
    mean = _average(A, weights) if learns_bias else np.zeros(A.shape[1:])
    centred = A - mean.astype(np.result_type(A, np.float32))
    if roots is not None:
        np.multiply(centred.T, roots, out=centred.T)
    return centred, mean


def _average(A: Array, weights: Array | None) -> Array:
    """In double precision, and with no copy of a large table."""
    if weights is None:
        return np.asarray(A.mean(axis=0, dtype=float))
    return np.asarray(np.einsum("i,i...->...", weights, A) / weights.sum())
