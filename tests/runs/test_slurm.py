"""The batch script, run by stand-ins for SLURM's commands with real Dask workers on loopback."""

import os
from importlib.util import find_spec

import psutil
import pytest

from rl_tui.engine.config.session import Slurm
from rl_tui.runs.executors import slurm_watch
from rl_tui.runs.executors.base import ClusterError
from tests.support.clusters import listening
from tests.support.commands import SMALL

pytestmark = pytest.mark.skipif(not find_spec("dask_jobqueue"), reason="needs the cluster extra")

CSV = ["--format", "csv"]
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
RUN_IT = """cp "$1" script
setsid sh -c 'bash script >slurm-$$.out 2>&1; echo FAILED NonZeroExitCode >state' >/dev/null 2>&1 &
echo $! >id; echo "Submitted batch job $!" """
SQUEUE = 'echo "$(cat id) $(cat state 2>/dev/null || echo RUNNING None)"'


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Write a config, and stand-ins for the SLURM commands. A job's id is its process group."""

    def install(sbatch=RUN_IT, squeue=SQUEUE, table=SLURM):
        tools = tmp_path / "bin"
        tools.mkdir(exist_ok=True)
        scancel = 'touch cancelled; kill -9 "-$1"'
        for name, script in {"sbatch": sbatch, "squeue": squeue, "scancel": scancel}.items():
            (tools / name).write_text(f"#!/bin/sh\n{script}\n")
            (tools / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
        (tmp_path / "slurm.toml").write_text(table)
        return tmp_path / "slurm.toml"

    monkeypatch.chdir(tmp_path)
    return install


def test_the_batch_script_is_shown_submitted_run_over_tls_and_cancelled(
    slurm, spawn, cli, gate, tmp_path, small_numbers, certificates
):
    config = slurm()
    runner = spawn("run", config, *SMALL, *CSV)
    gate.held()
    job = psutil.Process(int((tmp_path / "id").read_text()))
    assert listening(psutil.Process(runner.pid), *job.children(recursive=True)) == {"127.0.0.1"}
    gate.open()
    assert runner.ended().numbers() == small_numbers
    assert (tmp_path / "cancelled").exists()
    log = (tmp_path / f"slurm-{job.pid}.out").read_text()
    assert "loading modules" in log
    assert "tls://127.0.0.1" in log
    assert "tcp://" not in log
    script, shown = (tmp_path / "script").read_text(), cli("run", config, "--dry-run").out
    for line in ("-p short", "-A lab", "--cpus-per-task=1", "--mem=3G", "-t 00:20:00", "--qos=low"):
        assert f"#SBATCH {line}\n" in script
        assert f"#SBATCH {line}\n" in shown
    assert "export OPENBLAS_NUM_THREADS=1" in script


def test_a_refused_job_ends_the_run_with_slurms_words(slurm, spawn):
    ended = spawn("run", slurm("echo 'sbatch: invalid partition' >&2; exit 1"), *SMALL).ended()
    assert ended.code == 1
    assert "invalid partition" in ended.err
    assert "Traceback" not in ended.err


def test_a_job_that_dies_at_once_ends_the_run_with_its_own_error(slurm, spawn):
    pending_at_first = f'[ -e asked ] && {SQUEUE} || echo "$(cat id) PENDING Priority"; touch asked'
    table = SLURM + 'python = "/no/such/python"\n'
    ended = spawn("run", slurm(squeue=pending_at_first, table=table), *SMALL).ended()
    assert ended.code == 1
    said = " ".join(ended.err.split())
    assert "waiting for the workers of SLURM job(s)" in said
    assert "PENDING (Priority)" in said
    assert "FAILED (NonZeroExitCode)" in said
    assert "/no/such/python: No such file" in said
    assert "Traceback" not in said


def test_too_little_memory_is_refused_before_anything_is_submitted(slurm, cli, tmp_path):
    ended = cli("run", slurm(table=SLURM.replace("3GB", "200")), *SMALL)
    assert ended.code == 2
    assert "asks for 209.7 MB" in " ".join(ended.err.split())
    assert not (tmp_path / "script").exists()


@pytest.mark.parametrize(
    ("table", "asked"),
    [
        ({"memory": 64000}, "--mem=64000M"),
        ({"memory": "64G"}, "--mem=64G"),
        ({"memory": "64GB"}, "--mem=60G"),
        ({"memory": 0}, "--mem=0M"),
        ({"directives": ["--mem-per-cpu=2G"]}, "--mem-per-cpu=2G"),
        ({"directives": ["--mem 9G"]}, "--mem 9G"),
    ],
)
def test_memory_is_asked_for_once_in_slurms_units(table, asked):
    from rl_tui.runs.executors.slurm import batch_script

    lines = batch_script(Slurm(**table)).splitlines()
    assert [line for line in lines if line.startswith("#SBATCH --mem")] == [f"#SBATCH {asked}"]


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(slurm_watch, "FIRST_PAUSE_SECONDS", 0.0)


@pytest.mark.parametrize(
    ("header", "log"),
    [
        ("", "slurm-7.out"),
        ("#SBATCH -J lab\n#SBATCH -o %x-%3j.txt", "lab-007.txt"),
        ("#SBATCH --output=all.txt\n#SBATCH --error=%N.%j.err", "node3.7.err"),
        ("#SBATCH --chdir=bin", "bin/slurm-7.out"),
    ],
)
def test_the_log_of_a_forgotten_job_is_found(slurm, eager, tmp_path, header, log):
    slurm(squeue="echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1")
    (tmp_path / log).write_text("module: command not found\n")
    with pytest.raises(ClusterError, match="module: command not found"):
        slurm_watch.JobWatch(["7"], 1, header, print).check(workers=0)


def test_the_run_outlasts_a_silent_controller_and_the_end_of_some_jobs(slurm, eager):
    notices = []
    watch = slurm_watch.JobWatch(["7", "8"], 1, "", notices.append)
    slurm(squeue="echo 'Unable to contact slurm controller' >&2; exit 1")
    watch.check(workers=0)
    assert "Unable to contact slurm controller" in watch.waiting_for
    slurm(squeue="echo 7 TIMEOUT TimeLimit; echo 8 PENDING Resources")
    watch.check(workers=0)
    watch.check(workers=0)
    assert watch.waiting_for.endswith("job(s) 8: PENDING (Resources)")
    (notice,) = notices
    assert "job 7 is TIMEOUT" in notice
