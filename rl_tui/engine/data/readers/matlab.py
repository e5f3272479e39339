"""MATLAB's .mat files. Those of v7.3 are HDF5."""

from contextlib import AbstractContextManager
from math import prod
from pathlib import Path

import numpy as np
import scipy

from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.data.readers.base import ReadOptions, StoredSamples, reading
from rl_tui.engine.data.readers.hdf5 import OBJECTS_ADVICE, from_cells, open_hdf5
from rl_tui.engine.data.readers.named_arrays import Header, open_named_arrays

NUMERIC = ("double", "single", "logical", "sparse", "int", "uint")


class MatlabArrays:
    counts_from_one = True

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._reading():
            self._found = {name: (shape, kind) for name, shape, kind in scipy.io.whosmat(path)}
        self.names = list(self._found)

    def header(self, name: str) -> Header:
        shape, kind = self._found[name]
        return Header(shape, np.dtype(float if kind.startswith(NUMERIC) else "U1"))

    def array(self, name: str) -> np.ndarray:
        require_memory(8 * prod(self.header(name).shape), f"{name} in {self.path}")
        with self._reading():
            values = scipy.io.loadmat(self.path, variable_names=[name])[name]
        if scipy.sparse.issparse(values):
            return np.asarray(values.toarray())
        if values.dtype.kind != "O":
            return np.char.strip(values) if values.dtype.kind == "U" else values
        return from_cells(f"{name} in {self.path}", [np.asarray(cell) for cell in values.ravel()])

    def _reading(self) -> AbstractContextManager[None]:
        failures = (scipy.io.matlab.MatReadError, IndexError, TypeError)
        return reading(self.path, "a MATLAB file", *failures, advice=OBJECTS_ADVICE)


def open_matlab(path: Path, options: ReadOptions) -> StoredSamples:
    import h5py

    if h5py.is_hdf5(path):
        return open_hdf5(path, options)
    return open_named_arrays(path, options, MatlabArrays)
