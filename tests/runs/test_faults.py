"""Each fault is really caused, and no finished fit is lost or counted twice."""

import ctypes
import json
import os
import random
import resource
import shlex
import signal
import subprocess
import sys
import time

import pytest

from rl_tui.runs.storage.folder import RunFolder
from tests.support.commands import SMALL, is_gone, stored_fits, wait_for

CSV = ["--format", "csv"]


def assert_each_fit_once(folder, count=18):
    keys = [(json.dumps(fit["at"]), fit["variant"]) for fit in stored_fits(folder)]
    assert len(keys) == len(set(keys)) == count


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_and_resume_finishes_it(
    number, spawn, cli, gate, tmp_path, small_numbers
):
    folder = tmp_path / "my run"
    runner = spawn("run", *SMALL, "--workers", 2, "--out", folder)
    workers = gate.held(2)
    runner.send_signal(number)
    ended = runner.ended()  # its workers are held for ever, so it did not wait for them
    assert ended.code == 130
    assert f"rl-tui resume '{folder}'" in ended.err
    assert "Traceback" not in ended.err
    assert all(map(is_gone, workers))
    assert RunFolder(folder).status().state == "interrupted"
    # One repetition of the whole curve came first.
    assert [fit["variant"] for fit in stored_fits(folder)] == [0] * 6
    assert {row["status"] for row in cli("show", folder, *CSV).rows()} == {"partial"}

    gate.open()
    assert cli("resume", folder, *CSV).numbers() == small_numbers
    assert_each_fit_once(folder)


def test_workers_die_with_a_killed_runner_and_the_run_shows_as_interrupted(spawn, gate, tmp_path):
    runner = spawn("run", *SMALL, "--workers", 2, "--out", tmp_path / "run")
    workers = gate.held(2)
    assert RunFolder(tmp_path / "run").status().state == "running"
    runner.kill()
    wait_for(lambda: all(map(is_gone, workers)))
    wait_for(lambda: RunFolder(tmp_path / "run").status().state == "interrupted")


def test_kill_9_at_random_moments_loses_and_doubles_nothing(spawn, cli, tmp_path):
    many = [
        "run",
        "--dim",
        30,
        "--alpha",
        "0.5,1.5,3",
        "--loss",
        "square,hinge",
        "--seeds",
        40,
        *CSV,
    ]
    folder, rng, seen = tmp_path / "run", random.Random(0), []
    for attempt in range(4):
        runner = spawn(*many, "--out", folder)
        if attempt == 0:
            wait_for(folder.exists)  # while the folder is being made
        else:
            enough = min(240, len(seen) + rng.randint(1, 30))
            wait_for(lambda enough=enough: len(stored_fits(folder)) >= enough)
        time.sleep(rng.random() / 200)
        runner.kill()
        runner.wait()
        now = stored_fits(folder)
        assert now[: len(seen)] == seen
        seen = now
    assert cli(*many, "--out", folder).out == cli(*many, "--workers", 1).out
    assert_each_fit_once(folder, 240)


def test_a_killed_workers_task_is_tried_again(spawn, gate, tmp_path, small_numbers):
    runner = spawn("run", *SMALL, *CSV, "--workers", 2, "--out", tmp_path / "run")
    gate.held(2)[0].kill()
    gate.open()
    ended = runner.ended()
    assert ended.code == 0
    assert "trying again" in ended.err
    assert ended.numbers() == small_numbers
    assert_each_fit_once(tmp_path / "run")


def test_a_task_that_keeps_killing_its_worker_fails_alone(spawn, cli, tmp_path):
    words = ["--dim", 30, "--alpha", "0.5,1.5,3", "--seeds", 1, *CSV]
    ended = spawn("run", *words, "--out", tmp_path / "run", env={"TEST_DEADLY_N": "45"}).ended()
    assert ended.code == 1
    assert [(row["n"], row["status"], row["seeds"]) for row in ended.rows()] == [
        ("15", "ok", "1"),
        ("45", "failed", "0"),
        ("90", "ok", "1"),
    ]
    assert "SIGKILL" in ended.rows()[1]["note"]
    assert RunFolder(tmp_path / "run").status().state == "failed"

    resumed = cli("resume", tmp_path / "run", *CSV)
    assert resumed.code == 0
    assert len(resumed.numbers()) == 3


