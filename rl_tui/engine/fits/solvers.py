"""The registry of solvers: a new one is one file and one line here."""

from collections.abc import Callable

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.registry import Registry, by_name
from rl_tui.engine.core.types import Output
from rl_tui.engine.fits.base import Solver
from rl_tui.engine.fits.draw import Draw
from rl_tui.engine.fits.outputs.fitter import OutputFitter
from rl_tui.engine.fits.outputs.signs import SignFitter
from rl_tui.engine.fits.reference import Reference
from rl_tui.engine.fits.result import Fit, Request
from rl_tui.engine.losses import LOSSES, Loss

# Any loss of the margin fits signs. The other outputs have a form of these losses only.
LOSSES_OF = {Output.CLASSES: ("square", "logistic"), Output.NUMBER: ("square",)}
_OUTPUT_WORDS = {
    Output.SIGN: "two classes",
    Output.CLASSES: "many classes",
    Output.NUMBER: "real targets",
}


class Auto(Solver):
    name = "auto"
    summary = "our certified solvers"
    outputs = tuple(Output)
    takes_l1 = True
    takes_weights = True

    def why_not(self, loss: Loss) -> str | None:
        return None

    def fitter(self, draw: Draw) -> Callable[[Request], Fit]:
        if draw.output == Output.SIGN:
            return SignFitter(draw).fit
        fitter = OutputFitter(draw)
        return fitter.classes if draw.output == Output.CLASSES else fitter.numbers


SOLVERS = Registry[Solver]("solver", "solver", Solver, by_name(Auto(), Reference()))


def check_solver(
    solver: str,
    loss: str,
    *,
    output: Output | str = Output.SIGN,
    l1: bool = False,
    weighted: bool = False,
) -> None:
    """Refuse, before any work, what this solver cannot fit."""
    chosen, output = SOLVERS.find(solver), Output(output)
    if reason := chosen.why_not(LOSSES.find(loss)):
        raise InputError(reason, "solver")
    if l1 and not chosen.takes_l1:
        raise InputError(f"the {solver} solver has no L1 penalty; use auto", "solver")
    if output not in chosen.outputs:
        fitted = " and ".join(_OUTPUT_WORDS[each] for each in chosen.outputs)
        raise InputError(f"the {solver} solver fits only {fitted}; use auto", "solver")
    if weighted and not chosen.takes_weights:
        raise InputError(f"the {solver} solver takes no weights; use auto", "solver")
    if output in LOSSES_OF and loss not in LOSSES_OF[output]:
        takes = " or ".join(LOSSES_OF[output])
        raise InputError(f"{_OUTPUT_WORDS[output]} take the {takes} loss, not {loss}", "loss")
    if l1 and output == Output.CLASSES:
        raise InputError("many classes take no L1 penalty", "l1")
