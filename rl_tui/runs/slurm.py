"""SLURM jobs for Dask workers, through dask-jobqueue."""

from contextlib import suppress
from typing import Any
from unittest import mock

from rl_tui.engine.errors import InputError
from rl_tui.engine.session import Slurm
from rl_tui.runs.executor import ClusterError
from rl_tui.threads import ONE_THREAD


def start_cluster(slurm: Slurm) -> Any:
    """A scheduler that the compute nodes can reach, with its jobs submitted."""
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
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
    return cluster


def batch_script(slurm: Slurm) -> str:
    """What each job would run, with no scheduler started."""
    make_job = _jobqueue().slurm.SLURMJob
    try:
        job = make_job(scheduler="tcp://SCHEDULER:PORT", name="rl-tui", **_job_options(slurm))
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
    return {
        "job_name": "rl-tui",
        "cores": slurm.cores,
        "processes": slurm.cores,
        "memory": slurm.memory,
        "walltime": slurm.walltime,
        "queue": slurm.queue or None,
        "account": slurm.account or None,
        "interface": slurm.interface or None,
        "python": slurm.python or None,
        "job_script_prologue": [*slurm.prologue, *exports],
        "job_extra_directives": list(slurm.directives),
    }
