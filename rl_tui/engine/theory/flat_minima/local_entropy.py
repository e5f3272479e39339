"""The Franz-Parisi local entropy of the training error around a square-loss minimiser.

The saddle point of Ψ(O, k, g) is sought in coordinates that are of order 1 at every norm and
distance, and in which the entropic term is diagonal. With c = 1 − d, r = 1 − c², m = M/√Q and
a = √(1 − m²):

    O = √Q (c m + √r a x)        k = c + √r (y − m x)/a        g = Q r e^s
    Ψ = ½ [s − 1 + (1 + y² − x²) e^(−s)] + α E F(u)        F(u) = log(Φ(u) + e^(−β) Φ(−u))

where u = h/√(Δg) is normal given the class. At β = 0 the solution is x = y = s = 0.

See docs/theory.md: Flat minima.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.flat_minima.fixed_norm import Clouds, Minimiser

TOLERANCE = 1e-7  # of the equations; the entropy is stationary, so its own error is far smaller
# An error rate this small stands for β → ∞: what is left of Ψ(β) − Ψ(∞) is of the same size.
NO_ERRORS = 1e-13
# The error nears its least value as 1/β, and by here has about 1e-4 left to fall.
COLDEST = 3000.0

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)
_NORMAL_EDGES = np.array([-10, -8, -6, -4, -2, 0, 2, 4, 6, 8, 10.0])
_STEP_EDGES = np.array([-45, -15, -8, -4, -2, 0, 2, 4, 6, 9.0])
_KINK_EDGES = np.array([-30, -14, -6, -2, 2, 6, 14, 30.0])
_CLASSES = np.array([1.0, -1.0])


@dataclass(frozen=True)
class LocalEntropy:
    """(1/p) log of the share of a shell whose training error is at most the cutoff."""

    value: float | None  # None where there is no solution; the note says why
    beta: float | None
    shell_error: float  # e(0), the training error of a typical point of the shell
    residual: float = 0.0
    note: str = ""


@dataclass(frozen=True)
class Saddle:
    """Ψ and its derivatives at a point (x, y, s) and an inverse temperature."""

    point: Array
    beta: float
    psi: float
    error: float  # e(β)
    gradient: Array
    hessian: Array
    error_gradient: Array
    error_by_beta: float
    replicon: float  # replica symmetry is locally stable below 1

    @property
    def residual(self) -> float:
        # Ψ's terms grow like e^(−s) as the shell freezes.
        return float(np.abs(self.gradient).max()) * math.exp(min(self.point[2], 0))


class Shell:
    """The classifiers of the reference's norm and bias at a distance 0 < d < 2 from it."""

    def __init__(self, clouds: Clouds, reference: Minimiser, distance: float) -> None:
        self.alpha = clouds.alpha
        self.shares = np.array([clouds.rho, 1 - clouds.rho])
        c, t, norm = 1 - distance, reference.t, math.sqrt(reference.Q)
        radius, width = math.sqrt(distance * (2 - distance)), math.sqrt(clouds.delta)
        m, b = reference.M / norm, _CLASSES * reference.b / norm
        pull = t * (1 / norm - b - m)
        a = math.sqrt(1 - m * m)
        # u has mean e^(−s/2) centre and variance e^(−s) (1 + free²) − 1. Both centre (one for
        # each class) and free are affine in (x, y): these are their values at 0 and slopes.
        self.centre = (b + c * (m + pull)) / (width * radius)
        self.centre_slopes = np.array([a - m * pull / a, pull / a]) / width
        self.free = c * (1 - t) / radius
        self.free_slopes = np.array([m, -1]) * t / a
        self.hot = self._evaluate(np.zeros(3), 0.0)

    def at_beta(self, beta: float, start: Saddle | None = None) -> Saddle:
        """Continue the saddle point from `start` (or β = 0) to β, or to where its branch ends."""
        saddle = start or self.hot
        goal, step = math.log1p(beta), 1.2
        while saddle.beta != beta:
            here = math.log1p(saddle.beta)
            step = min(step, abs(goal - here))
            move = math.copysign(step, goal - here)
            guess = saddle.point + self._tangent(saddle) * (1 + saddle.beta) * move
            found = self._newton(guess, beta if move == goal - here else math.expm1(here + move))
            if found:
                saddle, step = found, min(2 * step, 1.2)
            elif (step := step / 3) < 1e-3:
                break
        return saddle

    def at_cutoff(self, cutoff: float, near: Saddle | None = None) -> Saddle:
        """The saddle with e(β) = cutoff < e(0), or the last one if the error stays above it."""
        saddle = (near and self._newton(near.point, near.beta)) or self.hot
        low, high = 0.0, math.inf
        for _ in range(100):
            if _miss(saddle, cutoff) <= TOLERANCE:
                break
            if saddle.error < cutoff:
                high = saddle.beta
            elif (low := saddle.beta) >= COLDEST:
                break
            # Newton's step on log e, which is nearly linear in β.
            slope = saddle.error_by_beta + saddle.error_gradient @ self._tangent(saddle)
            beta = math.inf
            if slope < 0 < saddle.error:
                aim = max(cutoff, NO_ERRORS / 10)
                beta = saddle.beta + math.log(aim / saddle.error) * saddle.error / float(slope)
            beta = min(beta, 4 * saddle.beta + 4, COLDEST)
            beta = beta if low < beta < high else (low + high) / 2
            saddle = self.at_beta(beta, saddle)
            if saddle.beta != beta and saddle.error > cutoff:
                break
        return saddle

    def _tangent(self, saddle: Saddle) -> Array:
        """d(x, y, s)/dβ along the solution, since ∂Ψ/∂β = −αe."""
        return np.asarray(np.linalg.solve(saddle.hessian, self.alpha * saddle.error_gradient))

    def _newton(self, point: Array, beta: float) -> Saddle | None:
        last = math.inf
        for _ in range(12):
            if not np.abs(point).max() < 100:
                return None
            saddle = self._evaluate(point, beta)
            if saddle.residual <= TOLERANCE / 100:
                return saddle
            step = np.linalg.solve(saddle.hessian, saddle.gradient)
            size = float(np.abs(step).max())
            if not size < min(last, 1.0):  # steps that do not shrink may end on another branch
                return saddle if saddle.residual <= TOLERANCE else None
            point, last = point - step, size
        return None

    def _evaluate(self, point: Array, beta: float) -> Saddle:
        x, y, s = point.tolist()
        cold, root = math.exp(-s), math.exp(-s / 2)
        free = self.free + float(point[:2] @ self.free_slopes)
        mean = root * (self.centre + point[:2] @ self.centre_slopes)
        second = cold * (1 + free * free)  # 1 + the variance of u
        F, error, spread, replicon = _averages(mean, math.sqrt(max(second - 1, 1e-14)), beta)

        # The chain rule through u's mean and half its variance, for which ∂ = E ∂²/∂u².
        unweighted = np.array([*(root * self.centre_slopes), -mean / 2])
        by_mean = unweighted * self.shares
        by_half = np.array([*(cold * free * self.free_slopes), -second / 2])
        first, F2, F4 = by_mean @ F[1], self.shares @ F[2], self.shares @ F[4]
        mixed = np.outer(by_mean @ F[3], by_half)
        energetic = (by_mean * F[2]) @ unweighted.T + mixed + mixed.T
        energetic += F4 * np.outer(by_half, by_half)
        with_s = -first / 2 - F2 * by_half
        energetic[2] += with_s
        energetic[:2, 2] += with_s[:2]
        energetic[:2, :2] += F2 * cold * np.outer(self.free_slopes, self.free_slopes)

        room = 1 + y * y - x * x
        entropic = cold * np.array([[-1, 0, x], [0, 1, -y], [x, -y, room / 2]])
        return Saddle(
            point=point,
            beta=beta,
            psi=(s - 1 + room * cold) / 2 + self.alpha * float(self.shares @ F[0]),
            error=float(self.shares @ error[0]),
            gradient=np.array([-x * cold, y * cold, (1 - room * cold) / 2])
            + self.alpha * (first + F2 * by_half),
            hessian=entropic + self.alpha * energetic,
            error_gradient=by_mean @ error[1] + by_half * (self.shares @ error[2]),
            error_by_beta=-float(self.shares @ spread),
            replicon=self.alpha * float(self.shares @ replicon),
        )


