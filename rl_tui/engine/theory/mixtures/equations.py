"""The mixture's fixed-point equations and their Jacobian, for many α at once.

The unknowns are x = (log V_c, log σ_c, z), with σ = √q. The vector z holds the overlaps m of
some independent means, then the bias if it is learned. Given m, the vector u is the cheapest one
that has those overlaps, and the equation for z compares its Lagrange multipliers with m̂. Unlike
iterating on m̂, this stays well conditioned when the means are large.

See docs/theory.md: Gaussian mixtures.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from rl_tui.engine.core.types import Array, Bias
from rl_tui.engine.losses import Loss
from rl_tui.engine.theory.mixtures.geometry import span_means
from rl_tui.engine.theory.mixtures.heavy_tails import OverScales
from rl_tui.engine.theory.mixtures.mixture import Mixture
from rl_tui.engine.theory.mixtures.resolvent import Resolvent, Traces
from rl_tui.engine.theory.numerics.scales import GAUSSIAN

# Keeps log V finite for a cluster with no variance.
LEAST_V = 1e-100
# Label shares that differ by less than this are equal up to rounding.
BALANCE = 1e-14


@dataclass(frozen=True)
class Linearisation:
    """The equations at x. `by_lam` and `by_jitter` are derivatives in the logarithms."""

    mismatch: Array
    jacobian: Array
    by_lam: Array
    by_jitter: Array
    residual: Array
    # The part of the residual that the rounding of z cannot explain.
    excess: Array
    # The columns: Q, the overlap of u with the means' origin, and Σ_c ρ_c E[g].
    extras: Array


@dataclass(frozen=True)
class Signal:
    """What the means add: uᵀΣ_c u and the multipliers ν, with derivatives in V̂ and the overlaps."""

    q: Array
    nu: Array
    q_by_V_hat: Array
    nu_by_V_hat: Array  # also half of ∂q/∂m, transposed
    nu_by_m: Array
    origin: Array


class Equations:
    """One model, loss and bias. A branch is a cluster together with one of its labels."""

    def __init__(self, model: Mixture, loss: Loss, bias: Bias) -> None:
        self.loss, self.geometry = loss, model.geometry
        self.scales = model.scales
        self.over_rows = loss if model.scales == GAUSSIAN else OverScales(loss, model.scales)
        self.rho, plus = model.weights[model.weights > 0], model.plus[model.weights > 0]
        self.K = len(self.rho)
        self.label_means = 2 * plus - 1
        imbalance = float(self.rho @ self.label_means)
        self.balanced = abs(imbalance) < BALANCE

        # With random labels and no fixed bias, m = b = 0 and the two labels behave alike.
        symmetric = model.random_labels and bias in (None, 0, "learned")
        self.learned = bias == "learned" and not symmetric
        shares = np.array([plus, 1 - plus] if not symmetric else [np.ones(self.K)])
        label, self.cluster = np.nonzero(shares)
        self.y = 1.0 - 2 * label
        self.weight = self.rho[self.cluster] * shares[label, self.cluster]
        self.by_cluster = self.weight[:, None] * np.eye(self.K)[self.cluster]

        # The bias is `shift` plus its unknown. It puts the larger class on a jump of the slope
        # when θ is small, and only its distance from there can be held to full precision.
        self.shift = 0.0 if bias is None or bias == "learned" else float(bias)
        if self.learned and loss.anatomy.jumps and not self.balanced:
            biases = np.outer([1, -1], [kink.at for kink in loss.anatomy.jumps]).ravel()
            share = (1 + imbalance) / 2
            alone = share * loss.value(biases) + (1 - share) * loss.value(-biases)
            self.shift = float(biases[np.argmin(alone)])

        means = np.zeros_like(self.geometry.means) if symmetric else self.geometry.means
        origin = self.rho @ means if self.learned else np.zeros(means.shape[1])
        span = span_means(self.geometry, means, origin)
        self.rank = len(span.vectors)
        self.vectors = np.vstack([span.vectors, span.origin]).T if self.rank else means[:0].T
        self.loadings = np.hstack([span.loadings, np.ones((self.K, 1 if self.learned else 0))])
        self.size = 2 * self.K + self.loadings.shape[1]
        # The parts of x, and so the Jacobian's rows and columns. z is m, then a learned bias.
        self.of_V, self.of_sigma = slice(self.K), slice(self.K, 2 * self.K)
        self.of_m, self.of_z = slice(2 * self.K, 2 * self.K + self.rank), slice(2 * self.K, None)

    def split(self, x: Array) -> tuple[Array, Array, Array]:
        """log V, log σ and m + b − shift, for each cluster."""
        return x[..., self.of_V], x[..., self.of_sigma], x[..., self.of_z] @ self.loadings.T

    def overlaps(self, x: Array) -> Array:
        """m for each cluster, measured from the means' origin."""
        return x[:, self.of_m] @ self.loadings[:, : self.rank].T

    def first(self, alpha: Array, lam: float, jitter: float) -> tuple[Array, Array]:
        """λ and the jitter at the start of each path, where θ is small."""
        reach = self.geometry.diagonals.max() + np.sum(self.vectors**2, axis=0).max(initial=0.0)
        first_lam = np.maximum(2 * (1 + alpha) * reach * (1 + abs(self.shift)), lam)
        # A bias can put a whole class on a kink, so such a path starts with the kink blurred.
        anatomy = self.loss.anatomy
        blurred = anatomy.jump_at_zero or (anatomy.jumps and self.shift != 0)
        return first_lam, np.full_like(alpha, 1.0 if blurred else jitter)

    def start(self, alpha: Array, lam: Array, jitter: Array) -> Array:
        """The solution to first order in 1/λ, at one value of the jitter."""
        V, sigma = np.full(1, 1e-9), np.full(1, jitter[0])

        def pull(b: float) -> Array:
            return self.y * self.loss.averages(self.y * b, V, sigma, self.y * self.shift).f

        x = np.zeros((len(alpha), self.size))
        b = 0.0
        if self.learned and not self.balanced:
            x[:, -1] = b = scipy.optimize.brentq(lambda b: pull(b) @ self.weight, -60, 60)
        diagonals, gain = self.geometry.diagonals, (alpha / lam)[:, None]
        u = pull(b) @ self.by_cluster @ self.loadings[:, : self.rank] @ self.vectors.T[: self.rank]
        noise = diagonals @ (pull(b) ** 2 @ self.by_cluster @ diagonals) / self.geometry.dim
        q = gain / lam[:, None] * noise + gain**2 * (diagonals @ u**2)
        x[:, self.of_V] = np.log(diagonals.sum(axis=1) / self.geometry.dim / lam[:, None] + LEAST_V)
        x[:, self.of_sigma] = np.log(q + jitter[:, None] ** 2) / 2
        x[:, self.of_m] = gain * (u @ self.vectors[:, : self.rank])
        return x

    def move(self, x: Array, step: Array) -> Array:
        """x + step to first order, along a curve on which z is affine in σ, as it tends to be."""
        moved = x + step
        if self.size > 2 * self.K:
            growth = step[:, self.of_sigma] @ self.rho
            z = self.of_z
            moved[:, z] = x[:, z] + step[:, z] * scipy.special.exprel(growth)[:, None]
        return moved

    def length(self, x: Array, step: Array) -> Array:
        """The size of a step: relative for V and σ, and for m + b on the scale that matters."""
        log_V, log_sigma, centre = self.split(step)
        width = np.exp(x[:, self.of_sigma]) + (1.0 if self.loss.smooth else 0.0)
        return np.abs(np.hstack([log_V, log_sigma, centre / width])).max(axis=1)

    def linearise(
        self, resolvent: Resolvent, x: Array, alpha: Array, lam: Array, jitter: Array
    ) -> Linearisation:
        """`jitter` is the deviation of a noise added to every margin; it smooths a kink."""
        K, rank, C = self.K, self.rank, self.loadings
        of_V, of_sigma, of_m, of_z = self.of_V, self.of_sigma, self.of_m, self.of_z
        log_V, log_sigma, centre = self.split(x)
        V, sigma = np.exp(log_V), np.exp(log_sigma)
        hats = alpha[:, None] * self._channel(V, sigma, centre)
        V_hat, q_hat, m_hat = hats[:, 0]
        V_hat_slopes, q_hat_slopes, m_hat_slopes = hats[:, 1:, :, None]
        zeros = np.zeros_like(lam)
        traces = resolvent.traces(
            np.column_stack([V_hat, lam]),
            np.column_stack([q_hat, zeros]),
            self.vectors,
        )

        # The rows of `by_V_hat` are those of the mismatch, and its last column is for λ.
        mismatch = np.empty_like(x)
        mismatch[:, of_z] = m_hat @ C
        jacobian = np.zeros((len(x), self.size, self.size))
        by_V_hat = np.zeros((len(x), self.size, K + 1))
        by_V_hat[:, of_V] = -traces.pairs[:, :K]
        by_V_hat[:, of_sigma] = -2 * traces.triples[:, :K]
        q, origin, pull = traces.q, zeros, x[:, of_m]
        if rank:
            signal = _signal(traces, x[:, of_m])
            q, origin = q + signal.q, signal.origin
            pull = np.vecdot(np.abs(signal.nu_by_m), np.abs(x[:, None, of_m]))
            mismatch[:, of_m] -= signal.nu
            by_V_hat[:, of_sigma] += signal.q_by_V_hat[:, :K]
            by_V_hat[:, of_m] = -signal.nu_by_V_hat
            jacobian[:, of_sigma, of_m] = 2 * signal.nu_by_V_hat.mT[:, :K]
            jacobian[:, of_m, of_m] = -signal.nu_by_m

        # Chain through the hats, which depend on their own cluster's log V, log σ and m + b.
        chained = by_V_hat[:, :, :K] * V_hat_slopes
        chained[:, :, of_sigma] += traces.pairs[:, :K, :K] * q_hat_slopes
        chained[:, :, of_z] += C.T * m_hat_slopes
        by_log_V, by_log_sigma, by_centre = chained
        jacobian += np.concatenate([by_log_V, by_log_sigma, by_centre @ C], axis=2)

        new_V, new_q = traces.V[:, :K] + LEAST_V, q[:, :K] + jitter[:, None] ** 2
        force = np.sqrt(alpha[:, None] * self.rho * q_hat) @ np.abs(C) + 1e-300
        force[:, :rank] += pull
        units = np.hstack([new_V, 2 * new_q, force])
        mismatch[:, of_V] = np.log(new_V / V)
        mismatch[:, of_sigma] = np.log(new_q / sigma**2) / 2
        mismatch[:, of_z] /= force
        jacobian /= units[:, :, None]
        jacobian[:, range(2 * K), range(2 * K)] -= 1
        if self.learned and self.balanced:
            # A hinge's bias is free while every sample is inside the margin. Let it rest there,
            # rather than follow rounding errors.
            mismatch[np.abs(mismatch[:, -1]) < 3 * BALANCE, -1] = 0
            jacobian[:, -1, -1] -= BALANCE * V_hat.sum(axis=1) / force[:, -1] + 1e-30
        by_jitter = np.zeros_like(x)
        by_jitter[:, of_sigma] = jitter[:, None] ** 2 / new_q
        rounding = 1e-15 * np.vecdot(np.abs(jacobian[:, :, of_z]), np.abs(x[:, None, of_z]))
        return Linearisation(
            mismatch,
            jacobian,
            by_V_hat[:, :, K] * lam[:, None] / units,
            by_jitter,
            np.abs(mismatch).max(axis=1),
            (np.abs(mismatch) - rounding).max(axis=1),
            np.column_stack([q[:, K], origin, V_hat.sum(axis=1) / alpha]),
        )

    def _channel(self, V: Array, sigma: Array, centre: Array) -> Array:
        """V̂, q̂ and m̂ over α, each followed by its derivatives in log V, log σ and m + b."""
        y, V, sigma = self.y, V[:, self.cluster], sigma[:, self.cluster]
        mean = self.over_rows.averages(y * centre[:, self.cluster], V, sigma, y * self.shift)
        table = [
            [mean.g, V * mean.gf_xi / sigma, mean.g_xi2, y * mean.g_xi / sigma],
            [mean.f2, -2 * V * mean.gf2, -2 * sigma * mean.gf_xi, -2 * y * mean.gf],
            [y * mean.f, -y * V * mean.gf, -y * sigma * mean.g_xi, -mean.g],
        ]
        return np.array(table) @ self.by_cluster


def _signal(traces: Traces, m: Array) -> Signal:
    """Minimise uᵀG⁻¹u at given overlaps, as a least-norm problem in w = R⁻¹u."""
    basis, triangle = np.linalg.qr(traces.vectors[:, :, :-1])
    inverse = np.linalg.inv(triangle)
    coefficients = np.vecdot(inverse.mT, m[:, None])
    w = np.vecdot(basis, coefficients[:, None])
    images = traces.apply(w)
    along = images @ basis
    across = images - along @ basis.mT
    return Signal(
        q=np.vecdot(images, w[:, None]),
        nu=np.vecdot(inverse, coefficients[:, None]),
        q_by_V_hat=-2 * across @ across.mT,
        nu_by_V_hat=inverse @ along.mT,
        nu_by_m=inverse @ inverse.mT,
        origin=np.vecdot(traces.vectors[:, :, -1], w),
    )
