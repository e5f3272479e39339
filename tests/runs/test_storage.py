"""Whatever happens to a run's files or to the cache while it runs, what it reports is true."""

import shutil
import signal

import pytest

from rl_tui.runs.storage.folder import RunFolder
from rl_tui.runs.storage.reading import RunReader
from tests.support.commands import SMALL, stored_fits, wait_for

CSV = ["--format", "csv"]


def replace(journal):
    copy = journal.with_name("copy")
    copy.write_bytes(b"".join(journal.read_bytes().splitlines(True)[:-2]))
    copy.replace(journal)


def truncate(journal):
    with journal.open("r+b") as file:
        file.truncate(100)


def delete(journal):
    journal.unlink()


def change_a_digit(journal):
    place = journal.read_bytes().rindex(b'"train_loss":') + len('"train_loss":')
    with journal.open("r+b") as file:
        file.seek(place)
        file.write(b"7")


@pytest.fixture
def held(spawn, gate, tmp_path):
    """A run in tmp_path/run that has stored 6 of its 18 fits, and waits at the gate."""
    runner = spawn("run", *SMALL, *CSV, "--workers", 1, "--out", tmp_path / "run")
    gate.held()
    return runner


@pytest.mark.parametrize("harm", [replace, truncate, delete, change_a_digit])
def test_done_means_stored(harm, held, cli, gate, tmp_path, small_numbers):
    folder = tmp_path / "run"
    follower = RunReader(RunFolder(folder))
    follower.poll()
    harm(folder / "results.jsonl")
    gate.open()
    ended = held.ended()
    assert (ended.code, RunFolder(folder).status().state) == (0, "done")
    assert cli("show", folder, *CSV).numbers() == ended.numbers() == small_numbers
    assert "stored again" in ended.err
    assert follower.summary().rows == RunReader(RunFolder(folder)).summary().rows


def test_results_are_stored_again_without_waiting_for_the_next_fit(held, tmp_path):
    before = stored_fits(tmp_path / "run")
    delete(tmp_path / "run" / "results.jsonl")
    wait_for(lambda: stored_fits(tmp_path / "run") == before, 20)


def test_a_stopped_run_has_stored_what_it_says(held, cli, tmp_path):
    before = cli("show", tmp_path / "run", *CSV).out
    change_a_digit(tmp_path / "run" / "results.jsonl")
    (tmp_path / "run" / "config.toml").unlink()
    held.send_signal(signal.SIGINT)
    assert "What has finished is stored" in held.ended().err
    assert cli("show", tmp_path / "run", *CSV).out == before


def test_results_that_cannot_be_stored_again_are_not_said_to_be_stored(held, tmp_path):
    journal = tmp_path / "run" / "results.jsonl"
    held.send_signal(signal.SIGSTOP)
    journal.unlink()
    journal.mkdir()
    held.send_signal(signal.SIGCONT)
    ended = held.ended()
    assert (ended.code, RunFolder(tmp_path / "run").status().state) == (1, "failed")
    assert "Is a directory" in ended.err
    assert "is stored" not in ended.err


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_deleted_folder_ends_the_run_with_the_truth(interrupted, held, tmp_path):
    held.send_signal(signal.SIGSTOP)
    shutil.rmtree(tmp_path / "run")
    if interrupted:
        held.send_signal(signal.SIGINT)
    held.send_signal(signal.SIGCONT)
    ended = held.ended()
    assert "is stored" not in ended.err
    assert "deleted or moved" in ended.err
    assert ended.code == 1
    assert not (tmp_path / "run").exists()


def test_a_runner_leaves_alone_a_new_run_in_its_folders_place(held, cli, gate, tmp_path):
    folder = tmp_path / "run"
    held.send_signal(signal.SIGSTOP)
    shutil.rmtree(folder)
    cli("run", "--dim", 30, "--alpha", 3, "--seeds", 1, "--seed", 1, "--out", folder)
    files = [folder / name for name in ("results.jsonl", "manifest.json", "config.toml")]
    before = [path.read_bytes() for path in files]
    gate.open()
    held.send_signal(signal.SIGCONT)
    assert "deleted or moved" in held.ended().err
    assert [path.read_bytes() for path in files] == before


def test_a_worker_that_starts_after_cache_clear_gets_the_pool(spawn, cli, gate, tmp_path):
    words = ["run", "--data", "digits", "--alpha", "0.5,2", "--seeds", 3, "--workers", 1, *CSV]
    runner = spawn(*words)
    [worker] = gate.held()
    cli("cache", "clear")
    assert not list((tmp_path / "cache").glob("*.h5"))
    worker.kill()
    gate.open()
    ended = runner.ended()
    assert ended.code == 0, ended.err
    assert ended.err.count("trying again") == 1
    assert ended.numbers() == cli(*words).numbers()
