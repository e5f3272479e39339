"""Row weights: checking them, and the form in which solvers get them.

Rows of weight 0 are left out. The other weights are divided by their mean, as are both penalties,
which leaves the minimiser alone. So no solver or tolerance sees the weights' scale.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array, Output
from rl_tui.engine.fits.certificate import class_errors
from rl_tui.engine.fits.draw import Draw, check_finite
from rl_tui.engine.fits.result import Fit, Request, as_numbers


def checked_weights(weights: ArrayLike, n: int, field: str) -> Array:
    c = as_numbers(weights, field)
    if c.shape != (n,):
        raise InputError(
            f"must hold one weight for each of the {n} rows of X, but has shape {c.shape}", field
        )
    if (wrong := np.flatnonzero(~np.isfinite(c) | (c < 0))).size:
        row = wrong[0]
        raise InputError(f"must be finite and 0 or more, but row {row} has {c[row]:g}", field)
    if not c.any():
        raise InputError("the weights are all zero; at least one must be above zero", field)
    return c


class WeightedSamples:
    """Turns weighted samples into a draw, and its fits back into fits of all the samples."""

    def __init__(self, X: Array, targets: Array, weights: Array, output: Output) -> None:
        shares = weights / weights.max()  # or their sum might overflow
        kept = shares > 0
        self._left_out = X[~kept], targets[~kept]
        if not kept.all():
            check_finite(X)  # while the rows have their own numbers
            X, targets, shares = X[kept], targets[kept], shares[kept]
        self._mean = float(weights.max() * shares.mean())
        self.draw = Draw(X, targets, output, shares / shares.mean() if np.ptp(shares) else None)

    def request(self, request: Request) -> Request:
        return replace(request, lam=request.lam / self._mean, l1=request.l1 / self._mean)

    def of_all_rows(self, fit: Fit) -> Fit:
        """`train_loss` is Σ c_i ℓ(h_i)/n, and `train_error` the plain share of all n rows."""
        (X, targets), counted = self._left_out, self.draw.n
        n, error = counted + len(X), fit.train_error
        if len(X) and self.draw.output != Output.NUMBER:
            scores, signs = fit.decision_function(X), self.draw.output == Output.SIGN
            wrong = targets * scores <= 0 if signs else class_errors(scores, targets)
            error = float(counted * error + wrong.sum()) / n
        return replace(
            fit, train_loss=fit.train_loss * self._mean * (counted / n), train_error=error
        )
