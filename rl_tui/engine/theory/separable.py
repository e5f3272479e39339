"""The limit λ → 0⁺ of a loss that keeps falling, where the data are separable.

See docs/theory.md: λ = 0.
"""

from dataclasses import replace

from rl_tui.engine.core.reasons import Reason
from rl_tui.engine.losses import Loss
from rl_tui.engine.theory.prediction import Prediction


def separable_limit(loss: Loss, hinge: Prediction) -> Prediction | None:
    """From the hinge's prediction at λ = 0. None where the loss has a limit of its own.

    θ grows only as log(1/λ), towards the hinge's direction. Down a slow tail the limit depends on
    the loss, and no λ that we can solve at is near it.
    """
    exact = Reason.EXACT_FIT in hinge.notes
    if not loss.exponential_tail and (exact or Reason.PARTIAL_FIT in hinge.notes):
        fate = "diverges" if exact else "may diverge"
        return Prediction.failed(f"θ {fate} here, and {loss.why_no_limit}")
    if not exact:
        return None
    errors = hinge.only("train_error", "test_error", "nonzero")
    return replace(errors, values={"train_loss": loss.infimum, **errors.values})
