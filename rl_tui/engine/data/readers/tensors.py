"""safetensors files, and PyTorch's own, which are loaded with `weights_only`."""

import pickle
import zipfile
from collections.abc import Iterator, Mapping
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.limits import require_memory, require_torch_extra
from rl_tui.engine.data.readers.base import ReadOptions, StoredSamples, reading
from rl_tui.engine.data.readers.named_arrays import Header, open_named_arrays


class SafeTensors:
    counts_from_one = False

    def __init__(self, path: Path) -> None:
        import safetensors

        self.path = path
        with reading(path, "a safetensors file", safetensors.SafetensorError):
            self._file = safetensors.safe_open(path, "np")
        self.names = list(self._file.keys())

    def header(self, name: str) -> Header:
        part = self._file.get_slice(name)
        wide = part.get_dtype().endswith("64")
        return Header(tuple(part.get_shape()), np.dtype(np.float64 if wide else np.float32))

    def array(self, name: str) -> np.ndarray:
        import safetensors

        with reading(
            self.path, "a safetensors file", TypeError, AttributeError, advice="Save it as float32."
        ):
            if self._file.get_slice(name).get_dtype() != "BF16":
                return np.asarray(self._file.get_tensor(name))
            require_memory(4 * self.path.stat().st_size, f"reading {self.path}")
            stored = dict(safetensors.deserialize(self.path.read_bytes()))[name]
        # bfloat16 is the upper half of a float32.
        widened = np.frombuffer(stored["data"], "<u2").astype(np.uint32) << 16
        return widened.view(np.float32).reshape(stored["shape"])


class TorchTensors:
    counts_from_one = False

    def __init__(self, path: Path) -> None:
        require_torch_extra("torch", f"reading {path.name}", "data")
        import torch

        self.path = path
        with reading(path, "a PyTorch file", IndexError):
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    size = sum(each.file_size for each in archive.infolist())
                require_memory(size, f"unpacking {path}")
            try:
                stored = torch.load(path, map_location="cpu", weights_only=True)
            except pickle.UnpicklingError:
                raise InputError(
                    f"{path} holds something other than tensors. Other pickled objects are never"
                    " loaded, because they can run code. Save tensors alone, or a dict of them.",
                    "data",
                ) from None
        self._found = dict(_leaves(stored, ""))
        self.names = list(self._found)

    def header(self, name: str) -> Header:
        found = self._found[name]
        dtype = (
            found.dtype
            if isinstance(found, np.ndarray)
            else np.dtype(f"f{max(4, min(8, found.element_size()))}")
        )
        return Header(tuple(found.shape), dtype)

    def array(self, name: str) -> np.ndarray:
        found, header = self._found[name], self.header(name)
        if isinstance(found, np.ndarray):
            return found
        require_memory(prod(header.shape) * header.dtype.itemsize, f"{name} in {self.path}")
        found = found.detach().to_dense()
        narrow = found.is_floating_point() and found.element_size() < 4
        return np.asarray((found.float() if narrow else found).numpy())


def _leaves(stored: Any, name: str) -> Iterator[tuple[str, Any]]:
    import torch

    if isinstance(stored, torch.Tensor):
        yield name or "tensor", stored
    elif isinstance(stored, list | tuple) and all(isinstance(x, str | int | float) for x in stored):
        yield name or "list", np.array(stored)
    elif isinstance(stored, Mapping | list | tuple):
        for key, item in stored.items() if isinstance(stored, Mapping) else enumerate(stored):
            yield from _leaves(item, f"{name}/{key}" if name else str(key))


def open_safetensors(path: Path, options: ReadOptions) -> StoredSamples:
    return open_named_arrays(path, options, SafeTensors)


def open_torch(path: Path, options: ReadOptions) -> StoredSamples:
    return open_named_arrays(path, options, TorchTensors)
