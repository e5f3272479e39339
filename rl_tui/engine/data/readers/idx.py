"""The idx format of MNIST, gzipped or not."""

import gzip
import io
import re
import struct
from math import prod
from pathlib import Path

import numpy as np

from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.data.readers.base import Outline, Samples, StoredSamples, reading
from rl_tui.engine.data.readers.named_arrays import Header

_STARTS = (b"\0\0", b"\x1f\x8b")  # plain, and gzipped
_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def is_idx(path: Path) -> bool:
    if re.search(r"idx\d|[.-]idx(\.gz)?$|ubyte", path.name):
        return True
    with reading(path, "a data file"), _open(path) as file:
        return _is_magic(file.read(4))


def open_idx(path: Path) -> StoredSamples:
    """The labels are in the file beside it that is named as MNIST's are, if there is one."""
    name = re.sub(r"images(.)idx\d", r"labels\1idx1", path.name.removesuffix(".gz"))
    beside = [path.with_name(name + ending) for ending in ("", ".gz")]
    labels = [file for file in beside if "images" in path.name and "labels" in name]
    labels = [file for file in labels if file.is_file()][:1]

    def survey() -> Outline:
        for file in labels:
            _checked_header(file)
        header = _checked_header(path)
        return Outline.of(path, header.shape, header.dtype)

    def read(_: object) -> Samples:
        return Samples(_array(path), _array(labels[0]) if labels else None)

    return StoredSamples(str(path), path.name, (path, *labels), survey, read)


def _is_magic(start: bytes) -> bool:
    return len(start) == 4 and start[:2] == b"\0\0" and start[2] in _TYPES and start[3] > 0


def _open(path: Path) -> io.BufferedIOBase:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")


def _header(file: io.BufferedIOBase, path: Path) -> Header:
    magic = file.read(4)
    if not _is_magic(magic):
        raise ValueError("it does not begin as one")
    shape = struct.unpack(f">{magic[3]}I", file.read(4 * magic[3]))
    dtype = np.dtype(_TYPES[magic[2]])
    require_memory(prod(shape) * dtype.itemsize, f"unpacking {path} (shape {shape})")
    return Header(shape, dtype)


def _checked_header(path: Path) -> Header:
    """Sees truncation from the size, which a gzip file states in its last four bytes."""
    with reading(path, "an idx file", magic=_STARTS), _open(path) as file:
        header = _header(file, path)
        promised = file.tell() + prod(header.shape) * header.dtype.itemsize
        size = path.stat().st_size
        if isinstance(file, gzip.GzipFile):
            with path.open("rb") as raw:
                raw.seek(-4, io.SEEK_END)
                size = int.from_bytes(raw.read(), "little")
    if size != promised:
        _array(path)  # names the fault, or passes a gzip file of several parts
    return header


def _array(path: Path) -> np.ndarray:
    with reading(path, "an idx file", magic=_STARTS), _open(path) as file:
        header = _header(file, path)
        values = np.empty(header.shape, header.dtype)
        space, filled = values.reshape(-1).view(np.uint8), 0
        while count := file.readinto(space[filled : filled + (1 << 22)].data):
            filled += count
        if filled < space.size:
            raise EOFError(f"its header promises {space.size:,} bytes, and {filled:,} follow")
        if file.read(1):
            raise ValueError(f"more follows than the {space.size:,} bytes that its header promises")
    return values
