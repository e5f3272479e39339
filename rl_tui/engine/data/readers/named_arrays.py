"""Which array of an archive holds the samples, and which the labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.classes import as_text
from rl_tui.engine.data.readers.base import Outline, Samples, Source

_SAMPLES = ("x", "images", "data", "features", "x_train", "train_images")
_LABELS = ("labels", "label", "y", "target", "targets", "y_train", "train_labels")


@dataclass(frozen=True)
class Header:
    shape: tuple[int, ...]
    dtype: np.dtype


class NamedArrays(Protocol):
    names: list[str]

    def header(self, name: str) -> Header: ...

    def array(self, name: str) -> np.ndarray: ...


def open_named_arrays(path: Path, opener: Callable[[Path], NamedArrays]) -> Source:
    def survey() -> Outline:
        archive = opener(path)
        name = _samples_name(path, archive.names)
        header = archive.header(name)
        return Outline.of(f"{name} in {path}", header.shape, header.dtype)

    def read(_: object) -> Samples:
        archive = opener(path)
        labels, classes = _first(_LABELS, archive.names), _first(["class_names"], archive.names)
        return Samples(
            archive.array(_samples_name(path, archive.names)),
            archive.array(labels) if labels else None,
            as_text(archive.array(classes)) if classes else (),
        )

    return Source(str(path), path.name, (path,), survey, read)


def _first(wanted: Sequence[str], names: list[str]) -> str | None:
    return next((name for want in wanted for name in names if name.lower() == want), None)


def _samples_name(path: Path, names: list[str]) -> str:
    found = _first(_SAMPLES, names)
    if found is None and len(names) == 1 and not names[0].lower().startswith(("cov", "sigma")):
        found = names[0]
    if found is None:
        raise InputError(
            f"{path} holds {', '.join(names[:12]) or 'no arrays'}. A pool needs an array named X "
            "or images, and a Gaussian model an .npz with one named covariances.",
            "data",
        )
    return found
