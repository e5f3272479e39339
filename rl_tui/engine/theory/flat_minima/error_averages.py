"""Gaussian averages of F(u) = log(Φ(u) + e^(−β) Φ(−u)), a sample's term in the local entropy.

F has a step of width 1 at u = 0 and, at Φ(u) = e^(−β), a kink of width 1/|u|.

See docs/theory.md: Flat minima.
"""

import math

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import density

NORMAL_EDGES = np.array([-10, -8, -6, -4, -2, 0, 2, 4, 6, 8, 10.0])
_STEP_EDGES = np.array([-45, -15, -8, -4, -2, 0, 2, 4, 6, 9.0])
_KINK_EDGES = np.array([-30, -14, -6, -2, 2, 6, 14, 30.0])
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)
# Panels take about this many nodes.
_MOST_EVEN_NODES = 200

# Values of a standard normal variable and their weights: for all the means, or a row for each.
Rule = tuple[Array, Array]


def features(beta: float, blur: float = 0.0) -> Array:
    """Edges of panels in u that resolve F, once it is averaged over a deviation `blur`."""
    kink = _kink(beta)
    around = _KINK_EDGES * math.hypot(1 / max(1, -kink), blur / 2)
    return np.concatenate([_STEP_EDGES * math.hypot(1, blur), kink + around])


def panel_rule(mean: Array, sigma: float, beta: float) -> Rule:
    """σ runs from 0 to thousands, so Gauss-Legendre panels follow it, the step and the kink."""
    normal = np.broadcast_to(NORMAL_EDGES, (len(mean), NORMAL_EDGES.size))
    edges = np.sort(np.hstack([(features(beta) - mean[:, None]) / sigma, normal]).clip(-10, 10))
    widths = edges[:, 1:] - edges[:, :-1]
    used = widths.any(axis=0)
    half = widths[:, used, None] / 2
    xi = (edges[:, :-1][:, used, None] + half * (1 + _NODES)).reshape(len(mean), -1)
    return xi, (half * _WEIGHTS).reshape(xi.shape) * density(xi)


def shortest_rule(mean: Array, sigma: float, beta: float) -> Rule:
    """For many means. While σ is small, the trapezoid rule is as good with far fewer nodes."""
    step = min(0.8, 0.6 / sigma, 0.8 / (sigma * max(1, -_kink(beta))))
    reach = math.ceil(9 / step)
    if 2 * reach > _MOST_EVEN_NODES:
        return panel_rule(mean, sigma, beta)
    xi = np.linspace(-reach * step, reach * step, 2 * reach + 1, dtype=float)
    return xi, step * density(xi)


def _kink(beta: float) -> float:
    return float(scipy.special.ndtri_exp(-np.logaddexp(0, beta)))


def averages(mean: Array, sigma: float, beta: float, rule: Rule) -> tuple[Array, ...]:
    """For each mean: E F to E F⁗; E w to E w″ for w = −∂F/∂β; E w(1 − w); and E F″²."""
    xi, weights = rule
    u = mean[:, None] + sigma * xi
    small = scipy.special.log_ndtr(-np.abs(u))
    large = np.log1p(-np.exp(small))
    right, wrong = np.where(u < 0, small, large), np.where(u < 0, large, small) - beta
    F = np.logaddexp(right, wrong)
    w = np.exp(wrong - F)
    log_ratio = -u * u / 2 - math.log(2 * math.pi) / 2 - F  # log(φ/Z)
    F1 = -math.expm1(-beta) * np.exp(log_ratio)
    F2 = -F1 * (u + F1)
    w1 = -np.exp(log_ratio - F - beta)

    def average(values: Array) -> Array:
        return np.vecdot(values, weights)

    # Higher derivatives by Stein's lemma, which keeps the integrands as smooth as F″.
    mean_F2 = average(F2)
    centred = F2 - mean_F2[:, None]
    F3, F4 = average(centred * xi) / sigma, average(centred * (xi * xi - 1)) / sigma**2
    return (
        np.array([average(F), average(F1), mean_F2, F3, F4]),
        np.array([average(w), average(w1), average(-w1 * (u + 2 * F1))]),
        average(w * (1 - w)),
        average(F2 * F2),
    )
