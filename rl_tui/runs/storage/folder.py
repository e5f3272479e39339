"""The run folder, which is the one truth about a run. docs/runs.md describes its format."""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rl_tui.engine.config.config import Config
from rl_tui.engine.config.file import read_toml
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.files import trying_to, write_atomically
from rl_tui.engine.data import is_path
from rl_tui.engine.experiments.options import FURTHER_FILES
from rl_tui.runs.storage import arrays
from rl_tui.runs.storage.claim import Progress, read_heartbeat

FORMAT, VERSION = "rl-tui run", 1
ACTIVE = ("queued", "running")
OUR_FILES = ("results.jsonl", "log.txt", "cancel", "config.toml", "manifest.json")


@dataclass(frozen=True)
class RunStatus:
    name: str
    path: Path
    state: str  # queued, running, done, failed, cancelled, interrupted or unreadable
    about: str  # the title, or the sources
    experiment: str
    created: str  # ISO 8601, in UTC
    host: str
    progress: Progress
    error: str  # why it failed, or cannot be read
    settings: tuple[tuple[str, str], ...] = ()  # its options as text, for those who look them up

    @property
    def active(self) -> bool:
        return self.state in ACTIVE


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def results_path(self) -> Path:
        return self.path / "results.jsonl"

    @property
    def config_path(self) -> Path:
        return self.path / "config.toml"

    @property
    def log_path(self) -> Path:
        return self.path / "log.txt"

    @property
    def cancel_path(self) -> Path:
        return self.path / "cancel"

    def exists(self) -> bool:
        """Whether this is a run folder, rather than any folder with a manifest."""
        try:
            return self._read_manifest().get("format") == FORMAT
        except InputError:
            return False

    def created(self) -> str | None:
        """Tells this run from another in the same folder. None if there is no manifest to read."""
        try:
            return self._read_manifest().get("created")
        except InputError:
            return None

    def manifest(self) -> dict[str, Any]:
        manifest = self._read_manifest()
        version = manifest.get("version")
        if manifest.get("format") != FORMAT or type(version) is not int:
            raise InputError(f"{self.path} is no run folder of ours")
        if version > VERSION:
            raise InputError(
                f"{self.path} has run format {version}, and we read up to {VERSION}: upgrade rl-tui"
            )
        return manifest

    def update(self, **entries: Any) -> None:
        """Change the manifest. Only the runner that holds the claim may."""
        old = self.manifest() if self.exists() else {"format": FORMAT, "version": VERSION}
        text = json.dumps({"created": now()} | old | entries, indent=2)
        write_atomically(self.path / "manifest.json", text + "\n")

    def config(self) -> Config:
        self.manifest()
        return Config.stored(arrays.found_in_run(read_toml(self.config_path), self.path))

    def store_config(self, config: Config) -> None:
        import tomlkit

        arrays.keep_with_run(config, self.path)
        write_atomically(self.config_path, tomlkit.dumps(config.resolved()))

    def status(self) -> RunStatus:
        """Never raises: a folder that cannot be read says so in its state."""
        # The heartbeat first: a runner stores its last state before it lets go of the claim.
        beat = read_heartbeat(self.path)
        try:
            manifest = self.manifest()
            if manifest.get("state") in ACTIVE and not (beat and beat.alive):
                beat = read_heartbeat(self.path)  # unless one has started in the meantime
                manifest = self.manifest()
        except InputError as error:
            manifest = {"state": "unreadable", "error": str(error)}
        state = manifest.get("state", "interrupted")
        if state in ACTIVE and not (beat and beat.alive):
            state = "interrupted"
        progress = beat.progress if beat else Progress()
        if state not in ACTIVE:
            progress = Progress(progress.stage, progress.done, progress.total, progress.failed)
        return RunStatus(
            name=self.name,
            path=self.path,
            state=state,
            about=str(manifest.get("about", "")),
            experiment=manifest.get("experiment", ""),
            created=manifest.get("created", ""),
            host=beat.host if beat else "",
            progress=progress,
            error=manifest.get("error", ""),
        )

    def log(self, message: str) -> None:
        # A log that cannot be written is no reason to stop a run.
        with suppress(OSError), self.log_path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{now()} {message}\n")

    def log_tail(self, size: int = 20_000) -> str:
        try:
            with self.log_path.open("rb") as file:
                file.seek(max(0, self.log_path.stat().st_size - size))
                return file.read().decode(errors="replace")
        except OSError:
            return ""

    def request_cancel(self) -> None:
        """Ask the runner, on whichever host, to stop."""
        if not (status := self.status()).active:
            raise InputError(f"{self.name} is not running: it is {status.state}")
        with trying_to("write to", self.path):
            self.cancel_path.touch()

    def delete(self) -> list[str]:
        """Remove the run's own files, and the folder if that empties it. Return what is left."""
        self.manifest()
        if self.status().active:
            raise InputError(f"{self.name} is still running; cancel it first")
        with trying_to("delete", self.path):
            self.remove_own_files()
            left = sorted(entry.name for entry in self.path.iterdir())
            if not left:
                self.path.resolve().rmdir()
        return left

    def remove_own_files(self) -> None:
        runners = self.path / "runners"
        if runners.is_symlink():
            runners.unlink()
        elif runners.exists():
            shutil.rmtree(runners)
        kept = [path.name for path in self.path.glob("arrays-*") if arrays.is_ours(path)]
        for name in (*kept, *OUR_FILES):
            for path in (*self.path.glob(f".{name}.*.tmp"), self.path / name):
                path.unlink(missing_ok=True)

    def _read_manifest(self) -> dict[str, Any]:
        path = self.path / "manifest.json"
        try:
            manifest = json.loads(path.read_bytes())
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except ValueError as error:
            raise InputError(f"{path} is damaged: {error}") from None
        return manifest if isinstance(manifest, dict) else {}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def check_replaceable(path: Path, config: Config, field: str) -> None:
    """An export or a saved config must never replace a run's own files, or its data."""
    target, out = path.expanduser().resolve(), config.session.out
    becomes_a_run = out is not None and out.expanduser().resolve() == target.parent
    if target.name in OUR_FILES and (becomes_a_run or RunFolder(target.parent).exists()):
        raise InputError(f"{path} is one of a run's own files; choose another name", field)
    for source in config.sources:
        files = [source.data] if is_path(source.data) else []
        files += filter(None, (getattr(source, key) for key in FURTHER_FILES))
        if any(Path(each).resolve() == target for each in files):
            raise InputError(f"{path} is the data of {source.name!r}; choose another name", field)
