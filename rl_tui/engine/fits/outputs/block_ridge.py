"""The square loss's fit to rows that are read in blocks, and its certificate on those rows."""

import math
import time
from dataclasses import replace

import numpy as np
import scipy
from numpy.linalg import norm

from rl_tui.engine.core.block_rows import BlockRows
from rl_tui.engine.core.types import Array, Output
from rl_tui.engine.fits.certificate import TINY, class_errors, why_uncertified
from rl_tui.engine.fits.outputs.fitter import centre_and_unit
from rl_tui.engine.fits.result import Fit, Request
from rl_tui.engine.fits.smooth.ridge_path import centred_and_weighted

REFINEMENTS = 3
# A column that the others explain but for this share would get a weight made of rounding.
LEAST_PIVOT = 1e-11


def suits_blocks(request: Request) -> bool:
    return request.loss == "square" and request.lam > 0 and not request.l1


class BlockRidge:
    """The requests of one draw share its Gram matrix."""

    def __init__(self, X: BlockRows, y: Array, output: Output, weights: Array | None) -> None:
        self._X, self._y, self._output, self._weights = X, y, output, weights
        self._grams: dict[bool, tuple[BlockRows, Array, Array]] = {}

    @np.errstate(all="ignore")  # the certificate judges the result
    def fit(self, request: Request) -> Fit | None:
        """None where λ is too small for the Gram matrix to decide the fit."""
        start, (n, p) = time.perf_counter(), self._X.shape
        Z, x_mean, gram = self._centred(request.learns_bias)
        Y = self._y.reshape(n, -1) - request.fixed_bias
        Y, y_mean = centred_and_weighted(Y, request.learns_bias, self._weights)
        penalty = request.lam * p
        if (factor := _factor(gram + penalty * np.eye(p))) is None:
            return None
        weights, unbalanced = np.zeros((p, Y.shape[1])), Z.pulls(Y)
        for _ in range(REFINEMENTS):
            weights += scipy.linalg.cho_solve((factor, True), unbalanced, check_finite=False)
            bias = y_mean + request.fixed_bias - x_mean @ weights
            fit, unbalanced = self._certified(request, weights, bias, x_mean)
            if fit.converged:
                return replace(fit, seconds=time.perf_counter() - start)
        return None

    def _centred(self, learns_bias: bool) -> tuple[BlockRows, Array, Array]:
        if learns_bias not in self._grams:
            Z, mean = centred_and_weighted(self._X, learns_bias, self._weights)
            self._grams[learns_bias] = Z, mean, Z.gram()
        return self._grams[learns_bias]

    def _certified(
        self, request: Request, weights: Array, bias: Array, x_mean: Array
    ) -> tuple[Fit, Array]:
        """As `certify` does it, with the forces for multipliers. Also gives minus the gradient."""
        X, (n, p), K = self._X, self._X.shape, weights.shape[1]
        c = np.ones(n) if self._weights is None else self._weights
        force, total = np.zeros((K, p)), np.zeros(K)
        squares, norms, wrong = np.empty((3, n))
        for block in X.blocks(K):
            rows, Y = X[block], self._y[block].reshape(-1, K)
            scores = rows @ weights + bias
            A = c[block, None] * (Y - scores)
            force += A.T @ rows
            total += A.sum(axis=0)
            squares[block], norms[block] = np.vecdot(A, A), np.vecdot(rows, rows)
            wrong[block] = class_errors(scores, Y) if K > 1 else (Y * scores <= 0)[:, 0]
        fenchel_gap, penalty = 0.0, request.lam * p
        if request.learns_bias:  # its dual demands multipliers that sum to 0
            force -= np.outer(total, x_mean)
            fenchel_gap = float(total @ total / c.sum() / 2)
        unbalanced = force.T - penalty * weights
        excess = float(norm(unbalanced)) ** 2 / (2 * penalty)
        gap = (fenchel_gap + excess) / c.sum() / self._unit(request) ** 2
        size = penalty * norm(weights) + math.sqrt(squares @ norms)
        residual = float(norm(unbalanced) / max(size, TINY))
        note, theta = why_uncertified(gap, residual), math.sqrt(p) * weights
        is_scalar = self._y.ndim == 1
        fit = Fit(
            theta=theta[:, 0] if is_scalar else theta,
            bias=float(bias[0]) if is_scalar else bias,
            train_loss=float(np.sum(squares / c)) / 2 / n,
            train_error=math.nan if self._output == Output.NUMBER else float(wrong.mean()),
            gap=gap,
            residual=residual,
            converged=not note,
            note=note,
        )
        return fit, unbalanced

    def _unit(self, request: Request) -> float:
        """Real targets are judged in units of their own spread."""
        if self._output != Output.NUMBER:
            return 1.0
        return centre_and_unit(self._y, self._weights, request)[1]


def _factor(matrix: Array) -> Array | None:
    factor, failed = scipy.linalg.lapack.dpotrf(matrix, lower=True)
    is_clear = not failed and np.all(factor.diagonal() ** 2 > LEAST_PIVOT * matrix.diagonal())
    return factor if is_clear else None
