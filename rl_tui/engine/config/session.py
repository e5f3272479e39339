"""The options of a whole session: what to show, and where and how to run."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from rl_tui.engine.core.errors import quoted, unknown
from rl_tui.engine.core.options import Effect, OptionModel, Text, choice_of, number, one_of, option
from rl_tui.engine.experiments import EXPERIMENTS

VIEWS = ("curves", "residuals", "finite-size", "map")
FORMATS = ("table", "csv", "json")
Count = Annotated[int, number(1, 10_000, whole=True)]


class Slurm(OptionModel):
    """The `[cluster]` table: SLURM jobs that dask-jobqueue submits."""

    kind: Annotated[str, one_of("cluster kind", ("slurm",))] = option("slurm", "The scheduler.")
    jobs: Count = option(1, "How many jobs to submit.")
    cores: Count = option(1, "Cores for each job; each gets one worker process.")
    memory: Text = option("4GB", "Memory for each job; a bare number counts megabytes.")
    walltime: Text = option("01:00:00", "The time limit of each job.")
    queue: Text = option("", "The partition.")
    account: Text = option("", "The account to charge.")
    interface: Text = option("", "The network interface that compute nodes reach, such as ib0.")
    python: Text = option("", "The Python on the compute nodes; ours if empty.")
    prologue: tuple[str, ...] = option((), "Shell lines run before the workers start.")
    directives: tuple[str, ...] = option((), "Further #SBATCH options.")


def _cluster(given: Any) -> str | Slurm:
    if isinstance(given, Slurm):
        return given
    if isinstance(given, dict):
        for key in given.keys() - Slurm.model_fields.keys():
            raise ValueError(unknown("key", key, Slurm.model_fields))
        return Slurm(**given)
    address = str(given).strip()
    if address in ("", "none"):
        return ""
    if address != "local" and not re.fullmatch(r"(tcp|tls)://[^/\s]+:\d{1,5}", address):
        raise ValueError(
            "must be none, local, tcp://HOST:PORT, tls://HOST:PORT or a [cluster] table,"
            f" not {quoted(address)}"
        )
    return address


def _shard(given: Any) -> str:
    if given == "":
        return given
    match = re.fullmatch(r"(\d+)/(\d+)", str(given).strip())
    if not match or int(match[2]) < max(1, int(match[1])):
        forms = "I/N, with I from 1 to N (or from 0 to N − 1)"
        raise ValueError(f"must be {forms}, not {quoted(str(given))}")
    return f"{int(match[1]) or int(match[2])}/{int(match[2])}"


def _named(given: Any) -> Any:
    if given == "":  # as from a shell variable that is not set
        raise ValueError("is empty; give a folder")
    return given


_OF_THE_FIGURE: dict[str, Any] = {
    "effect": Effect.DISPLAY,
    "section": "More",
    "per_experiment": True,
}
_OF_ONE_CALL: dict[str, Any] = {"section": None, "stored": False}


class SessionOptions(OptionModel):
    experiment: Annotated[str, *choice_of("experiment", EXPERIMENTS)] = option(
        "curve", "What to compute.", section=None, per_experiment=True
    )
    title: Text = option(
        "", "The title of the figure, and the stem of the run's name.", **_OF_THE_FIGURE
    )
    description: Text = option(
        "", "A note kept with the run.", effect=Effect.EXECUTION, section=None, per_experiment=True
    )
    metric: Text = option(
        "", "The metric to plot and tabulate; the experiment's own if empty.", **_OF_THE_FIGURE
    )
    view: Annotated[str, *choice_of("view", VIEWS)] = option(
        "curves",
        "The plot: curves, residuals, finite-size (the gap to theory against 1/p), or a map over"
        " two swept axes.",
        effect=Effect.DISPLAY,
        section=None,
        per_experiment=True,
    )
    workers: Count | None = option(
        None,
        "Worker processes; all the cores allowed to us if empty.",
        effect=Effect.EXECUTION,
        section="Run",
        when_empty="all cores",
    )
    cluster: Annotated[str | Slurm, BeforeValidator(_cluster)] = option(
        "",
        "A Dask cluster: local, a scheduler's tcp:// or tls://HOST:PORT, or none.",
        effect=Effect.EXECUTION,
        section="More",
    )
    shard: Annotated[str, BeforeValidator(_shard)] = option(
        "", "I/N: do only part I of N, for a job array.", section="More"
    )
    out: Annotated[Path | None, BeforeValidator(_named)] = option(
        None,
        "The run's folder. If it holds this config, the run resumes.",
        section="More",
        stored=False,
        per_experiment=True,
    )
    format: Annotated[str, *choice_of("format", FORMATS)] = option(
        "table", "What to print: a plot and a table, csv or json.", **_OF_ONE_CALL
    )
    ascii: bool = option(
        False, "Draw with plain ASCII; automatic in a non-UTF-8 locale.", **_OF_ONE_CALL
    )
    data_dir: Path | None = option(
        None, "The folder of data sets; else RL_TUI_DATA.", **_OF_ONE_CALL
    )
    cache_dir: Path | None = option(
        None, "The folder of prepared features; else RL_TUI_CACHE.", **_OF_ONE_CALL
    )
    runs_dir: Path | None = option(None, "The folder of runs; else RL_TUI_RUNS.", **_OF_ONE_CALL)

    @property
    def part(self) -> tuple[int, int]:
        """I and N of `shard`; a whole run is part 1 of 1."""
        index, total = (self.shard or "1/1").split("/")
        return int(index), int(total)
