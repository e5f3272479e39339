"""What a solver declares."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from rl_tui.engine.core.options import Part
from rl_tui.engine.core.types import Output
from rl_tui.engine.fits.draw import Draw
from rl_tui.engine.fits.result import Fit, Request
from rl_tui.engine.losses import Loss


class Solver(Part, ABC):
    """Subclass it in a file of its own, and add an instance to `SOLVERS`."""

    slowness = 1.0  # its time, as a multiple of our own solvers'
    # Whether a fit that fails its certificate is still averaged, and marked as uncertified.
    counts_uncertified = False
    # What it can do. `check_solver` refuses the rest before any work.
    outputs: tuple[Output, ...] = (Output.SIGN,)
    takes_l1 = False
    takes_weights = False

    @abstractmethod
    def why_not(self, loss: Loss) -> str | None:
        """Why it cannot fit this loss, if it cannot."""

    @abstractmethod
    def fitter(self, draw: Draw) -> Callable[[Request], Fit]:
        """What fits each request to this draw. The fits may share work, but not results."""
