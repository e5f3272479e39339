"""Readers of pools of samples, one file a format."""

from collections.abc import Callable
from pathlib import Path

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.readers.base import Source
from rl_tui.engine.data.readers.hdf5 import open_hdf5
from rl_tui.engine.data.readers.idx import is_idx, open_idx
from rl_tui.engine.data.readers.images import open_image_folder
from rl_tui.engine.data.readers.npz import open_npy, open_npz
from rl_tui.engine.data.readers.table import open_table
from rl_tui.engine.data.readers.tiny_imagenet import is_tiny_imagenet, open_tiny_imagenet

_ARRAYS: dict[str, Callable[[Path], Source]] = {
    ".npy": open_npy,
    ".npz": open_npz,
    ".h5": open_hdf5,
    ".hdf5": open_hdf5,
    ".hdf": open_hdf5,
}
_TABLES = (".csv", ".tsv", ".tab", ".txt", ".dat")
ENDINGS = (*_ARRAYS, *_TABLES[:2])


def open_path(
    path: Path, label_column: str | None = None, index_column: str | None = None
) -> Source:
    if path.is_dir():
        return open_tiny_imagenet(path) if is_tiny_imagenet(path) else open_image_folder(path)
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Save the data to one first.", "data")
    ending = path.suffix.lower()
    if ending in _ARRAYS:
        return _ARRAYS[ending](path)
    if ending in _TABLES:
        return open_table(path, label_column, index_column)
    if is_idx(path):
        return open_idx(path)
    raise InputError(
        f"{path} is in no format that can be read. Allowed: idx, "
        f"{', '.join([*_ARRAYS, *_TABLES])}, or a folder of images.",
        "data",
    )
