"""The square-loss minimiser on two clouds, at a fixed norm or at a given λ, in closed form.

Everything follows from t = V/(1 + V). A fixed norm has λ as its Lagrange multiplier, which is
negative where the norm exceeds the unregularised one.

See docs/theory.md: Flat minima.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import scipy

from rl_tui.engine.core.reasons import Note
from rl_tui.engine.core.types import Bias
from rl_tui.engine.theory.flat_minima.two_clouds import two_clouds_test_error

# A bias this many times any that is tried stands for infinity.
FAR = 1e12
# A test error lower by less than this is equal up to rounding.
NO_GAIN = 1e-14


@dataclass(frozen=True)
class Clouds:
    """n = αp samples of two clouds of variance Δ, a share ρ of them labelled +1."""

    alpha: float
    delta: float
    rho: float

    @property
    def blind_error(self) -> float:
        """The error of giving every sample the commoner label."""
        return min(self.rho, 1 - self.rho)

    def test_error(self, M: float, Q: float, b: float) -> float:
        return two_clouds_test_error(M, Q, b, self.delta, self.rho)


@dataclass(frozen=True)
class Minimiser:
    """The order parameters M = θ·v/p, Q = ‖θ‖²/p and b of a minimiser, and its metrics."""

    M: float
    Q: float
    b: float
    t: float
    lam: float
    train_loss: float
    train_error: float
    test_error: float
    residual: float
    # False beyond the interpolator's norm, where the rest lies in a random null direction.
    unique: bool = True
    notes: tuple[Note, ...] = ()


def minimiser_at_norm(clouds: Clouds, Q: float, bias: Bias) -> Minimiser:
    """The minimiser of the square loss on the sphere ‖θ‖² = pQ, for any Q > 0."""

    def excess(t: float) -> float:
        # The equation of Q with its pole multiplied out: it falls through zero once.
        return 1 - clouds.alpha * t * t - _Overlaps.at(clouds, t, bias).drive / (clouds.delta * Q)

    top = min(1.0, clouds.alpha**-0.5)
    if excess(top) >= 0:
        return _minimiser(clouds, top, Q, bias, residual=0.0, unique=clouds.alpha >= 1)
    t = scipy.optimize.brentq(excess, 0.0, top, xtol=1e-300, rtol=1e-15, maxiter=1000)
    return _minimiser(clouds, t, Q, bias, residual=abs(excess(t)))


def minimiser_at_lam(clouds: Clouds, lam: float, bias: Bias) -> Minimiser | None:
    """The ridge minimiser, or None at α = 1 and λ = 0, where its norm diverges."""
    alpha, ridge = clouds.alpha, lam / clouds.delta
    root = math.sqrt((1 - alpha) ** 2 + ridge * (2 + 2 * alpha + ridge))
    if root == 0:
        return None
    t = 1.0 if lam == 0 and alpha < 1 else min(1.0, 2 / (1 + alpha + ridge + root))
    # t × root is 1 − αt², without its cancellation.
    Q = _Overlaps.at(clouds, t, bias).drive / (clouds.delta * t * root)
    return _minimiser(clouds, t, Q, bias, residual=0.0)


def tuned_bias(clouds: Clouds, test_error: Callable[[float], float], Q: float) -> float:
    """The fixed bias with the least `test_error`, for a squared norm of about Q.

    It is ±inf where no finite bias does better than the limit, as for a poor classifier.
    """
    if clouds.rho == 0.5:
        return 0.0
    # The error dips within a few score widths of 0, or just before M turns negative at b = 1/s.
    width, s = math.sqrt(clouds.delta * Q), 2 * clouds.rho - 1
    sizes = {width * k for k in (0, 0.5, 1, 2, 3, 4, 5, 6, 7, 8)}
    sizes |= {k / abs(s) for k in (0.125, 0.25, 0.5, 0.75, 1, 2, 8, 64)}
    best = least(test_error, sorted(math.copysign(size, s) for size in sizes))
    far = math.copysign(FAR * max(sizes), s)
    return best if test_error(best) < test_error(far) - NO_GAIN else far * math.inf


def least(function: Callable[[float], float], grid: Sequence[float]) -> float:
    """Where `function` is least, over the span of an ascending grid that shows each of its dips."""
    heights = [math.inf, *map(function, grid), math.inf]
    candidates = list(zip(heights[1:-1], grid, strict=True))
    for i in range(len(grid)):
        if heights[i + 1] < min(heights[i], heights[i + 2]):
            low, high = grid[max(i - 1, 0)], grid[min(i + 1, len(grid) - 1)]
            found = scipy.optimize.minimize_scalar(
                lambda x: function(float(x)),
                bounds=(low, high),
                options={"xatol": 1e-6 * (high - low)},
            )
            candidates.append((found.fun, float(found.x)))
    return min(candidates, key=lambda pair: (pair[0], abs(pair[1])))[1]


@dataclass(frozen=True)
class _Overlaps:
    M: float
    b: float
    shortfall: float  # E(1 − M − yb)²
    drive: float  # ΔQ(1 − αt²)

    @classmethod
    def at(cls, clouds: Clouds, t: float, bias: Bias) -> "_Overlaps":
        alpha, delta, rho = clouds.alpha, clouds.delta, clouds.rho
        s = 2 * rho - 1
        if bias == "learned":
            signal = alpha * t * (1 - s * s)
            M = signal / (delta + signal)
            b = s * (1 - M)
        else:
            b = float(bias or 0)
            M = alpha * t * (1 - b * s) / (delta + alpha * t)
        shortfall = rho * (1 - M - b) ** 2 + (1 - rho) * (1 - M + b) ** 2
        return cls(M, b, shortfall, alpha * t * t * shortfall + delta * M * M)


def _minimiser(
    clouds: Clouds, t: float, Q: float, bias: Bias, residual: float, unique: bool = True
) -> Minimiser:
    alpha, delta = clouds.alpha, clouds.delta
    at = _Overlaps.at(clouds, t, bias)
    V = t / (1 - t) if t < 1 else math.inf
    return Minimiser(
        M=at.M,
        Q=Q,
        b=at.b,
        t=t,
        lam=delta * (1 - t) * (1 / t - alpha),
        train_loss=(1 - t) ** 2 * (at.shortfall + delta * Q) / 2,
        train_error=clouds.test_error(at.M + V, Q, at.b),  # a sample errs if ω < −V
        test_error=clouds.test_error(at.M, Q, at.b),
        residual=residual,
        unique=unique,
    )
