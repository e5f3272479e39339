"""The losses, as functions of the margin h = y (θ·x/√p + b)."""

from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.losses.averages import Averages
from rl_tui.engine.losses.base import Loss
from rl_tui.engine.losses.check import check_loss
from rl_tui.engine.losses.hinge import Hinge
from rl_tui.engine.losses.logistic import Logistic
from rl_tui.engine.losses.square import Square
from rl_tui.engine.losses.squared_hinge import SquaredHinge

_ALL = by_name(Square(), Logistic(), Hinge(), SquaredHinge())
LOSSES = Registry[Loss]("loss", "loss", Loss, _ALL, group="rl_tui.losses")

__all__ = ["LOSSES", "Averages", "Loss", "check_loss"]