def local_entropy(
    clouds: Clouds, reference: Minimiser, distances: Iterable[float], cutoff: float
) -> list[LocalEntropy]:
    """The normalised local entropy at each distance d = 1 − cos(θ, θ̃), for 0 ≤ d < 2."""
    results, near = [], None
    for distance in distances:
        if distance == 0:
            results.append(_at_the_reference(reference.train_error, cutoff))
            continue
        shell = Shell(clouds, reference, distance)
        typical = shell.hot.error
        if typical <= cutoff:
            results.append(LocalEntropy(0.0, 0.0, typical))
            continue
        near = shell.at_cutoff(cutoff, near)
        results.append(_result(near, clouds.alpha, cutoff, typical))
    return results


def _at_the_reference(error: float, cutoff: float) -> LocalEntropy:
    if error <= cutoff:
        return LocalEntropy(0.0, 0.0, error)
    return LocalEntropy(None, None, error, note=_no_solution(error, cutoff))


def _result(saddle: Saddle, alpha: float, cutoff: float, typical: float) -> LocalEntropy:
    miss = _miss(saddle, cutoff)
    if miss > TOLERANCE:
        note = _no_solution(saddle.error, cutoff)
        if saddle.beta < COLDEST:
            note = (
                f"no solution: the replica-symmetric branch ends at β = {saddle.beta:.3g}, "
                f"with a training error of {saddle.error:.3g} against the cutoff {cutoff:.3g}"
            )
        return LocalEntropy(None, None, typical, saddle.residual, note)
    unstable = "replica symmetry is unstable here, so the value is only an approximation"
    return LocalEntropy(
        value=min(0.0, saddle.psi + alpha * saddle.beta * cutoff),
        beta=saddle.beta if cutoff >= NO_ERRORS else math.inf,
        shell_error=typical,
        residual=max(saddle.residual, miss),
        note=unstable if saddle.replicon > 1 else "",
    )


