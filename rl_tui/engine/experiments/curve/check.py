"""A probe's point: the theory where fits bear it out, and the fits where they do not.

docs/probe.md has the method.
"""

import math
from dataclasses import asdict, replace

from rl_tui.engine.core.reasons import Reason
from rl_tui.engine.core.results import Outcome, Point, one_note
from rl_tui.engine.evaluation.scale import Scale
from rl_tui.engine.experiments.curve import theory as curve_theory
from rl_tui.engine.experiments.curve.fits import is_softmax, why_no_fit
from rl_tui.engine.experiments.curve.fitted_lam import NO_FIT, fitted_lam
from rl_tui.engine.experiments.curve.measurement import Measurement, measure
from rl_tui.engine.experiments.curve.options import TUNED, CurveCase, case_at
from rl_tui.engine.labels import judged_metric, judged_scale, why_too_many
from rl_tui.engine.predictors.base import Predictor
from rl_tui.engine.predictors.best_lam import BEST
from rl_tui.engine.predictors.weakness import weakness_at

THEORY, FITS = "theory", "fits"
OWN_FITS = "own_fits"  # in a point's details
# A gap refutes the theory beyond this many standard errors, and this share of their target.
SIGNIFICANT, NOTICEABLE = 3.0, 0.4
# Beyond this many times that target, the theory's λ is doubted too.
GRAVE = 2.0


def refutes(
    scale: Scale, theory: float, mean: float, sem: float, least: float = NOTICEABLE
) -> bool:
    return abs(mean - theory) > max(SIGNIFICANT * sem, least * scale.precision(mean))


def checked(predictor: Predictor, case: CurveCase, at: Point) -> Outcome:
    """The theory at the λ that the fits will use, with their measurement in its details."""

    def theory(lam: float | str) -> Outcome:
        return curve_theory.predict(predictor, case, [at | {"lam": lam}])[0]

    here, metric = case_at(case, at), judged_metric(case.source)
    scale, is_last = judged_scale(case.source), _is_last(case, at)
    if why_too_many(case, at["n"]) or why_no_fit(case, at):
        return theory(at["lam"])
    weak = weakness_at(here, at)

    def applies(found: Outcome) -> bool:
        return metric in found.values and Reason.SHORT_OF_N not in found.reasons and not weak

    def stands(found: Outcome, measured: Measurement, least: float = NOTICEABLE) -> bool:
        gap = found.values.get(metric, math.inf), measured.mean, measured.sem
        return applies(found) and not refutes(scale, *gap, least)

    # The softmax's theory costs more than many fits, so on a pool it does not search for λ.
    fits_choose = weak or (case.has_rows and is_softmax(case.source, at))
    if at["lam"] != BEST or not fits_choose:
        found = theory(at["lam"])
        if applies(found) or at["lam"] != BEST:
            measured = _measured(here, at, found)
            if not measured.found:
                return found
            if at["lam"] != BEST or stands(found, measured, GRAVE):
                return _with(found, measured, THEORY if stands(found, measured) else FITS, is_last)
    if (lam := fitted_lam(here, at)) is None:
        return Outcome(status="failed", note=NO_FIT)
    found = theory(lam).extended(best_lam=lam)
    measured = _measured(here, at, found)
    if not measured.found:
        return Outcome({}, "failed", NO_FIT)
    holds = fits_choose and stands(found, measured)
    return _with(found, measured, THEORY if holds else FITS, is_last)


def _is_last(case: CurveCase, at: Point) -> bool:
    """Whether it has the largest n that was asked for and can be drawn."""
    source = case.source
    if source.shots:
        sizes = [shots * at["n"] // at["shots"] for shots in source.shots]
    else:
        sizes = list(source.n or (round(alpha * case.dim) for alpha in source.alpha))
    return all(n <= at["n"] or why_too_many(case, n) for n in sizes)


def _measured(case: CurveCase, at: Point, theory: Outcome) -> Measurement:
    settled = at | {"lam": theory.values.get("best_lam", at["lam"])}
    if at.get("bias") == TUNED:
        if "fitted_bias" not in theory.values:
            return Measurement(judged_metric(case.source))
        settled["bias"] = theory.values["fitted_bias"]
    return measure(case, settled)


def _with(theory: Outcome, measured: Measurement, basis: str, is_last: bool) -> Outcome:
    """A theory that failed costs the point nothing, since the fits carry it."""
    lost, count = measured.repetitions.count({}), len(measured.repetitions)
    details = {**theory.details, "basis": basis, "measured": measured.stored(is_last)}
    if "best_lam" in theory.values:  # so the run's fits wait for this, and need not be made twice
        fits = measured.own_fits.items()
        details[OWN_FITS] = {str(k): asdict(fit) for k, fit in fits if fit.status == "ok"}
    return replace(
        theory,
        status="no-theory" if theory.status == "failed" else theory.status,
        note=one_note(theory.note, f"{lost} of {count} fits failed or had no test" if lost else ""),
        details=details,
    )
