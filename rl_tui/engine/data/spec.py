"""What a caller asks of the data layer, and what it lends to it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# The names of the files that hold data from Python.
SAVED_ARRAYS = re.compile(r"arrays-[0-9a-f]{16}\.(npz|feather)")


@dataclass(frozen=True)
class DataSpec:
    """The data to load: a name, `torchvision:NAME` or a path, and how to prepare it."""

    data: str
    preprocess: str = "auto"
    features: str = "none"
    dim: int = 300
    scale_features: bool = False  # divide the random features' F by √d
    seed: int = 0
    delta: float = 1.0
    rho: float = 0.5
    label_column: str | None = None
    index_column: str | None = None
    labels_file: str | None = None
    array: str | None = None
    missing: str = "refuse"
    # The values of any further options that its model or its feature map declares.
    declared: tuple[tuple[str, Any], ...] = ()
    group_column: str | None = None
    literal_labels: bool = False
    duplicates: str = "keep"
    test: str | None = None
    test_labels_file: str | None = None

    def __getattr__(self, name: str) -> Any:
        for key, value in self.__dict__.get("declared", ()):
            if key == name:
                return value
        raise AttributeError(name)


@dataclass(frozen=True)
class Folders:
    data: Path
    cache: Path


@dataclass(frozen=True)
class Shape:
    """What is known of the data before any work is done on it."""

    rows: int | None  # None for a model, which never runs out
    dim: int
    prepared: bool  # loading it is quick
    available: bool  # loading it needs no download
    prepare_bytes: int  # the memory that loading takes at its peak
    pool_bytes: int  # the size of the result, which workers share
    test_rows: int = 0  # of a test file, whose bytes are counted above
    classes: int = 0  # the values that its labels take; 0 until the file has been read


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Callbacks:
    """The caller's means for long work. `progress` may raise, which cancels the work."""

    map: Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]] = map  # lazy and ordered
    progress: Callable[[str, int, int], None] = _ignore  # (label, done, total)
    notice: Callable[[str], None] = _ignore


UNATTENDED = Callbacks()
