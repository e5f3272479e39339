"""Metropolis sampling of the shell of classifiers at one distance from a reference.

A point of the shell is θ = (1 − d) θ̃ + √(d(2 − d)) ‖θ̃‖ z/‖z‖, with z standard normal and
orthogonal to θ̃. Every proposal leaves that normal law in balance, so a step is accepted with
probability min(1, e^(−β × new errors)). Most steps redraw z along one training sample near the
boundary, which is all that the error count depends on: they cost O(n), not O(np).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array

CHAINS = 16
MIXED = 1.1  # the largest split R̂ that counts as mixed
FIRST_SWEEPS = 24
MOST_SWEEPS = 400


@dataclass(frozen=True)
class Rung:
    """What the chains saw at one β."""

    beta: float
    counts: Array  # chains × (n + 1): how often each chain had each number of errors
    r_hat: float

    @property
    def mixed(self) -> bool:
        return self.r_hat <= MIXED

    @property
    def error(self) -> float:
        """e(β), the mean training error."""
        return float(self._chain_errors.mean())

    @property
    def error_sem(self) -> float:
        return float(self._chain_errors.std(ddof=1)) / math.sqrt(len(self.counts))

    @property
    def _chain_errors(self) -> Array:
        return self.counts @ np.linspace(0, 1, self.counts.shape[1]) / self.counts.sum(axis=1)


class ShellSampler:
    """Independent chains at a distance 0 < d < 2 from (θ̃, b), on the sample X (unscaled), y."""

    def __init__(
        self,
        X: Array,
        y: Array,
        theta: Array,
        bias: float,
        distance: float,
        rng: np.random.Generator,
    ) -> None:
        self.rng, p = rng, len(theta)
        length = float(np.linalg.norm(theta))
        self.axis = theta / length
        signed = y[:, None] * X / math.sqrt(p)
        along = signed @ self.axis
        across = signed - np.outer(along, self.axis)
        reach = np.maximum(np.linalg.norm(across, axis=1), 1e-300)
        self.directions = across / reach[:, None]
        # Sample i is misclassified when directions[i]·z ≤ thresholds[i] × ‖z‖.
        margins = (1 - distance) * length * along + y * bias
        self.thresholds = -margins / (math.sqrt(distance * (2 - distance)) * length * reach)

        # Visit the samples that can change sides most, but every sample at times.
        self.focus = np.exp(-(p - 1) * self.thresholds**2 / 8) + 1e-3
        self.steps = max(8, min(p, round(self.focus.sum())))
        self.focus /= self.focus.sum()
        self.watched = np.argsort(-self.focus)[: min(self.steps, 32)]
        self.z, self.stride, self.sweeps = self._fresh(CHAINS), 1.0, FIRST_SWEEPS

    def rung(self, beta: float) -> Rung:
        """Run the chains at β, for ever longer until they agree or the budget is spent."""
        if beta == 0:  # exact draws need no chain
            return self._tally(0.0, [self._errors(self._fresh(CHAINS)) for _ in range(128)], 1.0)
        for _ in range(4):
            accepted = self._sweep(beta)
            self.stride = min(1.0, self.stride * math.exp(2 * (accepted - 0.3)))
        errors: list[NDArray[np.intp]] = []
        fields: list[NDArray[np.float32]] = []
        while True:
            while len(errors) < self.sweeps:
                self._sweep(beta)
                errors.append(self._errors(self.z))
                fields.append((self.z @ self.directions[self.watched].T).astype(np.float32))
            kept = slice(self.sweeps // 6, None)  # the rest is burn-in
            # The error count alone would pass chains that are stuck apart at equal errors.
            r_hat = max(
                float(split_r_hat(np.array(errors[kept], dtype=float))),
                float(split_r_hat(np.array(fields[kept])).mean()),
            )
            if r_hat <= MIXED or self.sweeps == MOST_SWEEPS:
                return self._tally(beta, errors[kept], r_hat)
            self.sweeps = min(MOST_SWEEPS, self.sweeps * 4 // 3)  # colder rungs need no fewer

    def _sweep(self, beta: float) -> float:
        """Advance every chain; return the share of steps accepted."""
        rng, z = self.rng, self.z
        # The length of z is free: redrawing it reaches the directions that no sample spans.
        squares = rng.chisquare(z.shape[1] - 1, CHAINS)
        z *= np.sqrt(squares / np.vecdot(z, z))[:, None]
        picks = rng.choice(len(self.focus), self.steps, p=self.focus)
        kicks = self.stride * rng.standard_normal((self.steps, CHAINS), dtype=np.float32)
        allowances = rng.standard_exponential((self.steps, CHAINS), dtype=np.float32) / beta
        decay = math.sqrt(1 - self.stride**2) - 1

        # Sample i is misclassified when its depth, thresholds[i] ‖z‖ − directions[i]·z, is ≥ 0.
        # A step changes every depth by a product of rank two: (move, growth of ‖z‖) @ slopes.
        lengths = np.sqrt(squares)
        depths = np.outer(lengths, self.thresholds) - z @ self.directions.T
        depths, lengths = depths.astype(np.float32), lengths.astype(np.float32)
        slopes = np.array([self.thresholds, -self.thresholds], np.float32)
        changes = np.empty((self.steps, 2, CHAINS), np.float32)
        ones = np.ones(len(self.thresholds), np.float32)
        errors = (depths >= 0) @ ones
        overlaps = self.directions[picks] @ self.directions.T
        for step, pick in enumerate(picks):
            change, slopes[0] = changes[step], overlaps[step]
            field = -slopes[1, pick] * lengths - depths[:, pick]
            change[0] = move = decay * field + kicks[step]
            change[1] = np.sqrt(np.abs(lengths * lengths + move * (field + field + move))) - lengths
            new_errors = (depths >= change.T @ slopes) @ ones
            accept = new_errors <= errors + allowances[step]
            change *= accept
            depths -= change.T @ slopes
            lengths += change[1]
            np.copyto(errors, new_errors, where=accept)
        z += changes[:, 0].T @ self.directions[picks]
        return float(np.mean(changes[:, 0] != 0))

    def _fresh(self, count: int) -> Array:
        z = self.rng.standard_normal((count, len(self.axis)))
        return z - np.outer(z @ self.axis, self.axis)

    def _errors(self, z: Array) -> NDArray[np.intp]:
        limits = np.outer(np.linalg.norm(z, axis=1), self.thresholds)
        return np.count_nonzero(z @ self.directions.T <= limits, axis=1)

    def _tally(self, beta: float, errors: list[NDArray[np.intp]], r_hat: float) -> Rung:
        levels = len(self.thresholds) + 1
        counts = [np.bincount(chain, minlength=levels) for chain in np.transpose(errors)]
        return Rung(beta, np.array(counts, dtype=float), r_hat)


def split_r_hat(history: NDArray) -> NDArray:
    """Gelman and Rubin's R̂ over half chains, for a history of time × chains (× quantities)."""
    half = len(history) // 2
    halves = np.concatenate([history[:half], history[half : 2 * half]], axis=1)
    within = halves.var(axis=0, ddof=1).mean(axis=0)
    between = halves.mean(axis=0).var(axis=0, ddof=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.where(between > 0, between / within, 0.0)
    return np.sqrt(1 - 1 / half + ratio).clip(1)
