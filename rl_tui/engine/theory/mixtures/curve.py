"""Learning curves of a Gaussian mixture: which fixed point answers a request, λ = 0 included.

See docs/theory.md: λ = 0.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array, Bias
from rl_tui.engine.losses import LOSSES, Loss
from rl_tui.engine.theory.mixtures.continuation import solve
from rl_tui.engine.theory.mixtures.equations import Equations
from rl_tui.engine.theory.mixtures.mixture import Mixture
from rl_tui.engine.theory.mixtures.observables import metrics, predictions
from rl_tui.engine.theory.prediction import Prediction
from rl_tui.engine.theory.separable import separable_limit

Rows = list[int]

# A noise on the margins keeps log σ finite where θ = 0. Relative to σ's natural size, it is too
# small to matter. A cluster pinned to one margin may need the larger one, to outweigh rounding.
JITTER, COARSE_JITTER = 1e-10, 1e-6

COARSE = "rounding limits this point to an accuracy of about 1e-5"


def checked_request(loss: str, lam: float, alphas: Sequence[float]) -> tuple[Loss, Array]:
    """The loss and the α that a theory is asked for, or an error that says what is wrong."""
    chosen = LOSSES.find(loss)
    if not 0 <= lam < np.inf:
        raise InputError(f"λ must be a finite number, 0 or more, not {lam}.", "lam")
    array = np.asarray(alphas, dtype=float)
    if array.ndim != 1 or not np.all((array > 0) & (array < np.inf)):
        raise InputError("α must be a list of finite numbers above 0.", "alpha")
    return chosen, array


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
    if not alpha.size:
        return []
    plus = model.plus[model.weights > 0]
    if bias == "learned" and (np.all(plus == 0) or np.all(plus == 1)):
        note = "all labels are the same, so a bias alone fits them"
        return [Prediction.failed(note) for _ in alpha]
    if not model.geometry.diagonals.any():
        return [Prediction.failed("the data have no variance") for _ in alpha]
    with np.errstate(all="ignore"):
        if lam == 0:
            return _unregularised(model, chosen, alpha, bias)
        scaled = lam / model.geometry.scale
        curve = _predict(model, chosen, scaled, alpha, bias, limit=False)
        if scaled > model.geometry.vanishing_lam:
            return curve
        return _mended(curve, lambda rows: _as_if_zero(model, chosen, alpha[rows], bias))


def _as_if_zero(model: Mixture, loss: Loss, alpha: Array, bias: Bias) -> list[Prediction]:
    """Stand in for a λ too small to solve at, where 0 and a larger λ bracket its metrics.

    They do not at a separability threshold, where the loss falls only as 1/√log(1/λ).
    """
    above = _predict(model, loss, model.geometry.vanishing_lam, alpha, bias, limit=False)
    curve = []
    for zero, small in zip(_unregularised(model, loss, alpha, bias), above, strict=True):
        values = {
            name: value
            for name, value in zero.values.items()
            if abs(value - small.values.get(name, np.inf)) < 1e-6 * (1 + abs(value))
        }
        if "train_loss" in values:
            curve.append(replace(zero, values=values, notes=("λ is too small to tell from 0",)))
        else:
            curve.append(Prediction.failed("λ is too small to solve at here; try 0 or a larger λ"))
    return curve


def _unregularised(model: Mixture, loss: Loss, alpha: Array, bias: Bias) -> list[Prediction]:
    lam = model.geometry.vanishing_lam
    if not loss.anatomy.keeps_falling:
        return _predict(model, loss, lam, alpha, bias, limit=True)
    # A fixed bias is negligible beside a θ that diverges.
    free: Bias = "learned" if bias == "learned" else None
    hinge = _predict(model, LOSSES["hinge"], lam, alpha, free, limit=True)
    limits = [separable_limit(loss, point) for point in hinge]
    rest = [i for i, limit in enumerate(limits) if limit is None]
    own = iter(_predict(model, loss, lam, alpha[rest], bias, limit=True) if rest else ())
    return [limit or next(own) for limit in limits]


def _predict(
    model: Mixture, loss: Loss, lam: float, alpha: Array, bias: Bias, limit: bool
) -> list[Prediction]:
    """Solve at a scaled λ. With `limit`, that λ stands for 0⁺."""
    equations = Equations(model, loss, bias)
    traces = model.geometry.diagonals.sum(axis=1) / model.geometry.dim
    natural = min(1.0, traces[traces > 0].min() / lam)

    def attempt(rows: Rows, lam: float, jitter: float, note: str) -> list[Prediction]:
        solutions = solve(equations, alpha[rows], lam, jitter * natural)
        table = metrics(equations, solutions, limit)
        if model.random_labels:
            table["test_error"][:] = 0.5
        if bias != "learned":
            del table["fitted_bias"]
        points = predictions(equations, solutions, table, jitter * natural, limit)
        return [point.noted(note) for point in points]

    curve = attempt(list(range(len(alpha))), lam, JITTER, "")
    coarse_lam = 1e4 * lam if limit else lam
    return _mended(curve, lambda rows: attempt(rows, coarse_lam, COARSE_JITTER, COARSE))


def _mended(curve: list[Prediction], retry: Callable[[Rows], list[Prediction]]) -> list[Prediction]:
    """Replace each failed point by the answer that `retry` has for it."""
    failed = [i for i, point in enumerate(curve) if not point.converged]
    mended = dict(zip(failed, retry(failed), strict=True)) if failed else {}
    return [mended.get(i, point) for i, point in enumerate(curve)]
