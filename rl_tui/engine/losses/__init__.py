"""The losses, as functions of the margin h = y (θ·x/√p + b)."""

from rl_tui.engine.losses.averages import Averages
from rl_tui.engine.losses.base import Loss
from rl_tui.engine.losses.hinge import Hinge
from rl_tui.engine.losses.logistic import Logistic
from rl_tui.engine.losses.square import Square

LOSSES: dict[str, Loss] = {loss.name: loss for loss in (Square(), Logistic(), Hinge())}

__all__ = ["LOSSES", "Averages", "Loss"]
