"""Resuming, extending, sharding and merging."""

import numpy as np
import pytest

import rl_tui
from rl_tui.runs import work
from rl_tui.runs.launch import reopen_run
from rl_tui.runs.storage.folder import RunFolder
from rl_tui.runs.storage.places import Places
from tests.support.commands import SMALL, stored_fits

CSV = ["--format", "csv", "--workers", "1"]
TINY = ["--alpha", "2", "--seeds", "1", *CSV]


def test_the_numbers_do_not_depend_on_the_workers(cli, small_numbers):
    one, three = (cli("run", *SMALL, "--format", "csv", "--workers", count) for count in (1, 3))
    assert one.out == three.out
    assert one.numbers() == small_numbers


def test_the_same_command_resumes_and_another_is_refused(cli, tmp_path):
    folder = tmp_path / "run"
    first = cli("run", *SMALL, *CSV, "--out", folder)
    journal = (folder / "results.jsonl").read_bytes()
    assert cli("run", *SMALL, *CSV, "--out", folder).out == first.out
    for change, named in [("--seed=1", "seed"), ("--lam=2", "lam"), ("--data=mixture", "mixture")]:
        refused = cli("run", *SMALL, change, "--out", folder)
        assert refused.code == 2
        assert named in refused.err
    assert (folder / "results.jsonl").read_bytes() == journal
    assert RunFolder(folder).status().state == "done"


def test_an_extended_run_equals_one_made_in_one_go(cli, tmp_path):
    folder = tmp_path / "run"
    common = ["--dim", 30, "--loss", "logistic,hinge", *CSV]
    cli("run", *common, "--alpha", 3, "--lam", 0.1, "--seeds", 2, "--out", folder)
    extended = cli("resume", folder, "--alpha", 1.5, "--lam", "1e-3,5", "--seeds", 3, *CSV)
    whole = cli("run", *common, "--alpha", "1.5,3", "--lam", "1e-3,0.1,5", "--seeds", 3)
    assert extended.numbers() == pytest.approx(whole.numbers(), abs=1e-6)
    assert len(stored_fits(folder)) == 36
    assert RunFolder(folder).config().alpha == (3, 1.5)

    for change in ("--seed=1", "--solver=reference", "--data=blocks", "--dim=31"):
        refused = cli("resume", folder, change)
        assert refused.code == 2
        assert f"{change[2:].partition('=')[0]} of 'gaussian' was" in refused.err


def test_resume_follows_a_moved_file_and_refuses_a_changed_one(cli, tmp_path):
    pool, moved, folder = tmp_path / "pool.npy", tmp_path / "moved.npy", tmp_path / "run"
    rows = np.random.default_rng(0).standard_normal((60, 10))
    np.save(pool, rows)
    cli("run", "--data", pool, "--alpha", 2, "--seeds", 1, *CSV, "--out", folder)
    pool.rename(moved)
    assert cli("show", folder).code == 0
    assert cli("resume", folder, "--data", moved, "--seeds", 2, *CSV).rows()[0]["seeds"] == "2"

    before = (folder / "config.toml").read_text()
    for changed in (rows + 1e-3, rows[:, :9]):
        np.save(moved, changed)
        refused = cli("resume", folder, "--seeds", 3)
        assert refused.code == 2
        assert "content of" in refused.err
        assert (folder / "config.toml").read_text() == before
        status = RunFolder(folder).status()
        assert (status.state, status.progress.total) == ("done", 2)


def test_shards_part_the_work_and_merge_into_the_whole(cli, tmp_path, small_numbers):
    folders = [tmp_path / "array" / f"part{i}" for i in range(2)]
    for i, folder in enumerate(folders):
        assert cli("run", *SMALL, *CSV, "--shard", f"{i}/2", "--out", folder).code == 0
    assert sorted(len(stored_fits(folder)) for folder in folders) == [8, 10]
    assert cli("show", *folders, "--format", "csv").numbers() == small_numbers
    assert "only 1 of 2 shards" in cli("show", folders[0]).err
    assert cli("run", *SMALL, "--shard", "1/2", "--out", folders[0]).code == 2

    cli("run", *SMALL, *CSV, "--out", tmp_path / "whole")
    both = ["show", tmp_path / "array", tmp_path / "whole", "--format", "csv"]
    assert cli(*both).numbers() == small_numbers  # each fit counts once

    cli("run", *SMALL, *CSV, "--seed", 1, "--out", tmp_path / "other")
    overlaid = rl_tui.open_runs(tmp_path / "whole", tmp_path / "other")
    assert list(overlaid.sources) == ["gaussian", "gaussian (other)"]
    assert {row["seeds"] for row in overlaid.rows if row["metric"] == "train_loss"} == {3}


