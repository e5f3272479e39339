"""The theory's solvers against damped iteration, and a redraw against its time budget."""

import math
from functools import partial

import numpy as np
from scipy.integrate import quad
from scipy.linalg import solve_triangular
from scipy.optimize import minimize_scalar

from benchmarks.harness import Comparison, cpu_time
from rl_tui.engine.core.types import Array
from rl_tui.engine.data import DataSpec, Pool, load
from rl_tui.engine.losses import LOSSES
from rl_tui.engine.theory import Mixture, Prediction, solve_curve, solve_resolved
from rl_tui.engine.theory.pools.search import TOLERANCE
from rl_tui.runs.storage.places import Places

REDRAW_SECONDS = 0.05
DAMPING = 0.5


def measure() -> list[Comparison]:
    pool = load(DataSpec("mnist"), Places.find().folders)
    assert isinstance(pool, Pool)
    return [logistic_curve(), *redraws(), resolved(pool, False), resolved(pool, True)]


def logistic_curve() -> Comparison:
    lam, alphas = 0.1, np.linspace(0.125, 5, 40)
    ours = cpu_time(lambda: solve_curve(Mixture.gaussian([1.0]), "logistic", lam, alphas), 15)
    peer = cpu_time(lambda: damped_logistic_curve(lam, alphas))
    return Comparison(
        "theory, logistic, 40 α",
        "damped iteration, quad over minimize_scalar",
        ours.seconds,
        peer.seconds,
        _residual(ours.value),
        _distance(ours.value, peer.value),
        target=500,
    )


def redraws() -> list[Comparison]:
    """Each loss at its slowest λ, with a spectrum of 1,000 eigenvalues over nine decades."""
    spectrum, alphas = np.logspace(-6, 3, 1000), np.linspace(0.1, 5, 50)

    def curve(loss: str, lam: float) -> list[Prediction]:
        return solve_curve(Mixture.gaussian(spectrum), loss, lam, alphas)

    rows = []
    for loss in LOSSES:
        timings = {lam: cpu_time(partial(curve, loss, lam), 9) for lam in (0, 1e-15, 1e-4, 0.1)}
        lam, ours = max(timings.items(), key=lambda item: item[1].seconds)
        work, peer = f"theory, {loss}, 50 α, λ = {lam:g}", "the budget of a redraw"
        rows.append(
            Comparison(work, peer, ours.seconds, REDRAW_SECONDS, _residual(ours.value), target=1)
        )
    return rows


def resolved(pool: Pool, full: bool) -> Comparison:
    request = pool.rows, pool.spectrum, pool.basis, "hinge", 1e-3
    alphas = [0.75, 1.0, 1.25] if full else list(np.linspace(0.5, 5, 10))
    ours = cpu_time(lambda: list(solve_resolved(*request, alphas, full=full)))
    peer = cpu_time(lambda: [damped_resolved(*request, a, full, TOLERANCE) for a in alphas])
    return Comparison(
        f"{'resolved' if full else 'resolved-diagonal'}, raw MNIST, hinge, {len(alphas)} α",
        "damped iteration in double precision",
        ours.seconds,
        peer.seconds,
        _residual(ours.value),
        _distance(ours.value, peer.value),
        target=5,
    )


def damped_logistic_curve(lam: float, alphas: Array, tolerance: float = 1e-6) -> list[float]:
    """The training loss for Σ = I, by `quad` over `minimize_scalar`. Warm-started along α."""

    def loss(z: float) -> float:
        return max(-z, 0.0) + math.log1p(math.exp(-abs(z)))

    def mean(function, V: float, q: float) -> float:
        def integrand(xi: float) -> float:
            omega = math.sqrt(q) * xi
            z = minimize_scalar(lambda z: (z - omega) ** 2 / (2 * V) + loss(z)).x
            return function(z, (z - omega) / V, xi) * math.exp(-xi * xi / 2)

        return quad(integrand, -8, 8, epsabs=tolerance / 10)[0] / math.sqrt(2 * math.pi)

    V, q, curve = 1.0, 1.0, []
    for alpha in alphas:
        change = math.inf
        while change > tolerance:
            V_hat = -alpha * mean(lambda z, f, xi: xi * f, V, q) / math.sqrt(q)
            q_hat = alpha * mean(lambda z, f, xi: f * f, V, q)
            dV, dq = 1 / (lam + V_hat) - V, q_hat / (lam + V_hat) ** 2 - q
            V, q, change = V + DAMPING * dV, q + DAMPING * dq, max(abs(dV) / V, abs(dq) / q)
        curve.append(mean(lambda z, f, xi: loss(z), V, q))
    return curve


def damped_resolved(
    rows: Array,
    spectrum: Array,
    basis: Array,
    loss: str,
    lam: float,
    alpha: float,
    full: bool,
    tolerance: float,
) -> float:
    """The sample-resolved training loss, starting from the matching Gaussian."""
    count, dim = rows.shape
    s, Z = alpha * dim / count, rows @ basis / np.sqrt(dim)
    squares, zero = Z * Z, np.zeros(count)
    start = solve_curve(Mixture.gaussian(spectrum), loss, lam, [alpha])[0].values
    V, q = zero + start["V"], zero + start["q"]
    change = math.inf
    while change > tolerance:
        mean = LOSSES[loss].averages(zero, V, np.sqrt(q))
        k = 1 - s * mean.g * V
        w, t = s * mean.g / k, s * (mean.f2 - s * mean.g**2 * q) / k**2
        if full:
            inverse = lam * np.eye(dim) + _gram(Z, w)
            white = solve_triangular(np.linalg.cholesky(inverse), Z.T, lower=True).T
            U, W = np.vecdot(white, white), np.vecdot(white @ _gram(white, t), white)
        else:
            G = 1 / (lam + w @ squares)
            U, W = squares @ G, squares @ (G * G * (t @ squares))
        dV, dq = U / k - V, np.maximum(W - t * U**2, 0) / k**2 - q
        change = max(np.mean(np.abs(dV) / V), np.mean(np.abs(dq) / q) / 2)
        V, q = V + DAMPING * dV, q + DAMPING * dq
    return float(LOSSES[loss].mean_loss(zero, V, np.sqrt(q)).mean())


def _gram(rows: Array, weights: Array) -> Array:
    scaled = rows * np.sqrt(weights)[:, None]
    return scaled.T @ scaled


def _residual(curve: list[Prediction]) -> str:
    return f"residual {max(point.residual for point in curve):.0e}"


def _distance(curve: list[Prediction], losses: list[float]) -> str:
    ours = [point.values["train_loss"] for point in curve]
    return f"loss within {np.abs(np.subtract(ours, losses)).max():.0e} of ours"
