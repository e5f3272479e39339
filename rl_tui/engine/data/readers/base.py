"""What every reader provides."""

import csv
import lzma
import os
import struct
import tarfile
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, field
from functools import cached_property, lru_cache
from math import prod
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.data.cache.digests import digest, stamp
from rl_tui.engine.data.readers.left_out import LeftOut
from rl_tui.engine.data.readers.schema import Schema, Training
from rl_tui.engine.data.spec import Callbacks, DataSpec

# Raise this when a reader comes to understand the same bytes differently, or more is noted of them.
_READERS_VERSION = 5


@dataclass(frozen=True)
class Place:
    """Where a part was found, in a file that offers a choice."""

    part: Literal["samples", "embeddings", "index", "labels", "groups"]
    where: str

    def __str__(self) -> str:
        return self.where if self.part == "samples" else f"{self.part} in {self.where}"


@dataclass(frozen=True, eq=False)
class Samples:
    """A file's arrays, as it stores them."""

    values: np.ndarray
    labels: np.ndarray | None = None
    class_names: tuple[str, ...] = ()  # indexed by integer label
    places: tuple[Place, ...] = ()
    warnings: tuple[str, ...] = ()
    white: int | None = None  # the pixel value of white, where the file states it
    left_out: tuple[LeftOut, ...] = ()
    unused_arrays: str = ""  # the first few, with their shapes
    label_origin: str = ""
    label_problem: str = ""  # why labels that are there cannot be used
    # As the file has them, for messages; else they are counted from 1.
    row_numbers: Sequence[int] = ()
    column_titles: Sequence[str] = ()
    # In the place of `class_names` in the labels' fingerprint, which stored runs must find again.
    fingerprint_names: tuple[str, ...] = ()
    counts_from_one: bool = False  # its labels, which `class_names` names
    groups: np.ndarray | None = None
    group_origin: str = ""
    repeating_ids: tuple[str, ...] = ()  # left out, and perhaps the groups
    # The words, such as NA, that were read as a missing label or group.
    label_gap_words: tuple[str, ...] = ()
    group_gap_words: tuple[str, ...] = ()
    group_names: tuple[str, ...] = ()  # the distinct ones, as the file has them
    schema: Schema = field(default_factory=Schema)  # of a table
    ids: Sequence[Any] = ()  # the file's own name for each row
    kept: np.ndarray | None = None  # the rows' places in the file, if some were dropped


@dataclass(frozen=True)
class ReadOptions:
    """What the user has said of a file."""

    label_column: str | None = None
    index_column: str | None = None
    labels_file: str | None = None
    array: str | None = None
    drops_missing: bool = False
    group_column: str | None = None  # "none" says that repeating ids are no groups
    literal_labels: bool = False
    training: Training | None = None  # set for a test file

    @staticmethod
    def of(spec: DataSpec) -> "ReadOptions":
        labels_file = spec.labels_file and Path(os.path.expanduser(spec.labels_file))  # noqa: PTH111
        return ReadOptions(
            label_column=str(spec.label_column or "").strip() or None,
            index_column=str(spec.index_column or "").strip() or None,
            labels_file=str(labels_file.absolute()) if labels_file else None,
            array=spec.array,
            drops_missing=spec.missing == "drop",
            group_column=str(spec.group_column or "").strip() or None,
            literal_labels=spec.literal_labels,
        )

    @property
    def key(self) -> tuple[object, ...]:
        return astuple(self)

    @property
    def chosen_group(self) -> str | None:
        return None if (self.group_column or "").lower() == "none" else self.group_column


@dataclass(frozen=True)
class Outline:
    """How many samples there are, and the shape of one: (d,), (H, W) or (H, W, 3)."""

    rows: int
    shape: tuple[int, ...]
    itemsize: int = 1
    schema: Schema = field(default_factory=Schema, compare=False, repr=False)

    @staticmethod
    def of(name: object, shape: tuple[int, ...], dtype: np.dtype) -> "Outline":
        """Of a stored array, refused if it cannot fit in memory."""
        require_memory(prod(shape) * dtype.itemsize, f"unpacking {name} (shape {shape})")
        return Outline.of_loaded(name, shape, dtype)

    @staticmethod
    def of_loaded(name: object, shape: tuple[int, ...], dtype: np.dtype) -> "Outline":
        """Of an array, refused if it is no set of samples."""
        refuse_objects(name, dtype)
        if dtype.kind not in "biuf":
            raise InputError(f"{name} must hold real numbers, not {dtype}.", "data")
        is_colour = len(shape) == 4 and (shape[3] in (1, 3, 4) or shape[1] in (1, 3))
        if not (len(shape) in (2, 3) or is_colour) or min(shape) < 1:
            raise _no_samples(name, shape)
        one = as_samples(np.broadcast_to(0, (1, *shape[1:]))).shape[1:]
        return Outline(int(shape[0]), one, dtype.itemsize)

    @property
    def is_images(self) -> bool:
        return len(self.shape) > 1

    @property
    def bytes(self) -> int:
        return self.rows * prod(self.shape) * self.itemsize

    @property
    def is_small(self) -> bool:
        """Quick enough to read whenever something must be known of it."""
        return self.rows * prod(self.shape) <= 1_000_000


