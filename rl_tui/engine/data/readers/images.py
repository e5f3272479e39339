"""A folder of images. Its subfolders, if it has any, are the classes."""

import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.readers.base import Outline, Samples, StoredSamples, reading
from rl_tui.engine.data.spec import Callbacks

_ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
_SPLIT = re.compile(
    r"(\w+[-_])?(train(ing)?|test(ing)?|val(id(ation)?)?|dev)([-_]?(set|data))?", re.I
)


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


def open_image_folder(folder: Path) -> StoredSamples:
    files = image_files(folder)
    if not files:
        raise InputError(
            f"{folder} holds no images ({', '.join(_ENDINGS)}), and a pool needs two or "
            "more. For any other format, give the file itself.",
            "data",
        )
    names = [str(file) for file in files]

    def survey() -> Outline:
        first = decode_image(names[0], _open, set())
        return Outline.of(folder, (len(files), *first.shape), first.dtype)

    def read(callbacks: Callbacks) -> Samples:
        doubts: dict[str, list[str]] = {}
        values = stack_images(str(folder), names, _open, callbacks, doubts)
        labels, notice = _classes([file.relative_to(folder).parts[:-1] for file in files])
        notices = [
            f"{folder}: {len(its):,} images, such as {Path(its[0]).name}, {doubt}."
            for doubt, its in doubts.items()
        ]
        notices += [f"{folder} {notice}."] if notice else []
        origin = "" if labels is None else "the subfolders"
        ids = [file.relative_to(folder).as_posix() for file in files]
        return Samples(values, labels, warnings=tuple(notices), label_origin=origin, ids=ids)

    return StoredSamples(str(folder), folder.name, tuple(files), survey, read)


def _classes(places: list[tuple[str, ...]]) -> tuple[np.ndarray | None, str]:
    """Each image's class, from the folders above it, and what to tell the user of that."""
    splits = sorted({place[0] for place in places if place})
    pooled = all(places) and all(map(_SPLIT.fullmatch, splits))
    below = [place[1:] for place in places] if pooled else places
    if loose := sum(not place for place in below):
        notice = f"gives no classes: {loose:,} of its images are in no subfolder"
        if pooled:
            return None, f"{notice} below {', '.join(splits)}, which are splits"
        return None, notice if loose < len(places) else ""
    notice = f"holds the splits {', '.join(splits)}, which are pooled" if pooled else ""
    return np.array([place[0] for place in below]), notice


def open_pages(path: Path) -> StoredSamples:
    """A TIFF file, each of whose pages is a sample."""

    def survey() -> Outline:
        with _image(str(path), _open) as image:
            count, first = getattr(image, "n_frames", 1), _pixels(image, set())
        return Outline.of(path, (count, *first.shape), first.dtype)

    def read(_: object) -> Samples:
        from PIL import ImageSequence

        doubts: set[str] = set()
        with _image(str(path), _open) as image:
            pages = [_pixels(page, doubts) for page in ImageSequence.Iterator(image)]
        if len({page.shape for page in pages}) > 1:
            raise InputError(f"the pages of {path} must all have one size and depth.", "data")
        values = np.stack(pages)
        return Samples(
            values, warnings=tuple(f"{path}: its pages {each}." for each in sorted(doubts))
        )

    return StoredSamples(str(path), path.name, (path,), survey, read)


def _open(name: str) -> IO[bytes]:
    return Path(name).open("rb")


@contextmanager
def _image(name: str, opener: Callable[[str], IO[bytes]]) -> Iterator[Any]:
    from PIL import Image

    with (
        reading(name, "an image", TypeError, magic=[b"\x89PNG"]),
        opener(name) as file,
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        try:
            yield Image.open(file)
        except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
            raise InputError(
                f"{name} unpacks to more than the limit of {Image.MAX_IMAGE_PIXELS:,} pixels.",
                "data",
            ) from error
        except Image.UnidentifiedImageError:
            raise ValueError("its format is unknown") from None


def decode_image(name: str, opener: Callable[[str], IO[bytes]], doubts: set[str]) -> np.ndarray:
    """H×W or H×W×3, upright. What is lost on the way is added to `doubts`."""
    with _image(name, opener) as image:
        if getattr(image, "n_frames", 1) > 1:
            doubts.add("have several pages, of which only the first is read")
        return _pixels(image, doubts)


def _pixels(image: Any, doubts: set[str]) -> np.ndarray:
    from PIL import ImageOps

    deep = image.mode.startswith(("I", "F"))  # beyond 8 bits, which converting would clip
    if not deep and any(";16" in str(tile[3]) for tile in image.tile):
        doubts.add("have 16-bit colour, which is read at 8 bits")
    image = ImageOps.exif_transpose(image)
    if deep:
        return np.asarray(image)
    if not image.has_transparency_data:
        return np.asarray(image.convert("L" if image.mode in ("1", "L") else "RGB"))
    layers = np.asarray(image.convert("LA" if image.mode in ("1", "L", "LA") else "RGBA"))
    colour, opacity = layers[..., :-1], layers[..., -1:]
    if np.ptp(opacity) and not np.ptp(colour, axis=(0, 1)).any():
        doubts.add("are drawn in their opacity alone, and are laid on a contrasting ground")
        ground = 255 if colour.mean() < 128 else 0
        colour = np.rint(ground + (colour - float(ground)) * opacity / 255).astype(np.uint8)
    elif opacity.min() < 255:
        doubts.add("are partly transparent, which is ignored")
    return colour[..., 0] if colour.shape[2] == 1 else colour


def stack_images(
    where: str,
    names: Sequence[str],
    opener: Callable[[str], IO[bytes]],
    callbacks: Callbacks,
    doubts: dict[str, list[str]],
) -> np.ndarray:
    """One array. Gray images among coloured ones get three equal channels.

    `doubts` gets the names of the images that each doubt applies to.
    """
    stack = np.empty(0)
    for row, name in enumerate(names):
        its_doubts: set[str] = set()
        image = decode_image(name, opener, its_doubts)
        for doubt in its_doubts:
            doubts.setdefault(doubt, []).append(name)
        if row == 0:
            stack = np.zeros((len(names), *image.shape), image.dtype)
        if image.shape[:2] != stack.shape[1:3] or image.dtype != stack.dtype:
            raise InputError(
                f"{name} is {_format(image)}, but {names[0]} is {_format(stack[0])}. "
                "All images must have one size and depth.",
                "data",
            )
        if image.ndim == stack.ndim:
            Outline.of(where, (*stack.shape, 3), stack.dtype)  # refuses what cannot fit
            stack = np.repeat(stack[..., None], 3, axis=3)
        stack[row] = image if image.ndim == stack.ndim - 1 else image[..., None]
        if row % 200 == 0 or row + 1 == len(names):
            callbacks.progress(f"reading {Path(where).name}", row + 1, len(names))
    return stack


def _format(image: np.ndarray) -> str:
    return f"{image.shape[1]}×{image.shape[0]} at {8 * image.itemsize} bits"
