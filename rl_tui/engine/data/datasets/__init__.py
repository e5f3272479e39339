"""Data sets that go by a name: where they are found, and how they are fetched."""

from dataclasses import dataclass, replace
from pathlib import Path

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.data.datasets import download, torchvision_sets
from rl_tui.engine.data.datasets.named_sets import DATASETS
from rl_tui.engine.data.datasets.search import absent, any_readable_file
from rl_tui.engine.data.readers.base import StoredSamples
from rl_tui.engine.data.spec import UNATTENDED, Callbacks, Folders


@dataclass(frozen=True)
class DatasetStatus:
    name: str
    summary: str
    available: bool
    rows: int  # as found here, or else as published
    origin: str  # the split or file that would be used
    location: str  # empty if it is not here
    download_bytes: int
    problem: str = ""  # why the files that are here cannot be used


def locate(name: str, folder: Path) -> StoredSamples:
    """The best copy in the data folder, or a stand-in that knows the published size."""
    if name.startswith(torchvision_sets.PREFIX):
        return torchvision_sets.locate(name, folder)
    if name not in DATASETS:
        raise InputError(unknown("data set", name, DATASETS), "data")
    dataset = DATASETS[name]
    try:
        found = dataset.find(folder) or any_readable_file(folder / name)
    except OSError as error:
        raise InputError(
            f"cannot search {error.filename}: {error.strerror}.", "data-dir"
        ) from error
    return replace(found or absent(name, dataset.outline), class_names=dataset.class_names)


def fetch(name: str, folders: Folders, callbacks: Callbacks = UNATTENDED) -> str:
    """Download a data set unless it is here already. Returns where it is."""
    if not locate(name, folders.data).available:
        if name.startswith(torchvision_sets.PREFIX):
            torchvision_sets.download(name, folders.data, callbacks)
        else:
            download.download(name, DATASETS[name], folders.data, callbacks)
    return locate(name, folders.data).name


def list_datasets(folders: Folders) -> list[DatasetStatus]:
    return [_status(name, folders.data) for name in DATASETS]


def _status(name: str, folder: Path) -> DatasetStatus:
    dataset = DATASETS[name]
    status = DatasetStatus(
        name, dataset.summary, False, dataset.outline.rows, "", "", dataset.download_bytes
    )
    try:
        stored = locate(name, folder)
        if not stored.available:
            return status
        rows = stored.outline.rows
    except InputError as error:
        return replace(status, problem=error.message)
    return replace(status, available=True, rows=rows, origin=stored.origin, location=stored.name)
