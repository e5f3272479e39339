"""One step of the sample-resolved equations under an L1 penalty.

Each weight gets a cavity, as each row has. So the unknown x has p more columns, which hold
log A_j, log √τ_j and h_j.

See docs/theory.md: An L1 penalty.
"""

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.numerics.mixing import Change
from rl_tui.engine.theory.numerics.weights import soft_moments
from rl_tui.engine.theory.pools.outputs import RowOutput
from rl_tui.engine.theory.pools.scores import FitLaw, normal_samples
from rl_tui.engine.theory.pools.steps import Setting, Sites
from rl_tui.engine.theory.pools.white_rows import Frame, WhiteRows, gram, times, weighed_sums

# The least chance that a weight is in use, so that its precision is finite.
LEAST_P = 1e-5


class SparseStep:
    """The rows' columns are the data's own, scaled but not turned: λ₁ depends on the basis."""

    def __init__(self, rows: WhiteRows, output: RowOutput, l1: float) -> None:
        self.rows, self.output = rows, output
        self._frame, self._count = Frame(rows), int(np.count_nonzero(rows.metric))
        self._l1 = l1 * np.sqrt(rows.metric[: self._count])
        self.totals: dict[str, float] = {}

    def start(self, setting: Setting, x: Array) -> Array:
        """Beside the rows' x, the cavities of weights that feel no field."""
        at = Sites.at(x, self.output, setting)
        A, tau = weighed_sums(self.rows.squares, at.w, at.t)[:, : self._count] + 1e-30
        return np.hstack([x, [np.log(A), np.log(np.maximum(np.sqrt(tau), self._l1)), 0 * A]])

    def fit(self) -> tuple[FitLaw, Array]:
        (B, mean, W), (at, U, noisy), frame = self._last, self._sites, self._frame

        def answer(pulls: Array) -> Array:
            of_weights = noisy.T @ normal_samples(len(noisy), pulls.shape[1], seed=1)
            return frame.to_rows @ (times(frame.Y.T, pulls) + of_weights)

        return FitLaw.in_frame(frame, mean, B, at.paired(self.rows.Z, answer, U)), W

    def __call__(self, setting: Setting, x: Array) -> Change:
        N, p, frame, metric = self.rows.size, self._count, self._frame, self.rows.metric
        at = Sites.at(x[:, :N], self.output, setting)
        A, tau, h = np.exp(x[0, N:]), np.exp(2 * x[1, N:]), x[2, N:]
        soft, stiffness = soft_moments(h, tau, self._l1), A + setting.lam * metric[:p]
        P = np.maximum(soft.P, LEAST_P)
        D, r = stiffness / P - A, soft.mean / P - h
        v = np.maximum(soft.variance / P**2 - tau, 0)

        U = frame.align(np.pad(D + 1e-12 * A, (0, len(metric) - p)), at.w)
        T = frame.to_rows[:p]
        noisy = T * np.sqrt(v)[:, None]
        B = gram(frame.Y, at.t) + noisy.T @ noisy
        mean = times(frame.Y.T, at.gamma) + r @ T
        self._last, self._sites = (B, mean, (W := frame.spread(B))), (at, U, noisy)
        of_rows = at.left_out(U, W, times(frame.Y, mean), len(metric))

        G = np.vecdot(T, T)
        new_A, new_h = np.maximum(1 / G - D, 1e-6 * A), T @ mean / G - r
        least = (1e-3 * self._l1) ** 2 + 1e-6 * h**2
        new_tau = np.maximum(np.vecdot(T @ B, T) / G**2 - v, least)
        by = np.array([np.log(new_A / A), np.log(new_tau / tau) / 2, new_h - h])
        unit = np.array([np.ones(p), np.ones(p), np.sqrt(tau + 0.1 * h**2 + 0.01 * self._l1**2)])
        self.totals = {
            "Q": float(metric[:p] @ ((soft.variance + soft.mean**2) / stiffness**2)),
            "L1": float(np.sqrt(metric[:p]) @ (soft.size / stiffness)),
            "nonzero": float(soft.P.sum()),
        }
        drift = float(np.abs(by / unit).mean()) / 2  # or the many rows would hide the few weights
        return Change(np.hstack([of_rows.by, by]), np.hstack([of_rows.unit, unit]), drift)
