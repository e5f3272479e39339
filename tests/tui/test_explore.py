import re
import shlex
import tomllib

import pytest

import rl_tui
from rl_tui.engine.config.config import Config
from rl_tui.engine.config.file import load_config
from rl_tui.engine.config.presets import presets
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.experiments import EXPERIMENTS
from rl_tui.runs.storage.places import Places
from rl_tui.tui.plot.painting import Painter, Viewing
from rl_tui.tui.shell.app import LabApp
from rl_tui.tui.state import Start
from rl_tui.views.terminal.canvas import Pen
from tests.tui.driver import opened


async def test_the_theory_follows_the_form_and_errors_stand_beside_their_field(config_file):
    async with opened(config_file("lam = 3\nalpha = 4\n")) as app:
        await app.fill("lam", "-1")
        with pytest.raises(InputError) as refusal:
            Config(lam="-1")
        await app.sees(r"λ +-1.*\n│ +✗ must be", "out of date")
        assert app.explore.form.fields["lam"].problem == refusal.value.message
        await app.press("ctrl+r")
        await app.is_told(refusal.value.message)
        assert not Places.find().runs.exists()

        await app.type("0")
        await app.press("escape")
        await app.settled()
        await app.press("right")
        await app.sees("α = 4", r"theory 0\.375\b", without="✗")  # (1 − 1/α)/2

        await app.press(*"+" * 10)
        ridge = rl_tui.predict(lam=1, alpha=4).rows[0]["theory"]
        await app.sees(r"λ +1 ", f"theory {ridge:.6g}")

        await app.sees("dimension p", without="features|Δ")
        await app.fill("data", "two-clouds")
        await app.sees("Δ", r"labels +▾ class", "test error", "Bayes error")
        await app.type("digts")
        await app.sees("✗ unknown data 'digts'")


async def test_the_keys_of_the_plot_on_a_small_screen_without_colour(config_file, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    session = config_file('loss = ["square", "hinge"]\nlam = [0, 1]\nalpha = [2, 4]\n')
    async with opened(session, size=(80, 24)) as app:
        await app.sees("1/2", "square loss", "─A λ = 0 .*─B λ = 1", without="hinge loss")
        await app.press("]")
        await app.sees("2/2", "hinge loss", without="square loss")
        await app.press("z", "[")
        await app.sees("square loss.*hinge loss", without="Configure")

        await app.pilot.click("#toolbar", offset=(14, 0))
        await app.press("x", "y")
        await app.sees("m training error", "x log", "y log")
        await app.press("M", "h")
        await app.sees("Series to show")
        await app.press("down", "space", "enter")
        await app.sees("1 hidden", "λ = 0", without="λ = 1")
        await app.pilot.click("ChartView", offset=(34, 5))
        await app.sees(r"α = 3\.\d")

        await app.press("t")
        await app.sees(r"square +0 +2 +0\.25000", r"square +0 +4 +0\.37500")
        await app.press("v")
        await app.sees("Residuals need")

        await app.press("?")
        await app.sees("Everywhere")
        await app.press("end")
        await app.sees("standard error")
        await app.press("escape", "ctrl+p", *"dark")
        await app.sees("Light or dark theme", without="Add a data source")
        await app.press("enter")
        await app.until(lambda: app.app.theme == "light")

        await app.pilot.resize_terminal(20, 6)
        await app.settled()
        await app.pilot.resize_terminal(160, 40)
        await app.sees(r"┏━ Plot ━{150}")


async def test_a_session_is_edited_saved_with_its_comments_and_restored(config_file):
    path = config_file("# my notes\nlam = 0.5  # tuned by hand\nalpha = [1, 3]\n", "a [b] c.toml")
    async with opened(path) as app:
        await app.press("a")
        await app.choose("mixture")
        await app.sees("2 mixture")
        await app.fill("lam", "2")
        await app.press("escape")
        await app.sees("Gaussian, λ = 0.5", "mixture, λ = 2", r"a \[b\] c.toml \(edited\)")

        await app.press("s")
        await app.sees("─ Save ─")
        await app.press("enter")
        await app.sees("Overwrite it")
        await app.press("n")
        await app.sees("─ Plot", without="Overwrite")
        assert "mixture" not in path.read_text()
        await app.press("s")
        await app.sees("─ Save ─")
        await app.press("enter")
        await app.sees("Overwrite it")
        await app.press("y")
        await app.is_told("Saved")
        await app.sees("c.toml", without="edited")
        assert "# my notes" in path.read_text() and "# tuned by hand" in path.read_text()
        saved = load_config(path)
        assert [(s.data, s.lam) for s in saved.sources] == [("gaussian", (0.5,)), ("mixture", (2,))]

        await app.press("d", "-", "c")
        await app.sees("The same run from a shell")
        words = shlex.split(app.app.clipboard)
        assert words[:2] == ["rl-tui", "run"]
        flags = dict(zip(words[2::2], words[3::2], strict=True))
        assert flags == {"--lam": "0.2", "--alpha": "1,3"}
        await app.press("escape")
        await app.settled()

    last = tomllib.loads((Places.find().state / "session.toml").read_text())
    assert last["lam"] == 0.2
    async with opened() as app:
        await app.sees(r"λ +0\.2", r"a \[b\] c.toml \(edited\)")
        await app.press("o")
        await app.choose("a file…")
        await app.answer("Open", "[/no]")
        await app.is_told("there is no file '[/no]'")


async def test_every_preset_and_every_experiment_gets_a_form(config_file):
    (state := Places.find().state).mkdir()
    (state / "session.toml").write_text("lam = [")
    async with opened() as app:
        await app.is_told("could not be restored")
        await app.sees("quickstart")
        assert {preset.name for preset in app.explore.app_state.presets} == set(presets())

        await app.press("o")
        await app.choose("fig4")
        await app.sees("Press p to download and prepare tiny-imagenet")
        assert not any(Places.find().data.glob("**/*"))
        await app.press("u")
        await app.sees(r"data +▾ digits")

        await app.go_to("seed")  # which unfolds the rest
        for name, experiment in list(EXPERIMENTS.items())[1:]:
            await app.go_to("experiment")
            await app.press("enter")
            await app.choose(name)
            await app.until(lambda name=name: app.explore.app_state.draft.experiment == name)
            await app.settled()
            source = app.explore.shown.checked.config.sources[0]
            for key in experiment.Options.model_fields:
                assert app.explore.form.fields[key].display == experiment.applies(key, source)
            assert app.explore.plot.painting.sheet.chart.panels, name
        await app.press("enter")
        await app.choose("curve")
        await app.sees(r"data +▾ digits", r"λ +0\.1,1")


def test_the_cursor_reads_only_along_the_axis_that_it_names():
    sources = [{"alpha": [1, 2], "lam": 7}, {"alpha": 3, "lam": [1, 2]}]
    painter, summary = Painter(Pen()), rl_tui.predict(source=sources)
    both, _, second = (painter.paint(summary, Viewing(page=k, cursor=2), 120, 30) for k in range(3))
    assert (both.axis, second.axis) == ("α", "λ")
    assert len(both.readings) == len(second.readings) == 1


async def test_a_config_that_cannot_be_read_is_the_result_of_the_app():
    app = LabApp(Start("quikstart"))
    result = await app.run_async(headless=True)
    assert isinstance(result, InputError) and re.search("Did you mean 'quickstart'", str(result))
