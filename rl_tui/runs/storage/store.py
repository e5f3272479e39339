"""The folder of all runs: naming, finding and listing them. Runs kept elsewhere are linked in."""

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from rl_tui.engine.config.config import Config
from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.runs.storage.folder import RunFolder, RunStatus


class RunStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def all(self) -> dict[str, RunFolder]:
        """Every run, by the name that commands take."""
        try:
            entries = sorted(self.root.iterdir())
        except OSError:
            return {}
        found = (entry for entry in entries if os.path.isfile(entry / "manifest.json"))  # noqa: PTH113
        return {entry.name: RunFolder(entry.resolve()) for entry in found}

    def statuses(self) -> list[RunStatus]:
        """The newest first."""
        named = (replace(run.status(), name=name) for name, run in self.all().items())
        return sorted(named, key=lambda status: status.created, reverse=True)

    def find(self, name: str) -> RunFolder:
        """A run by its name or its folder."""
        known, path = self.all(), Path(name).expanduser()
        if name and RunFolder(path).exists():
            run = RunFolder(path.resolve())
        elif name in known:
            run = known[name]
        elif name and path.exists():
            run = RunFolder(path)
            if not (path / "manifest.json").exists():
                raise InputError(f"{name} is no run folder: it has no manifest.json", "run")
        else:
            hint = unknown("run", name, known, listed=False)
            raise InputError(f"{hint} `rl-tui list` shows the runs in {self.root}.", "run")
        run.manifest()
        return run

    def find_all(self, names: list[str]) -> list[RunFolder]:
        """As `find`; a folder of run folders, such as a job array's, stands for them all."""
        runs: list[RunFolder] = []
        for name in names:
            path = Path(name).expanduser()
            inside = RunStore(path).all().values() if name and not RunFolder(path).exists() else ()
            runs += [self.find(str(run.path)) for run in inside] or [self.find(name)]
        return list(dict.fromkeys(runs))

    def new_folder(self, config: Config) -> Path:
        # "Fig. 2: finite λ" gives fig-2.
        heading = config.session.title.partition(":")[0] or config.sources[0].name
        words = re.findall(r"[a-z0-9]+", heading.lower())
        stem = f"{'-'.join(words[:3])[:32].strip('-') or 'run'}-{datetime.now():%Y%m%d-%H%M%S}"
        self.root.mkdir(parents=True, exist_ok=True)
        for path in self._candidates(stem):
            with suppress(FileExistsError):
                path.mkdir()
                return path
        raise AssertionError("the candidates never end")

    def register(self, run: RunFolder) -> None:
        """Let `list` find a run that lives elsewhere."""
        if run in self.all().values():
            return
        # A run whose own folder is writable must not fail because this one is not.
        with suppress(OSError):
            self.root.mkdir(parents=True, exist_ok=True)
            name = f"{run.path.parent.name}-{run.name}" if run.name.isdigit() else run.name
            for link in self._candidates(name):
                if link.is_symlink() and link.readlink() == run.path:
                    return
                with suppress(FileExistsError):
                    link.symlink_to(run.path, target_is_directory=True)
                    return

    def unregister(self, run: RunFolder) -> None:
        with suppress(OSError):
            for link in filter(Path.is_symlink, list(self.root.iterdir())):
                if link.readlink() == run.path:
                    link.unlink()

    def delete(self, run: RunFolder) -> list[str]:
        """Delete a run and our links to it. Return the files in its folder that were not ours."""
        left = run.delete()
        self.unregister(run)
        return left

    def _candidates(self, stem: str) -> Iterator[Path]:
        yield self.root / stem
        yield from (self.root / f"{stem}-{k}" for k in itertools.count(2))
