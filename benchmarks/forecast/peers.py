"""Simpler forecasts, from the same pilot."""

import numpy as np

from rl_tui.engine.evaluation.truth import ClassTruth
from rl_tui.engine.forecast.blend import Pilot
from rl_tui.engine.forecast.square_path import SquarePath


def mean_of_three(path: SquarePath, pilot: Pilot, n: int) -> float:
    """Of the power law, the MSE mapped to an error by a slope, and plainly shrunk scores."""
    now, truth = pilot.evidence.cost, pilot.evaluation.truth
    if not isinstance(truth, ClassTruth):
        return path.mse(n)
    curve = {**pilot.curve, path.N: now}
    errors = np.maximum(list(curve.values()), 0.5 / path.N)
    logs = np.log([path.mse(size) for size in curve]), np.log(errors)
    slope = np.clip(np.polyfit(*logs, 1, w=np.sqrt(list(curve)))[0], 0.5, 4)
    mapped = now * (path.mse(n) / path.mse(path.N)) ** slope
    stop = path.best(n)
    scores = path.left_out(stop)[0]
    means = np.array([scores[truth.codes == k].mean(axis=0) for k in range(len(truth.shares))])
    spread = scores - means[truth.codes]
    kept = max(1 - (stop.R - path.mse(n)) * path.N / np.sum(spread**2), 0)
    shrunk = truth.losses(means[truth.codes] + np.sqrt(kept) * spread).mean()
    return min(now, (mapped + shrunk + pilot.power_law(path.N)(n)) / 3)
