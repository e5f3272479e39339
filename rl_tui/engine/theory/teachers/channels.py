"""The hats of a teacher's labels, with their derivatives.

The unknowns are x = (log V, log √q⊥, log m), where q⊥ = q − m²/⟨σθ*²⟩ is the part of q that is
not along the teacher. Unlike q, it keeps its digits when the student is nearly right.

See docs/theory.md: Teachers.
"""

import numpy as np
import scipy

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import Loss
from rl_tui.engine.losses.averages import XI_EDGES, Panels, density, with_edges
from rl_tui.engine.theory.teachers.model import Teacher, sign_error

STEP_EDGES = np.array([-7.5, -4.2, -1.8, 1.8, 4.2, 7.5])
# Coin flips would leave log m without a value.
LEAST_SIGNAL = 1e-9
# The powers of f that are integrated: plain, and less their value at ω = 0.
F, F2, DF, DF2, DF3 = range(5)


class LinearChannel:
    """Real labels, and the square loss."""

    def __init__(self, teacher: Teacher) -> None:
        self.teacher = teacher

    def hats(self, x: Array) -> tuple[Array, Array]:
        """V̂, q̂ and m̂ over α, for each row of x; and their derivatives in x."""
        V, root, m = np.exp(x).T
        a, r, signal = 1 / (1 + V), self._mse(x), self.teacher.signal
        slopes = np.zeros((len(x), 3, 3))
        slopes[:, 0, 0] = slopes[:, 2, 0] = -V * a * a
        slopes[:, 1] = (a * a * np.array([-2 * V * a * r, 2 * root**2, 2 * m * (m / signal - 1)])).T
        return np.column_stack([a, a * a * r, a]), slopes

    def metrics(self, x: Array) -> dict[str, Array]:
        r = self._mse(x)
        return {"train_loss": r / (1 + np.exp(x[:, 0])) ** 2 / 2, "test_mse": r}

    def _mse(self, x: Array) -> Array:
        (root, m), signal = np.exp(x[:, 1:]).T, self.teacher.signal
        return self.teacher.noise + root**2 + (signal - m) ** 2 / signal


class SignChannel:
    """With ω = σξ and τ = κσ, the margin's density is φ(ξ) w, where w = 2ε + 2(1 − 2ε) Φ(τξ).

    Every average is an integral of a power of f against that density or its derivatives, so the
    loss need give only f.
    """

    def __init__(self, teacher: Teacher, loss: Loss) -> None:
        self.teacher, self.loss = teacher, loss
        self.kept = max(1 - 2 * (teacher.flips or 0.0), LEAST_SIGNAL)
        self.rho = teacher.signal + teacher.noise

    def hats(self, x: Array) -> tuple[Array, Array]:
        """V̂, q̂ and m̂ over α, for each row of x; and their derivatives in x."""
        V, sigma, tau, of_x = self._shape(x)
        panels, xi, w, u = self._rule(V, sigma, tau)
        # A kernel that is a derivative integrates to 0, so it takes powers of f less a constant.
        f, f0 = panels.f, (self.loss.prox(0 * V, V) / V)[:, None]
        f2 = f * f
        powers = np.array([f, f2, f - f0, f2 - f0**2, f2 * f - f0**3]).transpose(1, 2, 0)
        # w1[DF2] is the integral of φw ξ (f² − f0²), and so on.
        w0, w1, w2, w3 = _moments(w, xi, 4, powers)
        u0, u1, u2 = _moments(u, xi, 3, powers)
        bent = 1 + tau**2
        c = np.sqrt(self.rho / bent)
        first, second = tau * u0 - w1, w2 - w0 - tau * (1 + bent) * u1  # (φw)′ and (φw)″
        V_hat, q_hat, m_hat = first[DF] / sigma, w0[F2], u0[F] / c
        slopes = [  # in log V, log σ and log τ
            [
                -V * second[DF2] / (2 * sigma**2),
                (w1 - w3 + tau * (1 + bent) * u2)[DF] / sigma - 2 * V_hat,
                tau * (u0 - bent * u2)[DF] / sigma,
            ],
            [-2 * V * first[DF3] / (3 * sigma), (w2 - w0 - tau * u1)[DF2], tau * u1[F2]],
            [
                V * bent * u1[DF2] / (2 * sigma * c),
                (bent * u2 - u0)[DF] / c,
                tau**2 * (m_hat / bent - u2[F] / c),
            ],
        ]
        return np.column_stack([V_hat, q_hat, m_hat]), np.array(slopes).transpose(2, 0, 1) @ of_x

    def metrics(self, x: Array) -> dict[str, Array]:
        V, sigma, tau, _ = self._shape(x)
        panels, _, w, _ = self._rule(V, sigma, tau)
        jump, flips = self.loss.anatomy.jump_at_zero, (1 - self.kept) / 2
        edge = V * (jump.right if jump else self.loss.slope(np.zeros(1))) / sigma
        below = scipy.special.ndtr(edge) - 2 * self.kept * scipy.special.owens_t(edge, tau)
        return {
            "train_loss": np.vecdot(w, self.loss.value(panels.z)),
            "train_error": np.maximum(below, 0),
            "test_error": sign_error(tau, np.ones_like(tau), flips),
        }

    def _shape(self, x: Array) -> tuple[Array, Array, Array, Array]:
        """V, σ and τ, and the derivatives of their logarithms in x."""
        (V, root, m), signal = np.exp(x).T, self.teacher.signal
        q = root**2 + m**2 / signal
        rest = root**2 + m**2 * self.teacher.noise / (signal * self.rho)
        of_x = np.zeros((len(x), 3, 3))
        of_x[:, 0, 0] = 1
        of_x[:, 1, 1], of_x[:, 1, 2] = root**2 / q, m**2 / signal / q
        of_x[:, 2, 1], of_x[:, 2, 2] = -(root**2) / rest, root**2 / rest
        return V, np.sqrt(q), m / np.sqrt(self.rho * rest), of_x

    def _rule(self, V: Array, sigma: Array, tau: Array) -> tuple[Panels, Array, Array, Array]:
        """The nodes, their ξ, and their weights in φw and in φu, where u = ∂w/∂(τξ)."""
        sigma, tau = sigma[:, None], tau[:, None]
        marks = with_edges(XI_EDGES + 0 * tau, STEP_EDGES / tau)
        panels = self.loss.panels(sigma * marks, V[:, None])
        xi = panels.omega / sigma
        mass, step = panels.widths / sigma * density(xi), np.clip(tau * xi, -30, 30)
        w = mass * (1 - self.kept + 2 * self.kept * scipy.special.ndtr(step))
        return panels, xi, w, 2 * self.kept * mass * density(step)


def _moments(weights: Array, xi: Array, count: int, powers: Array) -> Array:
    """The sums of weights × ξᵏ × each power of f, for k below `count`."""
    kernels = np.empty((count, *xi.shape))
    kernels[0] = weights
    for k in range(1, count):
        np.multiply(kernels[k - 1], xi, out=kernels[k])
    return (kernels.transpose(1, 0, 2) @ powers).transpose(1, 2, 0)
