"""A place for a download to arrive, so that nothing half-written is ever found."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.cache.locks import turn
from rl_tui.engine.data.spec import Callbacks


@contextmanager
def staging(name: str, folder: Path, callbacks: Callbacks) -> Iterator[Path]:
    """A hidden folder in the data folder, for one process at a time, and removed afterwards."""
    prefix = f".rl-tui-download-{name}"
    stage = folder / f"{prefix}.{secrets.token_hex(4)}.part"

    def waiting() -> None:
        callbacks.progress(f"waiting for another download of {name}", 0, 1)

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with turn(folder / f"{prefix}.lock", waiting) as locked:
            for abandoned in folder.glob(f"{prefix}.*.part") if locked else ():
                shutil.rmtree(abandoned, ignore_errors=True)
            stage.mkdir()
            try:
                yield stage
            finally:
                shutil.rmtree(stage, ignore_errors=True)
    except BrokenPipeError:  # the caller's output, not the folder
        raise
    except OSError as error:
        raise InputError(
            f"{name} is not in the data folder {folder}, and cannot be downloaded into it: "
            f"{error.strerror or error}. Make it writable or free some space, or choose another "
            "with --data-dir.",
            "data-dir",
        ) from error
