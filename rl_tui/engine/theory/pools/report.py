"""From the rows' own metrics to a pool's, for any labels.

See docs/theory.md: The sample-resolved theory.
"""

from collections.abc import Callable

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.pools.scores import ScoreLaw
from rl_tui.engine.theory.pools.white_rows import WhiteRows
from rl_tui.engine.theory.prediction import Prediction

NOT_FOUND = "the sample-resolved equations did not converge"
# At s = 1, a row with a direction to itself would have k = 1 − s a V = 0.
GREATEST_SHARE = 1 - 2e-4
# A metric has reached its limit λ → 0⁺ if it is the same at this many times the least λ.
LIMIT_FACTOR, LIMIT_ABSOLUTE, LIMIT_RELATIVE = 10.0, 1e-3, 5e-3


def share_drawn(rows: WhiteRows, n: float) -> float:
    return min(n / rows.size, GREATEST_SHARE)


def pooled(
    by_row: dict[str, Array], residual: float, of_weights: dict[str, float], scores: ScoreLaw
) -> Prediction:
    """The means over the rows, with the error that they have because the pool is a sample."""
    values = {name: float(each.mean()) for name, each in by_row.items()}
    count, errors = len(by_row["train_loss"]), by_row.get("test_error")
    if errors is None:
        sem = {"test_mse": float(by_row["test_mse"].std() / np.sqrt(count))}
    else:
        # No error among N rows is no certainty, so it counts as about one.
        error = np.clip(values["test_error"], 1 / (count + 1), count / (count + 1))
        sem = {"test_error": float(np.sqrt(error * (1 - error) / count))}
    return Prediction(
        values | of_weights, residual, True, row_errors=errors, pool_sem=sem, scores=scores
    )


def at_vanishing_lam(predict: Callable[[float], Prediction], least: float) -> Prediction:
    """The metrics that no longer change with λ, at the least λ that can be solved."""
    above = predict(LIMIT_FACTOR * least)
    found = predict(least) if above.converged else above
    moving = [
        name
        for name, value in found.values.items()
        if abs(value - above.values[name]) > LIMIT_ABSOLUTE + LIMIT_RELATIVE * abs(value)
    ]
    note = f"so near a threshold, this theory needs λ ≥ {least:.1e}"
    if "train_loss" in moving:
        return Prediction.failed(note, found.residual)
    found = found.only(*found.values.keys() - moving)
    errors = " and ".join(name for name in moving if name != "Q")
    return found.noted(f"{note} for {errors}") if errors else found
