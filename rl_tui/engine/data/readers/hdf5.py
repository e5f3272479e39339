"""HDF5 files, with MATLAB's v7.3 and AnnData's .h5ad among them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.data.readers.base import ReadOptions, StoredSamples, reading
from rl_tui.engine.data.readers.named_arrays import Header, open_named_arrays

# Groups that stand for one array, in AnnData.
SPARSE = ("csr_matrix", "csc_matrix")
ENCODED = ("categorical", "nullable-string-array", "nullable-integer", "nullable-boolean")
MOST_DEPTH = 8
OBJECTS_ADVICE = (
    "MATLAB's tables, strings and categoricals cannot be read: convert them with table2array or"
    " cellstr, and save again."
)


class Hdf5Arrays:
    def __init__(self, path: Path, asked: Collection[str | None] = ()) -> None:
        """The parts of a pandas frame are no arrays, unless they are `asked` for by name."""
        self.path, self.linked, self._frames = path, set[Path](), list[str]()
        with self._open() as file:
            found = list(self._walk(file, ""))
            self.counts_from_one = any("MATLAB_class" in file[name].attrs for name in found)
            is_anndata = "obs" in file and path.suffix.lower() == ".h5ad"
            self._places = _anndata_places(file, found) if is_anndata else _plain_places(found)
        wanted = {name.lower().lstrip("/") for name in asked if name}
        self.names = [
            name
            for name, place in self._places.items()
            if name.lower() in wanted or not place.startswith(tuple(self._frames))
        ]
        if self._frames and not self.names:
            raise InputError(
                f"{path} holds a frame in pandas' own layout, which cannot be read without"
                " unpickling. Save it as Parquet: pd.read_hdf(file).to_parquet('data.parquet').",
                "data",
            )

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
            self.linked |= {Path(item.file.filename), *self._virtual_files(item)} - {self.path}
            if (
                isinstance(item, h5py.Dataset)
                or item.attrs.get("encoding-type") in SPARSE + ENCODED
                or "MATLAB_sparse" in item.attrs
            ):
                yield prefix + name
            elif isinstance(item, h5py.Group):
                self._frames += [f"{prefix}{name}/"] if "pandas_type" in item.attrs else []
                yield from self._walk(item, f"{prefix}{name}/")

    def _virtual_files(self, item: Any) -> Iterator[Path]:
        """The files behind a virtual data set. HDF5 would fill in a missing one with zeros."""
        for part in item.virtual_sources() if getattr(item, "is_virtual", False) else ():
            if part.file_name != ".":
                linked = Path(item.file.filename).parent / part.file_name
                if not linked.is_file():
                    raise InputError(
                        f"{self.path}: {item.name} draws on {linked}, which is not there.", "data"
                    )
                yield linked

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import h5py

        # NFS may refuse the lock.
        with reading(self.path, "an HDF5 file", magic=[b"\x89HDF"]):
            file = h5py.File(self.path, "r", locking=False)
        advice = "If a plug-in compressed it, save it again with gzip or with no compression."
        with file, reading(self.path, "an HDF5 file", TypeError, IndexError, advice=advice):
            yield file

    def header(self, name: str) -> Header:
        with self._open() as file:
            item = file[self._places[name]]
            if (encoding := item.attrs.get("encoding-type")) in SPARSE:
                return Header(tuple(map(int, item.attrs["shape"])), item["data"].dtype)
            if encoding in ENCODED:
                return Header(item["codes" if "codes" in item else "values"].shape, np.dtype("U1"))
            if "MATLAB_sparse" in item.attrs:
                return Header(_sparse_shape(item), np.dtype(float))
            shape = (0, 0) if item.attrs.get("MATLAB_empty") else item.shape or ()
            return Header(shape[::-1] if "MATLAB_class" in item.attrs else shape, item.dtype)

    def array(self, name: str) -> np.ndarray:
        header = self.header(name)
        require_memory(prod(header.shape) * header.dtype.itemsize, f"{name} in {self.path}")
        with self._open() as file:
            return _values(file[self._places[name]], f"{name} in {self.path}")


def _anndata_places(file: Any, found: list[str]) -> dict[str, str]:
    """The arrays with an entry for each sample, by name."""
    index = f"obs/{file['obs'].attrs.get('_index', '_index')}"
    kept = [n for n in found if n != index and n.startswith(("X", "obs", "layers/"))]
    short = {name: name.removeprefix("obs/") for name in kept}
    return {n if short[n] in kept else short[n]: n for n in kept}


def _plain_places(found: list[str]) -> dict[str, str]:
    """Arrays that all lie in one group go by their own names."""
    shared = len({name.rpartition("/")[0] for name in found}) == 1
    return {n.rpartition("/")[2] if shared else n: n for n in found}


def _values(item: Any, name: str) -> np.ndarray:
    import h5py

    if (encoding := item.attrs.get("encoding-type")) in SPARSE:
        parts = tuple(item[part][()] for part in ("data", "indices", "indptr"))
        return _dense(getattr(scipy.sparse, encoding)(parts, tuple(item.attrs["shape"])))
    if encoding == "categorical":  # the code −1 is a missing value
        return np.append(_values(item["categories"], name).astype(str), "")[item["codes"][()]]
    if encoding in ENCODED:
        return _with_gaps(_values(item["values"], name), item["mask"][()])
    if isinstance(item.attrs.get("categories"), h5py.Reference):  # as AnnData 0.7 has them
        return _with_gaps(item[()], item[()] < 0)
    if isinstance(item, h5py.Dataset) and h5py.check_string_dtype(item.dtype):
        return np.array(item.asstr("utf-8", "replace")[()], dtype=str)
    return _matlab_values(item, name) if "MATLAB_class" in item.attrs else np.asarray(item[()])


def _with_gaps(values: np.ndarray, absent: np.ndarray) -> np.ndarray:
    """NaN among numbers that a float holds exactly, else empty text."""
    if not absent.any():
        return values
    if values.dtype.kind in "iu" and np.abs(values[~absent].astype(float)).max(initial=0) < 2**53:
        return np.where(absent, np.nan, values)
    return np.where(absent, "", values.astype(str))


def _matlab_values(item: Any, name: str) -> np.ndarray:
    kind = item.attrs["MATLAB_class"]
    if "MATLAB_sparse" in item.attrs:
        if "data" not in item:  # all its values are 0
            return np.zeros(_sparse_shape(item))
        parts = tuple(item[part][()].ravel() for part in ("data", "ir", "jc"))
        return _dense(scipy.sparse.csc_matrix(parts, _sparse_shape(item)))
    if "MATLAB_object_decode" in item.attrs:
        raise InputError(f"{name} is an object. {OBJECTS_ADVICE}", "data")
    if item.attrs.get("MATLAB_empty"):  # what is stored is its shape
        return np.zeros(0)
    stored = np.asarray(item[()]).T  # MATLAB keeps every matrix transposed
    if kind in (b"cell", "cell"):
        return from_cells(name, [_values(item.file[each], name) for each in stored.ravel()])
    if kind in (b"char", "char"):
        return np.array(["".join(map(chr, row)).strip() for row in stored])
    return stored


def from_cells(name: str, cells: Sequence[np.ndarray]) -> np.ndarray:
    """MATLAB's cell array of words or of numbers, as a vector. An empty cell is missing."""
    if any(cell.size > 1 or (cell.size and cell.dtype.kind not in "biufU") for cell in cells):
        raise InputError(f"{name} is a cell array of more than words.", "data")
    has_words = any(cell.size and cell.dtype.kind == "U" for cell in cells)
    missing = "" if has_words else np.nan
    return np.array([cell.ravel()[0] if cell.size else missing for cell in cells])


def _sparse_shape(item: Any) -> tuple[int, int]:
    return int(item.attrs["MATLAB_sparse"]), item["jc"].size - 1


def _dense(matrix: Any) -> np.ndarray:
    matrix.check_format()
    return np.asarray(matrix.toarray())


def open_hdf5(path: Path, options: ReadOptions) -> StoredSamples:
    opener = partial(Hdf5Arrays, asked=(options.array, options.label_column, options.group_column))
    return open_named_arrays(path, options, opener, sorted(opener(path).linked))
