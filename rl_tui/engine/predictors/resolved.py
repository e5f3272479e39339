"""The sample-resolved theory, which gives each row of a pool its own V, q and m."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.options import Source
from rl_tui.engine.core.reasons import Reason
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import Case, Pool, Shape
from rl_tui.engine.data.prepare.spectrum import centred_spectrum, eigen_decompose
from rl_tui.engine.labels import (
    LABELS,
    judged_metric,
    judged_scale,
    reads_in_blocks,
    shape_of,
    usable_count,
)
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.predictors import evidence
from rl_tui.engine.predictors.base import Finding, Predictor, Row, predicted, sample_count
from rl_tui.engine.predictors.stand_in import solve_blurred
from rl_tui.engine.predictors.weakness import weakness_at
from rl_tui.engine.theory import Mixture, Prediction
from rl_tui.engine.theory.pools.groups import predict_grouped_numbers, predict_grouped_signs
from rl_tui.engine.theory.pools.outputs import SignOutput, TargetOutput
from rl_tui.engine.theory.pools.scalar import predict_numbers, predict_signs
from rl_tui.engine.theory.pools.white_rows import WhiteRows

# With few samples a class, the test error runs low by up to this many K/n.
FEW_SAMPLES = 0.15
SMOOTH_SHARE = 0.7
# Of N·p²: some seconds for a point.
LIVE_PRODUCTS = 5e10

Whitening = tuple[Array, Array, Array | None]  # a spectrum, its basis, and a mean to take off


class RowTheory(Predictor):
    """What its forms share, whatever the labels."""

    name = "resolved"
    summary = "the pool's own rows, each with its own V and q"
    batch = 1
    full = True

    def why_not_for(self, source: Source, at: Point) -> str | None:
        return None if self.full or not at.get("l1") else "with L1, only the full form applies"

    def why_not_on(self, case: Case, at: Point) -> str | None:
        if (rows := usable_count(case)) is None:
            return "the resolved theory needs a pool of samples"
        if round(sample_count(at)) > rows:
            return f"the resolved theory knows only this pool, and it has only {rows:,} rows"
        return super().why_not_on(case, at)

    def why_not_evaluated(self, case: Case, at: Point) -> str | None:
        if not case.has_rows:
            return None
        split = LABELS[case.source.labels].split(case)
        is_ridge = at["loss"] == "square" and not at.get("l1")
        return None if split.draws_groups and is_ridge and self.full else split.why_no_theory

    def why_too_large(self, case: Case, at: Point) -> str | None:
        if case.simulated and self.is_left_to_fits(case.source, shape_of(case), at["loss"]):
            return "the theory is slow for so large a pool; --theory resolved adds it to the fits"
        return None

    def is_left_to_fits(self, source: Source, shape: Shape, loss: str) -> bool:
        """Unless it was asked for. A few fits that are tested on so many rows are as precise."""
        is_quick = loss == "square" and not any(source.l1) and reads_in_blocks(source, shape)
        return is_quick and source.probe and self.name not in source.theory

    def weakness(self, case: Case, at: Point) -> Reason | None:
        return weakness_at(case, at)

    def is_slow(self, case: Case) -> bool:
        return case.has_rows

    def memory(self, source: Source, shape: Shape) -> int:
        if all(self.is_left_to_fits(source, shape, loss) for loss in source.loss):
            return 0
        return 8 * 2 * (shape.rows or 0) * shape.dim

    @abstractmethod
    def point(self, case: Case, rows: WhiteRows, at: Point) -> Prediction: ...

    def predict(self, case: Case, curves: list[list[Point]]) -> Iterator[Outcome]:
        for curve in curves:
            rows = white_rows(case, curve[0])
            for at in curve:
                yield predicted(_with_every_metric(self.point(case, rows, at), case, at))

    def is_live(self, case: Case, at: Point) -> bool:
        return (usable_count(case) or 0) * case.dim**2 <= LIVE_PRODUCTS

    def scores(self, case: Case, curve: list[Point]) -> list[float]:
        rows, labels = white_rows(case, curve[0]), LABELS[case.source.labels]
        metric, scale = judged_metric(case.source), judged_scale(case.source)
        # Near the whole pool, an error is a count that jumps with λ, and its least is luck.
        most = rows.size if labels.output == "number" else SMOOTH_SHARE * rows.size
        costs = []
        for at in curve:
            found = self.rough(case, rows, at | {"n": min(sample_count(at), most)})
            if metric not in found.values and (evaluation := labels.evaluation(case, at)):
                found = evaluation.for_choosing_lam().of_theory(found)
            value = found.values.get(metric, np.nan)
            costs.append(np.inf if np.isnan(value) else scale.cost(value))
        return costs

    def rough(self, case: Case, rows: WhiteRows, at: Point) -> Prediction:
        """Good enough to compare one λ with another."""
        return self.point(case, rows, at)

    def allowance(self, row: Row, facts: Row) -> float:
        runs_low = row["metric"] == "test_error" and row["mean"] > row["theory"]
        return FEW_SAMPLES * facts.get("classes", 2) / row["n"] if runs_low else 0.0

    def findings(self, source: Source, row: Row, facts: Row) -> Iterator[Finding]:
        yield from () if self.full else evidence.unequal_leverage(facts)


class Resolved(RowTheory):
    quick_form = "resolved-diagonal"

    def is_default(self, source: Source) -> bool:
        return self.full

    def why_not_on(self, case: Case, at: Point) -> str | None:
        labels = LABELS[case.source.labels]
        if case.has_rows and labels.row_chances(case, at) is None:
            return f"the {self.name} theory does not cover {labels.name} labels"
        return super().why_not_on(case, at)

    def point(self, case: Case, rows: WhiteRows, at: Point) -> Prediction:
        labels = LABELS[case.source.labels]
        plus = labels.row_chances(case, at)
        assert plus is not None  # else the theory does not apply
        signs = SignOutput(LOSSES[at["loss"]], plus, _fixed_bias(at), labels.weights(case, at))
        lam, n = at["lam"], sample_count(at)
        if (units := drawn_groups(case)) is None:
            found = predict_signs(rows, signs, lam, n, self.full, at.get("l1", 0.0))
        else:
            found = predict_grouped_signs(rows, units, signs, lam, n)
        return found.only(*found.values.keys() - {"test_error"}, labels.metric)

    def rough(self, case: Case, rows: WhiteRows, at: Point) -> Prediction:
        return (ResolvedDiagonal() if may_hurry(case, at) else self).point(case, rows, at)

    def predict(self, case: Case, curves: list[list[Point]]) -> Iterator[Outcome]:
        if not LABELS[case.source.labels].are_coin_flips({}):
            yield from super().predict(case, curves)
            return
        for curve in curves:
            # Finite size rounds its thresholds as it does those of the matching Gaussian.
            ridge = [at | {"l1": 0.0} for at in curve]
            gaussian = solve_blurred(Mixture.gaussian(case.pool.spectrum), ridge)
            for at, (_, details) in zip(curve, gaussian, strict=True):
                yield predicted(self.point(case, white_rows(case, at), at), **details)


class ResolvedDiagonal(Resolved):
    name = "resolved-diagonal"
    summary = "the same, quicker and rougher"
    full, quick_form = False, ""


class ResolvedNumbers(RowTheory):
    quick_form = "resolved-diagonal"
    output = "number"

    def point(self, case: Case, rows: WhiteRows, at: Point) -> Prediction:
        labels = LABELS[case.source.labels]
        targets = labels.row_targets(case, at)
        assert targets is not None
        numbers = TargetOutput(targets, labels.target_noise(at))
        lam, n, shift = at["lam"], sample_count(at), _fixed_bias(at)
        if (units := drawn_groups(case)) is not None:
            return predict_grouped_numbers(rows, units, numbers, lam, n, shift)
        return predict_numbers(rows, numbers, lam, n, self.full, at.get("l1", 0.0), shift)

    def rough(self, case: Case, rows: WhiteRows, at: Point) -> Prediction:
        return (DiagonalNumbers() if may_hurry(case, at) else self).point(case, rows, at)


class DiagonalNumbers(ResolvedNumbers):
    name = "resolved-diagonal"
    full, quick_form = False, ""


def _with_every_metric(found: Prediction, case: Case, at: Point) -> Prediction:
    if (evaluation := LABELS[case.source.labels].evaluation(case, at)) is None:
        return found
    if evaluation.test is None:
        return evaluation.of_theory(found)
    file = evaluation.test[0]
    return evaluation.of_theory(found, WhiteRows.of(file.X[file.usable], *_whitened(case, at)[1]).Z)


def may_hurry(case: Case, at: Point) -> bool:
    """Whether fits will check the result, and G is nearly diagonal in the pool's own basis."""
    alike = LABELS[case.source.labels].weights(case, at) is None and drawn_groups(case) is None
    is_ridge = at["loss"] == "square" and not at.get("l1")
    return alike and is_ridge and case.simulated and case.source.probe


