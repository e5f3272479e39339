"""At 80 × 24: typing is never ignored, an old plot is never exported, and no text is cut off."""

import csv

import pytest
from textual.content import Content
from textual.widgets import Static

import rl_tui
from rl_tui.tui.explore.field import Field
from rl_tui.tui.toolkit.choose import matches
from rl_tui.tui.toolkit.text import shortened
from tests.tui.driver import opened

SMALL = (80, 24)
SESSION = "dim = 10\nlam = 1\nalpha = [2, 4]\nseeds = 1\nworkers = 1\n"


def cut_off(app):
    """The widgets on show whose text needs more room than they have."""
    found = []
    for widget in app.app.screen.query(Static):
        (width, height), text = widget.size, widget.content
        if not (width and height and isinstance(text, Content)):
            continue
        lines = text.split()
        if widget.styles.text_wrap == "wrap":
            lines = [part for line in lines for part in line.wrap(width)]
        if len(lines) > height or any(line.rstrip().cell_length > width for line in lines):
            found.append(text.plain)
    return found


def test_a_name_comes_before_its_longer_namesakes_and_those_before_a_meaning():
    choices = {"logistic": "a smooth hinge", "squared-hinge": "", "hinge2": "", "hinge": ""}
    assert matches(" Hinge", choices) == ["hinge", "hinge2", "squared-hinge", "logistic"]
    assert matches("", choices) == list(choices)


@pytest.mark.parametrize("name", ["a-long-name-20261230", "データデータデータ.toml"])
def test_a_shortened_name_fits_and_keeps_its_end(name):
    for width in range(4, 19):
        short = shortened(Content(name), width)
        assert short.cell_length <= width and "…" in short.plain and short.plain[-1] == name[-1]


async def test_typing_picks_from_a_list_and_nothing_is_cut_off(config_file):
    async with opened(config_file(SESSION, "a-session-with-a-very-long-name.toml"), SMALL) as app:
        await app.press("+")
        await app.sees(r"3 History +a-sess.*….*\.toml \(edited\)")
        await app.press("o", *"figx", "enter")
        await app.sees("─ Open ─", "Nothing matches")
        await app.press("backspace", "5", "enter")
        await app.is_told("Opened fig5. u brings back")
        app.app.clear_notifications()
        await app.sees("sources +all 1 2 3 4 .*\n│ +a add", "Press p to", without="How does")
        assert not cut_off(app)
        await app.press("u")
        await app.sees(r"λ +2 ")

        await app.go_to("loss")
        await app.press("enter", *"logi", "space", *"hinge", "enter")
        await app.until(lambda: "loss" in app.explore.app_state.draft.table)
        assert app.explore.app_state.draft.table["loss"] == ["square", "logistic", "hinge"]


async def test_a_long_question_and_long_notices_can_be_read_to_their_end(config_file):
    session = 'data = "digits"\nagainst = "lam"\nlam = [0.1, 1, 10]\nalpha = [1, 99]\n'
    session += "".join(f'[[source]]\nname = "{name}"\n' for name in ("one", "two"))
    async with opened(config_file(session), SMALL) as app:
        await app.sees(r"the summed loss\)\?", "… i shows all")
        assert not cut_off(app)
        await app.press("i")
        await app.sees("Notices", r"two: 3 of 6 points[^:]*:[\s│]+the[\s│]+largest[\s│]+possible")


async def test_an_export_is_of_the_form_as_it_stands(config_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with opened(config_file(SESSION), SMALL) as app:
        await app.settled()
        await app.fill("loss", "0.5")
        await app.press("escape", "+")
        await app.explore.plot.caught_up()
        await app.sees("out of date")
        await app.press("w")
        await app.is_told("Mend the form to export")
        assert "─ Export ─" not in app.text

        await app.fill("loss", "square")
        await app.settled()
        app.explore._checks._pause = 0.5  # so that the plot is still that of λ = 2
        await app.press("escape", "+", "w")
        await app.answer("Export", "a.csv")
        await app.is_told("Wrote")
        with (tmp_path / "a.csv").open() as file:
            assert {row["lam"] for row in csv.DictReader(file)} == {"5.0"}


async def test_history_keeps_its_dates_and_says_how_to_undo_a_load(store):
    title = "A title that is much too long to fit beside the name and the date of its run"
    folder = store.root / "a-run-with-a-name-that-is-also-long"
    rl_tui.run(dim=10, alpha=2, seeds=1, workers=1, title=title, out=folder)
    async with opened(size=SMALL) as app:
        await app.press("3")
        await app.sees(r"a-run.*…\S*long +done +A title.*… +\w{3} \d\d \d\d:\d\d ")
        assert not cut_off(app)
        await app.press("l")
        await app.is_told("u brings back")


async def test_a_label_that_is_laid_out_after_its_field_is_still_drawn(config_file, monkeypatch):
    """On a busy machine, a field's parts can get their size after the field has its own."""
    held, mount = [], Field.mount

    def mount_hidden(field, *parts):
        parts[0].display = False
        held.append(parts[0])
        return mount(field, *parts)

    monkeypatch.setattr(Field, "mount", mount_hidden)
    async with opened(config_file(SESSION), SMALL) as app:
        await app.settled()
        for label in held:
            label.display = True
        await app.sees("dimension p +10 ", "loss +▾ square", "│ α +2,4")
