"""The data model of the theory: a mixture of Gaussians with labels.

See docs/theory.md: Gaussian mixtures.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array
from rl_tui.engine.theory.mixtures.geometry import Geometry, find_geometry
from rl_tui.engine.theory.numerics.scales import GAUSSIAN, Scales


@dataclass(frozen=True, eq=False)
class Mixture:
    """K clusters: cluster c has weight ρ_c, samples x ~ N(μ_c, Σ_c), and P(y = +1) = π_c.

    `covariances` holds K diagonals or K matrices. Means and covariances are those of x itself,
    before its division by √p. The weights are scaled to sum to 1.
    """

    weights: Array
    covariances: Array
    means: Array | None
    plus: Array
    scales: Scales = GAUSSIAN  # each row is multiplied by its own √τ

    def __post_init__(self) -> None:
        for name in ("weights", "covariances", "means", "plus"):
            if getattr(self, name) is not None:
                array = np.asarray(getattr(self, name), dtype=float)
                _require(np.isfinite(array).all(), f"{name} must be finite")
                object.__setattr__(self, name, array)
        shape = self.covariances.shape
        _require(
            len(shape) in (2, 3) and min(shape) > 0 and shape[1] == shape[-1],
            f"covariances must be K×p diagonals or K×p×p matrices, not of shape {shape}",
        )
        for name, expected in (("weights", shape[:1]), ("plus", shape[:1]), ("means", shape[:2])):
            array = getattr(self, name)
            if array is not None and array.shape != expected:
                _require(False, f"{name} must have shape {expected}, not {array.shape}")
        _require(
            self.weights.min() >= 0 and self.weights.max() > 0,
            "weights must be 0 or more, and not all 0",
        )
        _require(self.plus.min() >= 0 and self.plus.max() <= 1, "plus must lie between 0 and 1")
        object.__setattr__(self, "weights", self.weights / self.weights.sum())
        centred = self.means is None or not self.means.any()
        _require(
            self.scales == GAUSSIAN or (centred and self.random_labels),
            "rows can have heavy tails only with means of 0 and random labels",
        )

    @classmethod
    def gaussian(cls, spectrum: ArrayLike) -> "Mixture":
        """One zero-mean Gaussian with these eigenvalues, and random labels."""
        return cls(np.ones(1), np.asarray(spectrum, dtype=float)[None], None, np.full(1, 0.5))

    @property
    def random_labels(self) -> bool:
        return bool(np.all(self.plus[self.weights > 0] == 0.5))

    @cached_property
    def geometry(self) -> Geometry:
        """The clusters of positive weight in a convenient basis, found once for all curves."""
        present = slice(None) if self.weights.all() else self.weights > 0
        means = np.zeros(self.covariances.shape[:2]) if self.means is None else self.means
        return find_geometry(self.covariances[present], means[present])


def _require(condition: bool | np.bool_, message: str) -> None:
    if not condition:
        raise InputError(f"a Gaussian model's {message}.", "data")
