"""HDF5 files, with MATLAB's v7.3 and AnnData's .h5ad among them."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.limits import require_memory
from rl_tui.engine.data.readers.base import ReadOptions, Source, reading
from rl_tui.engine.data.readers.named_arrays import Header, open_named_arrays

# Groups that stand for one array, in AnnData.
SPARSE, ENCODED = ("csr_matrix", "csc_matrix"), ("categorical", "nullable-string-array")
MOST_DEPTH = 8


class Datasets:
    def __init__(self, path: Path) -> None:
        self.path, self.linked = path, set[Path]()
        with self._open() as file:
            found = list(self._walk(file, ""))
            if "obs" in file and path.suffix.lower() == ".h5ad":
                index = f"obs/{file['obs'].attrs.get('_index', '_index')}"
                kept = (n for n in found if n != index and n.startswith(("X", "obs", "layers/")))
                self._places = {name.removeprefix("obs/"): name for name in kept}
            else:  # arrays that all lie in one group go by their own names
                shared = len({name.rpartition("/")[0] for name in found}) == 1
                self._places = {n.rpartition("/")[2] if shared else n: n for n in found}
        self.names = list(self._places)

    def _walk(self, group: Any, prefix: str) -> Iterator[str]:
        """Through links too. A broken one is no array."""
        import h5py

        for name in group if prefix.count("/") < MOST_DEPTH else ():
            item = group.get(name)
            if item is None and isinstance(
                link := group.get(name, getlink=True), h5py.ExternalLink
            ):
                raise InputError(
                    f"{self.path}: {name} links to {link.filename}, which is not there.", "data"
                )
            if (
                item is None
                or name.startswith("#")
                or (
                    isinstance(item, h5py.Group)
                    and item.name in ("/", group.name)
                    and item.file == group.file
                )
            ):
                continue
            self.linked |= {Path(item.file.filename), *self._sources(item)} - {self.path}
            if (
                isinstance(item, h5py.Dataset)
                or item.attrs.get("encoding-type") in SPARSE + ENCODED
            ):
                yield prefix + name
            elif isinstance(item, h5py.Group):
                yield from self._walk(item, f"{prefix}{name}/")

    def _sources(self, item: Any) -> Iterator[Path]:
        """The files behind a virtual data set. HDF5 would fill in a missing one with zeros."""
        for part in item.virtual_sources() if getattr(item, "is_virtual", False) else ():
            if part.file_name != ".":
                source = Path(item.file.filename).parent / part.file_name
                if not source.is_file():
                    raise InputError(
                        f"{self.path}: {item.name} draws on {source}, which is not there.", "data"
                    )
                yield source

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import h5py

        # NFS may refuse the lock.
        with reading(self.path, "an HDF5 file"), h5py.File(self.path, "r", locking=False) as file:
            yield file

    def header(self, name: str) -> Header:
        with self._open() as file:
            item = file[self._places[name]]
            if (encoding := item.attrs.get("encoding-type")) in SPARSE:
                return Header(tuple(map(int, item.attrs["shape"])), item["data"].dtype)
            if encoding in ENCODED:
                return Header(item["codes" if "codes" in item else "values"].shape, np.dtype("U1"))
            shape = item.shape or ()
            return Header(shape[::-1] if "MATLAB_class" in item.attrs else shape, item.dtype)

    def array(self, name: str) -> np.ndarray:
        header = self.header(name)
        require_memory(prod(header.shape) * header.dtype.itemsize, f"{name} in {self.path}")
        with self._open() as file:
            return _values(file[self._places[name]])


def _values(item: Any) -> np.ndarray:
    import h5py

    if (encoding := item.attrs.get("encoding-type")) in SPARSE:
        parts = tuple(item[part][()] for part in ("data", "indices", "indptr"))
        matrix = getattr(scipy.sparse, encoding)(parts, tuple(item.attrs["shape"]))
        matrix.check_format()
        return np.asarray(matrix.toarray())
    if encoding == "categorical":  # the code −1 is a missing value
        return np.append(_values(item["categories"]).astype(str), "")[item["codes"][()]]
    if encoding in ENCODED:
        return np.where(item["mask"][()], "", _values(item["values"]))
    if h5py.check_string_dtype(item.dtype):
        return np.array(item.asstr("utf-8", "replace")[()], dtype=str)
    kind = item.attrs.get("MATLAB_class")
    if kind is None:
        return np.asarray(item[()])
    stored = np.asarray(item[()]).T  # MATLAB keeps every matrix transposed
    if kind == b"cell":
        return np.array([_values(item.file[each]).ravel()[0] for each in stored.ravel()])
    return (
        np.array(["".join(map(chr, row)).strip() for row in stored]) if kind == b"char" else stored
    )


def open_hdf5(path: Path, options: ReadOptions) -> Source:
    return open_named_arrays(path, options, Datasets, sorted(Datasets(path).linked))
