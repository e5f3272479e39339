"""The law of a margin: ω on a test sample, and prox(ω) on a training sample.

See docs/theory.md: Gaussian mixtures.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import scipy

from rl_tui.engine.core.types import Array

if TYPE_CHECKING:
    from rl_tui.engine.losses import Loss
    from rl_tui.engine.theory.mixtures.equations import Equations
    from rl_tui.engine.theory.teachers.model import Teacher

BLOCK = 500_000  # the most terms that are held at once
# For rows √τ z, the values of τ and their weights.
Nodes = tuple[Array, Array]


@dataclass(frozen=True, eq=False)
class MarginLaw:
    """Branches, each a cluster or a pool's row with one of its labels. There ω = centre + σξ.

    ξ is standard normal, but for a teacher's labels: its density is then
    2φ(ξ) (ε + (1 − 2ε) Φ(skew ξ)), where a share ε of the labels is flipped.
    """

    weight: Array
    centre: Array
    sigma: Array
    V: Array
    skew: Array | None = None
    flips: float = 0.0

    @classmethod
    def of_mixture(cls, equations: "Equations", x: Array) -> "MarginLaw":
        """At the fixed point x."""
        log_V, log_sigma, centre = (each[equations.cluster] for each in equations.split(x))
        margin = equations.y * (centre + equations.shift)
        tau, weight = _as_columns(equations.scales.nodes)
        V, sigma = tau * np.exp(log_V), np.sqrt(tau) * np.exp(log_sigma)
        weight, margin, sigma, V = _flat(weight * equations.weight, margin, sigma, V)
        return cls(weight, margin, sigma, V)

    @classmethod
    def of_teacher(
        cls, teacher: "Teacher", x: Array, scales: Nodes, bias: float
    ) -> "MarginLaw | None":
        """At the fixed point x = (log V, log √q⊥, log m). Real labels have no margins."""
        if teacher.flips is None:
            return None
        (V, root, m), signal, (tau, weight) = np.exp(x), teacher.signal, _as_columns(scales)
        noise, sigma = teacher.noise / tau, np.sqrt(tau * (root**2 + m**2 / signal))
        skew = m / np.sqrt((signal + noise) * root**2 + m**2 * noise / signal)
        centres = np.unique([-bias, bias])
        weight, centre, sigma, V, skew = _flat(weight / len(centres), centres, sigma, tau * V, skew)
        return cls(weight, centre, sigma, V, skew, teacher.flips)

    @classmethod
    def of_rows(cls, plus: Array, score: Array, sigma: Array, V: Array) -> "MarginLaw":
        """Of a pool, whose rows have the label +1 with the chances `plus`."""
        chances = np.array([plus, 1 - plus])
        label, row = np.nonzero(chances)
        return cls(
            chances[label, row] / len(plus), (1 - 2 * label) * score[row], sigma[row], V[row]
        )

    def test_cdf(self, h: Array) -> Array:
        """The chance that a test margin is at most h."""
        return self._below(h, np.zeros_like(h))

    def training_cdf(self, loss: "Loss", h: Array) -> Array:
        """prox rises with ω, and is h at ω = h + Vℓ′(h). No h may lie on a jump of ℓ′."""
        return self._below(h, loss.slope(h))

    def _below(self, h: Array, slope: Array) -> Array:
        found = np.empty(len(h))
        for part in np.array_split(np.arange(len(h)), 1 + len(h) * len(self.V) // BLOCK):
            omega = h[part, None] + slope[part, None] * self.V
            xi = np.clip((omega - self.centre) / np.maximum(self.sigma, 1e-150), -40, 40)
            below = scipy.special.ndtr(xi)
            if self.skew is not None:
                below -= 2 * (1 - 2 * self.flips) * scipy.special.owens_t(xi, self.skew)
            found[part] = below @ self.weight
        return found


def _as_columns(scales: Nodes) -> list[Array]:
    return [each[:, None] for each in scales]


def _flat(*tables: Array) -> list[Array]:
    return [each.ravel() for each in np.broadcast_arrays(*tables)]
