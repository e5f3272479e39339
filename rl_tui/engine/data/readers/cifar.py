"""CIFAR-10's official batches: the Python version, packed or not, and the binary one."""

import hashlib
import pickle
import tarfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.data.readers.base import Outline, Samples, StoredSamples, reading
from rl_tui.engine.data.spec import Callbacks

BATCH_MD5 = {
    "data_batch_1": "c99cafc152244af753f735de768cd75f",
    "data_batch_2": "d4bba439e000b95fd0a9bffe97cbabec",
    "data_batch_3": "54ebc095f3ab1f0389bbae665268c751",
    "data_batch_4": "634d18415352ddfa80567beed471001a",
    "data_batch_5": "482c414d41f54cd18b22e5b47cb7c3cb",
    "test_batch": "40351d587109b95175f43aff81a1287e",
}
_TRAINING = [f"data_batch_{number}" for number in range(1, 6)]
_BATCH_ROWS = 10_000
_RECORD = 1 + 3 * 32 * 32  # of the binary version: a label, then the pixels


def open_cifar(path: Path) -> StoredSamples | None:
    """`path` is the .tar.gz archive, or a folder that may hold batches."""
    if path.is_file():
        return _stored(path, "training split", [path], len(_TRAINING) * _BATCH_ROWS)
    for origin, names in (("training split", _TRAINING), ("test split", ["test_batch"])):
        for ending in ("", ".bin"):
            files = [file for name in names if (file := path / (name + ending)).is_file()]
            if files:
                rows = [file.stat().st_size // _RECORD if ending else _BATCH_ROWS for file in files]
                part = "" if len(files) == len(names) else "part of the "
                return _stored(path, part + origin, files, sum(rows))
    return None


def _stored(path: Path, origin: str, files: list[Path], rows: int) -> StoredSamples:
    def read(callbacks: Callbacks) -> Samples:
        batches = {}
        for name, content in _contents(files):
            batches[name] = _batch(f"{name} in {path}", name, content)
            callbacks.progress(
                "reading CIFAR-10", len(batches), max(len(files), rows // _BATCH_ROWS)
            )
        if path.is_file() and sorted(batches) != _TRAINING:
            raise InputError(f"{path} does not hold CIFAR-10's five training batches.", "data")
        ordered = [batches[name] for name in sorted(batches)]
        return Samples(
            np.concatenate([batch.values for batch in ordered]),
            np.concatenate([batch.labels for batch in ordered]),
        )

    def survey() -> Outline:
        return Outline.of(path, (rows, 32, 32, 3), np.dtype(np.uint8))

    return StoredSamples(str(path), origin, tuple(files), survey, read)


def _contents(files: list[Path]) -> Iterator[tuple[str, bytes]]:
    for file in files:
        with reading(file, "CIFAR-10"):
            if not file.name.endswith(".tar.gz"):
                require_memory(file.stat().st_size, f"reading {file}")
                yield file.name, file.read_bytes()
                continue
            with tarfile.open(file, "r:gz") as archive:
                for member in archive:
                    require_memory(member.size, f"unpacking {member.name} from {file}")
                    name = member.name.rpartition("/")[2]
                    if name in _TRAINING and (content := archive.extractfile(member)):
                        yield name, content.read()


def _batch(where: str, name: str, content: bytes) -> Samples:
    if name.endswith(".bin"):
        with reading(where, "a CIFAR-10 batch"):
            records = np.frombuffer(content, np.uint8).reshape(-1, _RECORD)
        return Samples(records[:, 1:].reshape(-1, 3, 32, 32), records[:, 0])
    if hashlib.md5(content, usedforsecurity=False).hexdigest() != BATCH_MD5[name]:
        raise InputError(
            f"{where} does not have the official checksum, and a pickle that may have been "
            "changed is never loaded. Remove it, and fetch the data set again.",
            "data",
        )
    batch = pickle.loads(content, encoding="latin1")
    return Samples(batch["data"].reshape(-1, 3, 32, 32), np.array(batch["labels"]))
