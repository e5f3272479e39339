"""Slow theories, kept in the cache folder by the data's content and the point.

Every option enters the key, unless it is declared not to bear on a theory.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from rl_tui.engine.core.files import write_atomically
from rl_tui.engine.core.options import Effect
from rl_tui.engine.core.results import Point, Result
from rl_tui.engine.experiments import EXPERIMENTS
from rl_tui.engine.experiments.options import TEST_FILES
from rl_tui.engine.losses.own import digests
from rl_tui.engine.planning.tasks import Task
from rl_tui.runs.storage.lines import decode, encode


class TheoryCache:
    def __init__(self, cache: Path) -> None:
        self._folder = cache / "theory"

    def split(self, task: Task) -> tuple[list[Result], Task | None]:
        """The task's cached results, and a task for the rest if any is left."""
        if _terms(task) is None:
            return [], task
        cached: list[Result] = []
        missing = []
        for at in task.points:
            found = None
            with suppress(OSError):
                found = decode(self._path(task, at).read_bytes())
            if found:
                cached.append({**found, "kind": task.kind, "at": at})
            else:
                missing.append(at)
        return cached, replace(task, points=missing) if missing else None

    def store(self, task: Task, results: list[Result]) -> None:
        # The run folder has them too, so a cache that cannot be written loses nothing.
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            for result in results if _terms(task) is not None else ():
                # With no theory, a point is worth keeping only for a probe's many fits.
                worth = result["status"] == "ok" or "measured" in result.get("details", ())
                if worth and result["values"]:
                    write_atomically(
                        self._path(task, result["at"]), encode(result).decode(), durable=False
                    )

    def entries(self) -> list[Path]:
        return (
            []
            if self._folder.is_symlink()
            else sorted(self._folder.glob("[0-9a-f]" * 32 + ".json"))
        )

    def _path(self, task: Task, at: Point) -> Path:
        experiment, source = EXPERIMENTS[task.experiment], task.source
        place = {axis: value for axis, value in at.items() if axis != "source"}
        options = {
            option: value
            for option, value in source.model_dump(mode="json").items()
            # The fingerprint stands for the data, wherever its files lie.
            if option not in ("data", *TEST_FILES)
            and experiment.effect(option, source) is Effect.MODEL
        }
        options |= _terms(task) or {}
        own_loss = digests([at["loss"]] if "loss" in at else [])
        revision = experiment.revision(task.kind, at)
        key = [revision, task.experiment, task.fingerprint, task.variant, options, own_loss, place]
        digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        return self._folder / f"{digest[:32]}.json"


def _terms(task: Task) -> dict[str, Any] | None:
    return EXPERIMENTS[task.experiment].scheduling.cache_terms(task.source, task.simulated)
