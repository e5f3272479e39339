"""The sample-resolved theory of the square loss, for draws of whole groups.

`units` holds each row's group, counted from 0. Weights c_i are above 0.

See docs/theory.md: Groups.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.pools.error_chances import chances_of_error
from rl_tui.engine.theory.pools.group_limits import Units
from rl_tui.engine.theory.pools.group_response import Blocks, GroupResponse, Modes
from rl_tui.engine.theory.pools.one_hot import FINE, Effort
from rl_tui.engine.theory.pools.outputs import SignOutput, TargetOutput
from rl_tui.engine.theory.pools.report import NOT_FOUND, at_vanishing_lam, pooled, share_drawn
from rl_tui.engine.theory.pools.scores import FitLaw, ScoreLaw, scalar_law, shared_by_ratio
from rl_tui.engine.theory.pools.white_rows import Matrix, WhiteRows, covariance_root, times
from rl_tui.engine.theory.prediction import Prediction

# Of log w, and of the relative change in the variances, for one output.
TOLERANCE, MOST_STEPS = 1e-4, 100
TINY = 1e-300


def predict_grouped_signs(
    rows: WhiteRows, units: Units, signs: SignOutput, lam: float, n: float
) -> Prediction:
    """The loss is the square, whichever `signs` names."""
    if rows.learns_bias and (np.all(signs.plus == 1) or np.all(signs.plus == 0)):
        return Prediction.failed("all labels are the same, so a bias alone fits them")
    report = partial(_of_signs, rows, signs)
    return _predict(report, rows, units, signs.weights, lam, n, TOLERANCE)


def predict_grouped_numbers(
    rows: WhiteRows,
    units: Units,
    numbers: TargetOutput,
    lam: float,
    n: float,
    shift: float = 0.0,
    weights: Array | None = None,
) -> Prediction:
    """`shift` is a fixed bias."""
    centre = float(np.average(numbers.targets, weights=weights)) if rows.learns_bias else shift
    targets = numbers.targets - centre
    variance = float(np.mean(targets**2) + numbers.noise) or 1.0
    standard = TargetOutput(targets / np.sqrt(variance), numbers.noise / variance)
    found = _predict(partial(_of_numbers, rows, standard), rows, units, weights, lam, n, TOLERANCE)
    return replace(
        found,
        values={name: variance * value for name, value in found.values.items()},
        pool_sem={name: variance * value for name, value in found.pool_sem.items()},
        scores=found.scores and found.scores.scaled(np.sqrt(variance), centre),
    )


def predict_grouped_one_hot(
    rows: WhiteRows,
    units: Units,
    labels: NDArray[np.int64],
    lam: float,
    n: float,
    effort: Effort = FINE,
    weights: Array | None = None,
) -> Prediction:
    """`labels` counts the classes from 0."""
    report = partial(_of_classes, rows, labels, effort)
    return _predict(report, rows, units, weights, lam, n, effort.tolerance)


def _predict(
    report: Callable[[GroupResponse, float], Prediction],
    rows: WhiteRows,
    units: Units,
    weights: Array | None,
    lam: float,
    n: float,
    tolerance: float,
) -> Prediction:
    def at(lam: float, s: float) -> Prediction:
        response = GroupResponse(rows, Modes(rows, units, weights), s, lam)
        residual = response.solve(tolerance)
        if s == 1 and not (residual < tolerance and response.is_resolved):
            return at(lam, share_drawn(rows, n))
        if not residual < tolerance:
            return Prediction.failed(NOT_FOUND, residual)
        return report(response, residual)

    at_n, least = partial(at, s=min(n / rows.size, 1.0)), rows.vanishing_lam
    return at_n(lam) if lam >= least else at_vanishing_lam(at_n, least)


class _MeanFit:
    """θ̄ and m for N × K mean targets, and the equation that they leave for q.

    The blocks of q are summed over the K outputs. `noise` holds each target's variance.
    """

    def __init__(self, response: GroupResponse, targets: Array, noise: Array | None = None) -> None:
        self.response, modes, s = response, response.modes, response.s
        Y, y = response.frame.Y, modes.of_rows(targets)
        pull = response.w[:, None] * y
        self.theta = times(Y.T, pull)
        m = response.k_inverse.times(times(Y, self.theta) - response.U.times(pull))
        self.miss = y - m
        trained = y - response.a.times(self.miss)
        self.m, self.trained = (np.asarray(modes.to_rows(x), float) for x in (m, trained))
        varying = response.U.gram(self.miss) * (1 - s)
        if noise is not None:
            varying += modes.covariance(noise)
        self._first_t = response.gain.around(varying) * s
        self.first_q = response.spread(self._first_t)[0]

    def t(self, q: Blocks) -> Blocks:
        s = self.response.s
        return self._first_t + self.response.gain.around(q) * (s * (1 - s))

    def scale(self, q: Blocks) -> float:
        """The factor that gives q a sum that the solution conserves.

        Without it, the steps would be the more, the nearer the fit is to interpolating.
        """
        source, sink = self._balance
        return max(source, 0.0) / held if (held := sink.inner(q)) > 0 else 1.0

    def Q(self, rows: WhiteRows, q: Blocks) -> float:
        response = self.response
        squares = np.sum((response.frame.to_rows @ self.theta) ** 2, axis=1)
        held = response.held_by_lam.inner(self.t(q)) / response.lam
        return float(rows.metric @ squares + held) / rows.dim

    @cached_property
    def _balance(self) -> tuple[float, Blocks]:
        response, s = self.response, self.response.s
        k = response.identity - response.U.scaled(response.w)
        sink = response.a @ response.a + response.gain.T.around(response.held_by_lam) * (1 - s)
        return float(response.w @ k.diagonal_around(self.first_q)), sink * s


class _OneOutput:
    """The mean and the variance of each row's score, unseen and in training."""

    def __init__(
        self, rows: WhiteRows, response: GroupResponse, targets: Array, noise: Array
    ) -> None:
        self.rows, self.response, modes = rows, response, response.modes
        self.mean = _MeanFit(response, targets[:, None], noise)
        self.q, self.B, self.residual = self._covariances()
        self.m, self.variance = self.mean.m[:, 0], modes.variances(self.q)
        # In training, a score follows its own target by `leverage`, and its group's too.
        follows = response.identity - response.a
        self.trained, self.leverage = self.mean.trained[:, 0], modes.c * modes.variances(follows)
        total = response.a.around(self.q) + follows.around(modes.covariance(noise))
        self.trained_variance = np.maximum(modes.variances(total) - self.leverage**2 * noise, 0.0)
        misses = (targets - self.trained) ** 2 + (1 - self.leverage) ** 2 * noise
        self.train_loss = modes.c * (misses + self.trained_variance) / 2

    def report(self, by_row: dict[str, Array], residual: float, shift: float = 0.0) -> Prediction:
        if not self.residual < TOLERANCE:
            return Prediction.failed(NOT_FOUND, self.residual)
        rows, frame = self.rows, self.response.frame
        # The frame holds the modes, so the rows' own z_iᵀCz_i comes from Z.
        spread = times(rows.Z, frame.to_rows @ covariance_root(self.B).T)
        stretch = np.sqrt(self.variance / (np.vecdot(spread, spread) + TINY))
        fit = replace(
            FitLaw.in_frame(frame, self.mean.theta[:, 0], self.B, self._paired),
            shared_part=_shared_part(rows, self.response),
        )
        law = scalar_law(rows, fit, self.m, stretch)
        return pooled(
            {"train_loss": self.train_loss, **by_row},
            max(residual, self.residual),
            {"Q": self.mean.Q(rows, self.q)},
            law.scaled(1.0, shift),
        )

    def _paired(self, count: int) -> tuple[Array, Array]:
        d, fits = _samples(self.mean, FINE)
        theta = np.tensordot(self.response.frame.to_rows, fits[:, :, -count:], 1)
        return theta, np.asarray(self.response.modes.to_rows(d[:, :, -count:]), float)

    def _covariances(self) -> tuple[Blocks, Array, float]:
        q = self.mean.first_q * self.mean.scale(self.mean.first_q)
        for _ in range(MOST_STEPS):
            last, (q, B) = q.diagonal(), self.response.spread(self.mean.t(q))
            q *= self.mean.scale(q)
            change = float(np.abs(q.diagonal() - last).sum() / (np.abs(last).sum() + TINY))
            if change < TOLERANCE:
                break
        return q, B, change


