"""SLURM jobs for Dask workers, through dask-jobqueue."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from unittest import mock

import dask

from rl_tui.engine.config import sbatch
from rl_tui.engine.config.session import Slurm
from rl_tui.engine.core.errors import InputError
from rl_tui.runs.executors import tls
from rl_tui.runs.executors.base import ClusterError
from rl_tui.runs.executors.slurm_watch import JobWatch
from rl_tui.threads import ONE_THREAD

# Even with no dashboard, Dask serves a few pages of its health; by default, on every interface.
NO_DASHBOARD = "127.0.0.1:0"


def start_cluster(slurm: Slurm, notice: Callable[[str], None]) -> tuple[Any, JobWatch]:
    """A scheduler that the compute nodes can reach, with its jobs submitted."""
    scheduler = {"dashboard": False, "dashboard_address": NO_DASHBOARD}
    cluster = _jobqueue().SLURMCluster(
        **_job_options(slurm), scheduler_options=scheduler, silence_logs="critical"
    )

    async def submit() -> None:
        await cluster

    # Not `scale`: it only logs a job that sbatch refuses, and we would wait for ever.
    for _ in range(slurm.jobs):
        cluster.worker_spec.update(cluster.new_worker_spec())
    try:
        cluster.sync(submit)
    except (OSError, RuntimeError, ValueError) as error:
        with suppress(Exception):
            cluster.close()
        words = str(error).rpartition("stderr:")[2].strip() or str(error)
        raise ClusterError(f"sbatch failed: {words}") from None
    ids = sorted((job.job_id for job in cluster.workers.values()), key=int)
    return cluster, JobWatch(ids, slurm.cores, cluster.job_header, notice)


def batch_script(slurm: Slurm) -> str:
    """What each job would run, with no scheduler started."""
    make_job = _jobqueue().slurm.SLURMJob
    options = _job_options(slurm)
    scheduler = f"{options['protocol'] or 'tcp'}://SCHEDULER:PORT"
    try:
        job = make_job(scheduler=scheduler, name="rl-tui", **options)
    except ValueError as error:
        raise InputError(str(error), "cluster") from None
    return str(job.job_script())


def _jobqueue() -> Any:
    # On import it takes over SIGINT, which would skip our own stop, and fails in a thread.
    with mock.patch("signal.signal"):
        import dask_jobqueue
    return dask_jobqueue


def _job_options(slurm: Slurm) -> dict[str, Any]:
    exports = [f"export {variable}={value}" for variable, value in ONE_THREAD.items()]
    encrypted = tls.is_configured()
    # The job's own limit suffices: near one of Dask's, a worker would pause for good.
    worker_flags = ["--memory-limit", "0", "--no-dashboard", "--dashboard-address", NO_DASHBOARD]
    skipped = ["--mem="] if sbatch.directives_set_memory(slurm) else []
    return {
        "protocol": "tls" if encrypted else None,
        "security": tls.security("client", "scheduler", "worker") if encrypted else None,
        "job_name": "rl-tui",
        "cores": slurm.cores,
        "processes": slurm.cores,
        "memory": sbatch.memory_bytes(slurm.memory),
        "job_mem": f"{slurm.memory}M" if slurm.memory.isdecimal() else None,
        "walltime": slurm.walltime,
        "queue": slurm.queue or None,
        "account": slurm.account or None,
        "interface": slurm.interface or None,
        "python": slurm.python or None,
        "job_script_prologue": [*slurm.prologue, *exports],
        "job_extra_directives": list(slurm.directives),
        "job_directives_skip": [*_configured("job-directives-skip"), *skipped],
        "worker_extra_args": [*worker_flags, *_configured("worker-extra-args")],
    }


def _configured(key: str) -> list[str]:
    """What the user's own Dask configuration adds."""
    return list(dask.config.get(f"jobqueue.slurm.{key}", None) or ())
