import csv
from dataclasses import replace
from pathlib import Path

import numpy as np

import rl_tui
from rl_tui.engine.core.results import Results
from rl_tui.runs.probing import assemble_probe
from rl_tui.runs.runner import Listener
from rl_tui.runs.storage.reading import read_runs
from tests.support.inline import run_inline
from tests.tui.driver import opened

ENDLESS = 'title = "long"\ndim = 100\nlam = 1\nalpha = [2, 3]\nseeds = 90000\nworkers = 1\n'


async def test_runs_queue_outlive_the_app_and_are_cancelled_and_resumed(config_file, store):
    async with opened(config_file(ENDLESS)) as app:
        await app.sees("Run 180,000 fits")
        await app.press("r")
        await app.sees("1 running|1 queued", "Plot · long")
        await app.press("r")
        await app.is_told("already running")
        await app.fill("seeds", "6")
        await app.press("ctrl+r", "escape")
        await app.sees("1 running +1 queued")
        await app.settled()

    async with opened() as app:
        await app.sees("1 running +1 queued", "Plot · long")
        short, long = (store.find(status.name) for status in store.statuses())
        await app.press("2")
        await app.sees(r"queued +─", r"running +─.*\d")
        await app.press("c")
        await app.sees("cancelled")
        await app.press("down")
        await app.sees("Workers", r"running [1-9][\d,]*/180,000 fits")
        await app.press("d")
        await app.is_told("cancel it first")
        await app.press("c")
        await app.sees(r"(?s)cancelled +─.*cancelled +─")
        assert read_runs([long]).rows[0]["seeds"] > 0

        await app.press("up", "r")
        await app.sees(r"done +━+ 100%")
        await app.press("1")
        await app.sees("done 12/12 fits", "agrees|too few", "●")
        await app.press("right")
        row = read_runs([short]).rows[0]
        await app.sees(
            "α = 2", f"theory {row['theory']:.6g}  sim {row['mean']:.6g} ± {row['sem']:.2g}"
        )


async def test_history_overlays_exports_loads_and_deletes_runs_from_elsewhere(
    config_file, store, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    async with opened(config_file("alpha = 2\n"), size=(120, 44)) as app:
        await app.press("3")
        await app.sees("No runs yet")
        shared = {"alpha": [2, 3], "seeds": 6, "workers": 1, "lam": 5}
        rl_tui.run(data="mixture", dim=[20, 40], out=tmp_path / "[bold]one[", **shared)
        rl_tui.run(data="digits", theory="iid", title="[/x] $5 \x1b[31m", **shared)
        broken = store.root / "broken"
        broken.mkdir()
        (broken / "manifest.json").write_text("{")
        await app.sees(r"\[bold\]one\[ +done", r"\[/x\] \$5", "broken +unreadable")

        await app.press("end")
        await app.sees("damaged")
        await app.press("home")
        await app.sees("✗ digits: deviates", "likely cause: at λ > 0", "set “theory” to auto")
        await app.press("down", "enter")
        await app.sees("p = 20", without="─ History")
        await app.press("v")
        await app.sees("z of training loss")
        await app.press("v")
        await app.sees("training loss − theory", "1/p")
        await app.press("v", "v", "escape", "space", "up", "space")
        await app.sees("2 runs together", "mixture, p = 20.*digits")

        await app.press("w")
        await app.answer("Export", "b.csv")
        await app.choose("raw")
        await app.is_told("Wrote")
        with (tmp_path / "b.csv").open() as file:
            losses = [row for row in csv.DictReader(file) if row["metric"] == "train_loss"]
        assert len(losses) == 3 * 2 * 6
        await app.press("w")
        await app.answer("Export", "b.svg")
        await app.is_told("Wrote")
        assert "digits" in (tmp_path / "b.svg").read_text()
        await app.press("w")
        await app.answer("Export", "b.doc")
        await app.is_told("unknown file ending")

        await app.press("down", "d")
        await app.sees(r"Delete \[bold\]one\[")
        await app.press("enter")  # the safe answer has the focus
        await app.sees("─ History", without="Delete")
        await app.press("l")
        await app.sees(r"data +▾ mixture", "dimension p +20,40", "done 24/24 fits")
        await app.press("3", "d")
        await app.sees("and its results")
        await app.press("y")
        await app.sees("2 runs ─")
        assert not (tmp_path / "[bold]one[").exists()


async def test_a_theory_too_slow_for_the_app_is_prepared_only_when_asked(
    config_file, store, monkeypatch
):
    monkeypatch.setattr("rl_tui.engine.predictors.resolved.LIVE_PRODUCTS", 1000)
    session = (
        'data = "digits"\nalpha = [1, 2]\ntheory = "gaussian,resolved-diagonal"\nworkers = 1\n'
    )
    async with opened(config_file(session)) as app:
        await app.sees("Press p to prepare the resolved-diagonal theory")
        assert not store.all()
        await app.press("p")
        await app.sees(
            "─ gaussian theory +─ ─ resolved-diagonal theory", without="Press p|Preparing"
        )


async def test_a_probe_is_the_one_that_python_assembles_and_shows_its_answers(
    config_file, tmp_path
):
    table = Path(__file__).parents[1] / "inputs" / "separable.npz"
    async with opened(
        config_file(f'data = "{table}"\nloss = "hinge"\nalpha = 2\n'), (80, 24)
    ) as app:
        await app.settled()
        await app.sees("This file has labels. Press esc P")
        await app.press("P")
        await app.is_told("This is now a probe")
        assembled = assemble_probe({"data": str(table)}, Listener())
        assert rl_tui.Config(**app.explore.app_state.draft.table) == assembled
        await app.press("r")
        await app.sees(
            r"done \d+/\d+", "test error: 0 at n = 60", "i answers", without="has labels"
        )
        await app.press("i")
        await app.sees("Answers", "0 to 0.043", "at least 200 rows", "0 of 60 labels")
        await app.press("escape", "w")
        await app.answer("Export", str(tmp_path / "model.npz"))
        await app.is_told("fitted to all 60 rows")
    with np.load(table) as file:
        assert list(rl_tui.load_model(tmp_path / "model.npz").predict(file["X"])) == list(file["y"])


async def test_a_probes_first_answer_stands_under_the_plot_until_its_point_is_known(
    config_file, tmp_path
):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((2000, 100))
    np.savez(tmp_path / "pool.npz", X=X, y=X[:, 0] > 0)
    config = assemble_probe({"data": str(tmp_path / "pool.npz"), "n": 2000}, Listener())
    whole = run_inline(config)
    early = replace(whole, results=Results(whole.results.of("source", "glance")))
    async with opened(size=(80, 24)) as app:
        await app.settled()
        app.explore.plot.show(early)
        await app.sees(r"first answer: test error.*\n.*first forecast")
        await app.press("escape", "i")
        await app.sees("first suspects")
        await app.press("escape")
        app.explore.plot.show(whole)
        await app.sees("test error: ", without="first answer")