def test_slow_theory_is_served_from_the_cache(cli, monkeypatch):
    words = ["theory", "--data", "digits", "--alpha", "1,2", "--theory", "resolved-diagonal", *CSV]
    first = cli(*words)
    assert all(float(row["theory"]) > 0 for row in first.rows())
    assert "2 points of slow theories" in cli("cache").out
    monkeypatch.setattr("rl_tui.runs.executors.local.LocalWorkers.submit", None)
    assert cli(*words).out == first.out


def test_files_of_one_name_are_overlaid_not_merged(cli, tmp_path):
    for name, p in (("a", 5), ("b", 6)):
        (tmp_path / name).mkdir()
        np.save(tmp_path / name / "x.npy", np.random.default_rng(0).standard_normal((40, p)))
        cli("run", "--data", tmp_path / name / "x.npy", *TINY, "--out", tmp_path / f"run-{name}")
    rows = rl_tui.open_runs("run-a", "run-b").rows
    assert {(row["data"], row["dim"]) for row in rows} == {
        (str(tmp_path / "a" / "x.npy"), 5),
        (str(tmp_path / "b" / "x.npy"), 6),
    }


def test_a_run_that_holds_another_is_shown_itself_and_keeps_no_stale_lines(cli, tmp_path):
    study = tmp_path / "study"
    cli("run", "--dim", 10, *TINY, "--lam", "0.1:10:4:log", "--out", study)
    cli("run", "--dim", 10, *TINY, "--loss", "hinge", "--out", study / "hinge")
    cli("resume", study, "--alpha", "1,3", *CSV)
    summary = rl_tui.open_runs(study)
    assert {row["loss"] for row in summary.rows} == {"square"}
    assert {line["lam"] for line in summary.lines} == set(summary.config.lam)


def test_a_damaged_line_of_facts_is_reported_and_mended(cli, tmp_path):
    whole = cli("run", "--dim", 10, *TINY, "--out", tmp_path / "run").out
    journal = tmp_path / "run" / "results.jsonl"
    journal.write_text("X" + journal.read_text()[1:])
    shown = cli("show", "run")
    assert shown.code == 0
    assert "damaged" in shown.err
    assert cli("resume", "run", *CSV).out == whole


def test_an_extension_outlives_a_runner_that_never_started(cli, tmp_path):
    cli("run", "--dim", 10, *TINY, "--out", tmp_path / "run")
    reopen_run(RunFolder(tmp_path / "run"), Places.find(), seeds=3).claim.release()
    assert cli("resume", "run", *CSV).rows()[0]["seeds"] == "3"


def test_a_detached_run_that_failed_on_its_input_blocks_nothing(cli, tmp_path):
    words = ["run", "--data", "digits", *TINY, "--out", tmp_path / "run"]
    cli(*words, "--classes", "3/33", "--detach")
    watched = cli("watch", "run")
    assert watched.code == 1
    assert "'33'" in watched.err
    assert cli(*words, "--classes", "3/8").code == 0


def test_heatmaps_follow_an_extension(cli, tmp_path):
    cli(
        "run",
        "--experiment",
        "landscape",
        "--dim",
        10,
        "--norm",
        0.1,
        *TINY,
        "--out",
        tmp_path / "run",
    )
    before = len(rl_tui.open_runs("run").maps)
    cli("resume", "run", "--alpha", 0.5, *CSV)
    assert len(rl_tui.open_runs("run").maps) == 2 * before > 0


def test_a_run_that_lost_its_config_keeps_its_results(cli, tmp_path):
    words = ["run", "--dim", 10, *TINY, "--out", tmp_path / "run"]
    cli(*words)
    journal = (tmp_path / "run" / "results.jsonl").read_bytes()
    (tmp_path / "run" / "config.toml").unlink()
    refused = cli(*words, "--lam", 2)
    assert (tmp_path / "run" / "results.jsonl").read_bytes() == journal
    assert refused.code == 2
    assert "config.toml" in refused.err


@pytest.mark.parametrize(
    ("keys", "threads"), [({}, [4]), ({"seeds": 2}, [2, 2]), ({"workers": 1}, [1])]
)
def test_cores_that_no_task_takes_go_to_blas(keys, threads, monkeypatch):
    given, perform = [], work.LocalWorkers.perform

    def noting(workers, task):
        given.extend([task.threads] if task.kind == "fit" else [])
        return perform(workers, task)

    monkeypatch.setattr(work.LocalWorkers, "perform", noting)
    monkeypatch.setattr(work, "available_cores", lambda: 4)
    monkeypatch.setattr(work, "THREADED_SECONDS", 0)
    summary = rl_tui.run(**{"dim": 20, "alpha": 2, "seeds": 1, "workers": 4} | keys)
    assert given == threads and not summary.failures
