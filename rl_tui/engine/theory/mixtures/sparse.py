"""A mixture of diagonal Gaussians under an L1 penalty. The hats are those of `equations.py`.

The unknowns are x = (log V_c, log σ_c, m_c), and then the bias if it is learned.

See docs/theory.md: An L1 penalty.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rl_tui.engine.core.types import Array, Bias
from rl_tui.engine.losses import Loss
from rl_tui.engine.theory.margins import MarginLaw
from rl_tui.engine.theory.mixtures.continuation import solve_system
from rl_tui.engine.theory.mixtures.curve import COARSE_JITTER, checked_request
from rl_tui.engine.theory.mixtures.equations import BALANCE, Equations, Linearisation
from rl_tui.engine.theory.mixtures.mixture import Mixture
from rl_tui.engine.theory.mixtures.observables import ALL_ZERO, COLLAPSED, metrics
from rl_tui.engine.theory.numerics.weights import distinct, soft_moments
from rl_tui.engine.theory.prediction import Prediction

LEAST_V, VANISHING_LAM, NO_WEIGHTS = 1e-30, 1e-12, 1e-9


def solve_sparse(
    model: Mixture, loss: str, lam: float, l1: float, alphas: Sequence[float], bias: Bias = None
) -> list[Prediction]:
    """λ₁ is above 0, and the covariances are K×p diagonals."""
    (chosen, alpha), scale = checked_request(loss, lam, alphas), model.geometry.scale
    if bias == "learned" and (np.all(model.plus == 0) or np.all(model.plus == 1)):
        return [Prediction.failed("all labels are the same, so a bias alone fits them")] * len(
            alpha
        )
    equations = SparseEquations(model, chosen, bias, l1 / np.sqrt(scale))
    scaled = max(lam / scale, VANISHING_LAM * min(1.0, equations.l1))
    with np.errstate(all="ignore"):
        found = solve_system(equations, equations.linearise_sparse, alpha, scaled, COARSE_JITTER)
        Q, size, nonzero = found.extras.T
        table = metrics(equations, replace(found, extras=np.column_stack([Q, 0 * Q, 0 * Q])), False)
    table |= {"L1": size / np.sqrt(scale), "nonzero": nonzero}
    if bias != "learned":
        del table["fitted_bias"]
    curve = []
    for i, residual in enumerate(found.residual):
        values, note = {name: float(column[i]) for name, column in table.items()}, ""
        if values["nonzero"] < NO_WEIGHTS:
            values |= dict.fromkeys(values.keys() & {"V", "q", "Q", "M", "L1", "nonzero"}, 0.0)
            note = COLLAPSED
            if bias in (None, 0):
                values, note = values | {"train_error": 1.0, "test_error": 1.0}, ALL_ZERO
        failed = Prediction.failed("the fixed point was not found")
        with np.errstate(all="ignore"):
            law = MarginLaw.of_mixture(equations, found.x[i])
        solved = Prediction(values, float(residual), True, margins=law)
        curve.append(solved.noted(note) if found.converged[i] else failed)
    return curve


class SparseEquations(Equations):
    def __init__(self, model: Mixture, loss: Loss, bias: Bias, l1: float) -> None:
        super().__init__(model, loss, bias)
        K, geometry, self.l1 = self.K, self.geometry, l1
        columns, counts = distinct(geometry.diagonals, np.sqrt(geometry.dim) * geometry.means)
        self.sigma, self.mu, self.shares = columns[:K], columns[K:], counts / geometry.dim
        if not self.rank and not (self.learned or self.shift):  # the means drop out
            self.mu = self.mu[:0]
        self.rank = len(self.mu)
        self.loadings = np.hstack([np.eye(K)[:, : self.rank], np.ones((K, int(self.learned)))])
        self.vectors = geometry.means[: self.rank].T
        self.size = 2 * K + self.loadings.shape[1]
        self.of_m = slice(2 * K, 2 * K + self.rank)

    def start(self, alpha: Array, lam: Array, jitter: Array) -> Array:
        """One plain step from the solution without λ₁."""
        x = super().start(alpha, lam, jitter)
        mismatch = self.linearise_sparse(x, alpha, lam, jitter).mismatch
        x[:, : 2 * self.K + self.rank] += mismatch[:, : 2 * self.K + self.rank]
        return x

    def move(self, x: Array, step: Array) -> Array:
        return x + step

    def linearise_sparse(self, x: Array, alpha: Array, lam: Array, jitter: Array) -> Linearisation:
        """The columns of `extras` are Q, ⟨|θ|⟩ and the share of weights that are not 0."""
        K, rank, sigma, mu = self.K, self.rank, self.sigma, self.mu
        log_V, log_sigma, centre = self.split(x)
        hats = alpha[:, None] * self._channel(np.exp(log_V), np.exp(log_sigma), centre)
        V_hat, q_hat, m_hat = hats[:, 0]
        G = 1 / (lam[:, None] + V_hat @ sigma)
        soft = soft_moments(m_hat[:, :rank] @ mu, q_hat @ sigma, self.l1)
        mean, square = G * soft.mean, G * G * (soft.variance + soft.mean**2)
        # V, q and m are sums over the weights of P/A, Eθ² and Eθ. Each is followed by its
        # derivatives in A, B and h.
        sums = [
            (sigma, G * soft.P, -G * G * soft.P, G * soft.P_by_B, G * soft.P_by_h),
            (sigma, square, -2 * G * square, G * G * soft.P, 2 * G * mean),
            (mu, mean, -G * mean, G * soft.P_by_h / 2, G * soft.P),
        ]
        new = np.hstack([(self.shares * each[1]) @ each[0].T for each in sums])
        by_lam = np.hstack([(self.shares * each[2]) @ each[0].T for each in sums])
        jacobian = np.zeros((len(x), self.size, self.size))
        for hat, slopes in enumerate(hats[:, 1:, :, None]):
            source = sigma if hat < 2 else np.vstack([mu, 0 * sigma[rank:]])
            by_hat = np.hstack(
                [each[0] @ ((self.shares * each[2 + hat])[:, :, None] * source.T) for each in sums]
            )
            by_V, by_sigma, by_centre = by_hat * slopes
            jacobian[:, : 2 * K + rank] += np.dstack([by_V, by_sigma, by_centre @ self.loadings])

        new[:, self.of_V] += LEAST_V
        new[:, self.of_sigma] += jitter[:, None] ** 2
        mismatch, units, by_jitter = np.zeros_like(x), np.ones_like(x), np.zeros_like(x)
        units[:, self.of_V], units[:, self.of_sigma] = new[:, self.of_V], 2 * new[:, self.of_sigma]
        mismatch[:, : 2 * K] = np.log(new[:, : 2 * K]) * np.repeat([1, 0.5], K) - x[:, : 2 * K]
        mismatch[:, self.of_m] = new[:, 2 * K :] - x[:, self.of_m]
        by_jitter[:, self.of_sigma] = jitter[:, None] ** 2 / new[:, self.of_sigma]
        jacobian /= units[:, :, None]
        jacobian[:, range(2 * K + rank), range(2 * K + rank)] -= 1
        if self.learned:
            by_V, by_sigma, by_centre = hats[2, 1:] / alpha[:, None]
            jacobian[:, -1] = np.hstack([by_V, by_sigma, by_centre @ self.loadings])
            jacobian[:, -1, -1] -= BALANCE  # a hinge's bias can be free
            total = m_hat.sum(axis=1) / alpha
            mismatch[:, -1] = np.where(np.abs(total) < 3 * BALANCE, 0, total)
        by_lam = np.pad(by_lam, ((0, 0), (0, int(self.learned)))) * lam[:, None] / units
        residual = np.abs(mismatch).max(axis=1)
        extras = (np.array([square, G * soft.size, soft.P]) @ self.shares).T
        return Linearisation(
            mismatch, jacobian, by_lam, by_jitter, residual, residual / 100, extras
        )
