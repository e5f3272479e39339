"""Real Dask schedulers and workers, all on loopback."""

import json
import os
import signal
from importlib.util import find_spec

import psutil
import pytest

from tests.support.commands import SMALL, is_gone, wait_for

pytestmark = pytest.mark.skipif(not find_spec("dask_jobqueue"), reason="needs the cluster extra")

CSV = ["--format", "csv"]
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
SLURM = """
[cluster]
jobs = 1
cores = 1
memory = "3GB"
walltime = "00:20:00"
queue = "short"
account = "lab"
interface = "lo"
prologue = ["echo loading modules"]
directives = ["--qos=low"]
"""


def test_a_scheduler_without_our_disk_survives_a_killed_worker(spawn, cli, gate, tmp_path):
    contact, deliveries = tmp_path / "scheduler.json", tmp_path / "deliveries"
    with (tmp_path / "dask.log").open("w") as log:
        quiet = {"stdout": log, "stderr": log}
        spawn(
            *LOOPBACK,
            "--port",
            0,
            "--scheduler-file",
            contact,
            module="distributed.cli.dask_scheduler",
            **quiet,
        )
        address = json.loads(wait_for(lambda: contact.exists() and contact.read_text()))["address"]
        for _ in range(2):
            words = [address, *LOOPBACK, "--nthreads", 1, "--no-nanny"]
            env = {"TEST_NO_SHARED_DISK": str(deliveries)}
            spawn(*words, module="distributed.cli.dask_worker", env=env, **quiet)
    job = ["run", *SMALL, *CSV, "--data", "digits", "--features", "random:erf"]
    runner = spawn(*job, "--cluster", address)
    workers = gate.held(2)
    workers[0].kill()
    gate.open()
    ended = runner.ended()
    assert ended.code == 0, ended.err
    assert ended.numbers() == pytest.approx(cli(*job).numbers(), abs=1e-9)
    assert sorted(map(int, deliveries.read_text().split())) == sorted(each.pid for each in workers)


def test_a_local_cluster_listens_on_loopback_and_leaves_nothing(
    spawn, gate, tmp_path, small_numbers
):
    job = ["run", *SMALL, *CSV, "--cluster", "local", "--workers", 1, "--out", tmp_path / "run"]
    runner = spawn(*job)
    gate.held()
    family = runner.family()
    listening = {
        each.laddr.ip
        for process in (psutil.Process(runner.pid), *family)
        for each in process.net_connections()
        if each.status == psutil.CONN_LISTEN
    }
    assert listening == {"127.0.0.1"}
    runner.send_signal(signal.SIGTERM)
    assert runner.ended().code == 130
    wait_for(lambda: all(map(is_gone, family)))
    gate.open()
    ended = spawn(*job).ended()
    assert ended.numbers() == small_numbers
    assert "Traceback" not in ended.err


def test_an_unreachable_scheduler_leaves_no_run(cli, closed_port, monkeypatch, tmp_path):
    monkeypatch.setattr("rl_tui.runs.cluster.CONNECT_SECONDS", 0.3)
    address = f"tcp://127.0.0.1:{closed_port}"
    ended = cli("run", *SMALL, "--cluster", address, "--out", tmp_path / "run")
    assert ended.code == 2
    assert address in ended.err
    assert not (tmp_path / "run").exists()


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Write a config, and stand-ins for the two SLURM commands."""

    def install(sbatch):
        tools = tmp_path / "bin"
        tools.mkdir()
        for name, script in {
            "sbatch": sbatch,
            "scancel": f'touch {tmp_path}/cancelled; kill -9 "-$1"',
        }.items():
            (tools / name).write_text(f"#!/bin/sh\n{script}\n")
            (tools / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
        (tmp_path / "slurm.toml").write_text(SLURM)
        return tmp_path / "slurm.toml"

    return install


def test_the_batch_script_is_shown_submitted_run_and_cancelled(
    slurm, spawn, cli, tmp_path, small_numbers
):
    script = tmp_path / "script"
    config = slurm(
        f'cp "$1" {script}; setsid bash {script} >{tmp_path}/job.log 2>&1 & echo "job $!"'
    )
    ended = spawn("run", config, *SMALL, *CSV).ended()
    assert ended.numbers() == small_numbers
    assert (tmp_path / "cancelled").exists()
    assert "loading modules" in (tmp_path / "job.log").read_text()
    shown = cli("run", config, "--dry-run").out
    for line in ("-p short", "-A lab", "--cpus-per-task=1", "--mem=3G", "-t 00:20:00", "--qos=low"):
        assert f"#SBATCH {line}\n" in script.read_text()
        assert f"#SBATCH {line}\n" in shown
    assert "export OPENBLAS_NUM_THREADS=1" in script.read_text()


def test_a_refused_job_ends_the_run_with_slurms_words(slurm, spawn):
    ended = spawn("run", slurm("echo 'sbatch: invalid partition' >&2; exit 1"), *SMALL).ended()
    assert ended.code == 1
    assert "invalid partition" in ended.err
    assert "Traceback" not in ended.err
