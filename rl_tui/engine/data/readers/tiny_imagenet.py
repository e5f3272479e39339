"""Tiny ImageNet in its official layout: the folder, or the zip archive, which stays packed."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.data.readers.base import Outline, Samples, StoredSamples, reading
from rl_tui.engine.data.readers.images import stack_images
from rl_tui.engine.data.spec import Callbacks

ROOT = "tiny-imagenet-200"
_KIND = "Tiny ImageNet"


@dataclass(frozen=True)
class _Tree:
    """The files of either form, by their names below the root."""

    open: Callable[[str], IO[bytes]]
    training_images: Callable[[], list[str]]

    def lines(self, name: str) -> list[list[str]]:
        with self.open(name) as file:
            text = file.read().decode("utf-8-sig")
        return [line.strip().split("\t") for line in text.splitlines() if line.strip()]


def is_tiny_imagenet(folder: Path) -> bool:
    return (folder / "wnids.txt").is_file()


def open_tiny_imagenet(path: Path) -> StoredSamples:
    split = "train" if path.is_file() or (path / "train").is_dir() else "val"
    # The folders stand for their 100,000 files: they change when one is added or removed.
    parts = ("*.txt", "train/*/images", "val/images", "val/*.txt")
    files = (path, *sorted(file for part in parts for file in path.glob(part)))

    def survey() -> Outline:
        with _tree(path) as tree, reading(path, _KIND):
            return Outline.of(path, (len(_classes(tree, split)), 64, 64, 3), np.dtype(np.uint8))

    def read(callbacks: Callbacks) -> Samples:
        with _tree(path) as tree:
            with reading(path, _KIND):
                wnids = sorted(line[0] for line in tree.lines("wnids.txt"))
                words = {line[0]: line[-1].split(",")[0] for line in tree.lines("words.txt")}
                classes = _classes(tree, split)
                number = {wnid: label for label, wnid in enumerate(wnids)}
                labels = np.array([number[wnid] for wnid in classes.values()])
            values = stack_images(str(path), list(classes), tree.open, callbacks, {})
        return Samples(values, labels, tuple(words.get(wnid, wnid) for wnid in wnids))

    origin = "training split" if split == "train" else "validation split"
    return StoredSamples(str(path), origin, files, survey, read)


def _classes(tree: _Tree, split: str) -> dict[str, str]:
    """The WordNet id of each image."""
    if split == "train":
        return {name: name.split("/")[1] for name in sorted(tree.training_images())}
    lines = tree.lines("val/val_annotations.txt")
    return {f"val/images/{name}": wnid for name, wnid, *_ in lines}


@contextmanager
def _tree(path: Path) -> Iterator[_Tree]:
    if path.is_dir():
        yield _Tree(
            lambda name: (path / name).open("rb"),
            lambda: [
                file.relative_to(path).as_posix() for file in path.glob("train/*/images/[!.]*.JPEG")
            ],
        )
        return
    with reading(path, "a zip archive"):
        archive = zipfile.ZipFile(path)
    with archive:
        require_memory(sum(member.file_size for member in archive.filelist), f"unpacking {path}")
        yield _Tree(
            lambda name: archive.open(f"{ROOT}/{name}"),
            lambda: [
                name.removeprefix(f"{ROOT}/")
                for name in archive.namelist()
                if name.startswith(f"{ROOT}/train/") and name.endswith(".JPEG")
            ],
        )
