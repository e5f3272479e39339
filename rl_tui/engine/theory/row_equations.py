"""The sample-resolved equations at one α. The unknown x has two rows, log V_i and log σ_i.

See docs/theory.md: The sample-resolved theory.
"""

from dataclasses import dataclass

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.frame import Frame, Response
from rl_tui.engine.theory.row_averages import RowAverages

DIFFERENCE = 1e-5
# In one step, no row moves further than this, and the median row no further than half of it.
LONGEST_STEP = 2.0


@dataclass(frozen=True)
class Iterate:
    """An improved x, and the mean relative mismatch over the rows before that improvement.

    At a threshold a small mismatch can hide a large error, so `residual` is also at least the
    change that the improvement made to the loss.
    """

    x: Array
    residual: float


@dataclass(frozen=True)
class RowEquations:
    """A share s of the pool is drawn. Each row must agree with the pool on its U and W."""

    frame: Frame
    averages: RowAverages
    lam: float
    s: float
    # Treat each lone direction as a mode of its own: surer, but several times the cost a step.
    with_lone: bool = True

    def start(self, V: float, q: float) -> Array:
        """Each row's V and q under the G and B of a Gaussian with these order parameters."""
        w, t = self._row_terms(np.log([[V], [np.sqrt(q)]]))[:2] * np.ones(self.frame.size)
        response = self.frame.respond(self.lam, w, t)
        return np.log([response.U.sum(axis=0), np.sqrt(response.W.sum(axis=0))])

    def align(self, x: Array) -> None:
        """Make the frame exact at x."""
        self.frame.align(self.lam, *self._row_terms(x)[:2])

    def iterate(self, x: Array, tolerance: float, rounds: int, damping: float = 1.0) -> Iterate:
        """Solve in the present frame, as far as the rounds allow."""
        for _ in range(rounds):
            found = self._newton(x, damping)
            x = found.x
            if not found.residual >= tolerance:
                break
        return found

    def _row_terms(self, x: Array) -> Array:
        """The weights w and t, and the log U and log √W that x implies."""
        V, sigma = np.exp(x)
        a, e = self.averages.forces(x)
        a = np.maximum(a, 1e-12 / (1 + V))  # a hinge's can underflow
        k = 1 - self.s * a * V
        spread = self.s * (e - self.s * (a * sigma) ** 2)
        W = (k * sigma) ** 2 + spread * V**2
        return np.array([self.s * a / k, spread / k**2, np.log(V * k), np.log(W) / 2])

    def leave_out(self, x: Array, damping: float) -> Iterate:
        """In a frame aligned at x, give each row the V and q that the other rows leave it.

        Unlike `iterate`, this accounts for a row's pull on itself, which dominates when nearly
        all of a small pool is drawn.
        """
        terms, slopes, response, mismatch = self._linearise(x)
        (w, t), U, W = terms[:2], response.U.sum(axis=0), response.W.sum(axis=0)
        k = np.maximum(1 - w * U, 1e-5)
        V, q = U / k, np.maximum(W - t * U**2, 1e-6 * W) / k**2
        free = np.clip((response.U_free.sum(axis=0) / U - w * U) / k, 0, 1)
        others = Response(*np.array([V, q, free * V, free * q])[:, None])
        change = np.log([V, np.sqrt(q)]) - x
        step = change + _feedback(others, terms[:2], slopes[:2], change)
        return self._advance(x, damping * step, mismatch)

    def _linearise(self, x: Array) -> tuple[Array, Array, Response, Array]:
        """The rows' terms and their slopes in x, the pool's response, and the mismatch."""
        terms = self._row_terms(x)
        shifted = [self._row_terms(x + DIFFERENCE * unit[:, None]) for unit in np.eye(2)]
        slopes = (np.stack(shifted, axis=1) - terms[:, None]) / DIFFERENCE
        response = self.frame.respond(self.lam, terms[0], terms[1], self.with_lone)
        mismatch = np.log([response.U.sum(axis=0), np.sqrt(response.W.sum(axis=0))]) - terms[2:]
        # The diagonal form can ask an outlying row for q < 0. It gets 0, which is as far as
        # lowering σ can move its log √W.
        mismatch[1] = np.maximum(mismatch[1], np.log1p(-np.clip(slopes[3, 1], 0, 1 - 1e-9)) / 2)
        return terms, slopes, response, mismatch

    def _newton(self, x: Array, damping: float) -> Iterate:
        terms, slopes, response, mismatch = self._linearise(x)
        # Each row's 2×2 inverse: from a change of (log U, log √W) to its own step.
        (a, b), (c, d) = slopes[2:] + 1e-4 * np.eye(2)[:, :, None]
        inverse = np.array([[d, -b], [-c, a]]) / np.maximum(a * d - b * c, 0.1 * np.abs(a * d))
        gains = np.einsum("kjn,jln->kln", slopes[:2], inverse)
        change = mismatch + _feedback(response, terms[:2], gains, mismatch)
        return self._advance(x, damping * np.einsum("jln,ln->jn", inverse, change), mismatch)

    def _advance(self, x: Array, step: Array, mismatch: Array) -> Iterate:
        typical = np.median(np.abs(step), axis=1).max()
        step = np.clip(step / max(1, 2 * typical / LONGEST_STEP), -LONGEST_STEP, LONGEST_STEP)
        before, after = (self.averages.mean_loss(point).mean() for point in (x, x + step))
        return Iterate(
            x + step, float(max(np.abs(mismatch).mean(axis=1).max(), abs(after - before)))
        )


def _feedback(response: Response, weights: Array, gains: Array, mismatch: Array) -> Array:
    """How the pool's log U and log √W will move once the rows have, to first order.

    Rows feel each other only through the logarithms of G⁻¹ and B on each group of directions.
    Those are the modes that turn slow: the whole at a threshold, and a lone direction when it
    can just fit its few rows. `gains` holds the derivatives of (w, t) in (log U, log √W).
    """
    U, W = response.U.sum(axis=0), response.W.sum(axis=0)
    free_U, free_W, half_W = response.U_free / U, response.W_free / W, response.W / (2 * W)
    blocks, pushes = [], []
    for weight, (by_U, by_W) in zip(weights, gains, strict=True):
        reach = response.U_free / (response.U_free @ weight + 1e-300)[:, None]
        blocks.append([-reach @ (by_U * free_U + by_W * free_W).T, reach @ (by_W * half_W).T])
        pushes.append(reach @ (by_U * mismatch[0] + by_W * mismatch[1]))
    # The shift lets a flat mode move far, but not without bound.
    shift = np.tile(np.abs(pushes).max(axis=0), 2) / LONGEST_STEP + 1e-6
    modes = np.linalg.solve(np.diag(1 + shift) - np.block(blocks), np.concatenate(pushes))
    of_G, of_B = modes.reshape(2, -1)
    return np.array([-of_G @ free_U, of_B @ half_W - of_G @ free_W])
