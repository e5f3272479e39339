"""From solutions of the fixed point to the metrics that a user sees.

See docs/theory.md: Gaussian mixtures.
"""

import numpy as np
import scipy

from rl_tui.engine.core.reasons import Note, Reason
from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.margins import MarginLaw
from rl_tui.engine.theory.mixtures.continuation import Solutions
from rl_tui.engine.theory.mixtures.equations import Equations
from rl_tui.engine.theory.prediction import Prediction

# At λ = 0, a quantity diverges if its logarithm still grows at this rate in log(1/λ). The true
# rates are 1 below a threshold, 1/4 or 1/2 at it, and 0 above it.
DIVERGING = 0.1

COLLAPSED = "θ = 0: the bias alone is the best classifier under this loss"
ALL_ZERO = "θ = 0, so every score is a tie, which counts as an error"


def predictions(
    equations: Equations, solutions: Solutions, table: dict[str, Array], jitter: float, limit: bool
) -> list[Prediction]:
    """One point for each row of `table`, with its notes. With `limit`, λ stands for 0⁺."""
    # Where θ = 0, only the jitter keeps σ and the overlaps from vanishing.
    sigma = np.exp(equations.split(solutions.x)[1])
    overlaps = np.abs(equations.overlaps(solutions.x))
    collapsed = np.hstack([sigma, overlaps / 100]).max(axis=1) < 100 * jitter
    unfitted = table["train_loss"] > equations.loss.infimum + 0.01
    free_bias = equations.learned & (solutions.extras[:, 2] < 1e-7) & unfitted
    curve = []
    for i, error in enumerate(solutions.error):
        if not solutions.converged[i]:
            curve.append(Prediction.failed("the fixed point was not found"))
            continue
        values = {name: float(column[i]) for name, column in table.items()}
        notes: list[Note] = []
        if limit:
            notes += _take_limit(equations, solutions.x[i], solutions.by_lam[i], values)
        if collapsed[i]:
            vanishing = ("q", "Q", "M") if equations.loss.smooth else ("q", "Q", "M", "V")
            values.update({name: 0.0 for name in vanishing if name in values})
            notes.append(COLLAPSED)
        elif free_bias[i] and not notes:
            notes.append(Reason.FREE_BIAS)
        if error > 1e-6 and not notes:
            notes.append(f"rounding limits V and q to a relative accuracy of {error:.0e}")
        law = MarginLaw.of_mixture(equations, solutions.x[i])
        residual = float(solutions.residual[i])
        curve.append(Prediction(values, residual, True, tuple(notes), margins=law))
    return curve


def metrics(equations: Equations, solutions: Solutions, limit: bool) -> dict[str, Array]:
    """Every metric, as a column with one entry for each α."""
    log_V, log_sigma, centre = equations.split(solutions.x)
    V, sigma = np.exp(log_V), np.exp(log_sigma)
    Q, origin, _ = solutions.extras.T
    cluster, rho = equations.cluster, equations.rho
    margin = equations.y * (centre + equations.shift)[:, cluster]
    branches = margin, V[:, cluster], sigma[:, cluster]
    score = margin / sigma[:, cluster]
    if limit:
        # Where σ diverges and the margin does not, their ratio vanishes too slowly to be read off.
        _, sigma_rate, centre_rate = equations.split(-solutions.by_lam)
        rate = equations.y * centre_rate[:, cluster] / margin - sigma_rate[:, cluster]
        score[(sigma_rate[:, cluster] > DIVERGING) & (rate < -DIVERGING)] = 0
    b = solutions.x[:, -1] if equations.learned else 0.0
    table = {
        "train_loss": equations.over_rows.mean_loss(*branches) @ equations.weight,
        "train_error": equations.over_rows.mean_error(*branches) @ equations.weight,
        "test_error": scipy.special.ndtr(-score) @ equations.weight,
        "V": V @ rho,
        "q": sigma**2 @ rho,
        "Q": Q / equations.geometry.scale,
        "fitted_bias": equations.shift + b - origin,
    }
    signs = rho * equations.label_means
    if signs.any():
        m = equations.overlaps(solutions.x) + origin[:, None]
        table["M"] = m @ signs / np.abs(signs).sum()
    return table


def _take_limit(
    equations: Equations, x: Array, by_lam: Array, values: dict[str, float]
) -> list[Reason]:
    """Remove from `values` what diverges as λ → 0⁺, and return the notes that say so."""
    V_rate, sigma_rate, centre_rate = equations.split(-by_lam)
    _, log_sigma, centre = equations.split(x)
    fitted = V_rate > DIVERGING
    drift = np.abs(centre_rate) / (1 + np.abs(centre))
    diverging = {"V"} if fitted.any() else set()
    if np.any((sigma_rate > DIVERGING) & (log_sigma > 0)):
        diverging |= {"q", "Q"}
    if np.any(drift > DIVERGING):
        diverging |= {"M", "fitted_bias"}
    if equations.loss.exponential_tail and (fitted.any() or np.any(drift > 1e-3)):
        # Part of θ grows as log(1/λ), and no finite λ is near that limit.
        diverging |= {"q", "Q", "M", "fitted_bias"}
        diverging |= {"test_error"} if equations.label_means.any() else set()
    for name in diverging:
        values.pop(name, None)
    if fitted.all():
        values.update(train_loss=equations.loss.infimum, train_error=0.0)
        return [Reason.EXACT_FIT]
    return [Reason.PARTIAL_FIT] if diverging else []
