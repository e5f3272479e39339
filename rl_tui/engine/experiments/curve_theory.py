"""The theories of a learning curve, at its points."""

import math
from collections.abc import Sequence
from typing import Any

from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.data import Pool
from rl_tui.engine.experiments.base import Case, group, too_few_rows
from rl_tui.engine.experiments.surrogates import surrogate, why_no_theory
from rl_tui.engine.theory import Mixture, Prediction, bayes_error, solve_curve, solve_resolved

JUDGED_METRICS = ("train_loss", "test_error")
# A sample of size n behaves like one of n ± √n. This many such widths are allowed for.
ROUNDING_WIDTHS = 1.5
DROWNED_SCORES = 25
IMBALANCE = (
    "at this size a learned bias follows each sample's own class imbalance, and simulated errors"
    " may miss the theory widely; fix the bias, or raise dim"
)
IN_SAMPLE = (
    "in-sample: the classes' Gaussians are tested on the rows that they were fitted to, so the"
    " theory is optimistic, more so as n/N and p/N grow"
)


def is_in_sample(case: Case[Any], theory: str) -> bool:
    return theory == "mixture" and isinstance(case.data, Pool) and case.source.labels == "class"


def predict_curves(case: Case[Any], theory: str, points: Sequence[Point]) -> list[Outcome]:
    found: dict[int, Outcome] = {}
    for alike in group(points, ("label_noise",)):
        noise = alike[0].get("label_noise", 0.0)
        models: dict[bool, Mixture] = {}
        for curve in group(alike, ("loss", "lam", "bias")):
            biased = bool(curve[0].get("bias"))
            if reason := why_no_theory(case, theory, curve[0]["lam"], biased, noise):
                outcomes = [Outcome(status="no-theory", note=reason)] * len(curve)
            else:
                if biased not in models:
                    models[biased] = surrogate(case, theory, biased, noise)
                outcomes = _along_alpha(case, theory, models[biased], curve)
            found.update(zip(map(id, curve), outcomes, strict=True))
    return [found[id(point)] for point in points]


def predicted(
    prediction: Prediction, known: dict[str, float] | None = None, **details: Any
) -> Outcome:
    """A fixed point as an outcome, with its residual."""
    return Outcome(
        {**prediction.values, **(known or {})},
        "ok" if prediction.converged else "failed",
        prediction.note,
        {"residual": prediction.residual, **details},
    )


def _along_alpha(case: Case[Any], theory: str, model: Mixture, curve: list[Point]) -> list[Outcome]:
    loss, lam, bias = curve[0]["loss"], curve[0]["lam"], curve[0].get("bias")
    alphas = [point["alpha"] for point in curve]
    solved = solve_curve(model, loss, lam, alphas + _blurred(curve), bias)
    centres, details = solved[: len(curve)], []
    for i in range(len(curve)):
        centre, *neighbours = solved[i :: len(curve)]
        details.append({"rounding": _rounding(centre, *neighbours)} if neighbours else {})
    if not theory.startswith("resolved"):
        caveat = IN_SAMPLE if is_in_sample(case, theory) else ""
        return [
            predicted(
                _with_imbalance_note(centre, point).noted(caveat), _bayes(case, point), **extra
            )
            for point, centre, extra in zip(curve, centres, details, strict=True)
        ]
    pool = case.data
    assert isinstance(pool, Pool)
    possible = [alpha for alpha in alphas if round(alpha * pool.dim) <= pool.size]
    resolved = solve_resolved(
        pool.rows, pool.spectrum, pool.basis, loss, lam, possible, full=theory == "resolved"
    )
    beyond = Outcome(status="no-theory", note=too_few_rows(pool.size, pool.dim))
    return [
        predicted(next(resolved), **extra) if alpha in possible else beyond
        for alpha, extra in zip(alphas, details, strict=True)
    ]


def _blurred(curve: list[Point]) -> list[float]:
    """An α below each simulated point's, then one above."""
    spreads = [min(ROUNDING_WIDTHS / math.sqrt(at["n"]), 0.5) for at in curve if "n" in at]
    return [
        at["alpha"] * (1 + sign * spread)
        for sign in (-1, 1)
        for at, spread in zip(curve, spreads, strict=False)
    ]


def _rounding(centre: Prediction, below: Prediction, above: Prediction) -> dict[str, float]:
    """How far finite size may move a point, by blurring α: O(1/p), but O(1/√p) at a kink."""
    return {
        metric: abs((below.values[metric] + above.values[metric]) / 2 - centre.values[metric])
        for metric in JUDGED_METRICS
        if all(metric in each.values for each in (centre, below, above))
    }


def _with_imbalance_note(prediction: Prediction, point: Point) -> Prediction:
    """Class imbalance moves a learned bias by about 1/√n; warn if the scores are as small."""
    found, n = prediction.values, point["alpha"] * point["dim"]
    if prediction.note or not {"fitted_bias", "q"} <= found.keys():
        return prediction
    drowned = n * (found["q"] + found["fitted_bias"] ** 2) < DROWNED_SCORES
    return prediction.noted(IMBALANCE) if drowned else prediction


def _bayes(case: Case[Any], point: Point) -> dict[str, float]:
    source = case.source
    if source.data != "two-clouds" or source.labels != "class":
        return {}
    return {
        "bayes_error": bayes_error(point["alpha"], source.delta, source.rho, point["label_noise"])
    }
