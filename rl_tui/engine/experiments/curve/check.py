"""A probe's point: the theory where fits bear it out, and the fits where they do not.

docs/probe.md has the method.
"""

import math
from dataclasses import replace

from rl_tui.engine.core.reasons import Reason
from rl_tui.engine.core.results import Outcome, Point, one_note
from rl_tui.engine.experiments.curve import theory as curve_theory
from rl_tui.engine.experiments.curve.fits import why_no_fit
from rl_tui.engine.experiments.curve.fitted_lam import fitted_lam
from rl_tui.engine.experiments.curve.measurement import Measurement, measure, precision
from rl_tui.engine.experiments.curve.options import TUNED, CurveCase, case_at
from rl_tui.engine.labels import LABELS, why_too_many
from rl_tui.engine.predictors.base import Predictor
from rl_tui.engine.predictors.best_lam import BEST
from rl_tui.engine.predictors.weakness import weakness_at

THEORY, FITS = "theory", "fits"
# A gap refutes the theory beyond this many standard errors, and this share of their target.
SIGNIFICANT, NOTICEABLE = 3.0, 0.4
# Beyond this many times that target, the theory's λ is doubted too.
GRAVE = 2.0
NO_FIT = "no fit here could be certified and tested"


def refutes(metric: str, theory: float, mean: float, sem: float, least: float = NOTICEABLE) -> bool:
    return abs(mean - theory) > max(SIGNIFICANT * sem, least * precision(metric, mean))


def checked(predictor: Predictor, case: CurveCase, at: Point) -> Outcome:
    """The theory at the λ that the fits will use, with their measurement in its details."""

    def theory(lam: float | str) -> Outcome:
        return curve_theory.predict(predictor, case, [at | {"lam": lam}])[0]

    here, metric = case_at(case, at), LABELS[case.source.labels].metric
    if why_too_many(case, at["n"]) or why_no_fit(case, at):
        return theory(at["lam"])
    weak = weakness_at(here, at)
    if at["lam"] != BEST or not weak:
        found = theory(at["lam"])
        stands = metric in found.values and Reason.SHORT_OF_N not in found.reasons and not weak
        if stands or at["lam"] != BEST:
            measured = _measured(here, at, found)
            if not measured.found:
                return found
            gap = metric, found.values.get(metric, math.inf), measured.mean, measured.sem
            if at["lam"] != BEST or not refutes(*gap, GRAVE):
                return _with(found, measured, THEORY if stands and not refutes(*gap) else FITS)
    if (lam := fitted_lam(here, at)) is None:
        return Outcome(status="failed", note=NO_FIT)
    found = theory(lam).extended(best_lam=lam)
    measured = _measured(here, at, found)
    return _with(found, measured, FITS) if measured.found else Outcome({}, "failed", NO_FIT)


def _measured(case: CurveCase, at: Point, theory: Outcome) -> Measurement:
    settled = at | {"lam": theory.values.get("best_lam", at["lam"])}
    if at.get("bias") == TUNED:
        if "fitted_bias" not in theory.values:
            return Measurement(LABELS[case.source.labels].metric)
        settled["bias"] = theory.values["fitted_bias"]
    return measure(case, settled)


def _with(theory: Outcome, measured: Measurement, basis: str) -> Outcome:
    """A theory that failed costs the point nothing, since the fits carry it."""
    lost, count = measured.repetitions.count({}), len(measured.repetitions)
    return replace(
        theory,
        status="no-theory" if theory.status == "failed" else theory.status,
        note=one_note(theory.note, f"{lost} of {count} fits failed or had no test" if lost else ""),
        details={**theory.details, "basis": basis, "measured": measured.stored()},
    )