def _of_signs(
    rows: WhiteRows, signs: SignOutput, response: GroupResponse, residual: float
) -> Prediction:
    plus, shift = signs.plus, signs.shift
    expected = 2 * plus - 1
    scores = _OneOutput(rows, response, expected - shift, 1 - expected**2)
    test, train = np.zeros((2, rows.size))
    for y, chance in ((1.0, plus), (-1.0, 1 - plus)):
        trained = scores.trained + scores.leverage * (y - expected)
        test += chance * _below_zero(y * (scores.m + shift), scores.variance)
        train += chance * _below_zero(y * (trained + shift), scores.trained_variance)
    if not shift:  # a row of zeros scores 0, which counts as an error
        blank = ~rows.Z.any(axis=1)
        test[blank] = train[blank] = 1.0
    return scores.report({"train_error": train, "test_error": test}, residual, shift)


def _below_zero(mean: Array, variance: Array) -> Array:
    return np.asarray(scipy.special.ndtr(-mean / np.sqrt(variance + TINY)))


def _of_numbers(
    rows: WhiteRows, numbers: TargetOutput, response: GroupResponse, residual: float
) -> Prediction:
    scores = _OneOutput(rows, response, numbers.targets, np.full(rows.size, numbers.noise))
    mse = (numbers.targets - scores.m) ** 2 + scores.variance + numbers.noise
    return scores.report({"test_mse": mse}, residual)


