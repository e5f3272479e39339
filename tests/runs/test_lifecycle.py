"""Detached runs, the queue, cancelling, and who may write a run."""

import json
import os
import time

import pytest

from rl_tui.engine.core.errors import InputError
from rl_tui.runs.storage import claim
from rl_tui.runs.storage.claim import Claim, ClaimLostError
from rl_tui.runs.storage.folder import RunFolder
from rl_tui.runs.storage.places import Places
from rl_tui.runs.storage.store import RunStore
from tests.support.commands import SMALL, is_gone, stored_fits, wait_for

CSV = ["--format", "csv"]


def test_detached_runs_take_turns_and_a_foreground_run_does_not_wait(
    spawn, cli, gate, small_numbers
):
    store = RunStore(Places.find().runs)
    launch = ["run", *SMALL, "--workers", 1, "--detach"]
    first, second, third = (store.find(spawn(*launch).ended().out.strip()) for _ in range(3))
    [worker] = gate.held()
    assert [run.status().state for run in (first, second, third)] == ["running", "queued", "queued"]
    wait_for(
        lambda: first.status().progress.activities == ["gaussian: p = 30, n = 90, repetition 2"]
    )
    assert (first.status().progress.done, first.status().progress.total) == (6, 18)
    assert cli("run", "--dim", 10, "--alpha", 2, "--seeds", 1, "--workers", 1).code == 0
    assert cli("delete", first.name).code == 2

    for run in (second, first):
        assert cli("cancel", run.name).code == 0
        wait_for(lambda run=run: run.status().state == "cancelled")
    assert is_gone(worker)
    assert stored_fits(second.path) == []
    assert cli("watch", first.name).code == 130

    gate.open()
    watched = cli("watch", third.name, *CSV)
    assert (watched.code, watched.numbers()) == (0, small_numbers)
    assert cli("resume", first.name, "--detach").code == 0
    assert cli("watch", first.name, *CSV).numbers() == small_numbers


def test_another_host_sees_the_state_cannot_write_and_can_cancel(spawn, cli, gate, tmp_path):
    folder = tmp_path / "run"
    runner = spawn("run", *SMALL, "--workers", 1, "--out", folder, env={"TEST_HOSTNAME": "node7"})
    gate.held()
    [listed] = json.loads(cli("list", "--format", "json").out)
    assert (listed["name"], listed["state"], listed["host"]) == ("run", "running", "node7")
    refused = cli("run", *SMALL, "--out", folder)
    assert refused.code == 2
    assert "a runner on node7" in refused.err
    assert cli("cancel", folder).code == 0
    assert runner.ended().code == 130
    assert RunFolder(folder).status().state == "cancelled"


def test_a_job_requeued_on_another_host_takes_over(
    spawn, cli, gate, tmp_path, monkeypatch, small_numbers
):
    folder = tmp_path / "run"
    runner = spawn("run", *SMALL, "--workers", 1, "--out", folder, env={"TEST_HOSTNAME": "node7"})
    gate.held()
    runner.kill()
    runner.wait()
    gate.open()
    heartbeat = folder / "runners" / "1.json"
    assert RunFolder(folder).status().state == "running"  # all that another host can know yet
    os.utime(heartbeat, (time.time() - claim.STALE_SECONDS - 1,) * 2)
    assert RunFolder(folder).status().state == "interrupted"

    os.utime(heartbeat, (time.time() - claim.STALE_SECONDS + 1,) * 2)
    assert cli("run", *SMALL, *CSV, "--out", folder).numbers() == small_numbers


def test_of_runners_started_together_only_one_writes(spawn, gate, tmp_path):
    runners = [spawn("run", *SMALL, "--workers", 1, "--out", tmp_path / "run") for _ in range(3)]
    wait_for(lambda: sum(each.poll() is not None for each in runners) == 2)
    gate.open()
    assert sorted(each.ended().code for each in runners) == [0, 2, 2]
    assert len(stored_fits(tmp_path / "run")) == 18


def test_a_runner_taken_for_dead_writes_no_more(spawn, gate, tmp_path):
    folder = tmp_path / "run"
    runner = spawn("run", *SMALL, "--workers", 1, "--out", folder)
    gate.held()
    (folder / "runners" / "2.json").touch()
    gate.open()
    ended = runner.ended()
    assert ended.code == 1
    assert "taken this run over" in ended.err
    assert len(stored_fits(folder)) == 6


def test_a_claim_is_exclusive_until_released(tmp_path):
    first = Claim.take(tmp_path)
    with pytest.raises(InputError, match="being written"):
        Claim.take(tmp_path)
    first.release()
    Claim.take(tmp_path).check()
    with pytest.raises(ClaimLostError):
        first.check()