def _no_samples(name: object, shape: tuple[int, ...]) -> InputError:
    forms = "N×p, N×H×W, N×H×W×3 or N×3×H×W"
    return InputError(
        f"{name} has shape {shape}. It must hold two samples or more, as {forms}.", "data"
    )


def refuse_objects(name: object, dtype: np.dtype) -> None:
    if dtype.hasobject:
        raise InputError(
            f"{name} holds pickled Python objects, which are never loaded because they can run "
            "code. Save it as numbers or text: array.astype(float) or array.astype(str).",
            "data",
        )


def one_line(name: str) -> str:
    """A file's name for a column or an array, fit for a message."""
    return name if name.isprintable() else repr(name)


def as_samples(values: np.ndarray) -> np.ndarray:
    """A view with colour last, and no axis for a single channel or for opacity."""
    if values.ndim < 4:
        return values
    if values.shape[3] not in (1, 3) and values.shape[1] in (1, 3):
        values = np.moveaxis(values, 1, 3)
    return values[..., 0] if values.shape[3] == 1 else values[..., :3]


@dataclass(frozen=True, eq=False)
class StoredSamples:
    """Samples that have been found, and not yet read."""

    name: str  # for messages
    origin: str  # for reports
    files: tuple[Path, ...]  # whose change means other samples
    survey: Callable[[], Outline]
    read: Callable[[Callbacks], Samples]
    options: tuple[object, ...] = ()
    class_names: tuple[str, ...] = ()  # for files that name none
    available: bool = True
    drops_missing: bool = False
    fewest_rows: int = 2

    @property
    def outline(self) -> Outline:
        return _survey(self)

    @cached_property
    def stamp(self) -> str:
        return digest(
            _READERS_VERSION,
            self.name,
            stamp(self.files),
            self.options,
            self.class_names,
            self.drops_missing,
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StoredSamples) and self.stamp == other.stamp

    def __hash__(self) -> int:
        return hash(self.stamp)


@lru_cache(maxsize=32)  # they are equal while their files are unchanged
def _survey(stored: StoredSamples) -> Outline:
    if (outline := stored.survey()).rows < stored.fewest_rows:
        raise _no_samples(stored.name, (outline.rows, *outline.shape))
    return outline


_FAILURES = (
    OSError,
    EOFError,
    ValueError,
    KeyError,
    SyntaxError,
    RuntimeError,  # an encrypted zip, or an unknown compression
    csv.Error,
    lzma.LZMAError,
    struct.error,
    tarfile.TarError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def reading(
    name: object,
    kind: str,
    *its_own: type[Exception],
    magic: Sequence[bytes] = (),
    advice: str = "",
) -> Iterator[None]:
    """Turn the many ways in which libraries fail on a file into one.

    A library may fail on a valid file. So only one that begins with a `magic`, the mark of a
    format whose every form we read, is called damaged.
    """
    failures: tuple[type[Exception], ...] = (*_FAILURES, *its_own)
    try:
        yield
    except InputError:
        raise
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"cannot read {name}: {error.strerror}.", "data") from error
    except failures as error:
        reason = " ".join(str(error).split())[:150]
        if not isinstance(error, RuntimeError) and _begins_as(name, magic):
            message = f"{name} is truncated, damaged or not {kind} ({reason})."
        else:
            message = f"{name} is not {kind} that can be read ({reason}). {advice}"
        raise InputError(message.rstrip(), "data") from error


def _begins_as(name: object, magic: Sequence[bytes]) -> bool:
    """As far as the file goes."""
    with suppress(OSError), Path(str(name)).open("rb") as file:
        start = file.read(8)
        return any(start.startswith(each) or each.startswith(start) for each in magic)
    return False
