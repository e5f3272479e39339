"""What is asked of a fit, and what comes back."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array, Bias


@dataclass(frozen=True)
class Request:
    """One fit of a draw. λ = 0 means the limit λ → 0⁺."""

    loss: str
    lam: float
    bias: Bias = None
    l1: float = 0.0

    @property
    def learns_bias(self) -> bool:
        return self.bias == "learned"

    @property
    def fixed_bias(self) -> float:
        return 0.0 if self.bias is None or self.bias == "learned" else self.bias


@dataclass(frozen=True, eq=False)
class Fit:
    """The classifier sign(θ·x/√p + bias), with the proof that it is the minimiser."""

    theta: Array = field(repr=False)
    bias: Any  # a float; with K classes, θ is p×K and the bias has K entries
    train_loss: float
    train_error: float
    # The certificate: the duality gap a sample, and the relative residual of optimality.
    gap: float
    residual: float
    converged: bool
    # Why the fit did not converge, or what is special about it.
    note: str = ""
    # The infimum is not attained: train_loss is its limit, and the norm of θ means nothing.
    diverges: bool = False
    # Wall time. Work that a draw's fits share is charged to the first that needs it.
    seconds: float = 0.0

    def decision_function(self, X: ArrayLike) -> Array:
        """θ·x/√p + b, for each row of X, or for one sample."""
        samples, p = as_numbers(X, "X"), len(self.theta)
        if samples.ndim not in (1, 2) or samples.shape[-1] != p:
            raise InputError(f"must have {p} columns, but has shape {samples.shape}", "X")
        if not np.isfinite(samples).all():
            raise InputError("must be finite", "X")
        return samples @ self.theta / np.sqrt(p) + self.bias

    def predict(self, X: ArrayLike) -> NDArray[np.int64]:
        """+1 where the score is above 0, else −1. With K classes, the place of the largest."""
        scores = self.decision_function(X)
        return np.where(scores > 0, 1, -1) if self.theta.ndim == 1 else scores.argmax(axis=-1)


def as_numbers(values: ArrayLike, field: str) -> Array:
    if hasattr(values, "toarray"):  # a sparse matrix
        values = values.toarray()
    if np.ma.is_masked(values):
        raise InputError("has masked entries; fill or drop them", field)
    try:
        if np.iscomplexobj(array := np.asarray(values)):
            raise TypeError("it is complex")
        return np.asarray(array, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"must be an array of real numbers ({str(error)[:80]})", field) from None
