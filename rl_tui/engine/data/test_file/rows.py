"""The prepared rows of a test file."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array
from rl_tui.engine.data.cache import pool_file


@dataclass(frozen=True, eq=False)
class TestRows:
    """M rows of a pool's p features. Nothing was fitted on them."""

    rows: Array  # read-only; mapped from `file`, so that processes share one copy
    labels: NDArray[np.int64]  # 0 … C − 1, places among its own classes and not the pool's
    class_names: tuple[str, ...]
    class_aliases: tuple[str, ...] = ()
    fingerprint: str = ""  # of the rows and labels as they were read
    origin: str = ""
    file: Path | None = None
    opened: pool_file.OpenFile | None = None  # `file`, even after its name is removed

    __test__: ClassVar[bool] = False  # pytest would collect it for its name

    @property
    def size(self) -> int:
        return len(self.rows)

    def in_memory(self) -> "TestRows":
        """The same rows, pickled whole rather than as a reference to their file."""
        return replace(self, rows=np.asarray(self.rows), file=None, opened=None)

    def outline(self) -> dict[str, Any]:
        """What `map_test_rows` needs besides the open file."""
        return self._own_fields() | {"rows": pool_file.place_of(self.rows)}  # type: ignore[arg-type]

    def _own_fields(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {"opened": None}

    def __reduce__(self) -> tuple[Any, ...]:
        if self.file is None:
            return _read_only, tuple(self._own_fields().values())
        return _reopen, (self.file, self.origin)


def open_test_rows(file: Path, origin: str) -> TestRows:
    with pool_file.readable(file):
        found = pool_file.read(file)
    del found["groups"]
    found["class_aliases"] = tuple(found["class_aliases"])
    return TestRows(**found, origin=origin, file=file)


def map_test_rows(descriptor: int, outline: dict[str, Any]) -> TestRows:
    """Another process's rows, from a descriptor of their file. The descriptor is then closed."""
    with pool_file.readable(outline["file"]), open(descriptor, "rb") as raw:
        found: dict[str, Any] = outline | {"rows": pool_file.mapped(raw, *outline["rows"])}
    return TestRows(**found)


def _read_only(rows: Array, *others: Any) -> TestRows:
    rows.flags.writeable = False
    return TestRows(rows, *others)


@lru_cache(maxsize=16)  # a file's name fixes its content, and a mapping outlives the file
def _reopen(file: Path, origin: str) -> TestRows:
    return open_test_rows(file, origin)
