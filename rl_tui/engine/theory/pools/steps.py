"""One step of the sample-resolved equations, in the diagonal form and in the full one.

The unknown x has three rows: log V_i, log σ_i and m_i.

See docs/theory.md: The sample-resolved theory.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rl_tui.engine.core.linalg import conjugate_gradients
from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.numerics.mixing import Change
from rl_tui.engine.theory.pools.outputs import LEAST_V, RowOutput
from rl_tui.engine.theory.pools.scores import (
    FitLaw,
    Paired,
    normal_samples,
    paired_samples,
    shared_by_ratio,
)
from rl_tui.engine.theory.pools.white_rows import (
    Frame,
    Matrix,
    WhiteRows,
    each_times,
    gram,
    times,
    times_and_transposed,
    weighed_sums,
)

# σ is at least this share of the predictions' size, so that log σ is finite where q = 0.
LEAST_SIGMA = 1e-3
MOST_PASSES = 30


@dataclass(frozen=True, eq=False)
class Setting:
    lam: float
    s: Array | float  # each row's chance of being drawn
    jitter: float = 0.0  # a noise on every prediction, which smooths the loss


@dataclass(frozen=True)
class Sites:
    """Each row's state, and its terms in G⁻¹, θ̄ and B."""

    jitter: float
    V: Array
    q: Array
    m: Array
    a: Array
    scatter: Array  # Var f
    k: Array
    w: Array
    gamma: Array
    t: Array

    @classmethod
    def at(cls, x: Array, output: RowOutput, setting: Setting) -> "Sites":
        s, V, sigma, m = setting.s, np.exp(x[0]), np.exp(x[1]), x[2]
        forces = output.forces(m, V, sigma)
        f, q = forces.f, sigma**2
        a = np.clip(forces.a, 1e-12 / (1 + V), 1 / V)  # a hinge's can underflow
        k = 1 - s * a * V
        t = s * np.maximum(forces.e - s * f * f - s * a * a * q, 0) / k**2
        w, gamma = s * a / k, s * (f + a * m) / k
        return cls(setting.jitter, V, q, m, a, forces.e - f * f, k, w, gamma, t)

    def left_out(self, U: Array, W: Array, scores: Array, rank: int) -> Change:
        """To the state that the other rows leave each row, given the exact U, W and z·θ̄."""
        k = np.maximum(1 - self.w * U, 0.01 * self.k)
        return self.change(U / k, (W - self.t * U * U) / k**2, (scores - U * self.gamma) / k, rank)

    def paired(self, Z: Matrix, answer: Callable[[Array], Array], U: Array) -> Paired:
        return paired_samples(Z, answer, self.t, U, self.k)

    def change(self, V: Array, q: Array, m: Array, rank: int) -> Change:
        """From this state to that one."""
        size = np.abs(self.m - np.mean(self.m)).mean()
        least = (LEAST_SIGMA * size) ** 2 + LEAST_SIGMA**2 * np.mean(np.maximum(q, 0)) + 1e-200
        ratios = np.maximum(V, LEAST_V) / self.V, np.maximum(q, least + self.jitter**2) / self.q
        by = np.array([np.log(ratios[0]), np.log(ratios[1]) / 2, m - self.m])
        unit = np.ones_like(by)
        unit[2] = np.sqrt(self.q + 0.1 * (self.m - np.mean(self.m)) ** 2 + 0.1 * size**2)
        # At a threshold, neither λ nor the loss resists a common growth of V and σ.
        stiffness = abs(1 - self.w * self.k @ self.V / rank) + 1 / (1 + np.median(self.V))
        return Change(by, unit, float(np.abs(by[:2].mean(axis=1)).max() / stiffness / 5))


