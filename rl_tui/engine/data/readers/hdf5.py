"""HDF5 files, with arrays named as in an .npz archive."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from rl_tui.engine.data.limits import require_memory
from rl_tui.engine.data.readers.base import Source, reading
from rl_tui.engine.data.readers.named_arrays import Header, open_named_arrays


class _Datasets:
    def __init__(self, path: Path) -> None:
        import h5py

        self.path = path
        found: list[str] = []
        with self._open() as file:
            file.visititems(
                lambda name, item: found.append(name) if isinstance(item, h5py.Dataset) else None
            )
        # Arrays that all lie in one group go by their own names.
        groups = {name.rpartition("/")[0] for name in found}
        self.group = groups.pop() if len(groups) == 1 else ""
        self.names = [name.removeprefix(f"{self.group}/") for name in found]

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import h5py

        with (
            reading(self.path, "an HDF5 file"),
            self.path.open("rb") as raw,  # NFS may refuse the locks that HDF5 takes on a name
            h5py.File(raw, "r") as file,
        ):
            yield file

    def header(self, name: str) -> Header:
        with self._open() as file:
            dataset = file[f"{self.group}/{name}"]
            return Header(dataset.shape or (), dataset.dtype)

    def array(self, name: str) -> np.ndarray:
        import h5py

        header = self.header(name)
        require_memory(prod(header.shape) * header.dtype.itemsize, f"{name} in {self.path}")
        with self._open() as file:
            dataset = file[f"{self.group}/{name}"]
            if h5py.check_string_dtype(dataset.dtype):
                return np.array(dataset.asstr("utf-8", "replace")[()], dtype=str)
            return np.asarray(dataset[()])


def open_hdf5(path: Path) -> Source:
    return open_named_arrays(path, _Datasets)
