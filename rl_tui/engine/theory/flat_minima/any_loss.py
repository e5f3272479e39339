"""The ridge minimiser of any convex loss on two clouds, as the reference of a local entropy.

See docs/theory.md: Flat minima.
"""

from dataclasses import dataclass

import numpy as np

from rl_tui.engine.core.reasons import Note, Reason
from rl_tui.engine.core.types import Array, Bias
from rl_tui.engine.losses import LOSSES, Loss
from rl_tui.engine.losses.averages import density
from rl_tui.engine.theory.flat_minima.fixed_norm import Clouds
from rl_tui.engine.theory.mixtures.curve import solve_curve
from rl_tui.engine.theory.mixtures.mixture import Mixture

CLASSES = np.array([1.0, -1.0])
# In an exact fit V diverges, while a sample's pull Vf on its own margin has a limit.
DIVERGED_V = 1e20


@dataclass(frozen=True)
class Samples:
    """Kinds of training sample, and what the reference makes of each."""

    shares: Array
    y: Array
    xi: Array  # its margin would be ω = yb + M + √(ΔQ) ξ, were it left out
    pull: Array  # Vf = prox(ω) − ω


@dataclass(frozen=True)
class LossMinimiser:
    clouds: Clouds
    loss: Loss
    M: float
    Q: float
    b: float
    V: float
    train_error: float
    test_error: float
    notes: tuple[Note, ...]

    @property
    def sigma(self) -> float:
        return float(np.sqrt(self.clouds.delta * self.Q))

    @property
    def bias_variance(self) -> float:
        """n times the variance of a learned bias between samples, E[f²]/E[g]², where θ is small."""
        mean = self.loss.averages(self._centres, np.full(2, self.V), np.full(2, self.sigma))
        with np.errstate(divide="ignore", over="ignore"):
            return float(self._shares @ mean.f2 / (self._shares @ mean.g) ** 2)

    def samples_at(self, xi: Array) -> Samples:
        """A row for each class, with no weights."""
        omega = self._centres[:, None] + self.sigma * xi
        return Samples(np.ones(1), CLASSES[:, None], xi, self.loss.prox(omega, self.V) - omega)

    def samples_between(self, marks: Array) -> Samples:
        """A rule over ξ for each class, on panels that end at its `marks` and where f bends."""
        classes = 1 if self.b == 0 else 2  # without a bias the two are alike
        centres = self._centres[:classes, None]
        omega, V = centres + self.sigma * marks[:classes], np.full((classes, 1), self.V)
        panels = self.loss.panels(omega, V)
        xi = (panels.omega - centres) / self.sigma
        weights = panels.widths * density(xi)
        weights /= weights.sum(axis=1, keepdims=True)
        weights *= self._shares[:, None] if classes == 2 else 1.0
        used = weights > 0
        y = CLASSES[np.nonzero(used)[0]]
        return Samples(weights[used], y, xi[used], self.V * panels.f[used])

    @property
    def _centres(self) -> Array:
        return self.M + CLASSES * self.b

    @property
    def _shares(self) -> Array:
        return np.array([self.clouds.rho, 1 - self.clouds.rho])


def minimiser_of(loss: str, clouds: Clouds, lam: float, bias: Bias) -> LossMinimiser | str:
    """The minimiser, or why there is none with a shell around it."""
    shares, variances = np.array([clouds.rho, 1 - clouds.rho]), np.full((2, 1), clouds.delta)
    model = Mixture(shares, variances, CLASSES[:, None], (1 + CLASSES) / 2)
    [found] = solve_curve(model, loss, lam, [clouds.alpha], bias)
    values, chosen = found.values, LOSSES[loss]
    if not found.converged:
        return found.note
    if not {"M", "Q"} <= values.keys():
        like_hinge = chosen.exponential_tail and Reason.EXACT_FIT in found.notes
        return "its norm diverges at λ = 0" + (
            ", along the hinge's direction" if like_hinge else ""
        )
    if values["Q"] == 0:
        return "θ = 0, which has no shell"
    b = values["fitted_bias"] if bias == "learned" else float(bias or 0)
    notes = tuple(note for note in found.notes if note != Reason.EXACT_FIT)
    order = values["M"], values["Q"], b, values.get("V", DIVERGED_V)
    return LossMinimiser(clouds, chosen, *order, values["train_error"], values["test_error"], notes)
