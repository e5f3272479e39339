"""What is measured of a fitted θ beyond its training set: overlaps and the test error."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.data import GaussianModel, Pool
from rl_tui.engine.experiments.base import Case
from rl_tui.engine.experiments.labelling import TrainingSet, plus_chances, usable_rows
from rl_tui.engine.fits import Fit

# These grow without bound where the logistic loss separates the data at λ = 0.
SCALE_DEPENDENT = ("q", "Q", "M", "fitted_bias")


def measure(
    case: Case[Any], training: TrainingSet, fits: Sequence[Fit], noise: float
) -> list[dict[str, float]]:
    """Every metric of each fit. Test labels are as noisy as the training labels."""
    thetas = np.stack([fit.theta for fit in fits], axis=1) / math.sqrt(case.dim)
    biases = np.array([fit.bias for fit in fits])
    plus = plus_chances(case, noise)
    if isinstance(case.data, GaussianModel):
        columns = _on_model(case.data, thetas, biases, plus)
    elif case.source.labels == "random":
        columns = {}  # not q: each theory of a pool takes that variance about another mean
    else:
        held_out = np.setdiff1d(usable_rows(case), np.asarray(training.rows))
        columns = _on_rows(case.data, held_out, thetas, biases, plus)
    columns |= {"Q": (thetas**2).sum(axis=0), "fitted_bias": biases}
    return [
        {"train_loss": fit.train_loss, "train_error": fit.train_error}
        | {
            name: float(column[i])
            for name, column in columns.items()
            if not (fit.diverges and name in SCALE_DEPENDENT)
        }
        for i, fit in enumerate(fits)
    ]


def _on_model(model: GaussianModel, thetas: Array, biases: Array, plus: Array) -> dict[str, Array]:
    """Exact values: in cluster c the score is Gaussian, with mean m_c + b and variance q_c."""
    m = model.means @ thetas
    if model.covariances.ndim == 2:
        q = model.covariances @ thetas**2
    else:
        q = np.maximum(((model.covariances @ thetas) * thetas).sum(axis=1), 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        margin = (m + biases) / np.sqrt(q)
    wrong = plus[:, None] * scipy.special.ndtr(-margin)
    wrong += (1 - plus[:, None]) * scipy.special.ndtr(margin)
    # A score of exactly 0 is an error for either label, as it is in training.
    columns = {"q": model.weights @ q, "test_error": model.weights @ np.nan_to_num(wrong, nan=1)}
    signs = model.weights * (2 * plus - 1)
    if signs.any():
        columns["M"] = signs @ m / np.abs(signs).sum()
    return columns


def _on_rows(pool: Pool, rows: Any, thetas: Array, biases: Array, plus: Array) -> dict[str, Array]:
    if len(rows) == 0 or pool.labels is None:
        return {}
    # One pass over the shared pool, rather than a private copy of the held-out rows.
    scores = np.asarray(pool.rows @ thetas)[rows] + biases
    chance = plus[pool.labels[rows], None]
    return {"test_error": (chance * (scores <= 0) + (1 - chance) * (scores >= 0)).mean(axis=0)}
