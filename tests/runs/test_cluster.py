"""Real Dask schedulers and workers, all on loopback."""

import json
import re
import signal
from importlib.util import find_spec

import psutil
import pytest

from tests.support.clusters import listening
from tests.support.commands import SMALL, is_gone, stored_fits, wait_for

pytestmark = pytest.mark.skipif(not find_spec("dask_jobqueue"), reason="needs the cluster extra")

CSV = ["--format", "csv"]
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
ON_A_POOL = ["run", *SMALL, *CSV, "--data", "digits", "--features", "random:erf"]


class Outside:
    """A scheduler that a user has started, whose workers cannot see our disk."""

    def __init__(self, spawn, folder, *flags):
        self._spawn, self._folder = spawn, folder
        contact = folder / "scheduler.json"
        self.process = self._start("scheduler", "--port", 0, "--scheduler-file", contact, *flags)
        written = wait_for(lambda: contact.exists() and contact.read_text())
        self.address = json.loads(written)["address"]

    def add_worker(self, *flags):
        return self._start("worker", self.address, "--nthreads", 1, "--no-nanny", *flags)

    def recipients(self):
        """The process of each delivery."""
        return sorted(map(int, (self._folder / "deliveries").read_text().split()))

    def _start(self, role, *words):
        env = {"TEST_NO_SHARED_DISK": str(self._folder / "deliveries")}
        with (self._folder / "dask.log").open("a") as log:
            module = f"distributed.cli.dask_{role}"
            return self._spawn(*words, *LOOPBACK, module=module, env=env, stdout=log, stderr=log)


def test_late_and_restarted_workers_get_the_pool_once(spawn, cli, gate, tmp_path):
    outside = Outside(spawn, tmp_path)
    runner = spawn(*ON_A_POOL, "--cluster", outside.address)
    wait_for(lambda: "waiting for workers to join" in runner.stderr.readline())
    first = outside.add_worker()
    gate.held(1)
    late = outside.add_worker()
    gate.held(2)
    port = re.findall(r"Start worker at: +tcp://.*:(\d+)", (tmp_path / "dask.log").read_text())[0]
    first.kill()
    first.wait()
    restarted = outside.add_worker("--worker-port", port)
    wait_for((tmp_path / f"held-{restarted.pid}").exists)
    gate.open()
    ended = runner.ended()
    assert ended.code == 0, ended.err
    assert ended.numbers() == pytest.approx(cli(*ON_A_POOL).numbers(), abs=1e-9)
    assert outside.recipients() == sorted([first.pid, late.pid, restarted.pid])
    # Only the first had it from the runner.
    assert (tmp_path / "dask.log").read_text().count("function '_make_room'") == 1


def test_a_pool_goes_only_where_it_is_needed_and_is_dropped_after(spawn, tmp_path):
    import distributed

    from rl_tui.engine.config.config import Config
    from rl_tui.engine.core.results import Results
    from rl_tui.runs.executors.cluster import DaskWorkers
    from rl_tui.runs.storage.places import Places
    from rl_tui.runs.work import Job, Work

    outside = Outside(spawn, tmp_path)
    for _ in range(2):
        outside.add_worker()
    config = Config(
        data=["digits", "mixture"], alpha=1, loss="square", seeds=2, cluster=outside.address
    )
    plan = Work(Job(config, Places.find(), 1), print).prepare()
    tasks = [task for task in plan.tasks(Results()) if task.source.data == "digits"]
    workers = DaskWorkers(outside.address, 1, print)
    for case in plan.cases:
        workers.share(case.data)
    wait_for(lambda: workers.slots == 2)
    for task in tasks * 3:
        assert {each["status"] for each in workers.perform(task).result()} == {"ok"}
    assert len(outside.recipients()) == 1

    def count_held():
        from rl_tui.runs.executors.base import HELD

        return len(HELD)

    with distributed.Client(outside.address, set_as_default=False) as client:
        assert sorted(client.run(count_held).values()) == [0, 1]
        workers.shutdown()
        wait_for(lambda: not any(client.run(count_held).values()))


def test_after_a_scheduler_dies_the_advice_finishes_the_run(
    spawn, cli, gate, tmp_path, small_numbers, certificates
):
    outside = Outside(spawn, tmp_path, "--protocol", "tls")
    assert outside.address.startswith("tls://")
    outside.add_worker("--protocol", "tls")
    runner = spawn("run", *SMALL, "--cluster", outside.address, "--out", tmp_path / "run")
    gate.held()
    outside.process.kill()
    ended = runner.ended()
    assert ended.code == 1
    assert "--cluster none" in ended.err
    assert "Traceback" not in ended.err
    assert [fit["status"] for fit in stored_fits(tmp_path / "run")] == ["ok"] * 6
    gate.open()
    assert cli("resume", tmp_path / "run", "--cluster", "none", *CSV).numbers() == small_numbers


def test_tls_without_certificates_names_what_is_missing(cli, closed_port):
    ended = cli("run", *SMALL, "--cluster", f"tls://127.0.0.1:{closed_port}")
    assert ended.code == 2
    assert "distributed.comm.tls.ca-file" in ended.err


def test_a_local_cluster_listens_on_loopback_and_leaves_nothing(
    spawn, gate, tmp_path, small_numbers
):
    job = ["run", *SMALL, *CSV, "--cluster", "local", "--workers", 1, "--out", tmp_path / "run"]
    runner = spawn(*job)
    gate.held()
    family = runner.family()
    assert listening(psutil.Process(runner.pid), *family) == {"127.0.0.1"}
    runner.send_signal(signal.SIGTERM)
    assert runner.ended().code == 130
    wait_for(lambda: all(map(is_gone, family)))
    gate.open()
    ended = spawn(*job).ended()
    assert ended.numbers() == small_numbers
    assert "Traceback" not in ended.err


def test_an_unreachable_scheduler_leaves_no_run(cli, closed_port, monkeypatch, tmp_path):
    monkeypatch.setattr("rl_tui.runs.executors.cluster.CONNECT_SECONDS", 0.3)
    address = f"tcp://127.0.0.1:{closed_port}"
    ended = cli("run", *SMALL, "--cluster", address, "--out", tmp_path / "run")
    assert ended.code == 2
    assert address in ended.err
    assert not (tmp_path / "run").exists()
