"""NumPy's .npy and .npz files, which are never unpickled."""

import zipfile
from math import prod
from pathlib import Path
from typing import IO

import numpy as np

from rl_tui.engine.data.limits import require_memory
from rl_tui.engine.data.readers.base import (
    Outline,
    ReadOptions,
    Samples,
    Source,
    reading,
    refuse_objects,
)
from rl_tui.engine.data.readers.named_arrays import Header, open_named_arrays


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
    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path, "an .npz archive"), zipfile.ZipFile(path) as archive:
            self.names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]

    def header(self, name: str) -> Header:
        with reading(self.path, "an .npz archive"), zipfile.ZipFile(self.path) as archive:
            member = archive.getinfo(f"{name}.npy")
            with archive.open(member) as file:
                return _header(file, f"{name} in {self.path}", member.file_size)

    def array(self, name: str) -> np.ndarray:
        refuse_objects(f"{name} in {self.path}", self.header(name).dtype)
        with (
            reading(self.path, "an .npz archive"),
            zipfile.ZipFile(self.path) as archive,
            archive.open(f"{name}.npy") as file,
        ):
            return np.lib.format.read_array(file, allow_pickle=False)


def open_npz(path: Path, options: ReadOptions) -> Source:
    return open_named_arrays(path, options, Archive)


def _npy_header(path: Path) -> Header:
    with reading(path, "an .npy file"), path.open("rb") as file:
        return _header(file, path, path.stat().st_size)


def read_npy(path: Path) -> np.ndarray:
    refuse_objects(path, _npy_header(path).dtype)
    with reading(path, "an .npy file"):
        return np.asarray(np.load(path, allow_pickle=False))


def open_npy(path: Path) -> Source:
    def survey() -> Outline:
        header = _npy_header(path)
        return Outline.of(path, header.shape, header.dtype)

    return Source(str(path), path.name, (path,), survey, lambda _: Samples(read_npy(path)))
