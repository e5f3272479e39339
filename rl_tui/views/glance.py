"""A probe's first answer in words."""

from rich.text import Text

from rl_tui.engine.core import quantities
from rl_tui.engine.core.results import Result, Results
from rl_tui.engine.forecast.result import REFUSAL, Forecast, Refusal
from rl_tui.views.phrases import digits
from rl_tui.views.spelling import printable


def open_glances(results: Results) -> list[Result]:
    """Those whose point has no result of its own yet."""
    return [x for x in results.of("glance") if x["values"] and not results.at("theory", x["at"])]


def glance_lines(glance: Result, named: bool = False) -> list[Text]:
    if not (values := glance["values"]):
        return []
    details, at = glance["details"], glance["at"]
    copies = ", copies and all" if details["has_copies"] else ""
    said = {
        f"first answer for {at['source']}" if named else "first answer": (
            f"{quantities.label(details['metric'])} {digits(values[details['metric']])} at"
            f" n = {at['n']:,}{copies}, with λ = {values['best_lam']:.3g}; the constant baseline is"
            f" {digits(values['baseline'])}"
        )
    }
    if found := Forecast.stored(details):
        between = f"{digits(found.low[-1], 2)} to {digits(found.high[-1], 2)}"
        said["first forecast"] = f"{digits(found.value[-1], 2)} ({between}) for n = {found.n[-1]:,}"
    else:
        said["first forecast"] = f"none, since {Refusal(details[REFUSAL]).sentence}"
    if suspects := details.get("suspects"):
        said["first suspects"] = f"the pool's rows {', '.join(map(str, suspects))}, counted from 0"
    return [Text.assemble((f"{printable(x)}: ", "bold"), text) for x, text in said.items()]
