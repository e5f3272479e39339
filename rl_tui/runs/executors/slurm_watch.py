"""What has become of the SLURM jobs that we submitted, and in their own words why."""

import getpass
import glob
import os
import re
import subprocess
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from rl_tui.engine.config.sbatch import directive
from rl_tui.engine.core.results import grouped
from rl_tui.runs.executors.base import ClusterError

# The controller serves a whole site, so we ask it less and less often.
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 30.0
ANSWER_SECONDS = 20
QUOTED_LINES = 8
FORGOTTEN = "no longer in the queue"
ENDED = (
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"),
    *("OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT", FORGOTTEN),
)


class JobWatch:
    def __init__(
        self, ids: list[str], cores: int, header: str, notice: Callable[[str], None]
    ) -> None:
        self._live, self._cores = list(ids), cores
        self._header, self._notice = header.splitlines(), notice
        self._folder = Path.cwd() / (directive(self._header, "--chdir", "-D") or "")
        self._pause, self._due = FIRST_PAUSE_SECONDS, time.monotonic() + FIRST_PAUSE_SECONDS
        self.waiting_for = ""

    def check(self, workers: int) -> None:
        """Give notice of each job that has ended. Raise ClusterError once all have."""
        if workers >= len(self._live) * self._cores:
            self._pause, self.waiting_for = FIRST_PAUSE_SECONDS, ""
            self._due = time.monotonic() + self._pause
        if time.monotonic() < self._due:
            return
        try:
            states = self._states()
        except (OSError, subprocess.TimeoutExpired) as error:
            self.waiting_for = f"SLURM job(s) {', '.join(self._live)}; squeue fails: {error}"
            return
        finally:
            self._pause = min(1.5 * self._pause, LONGEST_PAUSE_SECONDS)
            self._due = time.monotonic() + self._pause
        ended = [job for job in self._live if states[job].startswith(ENDED)]
        if workers and ended == self._live:
            return  # their workers are still leaving
        self._live = [job for job in self._live if job not in ended]
        if not self._live:
            raise ClusterError(f"no SLURM job is left: {self._last_words(ended[0], states)}")
        for job in ended:
            self._notice(f"SLURM {self._last_words(job, states)}")
        by_state = grouped(self._live, states.get)
        self.waiting_for = "the workers of SLURM " + "; ".join(
            f"job(s) {', '.join(jobs)}: {state}" for state, jobs in by_state.items()
        )

    def _states(self) -> dict[str, str]:
        """Each live job's state, such as "PENDING (Priority)"."""
        command = ["squeue", "--noheader", "--states=all", "--format=%i %T %r"]
        command.append(f"--jobs={','.join(self._live)}")
        if clusters := directive(self._header, "--clusters", "-M"):
            command.append(f"--clusters={clusters}")
        # The user's own SQUEUE_PARTITION, say, would hide a job that is alive.
        env = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
        answer = subprocess.run(
            command, capture_output=True, errors="replace", timeout=ANSWER_SECONDS, env=env
        )
        if answer.returncode and "Invalid job id" not in answer.stderr:
            raise OSError(answer.stderr.strip())
        states = dict.fromkeys(self._live, FORGOTTEN)
        for job, state, reason in re.findall(r"^ *(\d+) +(\w+) *(.*)", answer.stdout, re.MULTILINE):
            states[job] = state if reason in ("", "None") else f"{state} ({reason})"
        return states

    def _last_words(self, job: str, states: dict[str, str]) -> str:
        ending = f"job {job} is {states[job]}"
        pattern = self._log_pattern(job)
        log = next(iter(glob.glob(pattern)), pattern)  # noqa: PTH207 (it is absolute)
        try:
            with Path(log).open(errors="replace") as lines:
                said = (line for line in lines if line.strip() and " - INFO - " not in line)
                last = "".join(deque(said, QUOTED_LINES)).rstrip()
        except OSError as error:
            return f"{ending}, and its log {log} cannot be read here ({error.strerror})"
        return f"{ending}, and {log} ends:\n{last}" if last else f"{ending}; see {log}"

    def _log_pattern(self, job: str) -> str:
        """Where SLURM writes the job's errors, with * for what only it knows."""
        name = (
            directive(self._header, "--error", "-e")
            or directive(self._header, "--output", "-o")
            or "slurm-%j.out"
        )
        known = {"j": job, "J": job, "A": job, "u": getpass.getuser(), "%": "%"}
        known["x"] = directive(self._header, "--job-name", "-J") or "*"

        def expand(field: re.Match[str]) -> str:
            return known[field[2]].zfill(int(field[1] or 0)) if field[2] in known else "*"

        return str(Path(glob.escape(str(self._folder))) / re.sub(r"%(\d*)(.)", expand, name))
