"""The registry of solvers: a new one is one file and one line here."""

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.fits.auto import Auto
from rl_tui.engine.fits.base import Solver
from rl_tui.engine.fits.reference import Reference
from rl_tui.engine.losses import LOSSES

SOLVERS = Registry[Solver]("solver", "solver", Solver, by_name(Auto(), Reference()))


def check_solver(solver: str, loss: str) -> None:
    """Refuse, before any work, a loss that this solver cannot fit."""
    if reason := SOLVERS.find(solver).why_not(LOSSES.find(loss)):
        raise InputError(reason, "solver")
