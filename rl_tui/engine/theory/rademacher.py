"""Lower bounds on the least training error of a sign classifier on random labels.

Replica symmetry breaks above α = 2, so each is a lower bound on the least error, and an upper
bound on the Rademacher complexity 1 − 2 e_min. One step of breaking gives the tighter one.

See docs/theory.md: The least training error.
"""

import math
from functools import lru_cache

import numpy as np
import scipy

from rl_tui.engine.core.types import Array

CAPACITY = 2.0
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_EVEN_EDGES = np.linspace(-9, 9, 13)
_AROUND_A_BEND = np.array([-27, -9, -3, -1, 0, 1, 3, 9, 27])


def min_error_bound(alpha: float) -> float:
    """0 up to α = 2, and otherwise H(x) with α (Φ(x) − 1/2 − x φ(x)) = 1."""
    return float(scipy.special.ndtr(-_reach(alpha))) if alpha > CAPACITY else 0.0


def _reach(alpha: float) -> float:
    # Φ(x) − 1/2 − x φ(x) = ∫₀ˣ t² φ(t) dt is half the χ² distribution with three degrees of
    # freedom at x², so x needs no root finding.
    return math.sqrt(2 * scipy.special.gammaincinv(1.5, CAPACITY / alpha))


@lru_cache(maxsize=1000)
def one_step_bound(alpha: float) -> tuple[float, float]:
    """The 1RSB bound, and the gradient that is left at its maximum, relative to its size."""
    if alpha <= CAPACITY:
        return 0.0, 0.0
    symmetric = min_error_bound(alpha)
    unit = max(min(symmetric, 0.5 - symmetric), 1e-3)

    # The optimum keeps near these multiples of the symmetric solution.
    guess = _reach(alpha) ** 2 / 9
    start = np.array([guess, 6 / guess**0.5 + 3 / guess, 1 + 8 * guess])

    def shortfall(logs: Array) -> float:
        x, w, odds = start * np.exp(np.clip(logs, -15, 15))
        return (symmetric - _one_step_error(alpha, x, w, 1 / (1 + odds))) / unit

    found = scipy.optimize.minimize(shortfall, np.zeros(3), method="BFGS", options={"gtol": 1e-6})
    # w → 0 gives the symmetric bound, so the maximum is no lower.
    return symmetric - unit * min(float(found.fun), 0.0), float(np.abs(found.jac).max())


def _one_step_error(alpha: float, x: float, w: float, D: float) -> float:
    q0, r = 1 - D, 1 + w * D
    # log I bends where the margin is 0, and where giving the sample up becomes the cheaper.
    given_up = math.sqrt(2 * x * r)
    bends = (math.sqrt(D) * _AROUND_A_BEND, r / (w * given_up) * _AROUND_A_BEND - given_up)
    edges = np.sort(np.clip(np.hstack([_EVEN_EDGES, np.hstack(bends) / math.sqrt(q0)]), -9, 9))
    half = np.diff(edges)[:, None] / 2
    xi = (edges[:-1, None] + half * (1 + _NODES)).ravel()
    density = (half * _WEIGHTS).ravel() * np.exp(-(xi**2) / 2) / math.sqrt(2 * math.pi)
    mean_log = density @ _log_I(math.sqrt(q0) * xi, x, w, D)
    return float(-q0 / (2 * x * r) - (math.log(r) / 2 + alpha * mean_log) / (w * x)) / alpha


def _log_I(h: Array, x: float, w: float, D: float) -> Array:
    """The three parts are the margins above 0, those pulled up to 0, and those given up."""
    log_cdf, r, reach = scipy.special.log_ndtr, 1 + w * D, math.sqrt(2 * x)
    spread = math.sqrt(D / r)
    between = scipy.special.ndtr(-h / r / spread) - scipy.special.ndtr((-reach - h / r) / spread)
    pulled = np.log(np.maximum(between, 1e-300)) - w * h**2 / (2 * r) - math.log(r) / 2
    lost = log_cdf((-reach - h) / math.sqrt(D)) - w * x
    return np.logaddexp(np.logaddexp(log_cdf(h / math.sqrt(D)), lost), pulled)
