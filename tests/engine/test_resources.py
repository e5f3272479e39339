import resource
import tomllib

import psutil
import pytest

from rl_tui import Config, InputError
from rl_tui.engine.config.file import load_config
from rl_tui.engine.config.sbatch import job_memory
from rl_tui.engine.config.session import Slurm
from rl_tui.engine.core import machine
from rl_tui.engine.planning import estimate
from rl_tui.runs.storage.places import Places
from tests.support.clusters import documented


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    def lay(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        monkeypatch.setattr(machine, "CGROUPS", tmp_path)
        monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")

    monkeypatch.setattr("os.sched_getaffinity", lambda pid: set(range(16)), raising=False)
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)
    return lay


def test_version_2_limits_on_an_ancestor_count(cgroups):
    files = {
        "job/memory.max": "5000000\n",
        "job/memory.stat": "anon 1000000\nfile 3900000\n",
        "job/cpu.max": "250000 100000\n",
        "job/step/memory.max": "max\n",
        "job/step/cpu.max": "max 100000\n",
    }
    cgroups("0::/job/step\n", files)
    assert (machine.available_memory(), machine.available_cores()) == (4_000_000, 3)


def test_version_1_limits_and_affinity_count(cgroups):
    files = {
        "memory/job/memory.limit_in_bytes": "7000000\n",
        "cpu/job/cpu.cfs_quota_us": "-1\n",
        "cpu/job/cpu.cfs_period_us": "100000\n",
    }
    cgroups("4:memory:/job\n2:cpu,cpuacct:/job\n", files)
    assert (machine.available_memory(), machine.available_cores()) == (7_000_000, 16)


def test_workers_are_lowered_to_fit_and_what_cannot_fit_is_refused(monkeypatch):
    config, folders = Config(dim=4000, alpha=3, workers=8), Places.find().folders
    one_matrix = 8 * 12_000 * 4_000
    monkeypatch.setattr(estimate, "available_memory", lambda: 16 * one_matrix)
    found = estimate.estimate(config, folders)
    assert 1 <= found.workers <= 4
    assert f"{found.workers} of 8 workers" in found.notices[0]
    monkeypatch.setattr(estimate, "available_memory", lambda: one_matrix)
    with pytest.raises(InputError, match=r"the limit here is 345\.6 MB"):
        estimate.estimate(config, folders)


@pytest.mark.parametrize(("given", "cores"), [("4", 4), ("64", 16), ("", 16), ("many", 16)])
def test_slurms_cores_count_where_nothing_enforces_them(cgroups, monkeypatch, given, cores):
    cgroups("", {})
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", given)
    assert machine.available_cores() == cores


def test_ulimit_v_binds_each_worker_and_not_their_sum(monkeypatch):
    monkeypatch.setattr(estimate, "available_memory", lambda: 10**12)
    folders, before = Places.find().folders, resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 10**9, before[1]))
    try:
        assert machine.process_memory() < 1.1e9
        assert estimate.estimate(Config(dim=1000, alpha=3, workers=8), folders).workers == 8
        with pytest.raises(InputError, match="under ulimit -v"):
            estimate.estimate(Config(dim=4000, alpha=3), folders)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


@pytest.mark.parametrize(
    ("table", "size"),
    [
        ({"memory": 64000}, 64000 * 1024**2),
        ({"memory": "1.5 GB"}, 1_500_000_000),
        ({"memory": "2GiB"}, 2 * 1024**3),
        ({"cores": 4, "directives": ["--qos=low --mem-per-cpu=2G"]}, 8 * 1024**3),
        ({"cores": 4, "directives": ["--mem-per-cpu 500", "-c 8"]}, 4000 * 1024**2),
        ({"directives": ["--mem-bind=local"]}, 4_000_000_000),
        ({"directives": ["--mem=0"]}, None),
    ],
)
def test_a_jobs_memory_is_read_as_slurm_reads_it(table, size):
    assert job_memory(Slurm(**table)) == size


def test_a_memory_that_is_no_size_is_refused():
    with pytest.raises(InputError, match="not 'lots'"):
        estimate.estimate(Config(cluster={"memory": "lots"}), Places.find().folders)


def test_the_manuals_jobs_hold_the_full_pools_of_fig2(monkeypatch):
    monkeypatch.setattr(estimate, "available_memory", lambda: 10**12)
    table, folders = (
        tomllib.loads(documented("toml", "[cluster]"))["cluster"],
        Places.find().folders,
    )
    found = estimate.estimate(load_config("fig2", cluster=table), folders)
    assert all(case.shape.rows >= 50_000 for case in found.cases[:3])
    with pytest.raises(InputError, match=r"asks for 32\.0 GB"):
        estimate.estimate(load_config("fig2", cluster=table | {"memory": "32GB"}), folders)
