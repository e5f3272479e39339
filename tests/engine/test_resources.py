import pytest

from rl_tui import Config, InputError
from rl_tui.engine import estimate, resources
from rl_tui.runs.places import Places


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    def lay(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        monkeypatch.setattr(resources, "CGROUPS", tmp_path)
        monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "membership")

    monkeypatch.setattr("os.sched_getaffinity", lambda pid: set(range(16)), raising=False)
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
    assert (resources.available_memory(), resources.available_cores()) == (4_000_000, 3)


def test_version_1_limits_and_affinity_count(cgroups):
    files = {
        "memory/job/memory.limit_in_bytes": "7000000\n",
        "cpu/job/cpu.cfs_quota_us": "-1\n",
        "cpu/job/cpu.cfs_period_us": "100000\n",
    }
    cgroups("4:memory:/job\n2:cpu,cpuacct:/job\n", files)
    assert (resources.available_memory(), resources.available_cores()) == (7_000_000, 16)


def test_workers_are_lowered_to_fit_and_what_cannot_fit_is_refused(monkeypatch):
    config, folders = Config(dim=4000, alpha=3, workers=8), Places.find().folders
    one_matrix = 8 * 12_000 * 4_000
    monkeypatch.setattr(estimate, "available_memory", lambda: 16 * one_matrix)
    found = estimate.estimate(config, folders)
    assert 1 <= found.workers <= 4
    assert f"{found.workers} of 8 workers" in found.notices[0]
    monkeypatch.setattr(estimate, "available_memory", lambda: one_matrix)
    with pytest.raises(InputError, match="the limit here is 346 MB"):
        estimate.estimate(config, folders)
