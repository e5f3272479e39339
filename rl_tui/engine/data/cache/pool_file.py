"""The HDF5 file that holds a pool, or the rows of a test file, which have no spectrum.

HDF5 only lays the file out, and the arrays are written into their contiguous places with plain
writes, so that a full disk is an ordinary OSError. The user block then takes a seal with a
checksum of the whole file, which is checked before the HDF5 library sees any of it.
"""

import json
import os
import weakref
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.types import Array

_SEAL_BYTES = 4096
MAPPED = ("rows", "basis")


def size_of(rows: int, dim: int, has_spectrum: bool = True) -> int:
    return 8 * (rows + has_spectrum * (dim + 1)) * (dim + 1) + (1 << 16)


class PoolWriter:
    def __init__(
        self,
        path: Path,
        shape: tuple[int, int],
        labels: np.ndarray | None,
        facts: dict[str, Any],
        groups: np.ndarray | None = None,
        has_spectrum: bool = True,
    ) -> None:
        import h5py

        self.path, self.shape = path, shape
        text = np.frombuffer(json.dumps(facts).encode(), np.uint8)
        with path.open("xb") as probe:  # meet a quota or a size limit outside the HDF5 library
            probe.write(bytes(1 << 16))
            extra = text.size + (0 if groups is None else groups.nbytes)
            probe.truncate(size_of(*shape, has_spectrum) + extra)
        dim = shape[1]
        spectral = [("spectrum", (dim,)), ("basis", (dim, dim))] if has_spectrum else []
        self._offsets = {}
        # Aligned, or numpy would copy a mapped array before every product.
        layout = {"userblock_size": _SEAL_BYTES, "alignment_interval": 64}
        with h5py.File(path, "w", locking=False, **layout) as file:
            file["facts"] = text
            if labels is not None:
                file["labels"] = labels
            if groups is not None:
                file["groups"] = groups
            for name, extent in (*spectral, ("rows", shape)):
                plan = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
                plan.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
                plan.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
                space = h5py.h5s.create_simple(extent)
                made = h5py.h5d.create(file.id, name.encode(), h5py.h5t.IEEE_F64LE, space, plan)
                self._offsets[name] = made.get_offset()

    def write(self, name: str, blocks: Iterable[Array]) -> None:
        with self.path.open("r+b") as file:
            file.seek(self._offsets[name])
            for block in blocks:
                file.write(np.ascontiguousarray(block, "<f8").data)

    def rows(self) -> Array:
        return np.memmap(self.path, "<f8", "r", self._offsets["rows"], self.shape)

    def seal(self, key: str, description: str) -> None:
        seal = _seal(self.path, key, description[:300])
        with self.path.open("r+b") as file:
            file.write(seal)
            file.flush()
            os.fsync(file.fileno())


def _seal(path: Path, key: str, description: str) -> bytes:
    checksum = zlib.crc32(description.encode(errors="replace"))
    with path.open("rb") as file:
        file.seek(_SEAL_BYTES)
        while chunk := file.read(1 << 22):
            checksum = zlib.crc32(chunk, checksum)
        seal = {"rl-tui": key, "description": description, "size": file.tell(), "crc32": checksum}
    return json.dumps(seal).encode().ljust(_SEAL_BYTES)


def _stored_seal(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_SEAL_BYTES)


def description_of(path: Path) -> str | None:
    """What the file says that it holds; None if a glance shows it damaged."""
    try:
        seal = json.loads(_stored_seal(path))
        return str(seal["description"]) if seal["size"] == path.stat().st_size else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def is_intact(path: Path, key: str) -> bool:
    description = description_of(path)
    try:
        return description is not None and _stored_seal(path) == _seal(path, key, description)
    except OSError:
        return False


class OpenFile:
    """A descriptor that stays open for as long as something refers to it."""

    def __init__(self, file: BinaryIO) -> None:
        self.descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self.descriptor)


def mapped(file: BinaryIO, offset: int, shape: tuple[int, ...]) -> Array:
    return np.memmap(file, "<f8", "r", offset, shape)


def place_of(array: np.memmap) -> tuple[int, tuple[int, ...]]:
    return array.offset, array.shape


@contextmanager
def readable(path: Path) -> Iterator[None]:
    """A file may go at any time, as on NFS when another host removes it."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot read the prepared features in {path}: {error.strerror or error}. "
            "If the cache was cleared, running or resuming again prepares them anew.",
            "cache-dir",
        ) from error


def read(path: Path) -> dict[str, Any]:
    """The fields of a Pool, or of TestRows."""
    import h5py

    # Through one descriptor: the name may pass to a rebuilt file, and NFS may refuse HDF5's locks.
    with path.open("rb") as raw, h5py.File(raw, "r") as file:
        pool = json.loads(file["facts"][()].tobytes())
        pool["class_names"] = tuple(pool["class_names"])
        for name in ("labels", "groups"):
            pool[name] = file[name][()] if name in file else None
        if "spectrum" in file:
            pool["spectrum"] = file["spectrum"][()]
        for name in (each for each in MAPPED if each in file):
            pool[name] = mapped(raw, file[name].id.get_offset(), file[name].shape)
        pool["opened"] = OpenFile(raw)
    return dict(pool)
