"""Read a source, check it, and identify it by what it holds."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data import cache
from rl_tui.engine.data.brightness import Brightness, measure_brightness
from rl_tui.engine.data.classes import encode_labels
from rl_tui.engine.data.digests import blocks, digest, digest_numbers
from rl_tui.engine.data.readers.base import Outline, Source, as_samples
from rl_tui.engine.data.spec import UNATTENDED, Workbench


@dataclass(frozen=True)
class Contents:
    """All that is needed to find a source's pools without reading it again."""

    outline: Outline
    digest: str
    label_digest: str
    remark: str
    warnings: tuple[str, ...]
    brightness: Brightness | None  # None for a table


@dataclass(frozen=True, eq=False)
class Decoded:
    values: np.ndarray  # N×d, N×H×W or N×H×W×3, in the type they were stored in
    labels: NDArray[np.int64] | None
    class_names: tuple[str, ...]
    contents: Contents


def decode(source: Source, bench: Workbench) -> Decoded:
    if source.outline.is_small:
        return _decode_small(source)
    return _decode(source, bench)


@lru_cache(maxsize=4)  # sources are equal when their files are unchanged
def _decode_small(source: Source) -> Decoded:
    return _decode(source, UNATTENDED)


def _decode(source: Source, bench: Workbench) -> Decoded:
    samples = source.read(bench)
    outline = Outline.of_loaded(source.name, samples.values.shape, samples.values.dtype)
    _require_finite(source.name, samples.values)
    values = as_samples(samples.values)
    names = samples.class_names or source.class_names
    labels, class_names = encode_labels(source.name, samples.labels, outline.rows, names)
    label_digest = "" if labels is None else digest(digest_numbers(labels[None]), class_names)
    brightness = measure_brightness(values, samples.white) if outline.is_images else None
    contents = Contents(
        outline, digest_numbers(values), label_digest, samples.remark, samples.warnings, brightness
    )
    return Decoded(values, labels, class_names, contents)


def _require_finite(name: str, values: np.ndarray) -> None:
    if values.dtype.kind != "f":
        return
    for block in blocks(len(values), values[0].size):
        part = values[block].reshape(block.stop - block.start, -1)
        if not np.isfinite(part).all():
            row, column = np.argwhere(~np.isfinite(part))[0]
            raise InputError(
                f"{name}, row {block.start + row + 1}, column {column + 1} (counting from 1): "
                f"{part[row, column]} is not a finite number. Remove or fill in that sample.",
                "data",
            )


def recall(source: Source, folder: Path) -> Contents | None:
    """The contents, if they were noted at an earlier reading of the very same files."""
    noted = cache.recall(folder, source.stamp)
    if noted is None:
        return None
    outline = Outline(**noted["outline"] | {"shape": tuple(noted["outline"]["shape"])})
    brightness = Brightness(**noted["brightness"]) if outline.is_images else None
    typed = {"outline": outline, "warnings": tuple(noted["warnings"]), "brightness": brightness}
    return Contents(**noted | typed)


def remember(source: Source, contents: Contents, folder: Path) -> None:
    if not contents.outline.is_small:
        cache.remember(folder, source.stamp, asdict(contents))
