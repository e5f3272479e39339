"""A folder of images. Its subfolders, if it has any, are the classes."""

import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.readers.base import Outline, Samples, Source, reading
from rl_tui.engine.data.spec import Workbench

_ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")


def image_files(folder: Path) -> list[Path]:
    """In an order that is the same on every machine, without hidden files."""
    found, seen = [], set()

    def fail(error: OSError) -> None:
        raise error

    with reading(folder, "a folder"):
        for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
            if (real := os.path.realpath(parent)) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
            found += [
                Path(parent, name)
                for name in sorted(files)
                if name.lower().endswith(_ENDINGS) and not name.startswith(".")
            ]
    return found


def open_image_folder(folder: Path) -> Source:
    files = image_files(folder)
    if len(files) < 2:
        raise InputError(
            f"{folder} holds {len(files)} images ({', '.join(_ENDINGS)}), and a pool needs two or "
            "more. For any other format, give the file itself.",
            "data",
        )
    names = [str(file) for file in files]

    def survey() -> Outline:
        first = decode_image(names[0], _open)
        return Outline.of(folder, (len(files), *first.shape), first.dtype)

    def read(bench: Workbench) -> Samples:
        places = [file.relative_to(folder).parts for file in files]
        loose = sum(len(place) == 1 for place in places)
        values = stack_images(str(folder), names, _open, bench)
        if not loose:
            return Samples(values, np.array([place[0] for place in places]))
        warning = f"{folder} gives no classes: {loose:,} of its images are in no subfolder."
        return Samples(values, warnings=(warning,) if loose < len(files) else ())

    return Source(str(folder), folder.name, tuple(files), survey, read)


def _open(name: str) -> IO[bytes]:
    return Path(name).open("rb")


def decode_image(name: str, opener: Callable[[str], IO[bytes]]) -> np.ndarray:
    """H×W or H×W×3, upright, in the depth that it was stored in."""
    from PIL import Image, ImageOps

    with reading(name, "an image"), opener(name) as file, warnings.catch_warnings():
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        try:
            image = ImageOps.exif_transpose(Image.open(file))
        except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
            raise InputError(
                f"{name} unpacks to more than the limit of {Image.MAX_IMAGE_PIXELS:,} pixels.",
                "data",
            ) from error
        except Image.UnidentifiedImageError:
            raise ValueError("its format is unknown") from None
        if image.mode.startswith(("I", "F")):  # deeper than 8 bits, which converting would clip
            return np.asarray(image)
        if image.mode in ("1", "L", "LA"):
            return np.asarray(image.convert("L"))
        return np.asarray(image.convert("RGBA"))[..., :3]


def stack_images(
    source: str, names: Sequence[str], opener: Callable[[str], IO[bytes]], bench: Workbench
) -> np.ndarray:
    """One array. Gray images among coloured ones get three equal channels."""
    stack = np.empty(0)
    for row, name in enumerate(names):
        image = decode_image(name, opener)
        if row == 0:
            stack = np.zeros((len(names), *image.shape), image.dtype)
        if image.shape[:2] != stack.shape[1:3] or image.dtype != stack.dtype:
            raise InputError(
                f"{name} is {_format(image)}, but {names[0]} is {_format(stack[0])}. "
                "All images must have one size and depth.",
                "data",
            )
        if image.ndim == stack.ndim:
            Outline.of(source, (*stack.shape, 3), stack.dtype)  # refuses what cannot fit
            stack = np.repeat(stack[..., None], 3, axis=3)
        stack[row] = image if image.ndim == stack.ndim - 1 else image[..., None]
        if row % 200 == 0 or row + 1 == len(names):
            bench.progress(f"reading {Path(source).name}", row + 1, len(names))
    return stack


def _format(image: np.ndarray) -> str:
    return f"{image.shape[1]}×{image.shape[0]} at {8 * image.itemsize} bits"
