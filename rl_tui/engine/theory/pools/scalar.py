"""The sample-resolved theory's metrics, for labels that are signs or numbers.

See docs/theory.md: The sample-resolved theory.
"""

from dataclasses import replace

import numpy as np

from rl_tui.engine.core.reasons import Reason
from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory.pools.outputs import RowOutput, SignOutput, TargetOutput
from rl_tui.engine.theory.pools.report import NOT_FOUND, at_vanishing_lam, pooled, share_drawn
from rl_tui.engine.theory.pools.scores import scalar_law
from rl_tui.engine.theory.pools.search import Solved, solve_rows, solve_sparse_rows
from rl_tui.engine.theory.pools.steps import Setting
from rl_tui.engine.theory.pools.white_rows import WhiteRows
from rl_tui.engine.theory.prediction import Prediction
from rl_tui.engine.theory.separable import separable_limit

# A hinge loss below this is an exact fit, up to the λ that stands in for 0.
SEPARATED = 1e-4

NO_DIAGONAL = "the diagonal form has no solution here, so this is the full one"
ONE_CLASS = "most draws of this size hold one class only, which the learned bias fits alone"


def predict_signs(
    rows: WhiteRows, signs: SignOutput, lam: float, n: float, full: bool, l1: float = 0.0
) -> Prediction:
    if rows.learns_bias and (np.all(signs.plus == 1) or np.all(signs.plus == 0)):
        return Prediction.failed("all labels are the same, so a bias alone fits them")
    if lam == 0 and not l1 and signs.loss.anatomy.keeps_falling:
        hinge = predict_signs(rows, replace(signs, loss=LOSSES["hinge"], shift=0.0), 0.0, n, full)
        fitted = hinge.values.get("train_loss", 1.0) < SEPARATED
        if fitted and (limit := separable_limit(signs.loss, hinge.noted(Reason.EXACT_FIT))):
            return limit
    rare = min(np.mean(signs.plus), 1 - np.mean(signs.plus))
    if rows.learns_bias and (1 - rare) ** n > 0.5:
        return _with_a_rare_class(rows, signs, lam, n, full, l1)
    found = _Point(rows, signs, share_drawn(rows, n), full, l1).predict(lam)
    return replace(found, scores=found.scores and found.scores.scaled(1.0, signs.shift))


def predict_numbers(
    rows: WhiteRows,
    numbers: TargetOutput,
    lam: float,
    n: float,
    full: bool,
    l1: float = 0.0,
    shift: float = 0.0,
) -> Prediction:
    """`shift` is a fixed bias."""
    centre = float(numbers.targets.mean()) if rows.learns_bias else shift
    targets = numbers.targets - centre
    variance = float(np.mean(targets**2) + numbers.noise) or 1.0
    standard = TargetOutput(targets / np.sqrt(variance), numbers.noise / variance)
    found = _Point(rows, standard, share_drawn(rows, n), full, l1 / np.sqrt(variance)).predict(lam)
    units = {"nonzero": 1.0, "L1": np.sqrt(variance)}
    return replace(
        found,
        values={name: units.get(name, variance) * value for name, value in found.values.items()},
        pool_sem={name: variance * value for name, value in found.pool_sem.items()},
        scores=found.scores and found.scores.scaled(np.sqrt(variance), centre),
    )


class _Point:
    """One n of one pool, at any λ. Each solution starts the next."""

    def __init__(
        self, rows: WhiteRows, output: RowOutput, s: Array | float, full: bool, l1: float
    ) -> None:
        self.rows, self.output, self.s, self.full, self.l1 = rows, output, s, full, l1
        self._last: Solved | None = None

    def predict(self, lam: float) -> Prediction:
        least = self.rows.vanishing_lam
        if self.l1:  # it holds θ, so the limit is plain
            return self._at(
                max(lam, 100 * least * min(1.0, self.l1 / np.sqrt(self.rows.moderate_lam)))
            )
        return self._at(lam) if lam >= least else at_vanishing_lam(self._at, least)

    def row_metrics(self, x: Array) -> dict[str, Array]:
        return self.output.metrics(x[2], np.exp(x[0]), np.exp(x[1]))

    def _at(self, lam: float) -> Prediction:
        guess, full = (self._last.x, self._last.full) if self._last else (None, self.full)
        with np.errstate(all="ignore"):  # a step that overflows is taken back
            if self.l1:
                solved = solve_sparse_rows(self.rows, self.output, Setting(lam, self.s), self.l1)
            else:
                solved = solve_rows(self.rows, self.output, Setting(lam, self.s), full, guess)
        if not solved.converged:
            return Prediction.failed(NOT_FOUND, solved.residual)
        means = {name: total / self.rows.dim for name, total in solved.totals.items()}
        fit, W = solved.fit()
        law = scalar_law(self.rows, fit, solved.x[2], np.exp(solved.x[1]) / np.sqrt(W + 1e-300))
        self._last, found = solved, pooled(self.row_metrics(solved.x), solved.residual, means, law)
        found = replace(found, margins=self.output.margins(solved.x[2], *np.exp(solved.x[:2])))
        if solved.reach < 0.995:
            found = found.noted(f"this is for {solved.reach:.0%} of n", Reason.SHORT_OF_N)
        return found.noted(NO_DIAGONAL) if solved.full and not self.full else found


def _with_a_rare_class(
    rows: WhiteRows, signs: SignOutput, lam: float, n: float, full: bool, l1: float
) -> Prediction:
    """The bias diverges on a draw of one class, so solve for the other draws, and blend."""
    plus = signs.plus if np.mean(signs.plus) < 0.5 else 1 - signs.plus
    rare, alone = float(np.mean(plus)), float((1 - np.mean(plus)) ** n)
    if n < 2:
        return Prediction.failed("one sample is one class, which a learned bias fits alone")
    share = rare / (1 - alone)  # of the rare label, in the draws that hold it
    boosted = plus * share / rare
    weights = boosted + (1 - plus) * (1 - share) / (1 - rare)

    class Blended(_Point):
        def row_metrics(self, x: Array) -> dict[str, Array]:
            drawn, fresh = super().row_metrics(x), SignOutput(signs.loss, plus)
            errors = fresh.metrics(x[2], np.exp(x[0]), np.exp(x[1]))["test_error"]
            return {
                "train_loss": alone * signs.loss.infimum
                + (1 - alone) * weights * drawn["train_loss"],
                "train_error": (1 - alone) * weights * drawn["train_error"],
                "test_error": alone * plus + (1 - alone) * errors,
            }

    s = np.minimum(weights * share_drawn(rows, n), share_drawn(rows, rows.size))
    point = Blended(rows, replace(signs, plus=boosted / weights, shift=0.0), s, full, l1)
    found = point.predict(lam).noted(ONE_CLASS)
    of_weights = {
        k: (1 - alone) * found.values[k] for k in found.values.keys() & {"Q", "L1", "nonzero"}
    }
    law = found.scores and replace(found.scores, constant=(alone, -1.0))
    sign = 1.0 if plus is signs.plus else -1.0
    return replace(
        found, values=found.values | of_weights, scores=law and law.scaled(sign), margins=None
    )
