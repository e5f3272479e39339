"""The sample-resolved theory: random labels on a pool whose rows each have their own V and q.

See docs/theory.md: The sample-resolved theory.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.rank import without_nulls
from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import Loss
from rl_tui.engine.theory.curve import checked_request, solve_curve
from rl_tui.engine.theory.frame import Frame
from rl_tui.engine.theory.mixture import Mixture
from rl_tui.engine.theory.prediction import Prediction
from rl_tui.engine.theory.row_averages import RowAverages
from rl_tui.engine.theory.row_equations import Iterate, RowEquations

DIAGONAL_TOLERANCE, FULL_TOLERANCE = 2e-5, 5e-4
# A smaller λ, in units of the spectrum's harmonic mean, is raised to this. That matters only so
# close to a separability threshold that σ exceeds GREATEST_SIGMA.
LEAST_LAM, GREATEST_SIGMA = 1e-8, 1e3
# At s = 1 a row with a direction to itself has k = 1 − s a V near 0, beyond single precision.
GREATEST_SHARE = 1 - 2e-4


def solve_resolved(
    rows: Array,
    spectrum: Array,
    basis: Array,
    loss: str,
    lam: float,
    alphas: Sequence[float],
    *,
    full: bool,
) -> Iterator[Prediction]:
    """Yield the training loss and error at each α, for n = αp of these N rows and random labels.

    `basis` holds the eigenvectors of XᵀX/N as columns, and `spectrum` their eigenvalues. The
    diagonal form costs O(Np) a step and the full form O(Np²). The full form starts each α from
    the one before, so ascending order is quickest.
    """
    chosen, alpha = checked_request(loss, lam, alphas)
    if rows.ndim != 2 or basis.shape != (rows.shape[1], len(spectrum)):
        raise InputError("the rows, spectrum and basis must be N×p, p and p×p.", "data")
    spectrum = without_nulls(np.asarray(spectrum, dtype=float), *rows.shape)
    if not spectrum.any():
        return iter([Prediction.failed("the data have no variance")] * len(alpha))
    return _Curve(rows, spectrum, basis, chosen, lam, full).points(alpha)


class _Curve:
    """What the points of one curve share: the frame, the loss's averages and the last solution."""

    def __init__(
        self, rows: Array, spectrum: Array, basis: Array, loss: Loss, lam: float, full: bool
    ) -> None:
        self.count, self.dim = rows.shape
        self.loss, self.full = loss, full
        self.tolerance = FULL_TOLERANCE if full else DIAGONAL_TOLERANCE
        self.frame = Frame(rows, spectrum, basis, movable=full)
        self.lam = max(lam, LEAST_LAM * self.dim / self.frame.metric.sum())
        self.raised = self.lam > lam
        self.gaussian = Mixture.gaussian(spectrum)
        self.averages = RowAverages(loss)
        self.last: Array | None = None

    def points(self, alphas: Array) -> Iterator[Prediction]:
        starts = solve_curve(self.gaussian, self.loss.name, self.lam, list(alphas))
        for alpha, start in zip(alphas, starts, strict=True):
            if round(alpha * self.dim) > self.count:
                most = self.count / self.dim
                yield Prediction.failed(f"the pool has rows only for α up to {most:.4g}")
                continue
            with np.errstate(all="ignore"):
                point = self._point(min(alpha * self.dim / self.count, GREATEST_SHARE), start)
            yield point

    def _point(self, s: float, gaussian: Prediction) -> Prediction:
        equations = RowEquations(self.frame, self.averages, self.lam, s)
        V, q = (gaussian.values.get(name, 1.0) for name in ("V", "q"))
        methods = [(self._diagonal, 1.0), (self._diagonal, 0.4)]
        if self.full:
            methods = [(self._two_level, 1.0), (self._leave_out, 1.0), (self._leave_out, 0.4)]
        residual = np.inf
        for method, damping in methods:
            x = equations.start(V, q) if self.last is None else self.last
            try:
                found = method(equations, x, damping)
            except ValueError:  # a singular matrix, or one that is not finite
                found = Iterate(x, np.inf)
            if found.residual < self.tolerance and np.isfinite(found.x).all():
                self.last = found.x if self.full else None
                return self._prediction(found)
            residual = min(residual, found.residual)
            self.last = None
            if self.full:
                self.frame.reset()
        note = "the sample-resolved equations did not converge"
        if not self.full and s > 0.5:
            note += "; the diagonal form can fail when most of a pool is drawn, so try the full one"
        return Prediction.failed(note, residual)

    def _diagonal(self, equations: RowEquations, x: Array, damping: float) -> Iterate:
        quick = replace(equations, with_lone=False).iterate(x, self.tolerance, 14, damping)
        if quick.residual < self.tolerance:
            return quick
        return equations.iterate(x, self.tolerance, round(60 / damping**2), damping)

    def _two_level(self, equations: RowEquations, x: Array, damping: float) -> Iterate:
        """Aligning the frame is the costly part, so each frame gets several cheap steps."""
        x = equations.iterate(x, 1e-2, 20, damping).x
        residuals = []
        for _ in range(40):
            equations.align(x)
            found = equations.iterate(x, 0, 1, damping)
            residuals.append(found.residual)
            stuck = found.residual > 0.8 * min(residuals[:-5], default=np.inf)
            if stuck or not found.residual >= self.tolerance:
                break
            x = equations.iterate(found.x, found.residual / 10, 4, damping).x
        return found

    def _leave_out(self, equations: RowEquations, x: Array, damping: float) -> Iterate:
        for _ in range(round(40 / damping)):
            equations.align(x)
            found = equations.leave_out(x, damping)
            if not found.residual >= self.tolerance:
                break
            x = found.x
        return found

    def _prediction(self, found: Iterate) -> Prediction:
        V, sigma = np.exp(found.x)
        loss = self.averages.mean_loss(found.x)  # above its infimum
        if self.raised and np.median(sigma) > GREATEST_SIGMA and loss.mean() > 1e-3:
            note = f"at the separability threshold this theory needs λ ≥ {self.lam:.1e}"
            return Prediction.failed(note, found.residual)
        # A row of zeros has margin 0, which counts as an error.
        origin, zeros = np.zeros(1), self.count - self.frame.size
        totals = {
            "train_loss": (loss + self.loss.infimum).sum() + zeros * self.loss.value(origin)[0],
            "train_error": self.loss.mean_error(origin, V, sigma).sum() + zeros,
        }
        values = {name: float(total / self.count) for name, total in totals.items()}
        return Prediction(values, found.residual, True)