@pytest.mark.parametrize("cut", [1, 30])
def test_a_torn_last_line_is_computed_again_only_if_incomplete(cut, cli, tmp_path, small_numbers):
    folder = tmp_path / "run"
    cli("run", *SMALL, "--workers", 1, "--out", folder)
    journal = folder / "results.jsonl"
    journal.write_bytes(journal.read_bytes()[:-cut])
    counted = sum(int(row["seeds"]) for row in cli("show", folder, *CSV).rows())
    assert counted == (18 if cut == 1 else 17)
    assert cli("resume", folder, *CSV).numbers() == small_numbers
    assert_each_fit_once(folder)


def test_a_file_size_limit_stops_the_run_clearly(spawn, cli, tmp_path, small_numbers):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    ended = spawn("run", *SMALL, "--out", tmp_path / "run", preexec_fn=limit).ended()
    assert ended.code == 1
    assert "File too large" in ended.err
    assert "rl-tui resume" in ended.err
    assert "Traceback" not in ended.err
    assert cli("resume", tmp_path / "run", *CSV).numbers() == small_numbers
    assert_each_fit_once(tmp_path / "run")


def test_a_full_disk_stops_the_run_and_loses_nothing(cli, tmp_path, small_numbers):
    disk, rescued = tmp_path / "disk", tmp_path / "rescued"
    disk.mkdir()
    # The tiny disk exists only in a mount namespace of its own.
    mount = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=52k none "$0" && eval "$1"',
        disk,
    ]
    try:
        subprocess.run([*mount, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs to mount a small tmpfs in a user namespace")
    run = shlex.join([sys.executable, "-m", "rl_tui", "run", *SMALL, "--out", str(disk / "run")])
    script = f"{run}; code=$?; cp -r {disk}/run {rescued}; exit $code"
    ended = subprocess.run([*mount, script], capture_output=True, text=True)
    assert ended.returncode == 1
    assert "No space left on device" in ended.stderr
    assert "Traceback" not in ended.stderr
    assert RunFolder(rescued).status().state in ("failed", "interrupted")
    assert cli("resume", rescued, *CSV).numbers() == small_numbers


def obey_permissions():
    if os.geteuid() == 0:  # root ignores them, unless it gives up CAP_DAC_OVERRIDE
        assert ctypes.CDLL(None).prctl(24, 1) == 0


def test_a_read_only_folder_is_refused_for_writing_and_still_read(spawn, cli, tmp_path):
    folder = tmp_path / "run"
    cli("run", *SMALL, "--workers", 1, "--out", folder)
    for path in (*folder.rglob("*"), folder):
        path.chmod(0o555)
    attempts = [
        spawn(*words, preexec_fn=obey_permissions)
        for words in (
            ["run", *SMALL, "--out", folder / "inside"],
            ["resume", folder, "--seeds", 4],
            ["show", folder, *CSV],
        )
    ]
    *writers, reader = (each.ended() for each in attempts)
    for ended in writers:
        assert (ended.code, ended.err.count("\n")) == (2, 1)
        assert "Permission denied" in ended.err
    assert len(reader.numbers()) == 6


@pytest.mark.parametrize("format", ["table", "csv"])
def test_closed_pipes_neither_stop_the_run_nor_raise(format, spawn, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    words = ["run", *SMALL, "--workers", 1, "--format", format, "--out", tmp_path / "run"]
    runner = spawn(*words, stdout=writing, stderr=writing)
    os.close(writing)
    assert runner.wait(120) == 0
    assert_each_fit_once(tmp_path / "run")
