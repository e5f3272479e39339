"""The hats of a teacher's labels, with their derivatives.

The unknowns are x = (log V, log √q⊥, log m), where q⊥ = q − m²/⟨σθ*²⟩ is the part of q that is
not along the teacher. Unlike q, it keeps its digits when the student is nearly right.

See docs/theory.md: Teachers.
See docs/theory.md: Heavy tails.
"""

from collections.abc import Callable

import numpy as np
import scipy
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import Loss
from rl_tui.engine.losses.averages import XI_EDGES, Panels, density, with_edges
from rl_tui.engine.theory.teachers.model import Teacher, sign_error

STEP_EDGES = np.array([-7.5, -4.2, -1.8, 1.8, 4.2, 7.5])
# Coin flips would leave log m without a value.
LEAST_SIGNAL = 1e-9
# The powers of f that are integrated: plain, and less their value at ξ = 0.
F, F2, DF, DF2, DF3 = range(5)


class LinearChannel:
    """Real labels, and the square loss. A row of scale τ has the response τV."""

    def __init__(self, teacher: Teacher) -> None:
        self.teacher = teacher

    def hats(self, x: Array) -> tuple[Array, Array]:
        """V̂, q̂ and m̂ over α, for each row of x; and their derivatives in x."""
        (V, root, m), miss = np.exp(x).T, self._miss(x)

        def of_rows(i: NDArray[np.intp], tau: Array) -> Array:
            a, r = 1 / (1 + tau * V[i]), self.teacher.noise + tau * miss[i]
            return tau * a * np.array([np.ones_like(a), a * r, tau * a, tau * a * a * r])

        V_hat, q_hat, by_miss, cubic = self.teacher.scales.rule(V).mean(of_rows)
        slopes = np.zeros((len(x), 3, 3))
        slopes[:, 0, 0] = slopes[:, 2, 0] = -V * by_miss
        slopes[:, 1, 0] = -2 * V * cubic
        slopes[:, 1, 1:] = (2 * by_miss * np.array([root**2, m * (m / self.teacher.signal - 1)])).T
        return np.column_stack([V_hat, q_hat, V_hat]), slopes

    def metrics(self, x: Array) -> dict[str, Array]:
        V, miss, noise = np.exp(x[:, 0]), self._miss(x), self.teacher.noise
        rule = self.teacher.scales.rule(V)
        loss = rule.mean(lambda i, tau: (noise + tau * miss[i]) / (1 + tau * V[i]) ** 2 / 2)
        return {"train_loss": loss, "test_mse": noise + miss}

    def _miss(self, x: Array) -> Array:
        """The test MSE, less the noise."""
        (root, m), signal = np.exp(x[:, 1:]).T, self.teacher.signal
        return root**2 + (signal - m) ** 2 / signal


