"""The logistic loss inside a sweep, against scikit-learn and glum at the certificate's accuracy."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from glum import GeneralizedLinearRegressor
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import Comparison, Timed, cpu_time, geometric_mean
from benchmarks.samples import Task, capped, task
from rl_tui.engine.core.types import Array
from rl_tui.engine.fits import Fit, Request, fit_draw
from rl_tui.engine.fits.certificate import certify
from rl_tui.engine.fits.draw import Draw
from rl_tui.engine.fits.reference import with_multipliers

# The λ of the random-labels paper's figure 2. The first, which is the hardest, is timed.
SWEEPS = {"MNIST + erf": (0.1, 1.0, 5.0), "CIFAR-10 + relu": (1.0, 10.0, 20.0)}
ALPHAS = (2, 4)
TOLERANCES = (1e-6, 1e-7, 1e-8, 1e-9, 1e-10)
PATIENCE = 6.0

Peer = Callable[[Array, Array, float, float], Array]


def measure() -> list[Comparison]:
    warnings.filterwarnings("ignore", message=".*converge.*")
    swept, alone, glum = [], [], []
    for source, lams in SWEEPS.items():
        for alpha in ALPHAS:
            cell = task("logistic", source, lams[0], alpha)
            single, shared = _ours(cell, lams)
            newton = _to_certificate(cell, partial(_scikit_learn, "newton-cholesky"), PATIENCE)
            lbfgs = _to_certificate(cell, partial(_scikit_learn, "lbfgs"), newton.seconds)
            lbfgs_wins = lbfgs.value is not None and lbfgs.seconds < newton.seconds
            name, best = ("lbfgs", lbfgs) if lbfgs_wins else ("newton-cholesky", newton)
            swept.append(cell.compare(shared, f"scikit-learn {name}", best))
            alone.append(cell.compare(single, "scikit-learn", best))
            glum.append(cell.compare(shared, "glum", _to_certificate(cell, _glum, PATIENCE)))
    return [
        *swept,
        replace(
            geometric_mean("logistic in a sweep, geometric mean", swept, 8), peer="scikit-learn"
        ),
        geometric_mean("logistic sharing nothing, geometric mean", alone, None),
        *glum,
        geometric_mean("logistic in a sweep, geometric mean", glum, None),
    ]


def _ours(cell: Task, lams: tuple[float, ...]) -> tuple[Timed[Fit], Timed[Fit]]:
    """The fit alone; and charged only its share of the work that the sweep's λ have in common."""
    requests = [Request("logistic", lam) for lam in lams]
    each = [replace(cell, request=request).ours(5) for request in requests]
    together = cpu_time(lambda: fit_draw(cell.X, cell.y, requests), 5)
    saving = (sum(timed.seconds for timed in each) - together.seconds) / len(lams)
    return each[0], Timed(together.value[0], each[0].seconds - saving)


def _to_certificate(cell: Task, peer: Peer, patience: float) -> Timed[Array | None]:
    """The peer's time at the loosest tolerance that passes our certificate, else the tightest."""
    draw, X = Draw(cell.X, cell.y), cell.scaled
    for tolerance in TOLERANCES:
        timed = capped(partial(peer, X, cell.y, cell.request.lam, tolerance), patience)
        if timed.value is None:
            break
        candidate = with_multipliers(draw, cell.request, timed.value * draw.scale, 0.0)
        if certify(draw, cell.request, candidate).converged:
            break
    return timed


def _scikit_learn(solver: str, X: Array, y: Array, lam: float, tolerance: float) -> Array:
    model = LogisticRegression(
        C=1 / lam, fit_intercept=False, solver=solver, tol=tolerance, max_iter=10_000
    )
    return model.fit(X, y).coef_[0]


def _glum(X: Array, y: Array, lam: float, tolerance: float) -> Array:
    model = GeneralizedLinearRegressor(
        family="binomial", alpha=lam / len(y), fit_intercept=False, gradient_tol=tolerance
    )
    return model.fit(X, (y + 1) / 2).coef_
