"""A teacher's fixed-point equations and their Jacobian, for many α at once.

See docs/theory.md: Teachers.
"""

import numpy as np

from rl_tui.engine.core.types import Array
from rl_tui.engine.losses import Loss
from rl_tui.engine.theory.mixtures.equations import Linearisation
from rl_tui.engine.theory.numerics.weights import distinct, soft_moments
from rl_tui.engine.theory.teachers.channels import LinearChannel, SignChannel
from rl_tui.engine.theory.teachers.model import Teacher

# These keep the logarithms finite where θ is 0, or is exactly the teacher.
FLOOR, LEAST_SHARE = 1e-60, 1e-20
# Where λ₁ leaves hardly a weight, V̂ would be lost in the rounding of a smaller σ.
LEAST_SIGMA = 1e-4

# The Jacobian of the weights' side has a row for each of V, q⊥ and m,
OF_V, OF_Q_PERP, OF_M = range(3)
# and a column for each of V̂, q̂, m̂ and λ. The first and the last act only through G.
BY_V_HAT, BY_Q_HAT, BY_M_HAT, BY_LAM = range(4)
BY_HATS, THROUGH_G = slice(BY_LAM), slice(BY_V_HAT, None, BY_LAM)


class TeacherEquations:
    """The spectrum has mean 1. The unknowns are those of `channels.py`."""

    size, of_V = 3, slice(1)

    def __init__(self, teacher: Teacher, loss: Loss, l1: float, bias: float = 0.0) -> None:
        self.teacher, self.l1 = teacher, l1
        linear = teacher.flips is None
        self.channel = LinearChannel(teacher) if linear else SignChannel(teacher, loss, bias)
        kept = teacher.spectrum > 0
        (self.sigma, self.star), counts = distinct(
            teacher.spectrum[kept], np.abs(teacher.weights[kept])
        )
        self.shares = counts / len(kept)

    def first(self, alpha: Array, lam: float, jitter: float) -> tuple[Array, Array]:
        """Where ridge regression would use a small part of the directions that α can fix."""
        trials = np.geomspace(self.sigma.min(), 8 * self.sigma.max(), 24)[:, None]
        used = (self.sigma / (self.sigma + trials)) @ self.shares
        strong = np.exp(np.interp(-np.log(alpha / 2), -np.log(used), np.log(trials[:, 0])))
        return np.maximum(
            np.maximum(alpha * strong / 2, np.minimum(alpha, 1) / 2), lam
        ), np.full_like(alpha, jitter)

    def start(self, alpha: Array, lam: Array, jitter: Array) -> Array:
        """A few plain steps, from scores of about the labels' size."""
        x = np.tile([-1.0, -1.0, np.log(self.teacher.signal) / 2 - 1], (len(alpha), 1))
        for _ in range(2):
            x = self._weights(alpha[:, None] * self.channel.hats(x)[0], lam)[0]
        return x

    def move(self, x: Array, step: Array) -> Array:
        return x + step

    def length(self, x: Array, step: Array) -> Array:
        return np.abs(step).max(axis=1)

    def linearise(self, x: Array, alpha: Array, lam: Array, jitter: Array) -> Linearisation:
        """The columns of `extras` are Q, ⟨|θ|⟩ and the share of weights that are not 0."""
        hats, slopes = self.channel.hats(x)
        new, by_hats, extras = self._weights(alpha[:, None] * hats, lam)
        jacobian = alpha[:, None, None] * by_hats[:, :, BY_HATS] @ slopes - np.eye(3)
        residual, by_lam = np.abs(new - x).max(axis=1), by_hats[:, :, BY_LAM] * lam[:, None]
        return Linearisation(new - x, jacobian, by_lam, 0 * x, residual, residual, extras)

    def _weights(self, hats: Array, lam: Array) -> tuple[Array, Array, Array]:
        """The x that the hats give, its derivatives in (V̂, q̂, m̂, λ), and the extras."""
        V_hat, q_hat, m_hat = np.maximum(hats, 0).T[:, :, None]
        G = 1 / (lam[:, None] + V_hat * self.sigma)
        moments = self._sparse if self.l1 else self._ridge
        V, q_perp, m, slopes, extras = moments(G, q_hat, m_hat)
        new = np.column_stack([V, q_perp + LEAST_SHARE * m**2 / self.teacher.signal, m]) + FLOOR
        slopes[:, OF_Q_PERP] += (LEAST_SHARE * 2 * m / self.teacher.signal)[:, None] * slopes[
            :, OF_M
        ]
        if self.l1 and self.teacher.flips is not None:
            new[:, OF_Q_PERP] += (LEAST_SIGMA / (1 + lam)) ** 2
        half = np.array([1, 0.5, 1])
        return np.log(new) * half, slopes * (half / new)[:, :, None], extras

    def _ridge(self, G: Array, q_hat: Array, m_hat: Array) -> tuple[Array, ...]:
        sigma, star, shares = self.sigma, self.star, self.shares
        along, response, G2 = shares * sigma * star**2, sigma * G, G * G
        gain = response @ along / self.teacher.signal
        off = response - gain[:, None]  # Eθ/θ* less its mean, over m̂
        stiffening = np.column_stack([sigma, np.ones_like(sigma)])  # of 1/G, by V̂ and by λ
        (q_hat,), (m_hat,) = q_hat.T, m_hat.T
        noise, misfit = G2 @ (shares * sigma**2), off**2 @ along
        slopes = np.zeros((len(G), 3, 4))
        slopes[:, OF_V, THROUGH_G] = -G2 @ ((shares * sigma)[:, None] * stiffening)
        slopes[:, OF_Q_PERP, THROUGH_G] = (
            -2 * q_hat[:, None] * ((G2 * G) @ ((shares * sigma**2)[:, None] * stiffening))
        )
        slopes[:, OF_Q_PERP, THROUGH_G] -= (
            2 * m_hat[:, None] ** 2 * ((off * G2) @ ((along * sigma)[:, None] * stiffening))
        )
        slopes[:, OF_Q_PERP, BY_Q_HAT] = noise
        slopes[:, OF_Q_PERP, BY_M_HAT] = 2 * m_hat * misfit
        slopes[:, OF_M, THROUGH_G] = -m_hat[:, None] * (
            G2 @ ((along * sigma)[:, None] * stiffening)
        )
        slopes[:, OF_M, BY_M_HAT] = gain * self.teacher.signal
        Q = q_hat * (G2 @ (shares * sigma)) + m_hat**2 * (G2 @ (along * sigma))
        extras = np.column_stack([Q, 0 * Q, np.full_like(Q, shares.sum())])
        q_perp = q_hat * noise + m_hat**2 * misfit
        return response @ shares, q_perp, m_hat * slopes[:, OF_M, BY_M_HAT], slopes, extras

    def _sparse(self, G: Array, q_hat: Array, m_hat: Array) -> tuple[Array, ...]:
        sigma, star, weighted = self.sigma, self.star, self.shares * self.sigma
        soft = soft_moments(m_hat * sigma * star, q_hat * sigma, self.l1)
        mean, variance = G * soft.mean, G * G * soft.variance
        m = mean @ (weighted * star)
        off = mean - (m / self.teacher.signal)[:, None] * star
        # Each of V, q⊥ and m, weight by weight, by A, B and h.
        by_A = -G * np.array([G * soft.P, 2 * (variance + off * mean), star * mean])
        by_B = G * np.array(
            [soft.P_by_B, G * soft.P + (off - mean) * soft.P_by_h, star * soft.P_by_h / 2]
        )
        by_h = G * np.array([soft.P_by_h, 2 * (mean * (1 - soft.P) + off * soft.P), star * soft.P])
        columns = [
            by_A @ (weighted * sigma),
            by_B @ (weighted * sigma),
            by_h @ (weighted * sigma * star),
            by_A @ weighted,
        ]
        extras = np.array([variance + mean**2, G * soft.size, soft.P]) @ self.shares
        q_perp = (variance + off**2) @ weighted
        return (G * soft.P) @ weighted, q_perp, m, np.array(columns).transpose(2, 1, 0), extras.T
