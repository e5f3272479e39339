"""The λ of least test error, found by fits. docs/probe.md has the method."""

import math

import numpy as np

from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.data import Case
from rl_tui.engine.experiments.curve.held_out import Path, tester_for
from rl_tui.engine.experiments.curve.held_out.tester import COSTLY_SECONDS
from rl_tui.engine.labels import LABELS, judged_scale, reads_in_blocks, shape_of, why_too_many
from rl_tui.engine.predictors.base import Predictor
from rl_tui.engine.predictors.best_lam import BEST, REACH, STEP, lattice
from rl_tui.engine.predictors.resolved import SMOOTH_SHARE

# Its draws are not those that measure the error, which the choice would otherwise flatter.
FIRST_REPETITION = 1_000_000
TEST_ROWS, LARGE_TEST_ROWS = 4_000, 10_000  # a large pool has a narrower interval
# As many draws as hold this many samples and take this many seconds a λ, within bounds.
SAMPLES, SECONDS, FEWEST_DRAWS, MOST_DRAWS = 4_000, 0.1, 3, 50
# The first places, the stride from the best of them, and the finer spacings after that.
WALK, FRUGAL_WALK = ((-4, -2, 0, 2), 2, (1, 0.5)), ((-2, -1), 1, (0.5,))
# Iterative fits slow down as λ falls, so below this place each must gain a share of the precision.
SMALL_PLACE, CHARGE, SOFTMAX_CHARGE = -2, 0.4, 0.1
NO_FIT = "no fit here could be certified and tested"


def fits_choose(predictor: Predictor, case: Case, at: Point) -> bool:
    """Whether a run leaves the best λ to fits, since the theory does not draw as they do."""
    return at["lam"] == BEST and case.simulated and bool(predictor.why_not_evaluated(case, at))


def with_fitted_lam(theory: Outcome, predictor: Predictor, case: Case, at: Point) -> Outcome:
    if not fits_choose(predictor, case, at) or why_too_many(case, at["n"]):
        return theory
    lam = fitted_lam(case, at)
    return Outcome(status="failed", note=NO_FIT) if lam is None else theory.extended(best_lam=lam)


def fitted_lam(case: Case, at: Point) -> float | None:
    """None if no λ could be fitted and tested."""
    is_large = reads_in_blocks(case.source, shape_of(case))
    lam, cost = best_fit(case, at, LARGE_TEST_ROWS if is_large else TEST_ROWS)
    return lam if cost < math.inf else None


def best_fit(case: Case, at: Point, test_rows: int) -> tuple[float, float]:
    """The λ, and the judged metric's cost there."""
    n = at["n"]
    if case.has_rows:
        n = LABELS[case.source.labels].split(case).fewer(n, SMOOTH_SHARE)
    tester = tester_for(case, at | {"n": n, "alpha": n / case.dim}, test_rows)
    count = int(np.clip(min(SAMPLES / n, SECONDS / tester.seconds), FEWEST_DRAWS, MOST_DRAWS))
    if (tester.seconds > COSTLY_SECONDS and tester.is_costly) or (tester.is_large and n >= SAMPLES):
        count = 1
    paths = [tester.path(FIRST_REPETITION + k) for k in range(count)]
    anchor, [start] = lattice(case, [at])
    errors: dict[float, float] = {}
    scale = judged_scale(case.source)
    charge = 0.0 if at["loss"] == "square" else SOFTMAX_CHARGE if tester.is_softmax else CHARGE

    def lam(place: float) -> float:
        return float(f"{anchor * STEP ** (start + place):.4g}")

    def best_after(*places: float) -> float:
        """Of places that tie, the most moderate."""
        if new := [x for x in places if x not in errors and abs(x) <= REACH]:
            errors.update(zip(new, _errors(paths, [lam(x) for x in new]), strict=True))
        step = charge * scale.precision(scale.value(min(errors.values()))) if charge else 0.0
        charged = {x: errors[x] + step * max(SMALL_PLACE - x, 0) for x in errors}
        return min(errors, key=lambda place: (charged[place], abs(place)))

    first, stride, finer = FRUGAL_WALK if tester.is_costly else WALK
    best = best_after(*first)
    while (further := best_after(best - stride, best + stride)) != best:
        best = further
    for spacing in finer:
        best = best_after(best - spacing, best + spacing)
    return lam(best), errors[best]


def _errors(paths: list[Path], lams: list[float]) -> list[float]:
    """All λ share the draws. One that fails on a draw that another fits is out."""
    table = [errors for path in paths if not np.isnan(errors := path(lams)).all()]
    means = np.mean(table, axis=0) if table else np.full(len(lams), np.nan)
    return list(np.where(np.isnan(means), math.inf, means))
