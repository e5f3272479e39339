"""Learning curves of a Gaussian mixture: from the fixed point to the metrics."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from rl_tui.engine.errors import InputError, unknown
from rl_tui.engine.losses import LOSSES, Loss
from rl_tui.engine.theory.continuation import Solutions, least_jitter, solve
from rl_tui.engine.theory.equations import Equations
from rl_tui.engine.theory.mixture import Mixture
from rl_tui.engine.theory.prediction import Prediction
from rl_tui.engine.types import Array, Bias

# At λ = 0, a quantity diverges if its logarithm still grows at this rate in log(1/λ). The true
# rates are 1 below a threshold, 1/4 or 1/2 at it, and 0 above it.
DIVERGING = 0.1

EXACT_FIT = "the data are fitted exactly at λ = 0; metrics that diverge are left out"
PARTIAL_FIT = "part of the data is fitted exactly at λ = 0; metrics that diverge are left out"
COLLAPSED = "θ = 0: the bias alone is the best classifier under this loss"
FREE_BIAS = (
    "every sample lies inside the margin, so the loss barely fixes the bias; "
    "a finite sample's bias follows its own class imbalance"
)


def checked_request(loss: str, lam: float, alphas: Sequence[float]) -> tuple[Loss, Array]:
    """The loss and the α that a theory is asked for, or an error that says what is wrong."""
    if loss not in LOSSES:
        raise InputError(unknown("loss", loss, LOSSES), "loss")
    if not 0 <= lam < np.inf:
        raise InputError(f"λ must be a finite number, 0 or more, not {lam}.", "lam")
    array = np.asarray(alphas, dtype=float)
    if array.ndim != 1 or not np.all((array > 0) & (array < np.inf)):
        raise InputError("α must be a list of finite numbers above 0.", "alpha")
    return LOSSES[loss], array


def solve_curve(
    model: Mixture, loss: str, lam: float, alphas: Sequence[float], bias: Bias = None
) -> list[Prediction]:
    """The replica prediction at each α. λ = 0 is the limit λ → 0⁺.

    Each α is solved on its own, so its values do not depend on the others. Numerical trouble
    gives a point that is not `converged`; only bad input raises.
    """
    chosen, alpha = checked_request(loss, lam, alphas)
    if bias not in (None, "learned") and (isinstance(bias, str) or not np.isfinite(bias or 0)):
        raise InputError(f"the bias must be None, 'learned' or a number, not {bias!r}.", "bias")
    plus = model.plus[model.weights > 0]
    if bias == "learned" and (np.all(plus == 0) or np.all(plus == 1)):
        return [Prediction.failed("all labels are the same, so a bias alone fits them")] * len(
            alpha
        )
    if not model.geometry.diagonals.any():
        return [Prediction.failed("the data have no variance")] * len(alpha)
    with np.errstate(all="ignore"):
        if lam == 0:
            return _unregularised(model, chosen, alpha, bias)
        scaled = lam / model.geometry.scale
        curve = _predict(model, chosen, scaled, alpha, bias, limit=False)
        if scaled < model.geometry.vanishing_lam:
            # Exactly at a threshold, or where V overflows, such a λ is 0 in double precision.
            failed = [i for i, point in enumerate(curve) if not point.converged]
            for i, point in zip(
                failed, _unregularised(model, chosen, alpha[failed], bias), strict=True
            ):
                curve[i] = replace(point, note=f"λ is too small to tell from 0; {point.note}")
        return curve


def _unregularised(model: Mixture, loss: Loss, alpha: Array, bias: Bias) -> list[Prediction]:
    lam = model.geometry.vanishing_lam
    if not loss.exponential_tail:
        return _predict(model, loss, lam, alpha, bias, limit=True)
    # On separable data θ grows only as log(1/λ), towards the hinge's direction. A fixed bias is
    # negligible beside it.
    free: Bias = "learned" if bias == "learned" else None
    curve = _predict(model, LOSSES["hinge"], lam, alpha, free, limit=True)
    rest = []
    for i, point in enumerate(curve):
        if EXACT_FIT in point.note:
            errors = {name: point.values[name] for name in ("train_error", "test_error")}
            curve[i] = replace(point, values={"train_loss": 0.0, **errors}, note=EXACT_FIT)
        else:
            rest.append(i)
    for i, point in zip(rest, _predict(model, loss, lam, alpha[rest], bias, True), strict=True):
        curve[i] = point
    return curve


def _predict(
    model: Mixture, loss: Loss, lam: float, alpha: Array, bias: Bias, limit: bool
) -> list[Prediction]:
    """Solve at a scaled λ. With `limit`, that λ stands for 0⁺."""
    if not alpha.size:
        return []
    equations = Equations(model, loss, bias)
    solutions = solve(equations, alpha, lam)
    table = _metrics(equations, solutions, limit)
    if model.random_labels:
        table["test_error"][:] = 0.5
    if bias != "learned":
        del table["fitted_bias"]

    log_sigma = equations.split(solutions.x)[1]
    collapsed = np.exp(log_sigma).max(axis=1) < 100 * least_jitter(equations, lam)
    collapsed &= table["Q"] * model.geometry.scale < 1e4 * least_jitter(equations, lam) ** 2
    free_bias = equations.learned & (solutions.extras[:, 2] < 1e-7) & (table["train_loss"] > 0.01)
    curve = []
    for i, step in enumerate(solutions.step):
        if not solutions.converged[i]:
            curve.append(Prediction.failed("the fixed point was not found"))
            continue
        values = {name: float(column[i]) for name, column in table.items()}
        notes = []
        if limit:
            notes += _take_limit(equations, solutions.x[i], solutions.by_lam[i], values)
        if collapsed[i]:
            vanishing = ("q", "Q", "M") if loss.smooth else ("q", "Q", "M", "V")
            values.update({name: 0.0 for name in vanishing if name in values})
            notes.append(COLLAPSED)
        elif free_bias[i] and not notes:
            notes.append(FREE_BIAS)
        if step > 1e-6 and not notes:
            notes.append(f"rounding limits V and q to a relative accuracy of {step:.0e}")
        curve.append(Prediction(values, float(solutions.residual[i]), True, "; ".join(notes)))
    return curve


def _metrics(equations: Equations, solutions: Solutions, limit: bool) -> dict[str, Array]:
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
    b = solutions.x[:, -1] * equations.learned
    table = {
        "train_loss": equations.loss.mean_loss(*branches) @ equations.weight,
        "train_error": equations.loss.mean_error(*branches) @ equations.weight,
        "test_error": scipy.special.ndtr(-score) @ equations.weight,
        "V": V @ rho,
        "q": sigma**2 @ rho,
        "Q": Q / equations.geometry.scale,
        "fitted_bias": equations.shift + b - origin,
    }
    signs = rho * equations.label_means
    if signs.any():
        overlaps = solutions.x[:, 2 * equations.K :][:, : equations.rank]
        m = overlaps @ equations.loadings[:, : equations.rank].T + origin[:, None]
        table["M"] = m @ signs / np.abs(signs).sum()
    return table


def _take_limit(
    equations: Equations, x: Array, by_lam: Array, values: dict[str, float]
) -> list[str]:
    """Remove from `values` what diverges as λ → 0⁺, and return the notes that say so."""
    V_rate, sigma_rate, centre_rate = equations.split(-by_lam)
    _, log_sigma, centre = equations.split(x)
    fitted = V_rate > DIVERGING
    drift = np.abs(centre_rate) / (1 + np.abs(centre))
    diverging = {"V"} if fitted.any() else set()
    if np.any((sigma_rate > DIVERGING) & (log_sigma > 0)):
        diverging |= {"q", "Q"}
    if np.any(drift > DIVERGING):
        diverging |= {"M", "fitted_bias"} if equations.rank else set()
    if equations.loss.exponential_tail and (fitted.any() or np.any(drift > 1e-3)):
        # Part of θ grows as log(1/λ), and no finite λ is near that limit.
        diverging |= {"q", "Q", "M", "fitted_bias"}
        diverging |= {"test_error"} if equations.label_means.any() else set()
    for name in diverging:
        values.pop(name, None)
    if fitted.all():
        values.update(train_loss=0.0, train_error=0.0)
        return [EXACT_FIT]
    return [PARTIAL_FIT] if diverging else []
