"""A fit with both penalties, and the proof of its solution."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.linalg import norm

from rl_tui.engine.core.linalg import Matrix
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits.certificate import TINY, mismatch
from rl_tui.engine.fits.linalg.problem import into_domain
from rl_tui.engine.losses import Loss


@dataclass(frozen=True, eq=False)
class SparseProblem:
    """Minimise Σ_i ℓ(h_i) + Σ_j (lam_j u_j²/2 + l1_j |u_j|), where h = u @ columns + offset.

    The columns have norm 1, so that no solver sees their units. A learned bias is the last.
    """

    loss: Loss
    columns: Array  # one row for each weight
    offset: Array
    lam: Array
    l1: Array
    gram: Callable[[], Matrix] | None = None  # of all the columns, if the draw's fits share it

    @property
    def usual_l1(self) -> float:
        """The median over the penalised weights, or 1 if there are none."""
        held = self.l1[self.l1 > 0]
        return float(np.median(held)) if len(held) else 1.0

    def margins(self, u: Array) -> Array:
        used = np.flatnonzero(u)
        return u[used] @ self.columns[used] + self.offset

    def violation(self, u: Array, force: Array) -> Array:
        """How far each weight is from being stationary under that force."""
        pull = force - self.lam * u
        return np.where(u == 0, soft(pull, self.l1), pull - self.l1 * np.sign(u))


def soft(values: Array, threshold: Array) -> Array:
    return values - np.clip(values, -threshold, threshold)


def gap_and_residual(problem: SparseProblem, u: Array, a: Array) -> tuple[float, float]:
    """The duality gap a sample, and the relative residual. `a` is balanced for a learned bias."""
    loss, h, force = problem.loss, problem.margins(u), problem.columns @ a
    held = problem.l1 > 0
    lam, l1, weights = problem.lam[held], problem.l1[held], u[held]
    penalty = lam @ weights**2 / 2 + l1 @ np.abs(weights)

    def gap(share: float, conjugate: float) -> float:
        shrunk = into_domain(loss, share * a)
        samples = np.sum(loss.value(h) + loss.dual_term(shrunk) + shrunk * h)
        return float(samples + penalty + conjugate - share * force[held] @ weights)

    # Shrunk until no force exceeds λ₁, the multipliers are a dual point even at λ = 0.
    gaps = [gap(float(np.min(l1 / np.maximum(np.abs(force[held]), l1), initial=1.0)), 0.0)]
    if lam.all():
        gaps.append(gap(1.0, float(np.sum(soft(force[held], l1) ** 2 / lam) / 2)))
    size = norm(force) + norm(a) * np.sqrt(len(u) / len(a))
    residual = np.maximum(norm(problem.violation(u, force)) / max(size, TINY), mismatch(loss, h, a))
    return float(np.maximum(np.min(gaps), 0.0)) / len(a), float(residual)
