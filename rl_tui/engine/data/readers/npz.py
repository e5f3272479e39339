"""NumPy's .npy and .npz files, which are never unpickled."""

import zipfile
from math import prod
from pathlib import Path
from typing import IO

import numpy as np
import scipy

from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.data.readers.base import (
    Outline,
    ReadOptions,
    Samples,
    StoredSamples,
    reading,
    refuse_objects,
)
from rl_tui.engine.data.readers.named_arrays import Header, open_named_arrays

_ZIP = b"PK"
# What scipy.sparse.save_npz writes: the first three always, and some of the others.
_SPARSE_PARTS = (
    "format",
    "shape",
    "data",
    "indices",
    "indptr",
    "row",
    "col",
    "coords",
    "offsets",
    "_is_array",
)


def _header(file: IO[bytes], name: object, size: int) -> Header:
    npy = np.lib.format
    read = (
        npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    )
    shape, _, dtype = read(file)
    if not dtype.hasobject:
        promised = prod(shape) * dtype.itemsize
        require_memory(promised, f"unpacking {name} (shape {shape})")
        if size < file.tell() + promised:
            left = size - file.tell()
            raise EOFError(f"its header promises {promised:,} bytes, and {left:,} follow")
    return Header(shape, dtype)


class Archive:
    counts_from_one = False

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path, "an .npz archive", magic=[_ZIP]), zipfile.ZipFile(path) as archive:
            self.names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]

    def header(self, name: str) -> Header:
        with (
            reading(self.path, "an .npz archive", magic=[_ZIP]),
            zipfile.ZipFile(self.path) as archive,
        ):
            member = archive.getinfo(f"{name}.npy")
            with archive.open(member) as file:
                return _header(file, f"{name} in {self.path}", member.file_size)

    def array(self, name: str) -> np.ndarray:
        refuse_objects(f"{name} in {self.path}", self.header(name).dtype)
        with (
            reading(self.path, "an .npz archive", magic=[_ZIP]),
            zipfile.ZipFile(self.path) as archive,
            archive.open(f"{name}.npy") as file,
        ):
            return np.lib.format.read_array(file, allow_pickle=False)


class SparseArchive(Archive):
    """One of SciPy's sparse matrices, which goes by the name X, and any arrays beside it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.names = ["X", *(name for name in self.names if name not in _SPARSE_PARTS)]

    def header(self, name: str) -> Header:
        if name != "X":
            return super().header(name)
        with reading(self.path, "a sparse matrix", TypeError):
            return Header(tuple(map(int, super().array("shape"))), super().header("data").dtype)

    def array(self, name: str) -> np.ndarray:
        if name != "X":
            return super().array(name)
        with reading(self.path, "a sparse matrix", TypeError):
            matrix = scipy.sparse.load_npz(self.path)
            if hasattr(matrix, "check_format"):  # an index out of range would write past the array
                matrix.check_format()
            return np.asarray(matrix.toarray())


def _open_archive(path: Path) -> Archive:
    archive = Archive(path)
    names = set(archive.names)
    is_sparse = names.issuperset(_SPARSE_PARTS[:3]) and names & set(_SPARSE_PARTS[3:])
    return SparseArchive(path) if is_sparse and "X" not in names else archive


def open_npz(path: Path, options: ReadOptions) -> StoredSamples:
    return open_named_arrays(path, options, _open_archive)


def _npy_header(path: Path) -> Header:
    with reading(path, "an .npy file", magic=[np.lib.format.MAGIC_PREFIX]), path.open("rb") as file:
        return _header(file, path, path.stat().st_size)


def read_npy(path: Path) -> np.ndarray:
    refuse_objects(path, _npy_header(path).dtype)
    with reading(path, "an .npy file", magic=[np.lib.format.MAGIC_PREFIX]):
        return np.asarray(np.load(path, allow_pickle=False))


def open_npy(path: Path) -> StoredSamples:
    def survey() -> Outline:
        header = _npy_header(path)
        return Outline.of(path, header.shape, header.dtype)

    return StoredSamples(str(path), path.name, (path,), survey, lambda _: Samples(read_npy(path)))
