"""Theories that put a Gaussian mixture in the place of the data."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from rl_tui.engine.core.reasons import Reason
from rl_tui.engine.core.results import Outcome, Point
from rl_tui.engine.data import Case
from rl_tui.engine.labels import LABELS
from rl_tui.engine.predictors.base import Predictor, predicted, sample_count
from rl_tui.engine.theory import Mixture, Prediction, solve_curve
from rl_tui.engine.theory.mixtures.sparse import solve_sparse

JUDGED_METRICS = ("train_loss", "test_error", "test_mse")
NOT_DIAGONAL = "with L1, this theory needs a Gaussian model whose covariances are diagonal"
# A sample of size n behaves like one of n ± √n. This many such widths are allowed for.
ROUNDING_WIDTHS = 1.5
DROWNED_SCORES = 25
# A noise of variance v on scores of variance q adds at most this many v/q to a test error.
BIAS_NOISE_COST = 0.12


class StandIn(Predictor):
    @abstractmethod
    def mixture(self, case: Case, at: Point) -> Mixture:
        """It may depend on the labels' axes, and on whether there is a bias."""

    def why_not_on(self, case: Case, at: Point) -> str | None:
        if at.get("l1") and not self.keeps_the_basis(case):
            return NOT_DIAGONAL
        return super().why_not_on(case, at)

    def keeps_the_basis(self, case: Case) -> bool:
        """Whether its mixture is diagonal in the data's own coordinates, as L1 needs."""
        return False

    def caveat(self, case: Case) -> str:
        """A note for every point."""
        return ""

    def predict(self, case: Case, curves: list[list[Point]]) -> Iterator[Outcome]:
        labels = LABELS[case.source.labels]
        built: dict[tuple[Any, ...], Mixture] = {}
        for curve in curves:
            first = curve[0]
            key = (bool(first.get("bias")), *(first[axis] for axis in labels.axes(case.source)))
            if key not in built:
                built = {key: self.mixture(case, first)}
            solved = solve_blurred(built[key], curve)
            for at, (point, details) in zip(curve, solved, strict=True):
                noted = _with_imbalance_note(point, at).noted(self.caveat(case))
                yield predicted(noted, labels.known(case, at), **details)

    def scores(self, case: Case, curve: list[Point]) -> list[float]:
        """At a large λ the scores are small, and a learned bias's own noise drowns them."""
        scores, unblurred = [], [{axis: at[axis] for axis in at.keys() - {"n"}} for at in curve]
        for at, found in zip(curve, self.predict(case, [unblurred]), strict=True):
            error = found.values.get("test_error", math.inf)
            if at.get("bias") == "learned" and "q" in found.values:
                size = found.values["q"] + found.values.get("fitted_bias", 0.0) ** 2
                noise = (1 if at["loss"].startswith("square") else 4) / sample_count(at)
                error += BIAS_NOISE_COST * noise / max(size, 1e-300)
            scores.append(math.inf if Reason.FREE_BIAS in found.reasons else error)
        return scores


def solve_blurred(
    model: Mixture, curve: list[Point]
) -> Iterator[tuple[Prediction, dict[str, Any]]]:
    """Each point's prediction, with how far finite size may move it if it is simulated."""
    loss, lam, bias, l1 = (curve[0].get(axis) for axis in ("loss", "lam", "bias", "l1"))
    assert loss and lam is not None
    if l1:
        return with_blur(partial(solve_sparse, model, loss, lam, l1, bias=bias), curve)
    return with_blur(partial(solve_curve, model, loss, lam, bias=bias), curve)


def with_blur(
    solve: Callable[[list[float]], list[Prediction]], curve: list[Point]
) -> Iterator[tuple[Prediction, dict[str, Any]]]:
    solved = solve([at["alpha"] for at in curve] + _blurred(curve))
    for i in range(len(curve)):
        centre, *neighbours = solved[i :: len(curve)]
        yield centre, {"rounding": _rounding(centre, *neighbours)} if neighbours else {}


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
    if prediction.notes or not {"fitted_bias", "q"} <= found.keys():
        return prediction
    drowned = n * (found["q"] + found["fitted_bias"] ** 2) < DROWNED_SCORES
    return prediction.noted(Reason.DROWNED_SCORES) if drowned else prediction
