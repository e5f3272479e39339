"""What is asked of a fit, and what comes back."""

from dataclasses import dataclass, field
from typing import Any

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
