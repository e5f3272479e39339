"""The form follows the engine's declarations, with no edit to the app."""

from typing import Annotated

from pydantic import BeforeValidator

from rl_tui.engine.core import values
from rl_tui.engine.core.options import Choices, Text, option
from rl_tui.engine.experiments import EXPERIMENTS
from rl_tui.engine.experiments.rademacher import Rademacher, RademacherOptions
from tests.tui.driver import opened

FRUIT = ("fig", "plum", "pear")


class OrchardOptions(RademacherOptions):
    fruit: Annotated[
        tuple[str, ...], BeforeValidator(values.names("fruit", FRUIT)), Choices(FRUIT, many=True)
    ] = option("fig", "What grows here.")
    netted: bool = option(False, "Keep the birds off.")
    plot_name: Text = option("", "Any text.")


class Orchard(Rademacher):
    name = "orchard"
    about = "An experiment that the app has never heard of."
    Options = OrchardOptions


async def test_a_new_experiment_and_its_options_get_a_form(config_file, monkeypatch):
    monkeypatch.setitem(EXPERIMENTS, "orchard", Orchard())
    async with opened(config_file("alpha = 2\n"), size=(140, 50)) as app:
        await app.go_to("experiment")
        await app.press("enter")
        await app.sees("orchard +An experiment that the app has never")
        await app.choose("orchard")
        await app.go_to("fruit")
        await app.sees("fruit +▾ fig", "netted +▾ false", "What grows here")
        await app.press("enter")
        await app.sees(r"\[x\] fig")
        await app.press("end", "space", "enter")
        await app.sees("fruit +▾ fig,pear")
        await app.fill("netted", "true")
        await app.fill("plot_name", "7")
        await app.settled()
        assert app.explore.shown.checked.table == {
            "experiment": "orchard",
            "fruit": ["fig", "pear"],
            "netted": True,
            "plot_name": "7",
        }
        await app.press("?")
        await app.sees(r"plot name +7\?")