def _no_solution(least: float, cutoff: float) -> str:
    return (
        f"no solution: the least training error at this distance is {least:.3g}, "
        f"above the cutoff {cutoff:.3g}"
    )


def _miss(saddle: Saddle, cutoff: float) -> float:
    """How far e(β) is from the cutoff: relative, but absolute for the very smallest cutoffs."""
    if cutoff < NO_ERRORS:
        return 0.0 if saddle.error <= NO_ERRORS else math.inf
    return abs(saddle.error - cutoff) / (cutoff + 1e-9)


def _averages(mean: Array, sigma: float, beta: float) -> tuple[Array, Array, Array, Array]:
    """For each class: E F to E F⁗; E w to E w″ for w = −∂F/∂β; E w(1 − w); and E F″².

    σ runs from 0 to thousands while F has a step of width 1 and, at Φ(u) = e^(−β), a kink
    of width 1/|u|. So Gauss-Legendre panels follow all three scales.
    """
    kink = float(scipy.special.ndtri_exp(-np.logaddexp(0, beta)))
    features = np.concatenate([_STEP_EDGES, kink + _KINK_EDGES / max(1, -kink)])
    edges = np.empty((2, _NORMAL_EDGES.size + features.size))
    edges[:, : features.size] = (features - mean[:, None]) / sigma
    edges[:, features.size :] = _NORMAL_EDGES
    edges = np.sort(edges.clip(-10, 10))
    widths = edges[:, 1:] - edges[:, :-1]
    used = widths.any(axis=0)
    half = widths[:, used, None] / 2
    xi = (edges[:, :-1][:, used, None] + half * (1 + _NODES)).reshape(2, -1)
    weights = (half * _WEIGHTS).reshape(2, -1) * np.exp(-xi * xi / 2) / math.sqrt(2 * math.pi)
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