def drawn_groups(case: Case) -> NDArray[np.intp] | None:
    """Each usable row's group, if draws take whole groups."""
    split = LABELS[case.source.labels].split(case)
    return split.units if split.draws_groups else None


def white_rows(case: Case, at: Point) -> WhiteRows:
    """The rows that the labels use. With a learned bias they are centred."""
    return _whitened(case, at)[0]


def _whitened(case: Case, at: Point) -> tuple[WhiteRows, Whitening]:
    usable = LABELS[case.source.labels].split(case).usable
    return _white_rows(case.pool, usable.tobytes(), at.get("bias") == "learned", bool(at.get("l1")))


@lru_cache(maxsize=1)
def _white_rows(
    pool: Pool, usable: bytes, learns_bias: bool, own_basis: bool
) -> tuple[WhiteRows, Whitening]:
    chosen: NDArray[np.intp] = np.frombuffer(usable, np.intp)
    whole = len(chosen) == pool.size
    rows, centre = pool.rows if whole else pool.rows[chosen], None
    if own_basis:
        centre = rows[0] + (rows - rows[0]).mean(axis=0) if learns_bias else None
        spectrum = np.mean((rows if centre is None else rows - centre) ** 2, axis=0)
        basis = np.eye(pool.dim)
    elif learns_bias:
        centre, spectrum, basis = pool.centred if whole else centred_spectrum(rows)
    else:
        spectrum, basis = (pool.spectrum, pool.basis) if whole else eigen_decompose(rows)
    return WhiteRows.of(rows, spectrum, basis, centre), (spectrum, basis, centre)


def _fixed_bias(at: Point) -> float:
    return at["bias"] if isinstance(at.get("bias"), float | int) else 0.0