class SignChannel:
    """With ω = yb + σξ and the skew s = κσ, ξ has the density φw, where w = 2ε + 2(1 − 2ε) Φ(sξ).

    Every average is an integral of a power of f against that density or its derivatives, so the
    loss need give only f. A row of scale τ has τV, √τ σ and the teacher's noise Δ/τ.
    """

    def __init__(self, teacher: Teacher, loss: Loss, bias: float = 0.0) -> None:
        self.teacher, self.loss, self.bias = teacher, loss, bias
        self.kept = max(1 - 2 * (teacher.flips or 0.0), LEAST_SIGNAL)

    def hats(self, x: Array) -> tuple[Array, Array]:
        """V̂, q̂ and m̂ over α, for each row of x; and their derivatives in x."""
        found = self._mean(self._hats, x).transpose(2, 0, 1)
        return found[:, :, 0], found[:, :, 1:]

    def metrics(self, x: Array) -> dict[str, Array]:
        (loss, error), (root, m) = self._mean(self._training, x), np.exp(x[:, 1:]).T
        test_error = sign_error(self.teacher, m, root**2, self.bias)
        return {"train_loss": loss, "train_error": error, "test_error": test_error}

    def _mean(self, of_rows: Callable[[Array, Array, float], Array], x: Array) -> Array:
        """Over the rows' τ, and over yb, which the two labels give either sign alike."""
        V, sigma, *_ = self._shape(x, np.ones(len(x)))

        def at(shift: float) -> Array:
            rule = self.teacher.scales.rule_for(self.loss, V, sigma, np.full_like(V, shift))
            return rule.mean(lambda i, tau: of_rows(x[i], tau, shift))

        return (at(self.bias) + at(-self.bias)) / 2 if self.bias else at(0.0)

    def _hats(self, x: Array, tau: Array, shift: float) -> Array:
        """For each hat, its value and then its derivatives in x. The last axis is the rows'."""
        V, sigma, skew, of_x = self._shape(x, tau)
        panels, xi, w, u = self._rule(V, sigma, skew, shift)
        # A kernel that is a derivative integrates to 0, so it takes powers of f less a constant.
        f, f0 = panels.f, ((self.loss.prox(shift + 0 * V, V) - shift) / V)[:, None]
        f2 = f * f
        powers = np.array([f, f2, f - f0, f2 - f0**2, f2 * f - f0**3]).transpose(1, 2, 0)
        # w1[DF2] is the integral of φw ξ (f² − f0²), and so on.
        w0, w1, w2, w3 = _moments(w, xi, 4, powers)
        u0, u1, u2 = _moments(u, xi, 3, powers)
        bent = 1 + skew**2
        c = np.sqrt((tau * self.teacher.signal + self.teacher.noise) / bent)
        first, second = skew * u0 - w1, w2 - w0 - skew * (1 + bent) * u1  # (φw)′ and (φw)″
        V_hat, q_hat, m_hat = first[DF] / sigma, w0[F2], u0[F] / c
        slopes = [  # in log V, log σ and log s
            [
                -V * second[DF2] / (2 * sigma**2),
                (w1 - w3 + skew * (1 + bent) * u2)[DF] / sigma - 2 * V_hat,
                skew * (u0 - bent * u2)[DF] / sigma,
            ],
            [-2 * V * first[DF3] / (3 * sigma), (w2 - w0 - skew * u1)[DF2], skew * u1[F2]],
            [
                V * bent * u1[DF2] / (2 * sigma * c),
                (bent * u2 - u0)[DF] / c,
                skew**2 * (m_hat / bent - u2[F] / c),
            ],
        ]
        by_x = (np.array(slopes).transpose(2, 0, 1) @ of_x).transpose(1, 2, 0)
        return tau * np.hstack([np.array([V_hat, q_hat, m_hat])[:, None], by_x])

    def _training(self, x: Array, tau: Array, shift: float) -> Array:
        """The loss and the error."""
        V, sigma, skew, _ = self._shape(x, tau)
        panels, _, w, _ = self._rule(V, sigma, skew, shift)
        jump = self.loss.anatomy.jump_at_zero
        edge = (V * (jump.right if jump else self.loss.slope(np.zeros(1))) - shift) / sigma
        below = scipy.special.ndtr(edge) - 2 * self.kept * scipy.special.owens_t(edge, skew)
        return np.array([np.vecdot(w, self.loss.value(panels.z)), np.maximum(below, 0)])

    def _shape(self, x: Array, tau: Array) -> tuple[Array, Array, Array, Array]:
        """A row's V, σ and s, and the derivatives of their logarithms in x."""
        (V, root, m), signal, noise = np.exp(x).T, self.teacher.signal, self.teacher.noise / tau
        q, rho = root**2 + m**2 / signal, signal + noise
        rest = root**2 + m**2 * noise / (signal * rho)
        of_x = np.zeros((len(x), 3, 3))
        of_x[:, 0, 0] = 1
        of_x[:, 1, 1], of_x[:, 1, 2] = root**2 / q, m**2 / signal / q
        of_x[:, 2, 1], of_x[:, 2, 2] = -(root**2) / rest, root**2 / rest
        return tau * V, np.sqrt(tau * q), m / np.sqrt(rho * rest), of_x

    def _rule(
        self, V: Array, sigma: Array, skew: Array, shift: float
    ) -> tuple[Panels, Array, Array, Array]:
        """The nodes, their ξ, and their weights in φw and in φu, where u = ∂w/∂(sξ)."""
        sigma, skew = sigma[:, None], skew[:, None]
        marks = with_edges(XI_EDGES + 0 * skew, STEP_EDGES / skew)
        panels = self.loss.panels(shift + sigma * marks, V[:, None])
        xi = (panels.omega - shift) / sigma
        mass, step = panels.widths / sigma * density(xi), np.clip(skew * xi, -30, 30)
        w = mass * (1 - self.kept + 2 * self.kept * scipy.special.ndtr(step))
        return panels, xi, w, 2 * self.kept * mass * density(step)


def _moments(weights: Array, xi: Array, count: int, powers: Array) -> Array:
    """The sums of weights × ξᵏ × each power of f, for k below `count`."""
    kernels = np.empty((count, *xi.shape))
    kernels[0] = weights
    for k in range(1, count):
        np.multiply(kernels[k - 1], xi, out=kernels[k])
    return (kernels.transpose(1, 0, 2) @ powers).transpose(1, 2, 0)
