"""The sample-resolved theory for many classes under the square loss.

G does not depend on the labels. Each row's K×K matrix q is held as seeded samples d of ω − m.

See docs/theory.md: Many classes on a pool.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.numerics.mixing import Change, fixed_point
from rl_tui.engine.theory.pools.error_chances import chances_of_error
from rl_tui.engine.theory.pools.outputs import LEAST_V
from rl_tui.engine.theory.pools.report import NOT_FOUND, at_vanishing_lam, pooled, share_drawn
from rl_tui.engine.theory.pools.scores import FitLaw, ScoreLaw, shared_in_frame
from rl_tui.engine.theory.pools.white_rows import DiagonalFrame, Frame, Matrix, WhiteRows, times
from rl_tui.engine.theory.prediction import Prediction

# The samples of a row are as many as this number of products allows, within these bounds.
PRODUCTS, FEWEST_SAMPLES, MOST_SAMPLES = 1.6e9, 16, 128


@dataclass(frozen=True)
class Effort:
    tolerance: float  # of log V
    thinning: int  # of the samples
    steps: int  # of their equation; the last two are kept
    blends: int  # the Gaussian points that are made of them
    near_enough: float = 0.0  # the steps end once the samples' law is off by this share
    frame: type[Frame] = Frame

    def samples(self, rows: Matrix, K: int) -> int:
        count = np.clip(PRODUCTS / (rows.size * K), FEWEST_SAMPLES, MOST_SAMPLES)
        return int(count) // self.thinning


# For a result, and for comparing one λ with another.
FINE, ROUGH = Effort(2e-3, 1, 5, 256), Effort(2e-2, 4, 3, 48)
# The same where fits check the result, and all rows weigh alike.
LIGHT, SKETCHY = Effort(1e-2, 3, 5, 64, 0.15), Effort(2e-2, 8, 1, 8, frame=DiagonalFrame)


def predict_one_hot(
    rows: WhiteRows,
    labels: NDArray[np.int64],
    lam: float,
    n: float,
    effort: Effort = FINE,
    weights: Array | None = None,
) -> Prediction:
    """`labels` counts the classes from 0, and `weights` holds each row's c_i."""
    at = partial(
        _predict, rows, labels, share_drawn(rows, n), 1.0 if weights is None else weights, effort
    )
    return at(lam) if lam >= rows.vanishing_lam else at_vanishing_lam(at, rows.vanishing_lam)


def _predict(
    rows: WhiteRows,
    labels: NDArray[np.int64],
    s: float,
    c: Array | float,
    effort: Effort,
    lam: float,
) -> Prediction:
    response = _Response(rows, s, c, lam, effort.frame(rows))
    residual = response.solve(effort.tolerance)
    if not residual < effort.tolerance:
        return Prediction.failed(NOT_FOUND, residual)
    Y, U, w = response.frame.Y, response.U[:, None], response.w[:, None]
    targets = np.eye(labels.max() + 1)[labels]
    mean = times(Y.T, w * targets)
    m = (times(Y, mean) - U * w * targets) / (1 - w * U)
    d, fits = _samples(response, targets - m, effort)
    squares = np.sum((targets - m) ** 2, axis=1) + _traces(d)
    by_row = {"train_loss": c * squares / (1 + c * response.V) ** 2 / 2}
    by_row["test_error"], by_row["train_error"] = chances_of_error(
        m, d, labels, c * response.V, effort.blends
    )
    T = response.frame.to_rows
    fit = FitLaw(
        T @ mean,
        lambda count: np.tensordot(T, fits[:, :, -count:], 1),
        shared_in_frame(response.frame),
    )
    law = ScoreLaw(rows.Z, fit, m, lambda count: d[:, :, -count:])
    held = response.gain * squares @ response.held_by_lam / lam
    Q = rows.metric @ np.sum(fit.mean**2, axis=1) + held
    return pooled(by_row, residual, {"Q": float(Q) / rows.dim}, law)