def _of_classes(
    rows: WhiteRows,
    labels: NDArray[np.int64],
    effort: Effort,
    response: GroupResponse,
    residual: float,
) -> Prediction:
    modes, targets = response.modes, np.eye(labels.max() + 1)[labels]
    mean = _MeanFit(response, targets)
    d, fits = _samples(mean, effort)
    q = response.U.outer(d, d) * (1 / d.shape[2])
    squares = np.sum((targets - mean.trained) ** 2, axis=1) + modes.variances(response.a.around(q))

    def errors(m: Array, deviations: Matrix) -> Array:
        no_gain = np.zeros(rows.size)
        return np.asarray(chances_of_error(m, deviations, labels, no_gain, effort.blends)[0])

    by_row = {"train_loss": modes.c * squares / 2}
    by_row["train_error"] = errors(mean.trained, modes.to_rows(response.a.times(d)))
    unseen, T = modes.to_rows(d), response.frame.to_rows
    by_row["test_error"] = errors(mean.m, unseen)
    fit = FitLaw(
        T @ mean.theta,
        lambda count: np.tensordot(T, fits[:, :, -count:], 1),
        _shared_part(rows, response),
    )
    law = ScoreLaw(rows.Z, fit, mean.m, lambda count: unseen[:, :, -count:])
    return pooled(by_row, residual, {"Q": mean.Q(rows, q)}, law)


def _shared_part(rows: WhiteRows, response: GroupResponse) -> Callable[[Array], Array]:
    """As for single rows, with each group's mean row in their place."""
    units = response.modes.row_units
    means = scipy.sparse.csr_array((1 / np.bincount(units)[units], (units, np.arange(len(units)))))
    T = response.frame.to_rows
    centres, centre = times(means @ rows.Z, T), rows.Z.mean(axis=0, dtype=float) @ T
    of_groups = shared_by_ratio(float(centre @ centre), np.vecdot(centres, centres))

    def shared(moves: Array) -> Array:
        by_group = (means @ moves.reshape(len(units), -1)).reshape(-1, *moves.shape[1:])
        return of_groups(by_group)[units]

    return shared


def _samples(mean: _MeanFit, effort: Effort) -> tuple[Matrix, Matrix]:
    """Samples of ω − m for each mode and class, and those of the fit in the frame.

    A group's modes share their random signs, since they are drawn together.
    """
    response, K = mean.response, mean.miss.shape[1]
    Y, s, units = response.frame.Y, response.s, response.modes.units
    count = effort.samples(Y, K)
    gain = response.gain * np.sqrt(s * (1 - s))
    pulls = gain.times(mean.miss).astype(Y.dtype)[:, :, None]
    rng = np.random.default_rng(0)
    kept: list[Matrix] = []
    fits: list[Matrix] = []
    for _ in range(effort.steps):
        signs = (rng.integers(0, 2, (2, units.max() + 1, 1, count), dtype=np.int8) * 2 - 1)[
            :, units
        ]
        eta = pulls * signs[0]
        if kept:
            eta += gain.times(kept[-1]) * signs[1]
        fit = Y.T @ eta.reshape(len(Y), -1)
        d = (Y @ fit).reshape(eta.shape)
        d -= response.U.times(eta)
        d = response.k_inverse.times(d)
        scale = float(np.sqrt(mean.scale(gain.outer(d, d) * (1 / count))))
        d *= scale
        kept, fits = [*kept[-1:], d], [*fits[-1:], scale * fit.reshape(-1, K, count)]
    return np.concatenate(kept, axis=2), np.concatenate(fits, axis=2)
