"""Download a named data set: from its own address or a mirror, and all or nothing."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.limits import require_disk
from rl_tui.engine.data.cache.locks import turn
from rl_tui.engine.data.datasets.named_sets import Dataset
from rl_tui.engine.data.datasets.transfer import retrieve
from rl_tui.engine.data.spec import Callbacks

MIRROR_VARIABLE = "RL_TUI_MIRROR"
PAUSES = (1.0, 2.0, 4.0)  # seconds before each further attempt


def download(name: str, dataset: Dataset, folder: Path, callbacks: Callbacks) -> None:
    mirror = os.environ.get(MIRROR_VARIABLE)
    address = f"{mirror.rstrip('/')}/{name}/" if mirror else dataset.address
    with staging(name, folder, callbacks) as stage:
        if dataset.find(folder):  # another process fetched it while this one waited
            return
        require_disk(dataset.download_bytes, folder, f"downloading {name}", "data-dir")
        for file, md5 in dataset.md5.items():
            if problem := retrieve(address + file, stage / file, md5, PAUSES, callbacks):
                wanted = "".join(f"\n  {dataset.address}{file}" for file in dataset.md5)
                raise InputError(
                    f"{name} is not in the data folder, and downloading {address}{file} failed: "
                    f"{problem}. Fetch these files on any machine, and put them in "
                    f"{folder / name} as they are:{wanted}",
                    "data",
                )
        (folder / name).mkdir(exist_ok=True)
        for file in dataset.md5:  # the images last, since it is they that are looked for
            (stage / file).replace(folder / name / file)


@contextmanager
def staging(name: str, folder: Path, callbacks: Callbacks) -> Iterator[Path]:
    """A hidden folder for one process's download, so that nothing half-written is ever found."""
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