class _Response:
    """Each row's V, and a frame aligned with the w that goes with it."""

    def __init__(
        self, rows: WhiteRows, s: float, c: Array | float, lam: float, frame: Frame
    ) -> None:
        self.rows, self.s, self.c, self.precision = rows, s, c, lam * rows.metric
        self.frame = frame
        n = s * rows.size
        G = 1 / (self.precision + n / (1 + rows.ridge_response(lam, n)))
        self.V = self.U = self.w = times(rows.squares, G) + LEAST_V

    def solve(self, tolerance: float) -> float:
        x = np.log(self.V)
        if self.s < 0.5:
            x = fixed_point(self._diagonal, x, tolerance, 20).x
        found = fixed_point(self._full, x, tolerance, 15)
        if found.residual >= tolerance:
            found = fixed_point(self._full, found.x, tolerance, 100, 0.5)
        return found.residual

    @cached_property
    def gain(self) -> Array:
        """t_i = gain_i (miss missᵀ + q_i)."""
        return self.s * (1 - self.s) / ((1 / self.c + self.V) * (1 - self.w * self.U)) ** 2

    @cached_property
    def held_by_lam(self) -> Array:
        """λ z_iᵀG²z_i."""
        return np.minimum(self.frame.held_by(self.precision), self.U * (1 - self.w * self.U))

    def _weights(self, x: Array) -> Array:
        return self.s / (1 / self.c + (1 - self.s) * np.exp(x))

    def _diagonal(self, x: Array) -> Change:
        squares, w = self.rows.squares, self._weights(x)
        U = times(squares, 1 / (self.precision + times(squares.T, w)))
        return Change(np.log(U * (1 + w * np.exp(x)) + LEAST_V) - x)

    def _full(self, x: Array) -> Change:
        self.w = self._weights(x)
        self.U = self.frame.align(self.precision, self.w)
        self.U = np.minimum(self.U, (1 - 0.01 * (1 - self.s)) / self.w)
        self.V = self.U / (1 - self.w * self.U) + LEAST_V
        return Change(np.log(self.V) - x)


def _samples(response: _Response, misses: Array, effort: Effort) -> tuple[Matrix, Matrix]:
    """N×K×R samples of ω − m, and those of the fit in the frame.

    Each step's scale is set by a sum that the solution conserves. Without that, the steps would
    need to be as many as 1/|1 − n/p|.
    """
    Y, U, V, w, s = response.frame.Y, response.U, response.V, response.w, response.s
    (N, K), k = misses.shape, 1 - w * U
    count = effort.samples(Y, K)
    gain, held_by_lam = response.gain, response.held_by_lam
    source = gain * np.sum(misses**2, axis=1) @ (U * k - held_by_lam)
    sink = s * response.c / (1 + response.c * V) ** 2 + gain * held_by_lam

    def column(values: Array) -> Matrix:
        return values.astype(Y.dtype)[:, None, None]

    rng = np.random.default_rng(0)
    roots, scaled = column(np.sqrt(gain)), misses.astype(Y.dtype)[:, :, None]
    kept: list[Matrix] = []
    fits: list[Matrix] = []
    fed_back = 1.0  # the share of the variance that comes from the variance itself
    for step in range(effort.steps):
        signs = rng.integers(0, 2, (2, N, 1, count), dtype=np.int8) * 2 - 1
        eta = scaled * (roots * signs[0])
        if kept:
            eta += kept[-1] * (roots * signs[1])
        fit = Y.T @ eta.reshape(N, -1)
        d = (Y @ fit).reshape(eta.shape)
        eta *= column(U)
        d -= eta
        scale = np.sqrt(source / (sink @ (_traces(d) / k**2) + 1e-300))
        d *= column(scale / k)
        kept, fits = [*kept[-1:], d], [*fits[-1:], scale * fit.reshape(-1, K, count)]
        fed_back = fed_back if step else 1 - 1 / max(scale, 1.0) ** 2
        if step and fed_back**step < effort.near_enough:
            break
    return np.concatenate(kept, axis=2), np.concatenate(fits, axis=2)


def _traces(d: Matrix) -> Array:
    flat = d.reshape(len(d), -1)
    return np.vecdot(flat, flat).astype(float) / d.shape[2]
