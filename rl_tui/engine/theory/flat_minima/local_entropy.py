"""The Franz-Parisi local entropy of the training error around the minimiser of a loss.

The saddle point of Ψ(O, k, g) is sought in coordinates that are of order 1 at every norm and
distance, and in which the entropic term is diagonal. With c = 1 − d, r = 1 − c², m = M/√Q and
a = √(1 − m²):

    O = √Q (c m + √r a x)        k = c + √r (y − m x)/a        g = Q r e^s
    Ψ = ½ [s − 1 + (1 + y² − x²) e^(−s)] + α E F(u)        F(u) = log(Φ(u) + e^(−β) Φ(−u))

where u = h/√(Δg) is normal given a sample's class and its margin under the reference.
At β = 0 the solution is x = y = s = 0.

See docs/theory.md: Flat minima.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses.averages import with_edges
from rl_tui.engine.theory.flat_minima.any_loss import CLASSES, LossMinimiser, Samples
from rl_tui.engine.theory.flat_minima.error_averages import (
    NORMAL_EDGES,
    averages,
    features,
    panel_rule,
    shortest_rule,
)
from rl_tui.engine.theory.flat_minima.fixed_norm import Clouds, Minimiser

Reference = Minimiser | LossMinimiser

TOLERANCE = 1e-7  # of the equations; the entropy is stationary, so its own error is far smaller
# An error rate this small stands for β → ∞: what is left of Ψ(β) − Ψ(∞) is of the same size.
NO_ERRORS = 1e-13
# The error nears its least value as 1/β, and by here has about 1e-4 left to fall.
COLDEST = 3000.0

# Where a reference's margins are looked up, to place the panels of its rule.
_SURVEYED = np.linspace(-10, 10, 2001)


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
    """The classifiers of the reference's norm and bias at a distance 0 < d < 2 from it.

    For each kind of sample, u has the mean e^(−s/2) centre and the variance e^(−s) (1 + free²) − 1.
    Both centre and free are affine in (x, y).
    """

    def __init__(self, clouds: Clouds, reference: Reference, distance: float) -> None:
        self.clouds, self.alpha, self.reference = clouds, clouds.alpha, reference
        self.c, self.radius = 1 - distance, math.sqrt(distance * (2 - distance))
        self.m = reference.M / math.sqrt(reference.Q)
        self.a = math.sqrt(1 - self.m * self.m)
        if isinstance(reference, Minimiser):
            # The square loss pulls in proportion to ξ, which so joins u's own normal variable.
            # One kind of sample for each class is then enough.
            t, shares = reference.t, np.array([clouds.rho, 1 - clouds.rho])
            pull = t * (1 - CLASSES * reference.b - reference.M)
            self.samples = Samples(shares, CLASSES, np.zeros(2), pull)
            self.free = self.c * (1 - t) / self.radius
            self.free_slopes = np.array([self.m, -1]) * t / self.a
        else:
            self.samples = reference.samples_at(_SURVEYED)
            self.free, self.free_slopes = 0.0, np.zeros(2)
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

    def _mean(self, samples: Samples, point: Array) -> tuple[Array, Array]:
        """That of u for each kind of sample, and its slopes in x and y."""
        norm, width = math.sqrt(self.reference.Q), math.sqrt(self.clouds.delta)
        b, pull, m, a = samples.y * self.reference.b / norm, samples.pull / norm, self.m, self.a
        centre = (b + self.c * (m + pull + width * samples.xi)) / (width * self.radius)
        slopes, root = np.array([a - m * pull / a, pull / a]) / width, math.exp(-point[2] / 2)
        return root * (centre + np.tensordot(point[:2], slopes, 1)), root * slopes

    def _samples(self, point: Array, sigma: float, beta: float) -> Samples:
        """Near the reference u is steep in ξ, so panels end where u passes the features of F."""
        if isinstance(self.reference, Minimiser):
            return self.samples
        rising = np.maximum.accumulate(self._mean(self.samples, point)[0], axis=1)
        passed = [np.interp(features(beta, sigma), each, _SURVEYED) for each in rising]
        marks = with_edges(np.tile(NORMAL_EDGES, (2, 1)), np.array(passed))
        return self.reference.samples_between(marks)

    def _evaluate(self, point: Array, beta: float) -> Saddle:
        x, y, s = point.tolist()
        cold, free = math.exp(-s), self.free + float(point[:2] @ self.free_slopes)
        second = cold * (1 + free * free)  # 1 + the variance of u
        sigma = math.sqrt(max(second - 1, 1e-14))
        samples = self._samples(point, sigma, beta)
        shares, (mean, slopes) = samples.shares, self._mean(samples, point)
        rule = panel_rule if isinstance(self.reference, Minimiser) else shortest_rule
        F, error, spread, replicon = averages(mean, sigma, beta, rule(mean, sigma, beta))

        # The chain rule through u's mean and half its variance, for which ∂ = E ∂²/∂u².
        unweighted = np.array([*slopes, -mean / 2])
        by_mean = unweighted * shares
        by_half = np.array([*(cold * free * self.free_slopes), -second / 2])
        first, F2, F4 = by_mean @ F[1], shares @ F[2], shares @ F[4]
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
            psi=(s - 1 + room * cold) / 2 + self.alpha * float(shares @ F[0]),
            error=float(shares @ error[0]),
            gradient=np.array([-x * cold, y * cold, (1 - room * cold) / 2])
            + self.alpha * (first + F2 * by_half),
            hessian=entropic + self.alpha * energetic,
            error_gradient=by_mean @ error[1] + by_half * (shares @ error[2]),
            error_by_beta=-float(shares @ spread),
            replicon=self.alpha * float(shares @ replicon),
        )


def local_entropy(
    clouds: Clouds, reference: Reference, distances: Iterable[float], cutoff: float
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
