"""The app as someone meets it for the first time, on a small terminal, with a file of their own."""

import os
import random
import shutil
from pathlib import Path

import pytest
from PIL import Image

import rl_tui
from rl_tui.tui.toolkit.advice import for_the_form
from tests.tui.driver import opened

INPUTS = Path(__file__).parents[1] / "inputs"


async def test_the_first_screen_explains_itself_and_hides_nothing_in_silence():
    async with opened(size=(80, 24)) as app:
        await app.sees(
            r"How does the training loss vary with α \(n/p, the samples",
            "Lines: theory. Points: fits",
            "threshold: exact fits",
            "square,logisti…",
            "w export",
            "a add another",
        )
        fields = app.explore.form.fields
        assert not any(fields[name].display for name in ("cluster", "shard", "out", "panel"))
        await app.fill("seed", "3")
        await app.sees("The base seed")
        await app.go_to("seeds")
        app.explore.form._fold.action_flip()
        await app.until(lambda: not fields["cluster"].display)
        assert fields["seed"].display  # it changes the results


async def test_a_file_of_ones_own_is_shown_as_read_and_described_as_run(tmp_path, monkeypatch):
    shutil.copy(INPUTS / "r_rownames.csv", tmp_path)
    monkeypatch.chdir(tmp_path)  # so that paths are short: each letter typed draws a frame
    async with opened() as app:
        await app.go_to("data")
        await app.press("enter")
        await app.choose("a file…")
        await app.sees("─ Data ─")
        await app.press(*"r_row", "tab")
        await app.sees("r_rownames.csv", "rows +60", r"north \(30\), south \(30\)")
        assert "sum" not in app.text
        await app.press("enter")
        await app.sees("features +▾ none", "r_rownames.csv, random labels", without="Quickstart")
        await app.fill("labels", "class")
        await app.go_to("classes")
        await app.press("enter")
        await app.sees(r"Classes labelled \+1", "north", "south")
        await app.press("space", "enter")
        await app.sees("classes north vs south")
        await app.press("escape", "s")
        await app.answer("Save", "saved.toml")
        await app.is_told("Saved")
        assert "title" not in (tmp_path / "saved.toml").read_text()
        await app.press("w")
        await app.sees("─ Export ─")
        await app.type("a.png")
        await app.press("down", *"wide", "enter")
        await app.sees("✗ width: must be")
        await app.type("5")
        await app.press("enter")
        await app.is_told("Wrote")
        with Image.open(tmp_path / "a.png") as image:
            assert image.width == 1500


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ('data = "digits"\nalpha = 100', "nothing to simulate"),
        ('data = "digits"\nclasses = "3/11"', "unknown class"),
        ('data = "digits"\nfeatures = "scattering"\nclasses = "3/11"', "unknown class"),
        (f'data = "{INPUTS}/pair_X.npy"\nlabels = "class"', "has no labels"),
        ('out = "session.toml"', "is a file"),
    ],
)
async def test_a_run_that_is_bound_to_fail_is_neither_offered_nor_started(
    keys, why, config_file, store
):
    async with opened(config_file(keys)) as app:
        await app.sees("to mend", without="▶ Run")
        await app.press("r")
        await app.is_told(why)
    assert not store.all()


async def test_history_says_what_differs(store):
    for lam in (0.5, 7):
        rl_tui.run(dim=10, alpha=2, seeds=1, lam=lam, workers=1)
    async with opened(size=(80, 24)) as app:
        await app.press("3")
        await app.sees("λ 7 · Gaussian, random labels", "λ 0.5 · Gaussian", without="seeds|dim")


def test_advice_names_fields():
    assert for_the_form("try --theory resolved") == "set “theory” to resolved"
    assert for_the_form("give --dim a list") == "give “dimension p” a list"
    assert for_the_form("in a--dim.csv, as --quick does") == "in a--dim.csv, as --quick does"


async def test_keys_are_remapped_wherever_they_are_named():
    Path(os.environ["RL_TUI_SETTINGS"]).write_text(
        '[keys]\ntable = "r"\nrun = ["t", "f5"]\nresume = "j"'
    )
    async with opened() as app:
        await app.sees("t run", "r table", "t simulates")
        await app.press("r")
        await app.sees("r plot")
        assert not app.app.workspace.runs


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ('[keys]\nrun = "t"', "run and table have the same key"),
        ('[keys]\nrunn = "j"', "Did you mean 'run'"),
        ('[keys]\nrun = "control r"', "is no key"),
        ("[keys", "not valid TOML"),
    ],
)
async def test_bad_settings_are_named_and_the_usual_keys_stay(text, why):
    Path(os.environ["RL_TUI_SETTINGS"]).write_text(text)
    async with opened() as app:
        await app.is_told(why)
        await app.sees("r run")


@pytest.mark.parametrize("seed", range(2))
async def test_a_random_walk_of_keys_and_sizes(seed, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rl_tui.run(dim=10, alpha="1,2", seeds=2, workers=1)
    rng = random.Random(seed)
    moves = ["up", "down", "left", "right", "pagedown", "pageup", "home", "end", "tab", "space"]
    keys = [*moves, *moves, "enter", *["escape"] * 4, *"123eaokuzmvxythi[]w?+-l0,"]
    async with opened(size=(80, 7)) as app:
        await app.press("3", "pagedown", "pageup", "1", "o", "pagedown", "escape")
        for _ in range(12):
            await app.pilot.resize_terminal(
                rng.choice([1, 20, 80, 140]), rng.choice([1, 7, 24, 40])
            )
            await app.press(*rng.choices(keys, k=8))
        assert app.app.is_running
        assert not [notice for notice in app.notices if "unexpected" in notice]