class DiagonalStep:
    """O(Np). Each row solves for its own V and q, since the diagonals hardly feel one row."""

    def __init__(self, rows: WhiteRows, output: RowOutput) -> None:
        self.rows, self.output = rows, output
        self._u, self._spread = np.zeros((2, len(rows.metric)))

    @property
    def totals(self) -> dict[str, float]:
        """Sums over the weights, at the last step. Q is ‖θ‖², not yet over p."""
        return {"Q": float(self.rows.metric @ (self._u**2 + self._spread))}

    def fit(self) -> tuple[FitLaw, Array]:
        """At the last step: the fit, and the variance W that it gives each row's score."""
        roots = np.sqrt(self._spread)[:, None]

        def deviations(count: int) -> Array:
            return (roots * normal_samples(len(roots), count))[:, None]

        Z, G = self.rows.Z, self._G
        U, W = each_times(self.rows.squares, G, self._spread)
        shared = shared_by_ratio(float(Z.mean(axis=0) ** 2 @ G), U)
        paired = self._at.paired(Z, lambda pulls: G[:, None] * times(Z.T, pulls), U)
        return FitLaw(self._u[:, None], deviations, shared, paired), W

    def __call__(self, setting: Setting, x: Array) -> Change:
        rows, lam, s = self.rows, setting.lam, setting.s
        at = Sites.at(x, self.output, setting)
        stiffness, B = weighed_sums(rows.squares, at.w, at.t)
        G = 1 / (lam * rows.metric + stiffness)
        self._at, self._G, self._spread = at, G, G * G * B
        U, W = each_times(rows.squares, G, self._spread)
        own, held = at.k * at.V, at.a * at.V
        V = at.V * (U / own) ** (1 / np.maximum(1 - s * held * (1 - held) / at.k, 0.1))
        by_q = np.clip(at.scatter / at.q, at.a**2, at.a / at.V) - s * at.a**2
        W *= V / at.V * own / np.maximum(U, LEAST_V)
        q = at.q + (W - at.t * own**2 - at.k**2 * at.q) / (at.k**2 + s * at.V**2 * by_q)
        q = np.maximum(q, 0.1 * at.q)
        scores = self._mean_scores(lam * rows.metric, at, G)
        return at.change(V, q, (scores - own * at.gamma) / at.k, len(G))

    def _mean_scores(self, precision: Array, at: Sites, G: Array) -> Array:
        """z_iᵀθ̄, by conjugate gradients from the last θ̄, with the diagonal G to precondition."""
        if not at.gamma.any():
            return at.gamma
        Z, u = self.rows.Z, self._u
        scores = times(Z, u)
        residual = times(Z.T, at.gamma - at.w * scores) - precision * u

        def multiply(direction: Array) -> tuple[Array, Array]:
            moved, pushed = times_and_transposed(Z, direction, at.w)
            return moved, pushed + precision * direction

        floor = 1e-12 * float(at.w @ scores**2)
        for length, direction, moved in conjugate_gradients(
            multiply, lambda r: G * r, residual, share=1e-3, floor=floor, most_steps=MOST_PASSES
        ):
            u, scores = u + length * direction, scores + length * moved
        self._u = u
        return scores


class FullStep:
    """O(Np²). Each row gets the V, q and m that the other rows leave it."""

    def __init__(self, rows: WhiteRows, output: RowOutput) -> None:
        self.rows, self.output = rows, output
        self._frame = Frame(rows)

    def __call__(self, setting: Setting, x: Array) -> Change:
        frame, at = self._frame, Sites.at(x, self.output, setting)
        U = frame.align(setting.lam * self.rows.metric, at.w)
        B, mean = gram(frame.Y, at.t), times(frame.Y.T, at.gamma)
        self._last, self._sites = (B, mean, (W := frame.spread(B))), (at, U)
        return at.left_out(U, W, times(frame.Y, mean), len(mean))

    def fit(self) -> tuple[FitLaw, Array]:
        (B, mean, W), (at, U), frame = self._last, self._sites, self._frame
        paired = at.paired(self.rows.Z, lambda pulls: frame.to_rows @ times(frame.Y.T, pulls), U)
        return FitLaw.in_frame(frame, mean, B, paired), W

    @property
    def totals(self) -> dict[str, float]:
        (B, mean, _), T = self._last, self._frame.to_rows
        return {"Q": float(self.rows.metric @ ((T @ mean) ** 2 + np.vecdot(T @ B, T)))}
