"""Find a named data set among the files of the data folder."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from rl_tui.engine.core.errors import InputError
from rl_tui.engine.data.readers import ENDINGS, open_path, tiny_imagenet
from rl_tui.engine.data.readers.base import Outline, Samples, StoredSamples
from rl_tui.engine.data.readers.cifar import open_cifar
from rl_tui.engine.data.readers.idx import open_idx

DIGITS = Outline(1797, (8, 8))
_SPLITS = {"train": "training split", "t10k": "test split"}


def find_digits(_: Path) -> StoredSamples:
    def read(_: object) -> Samples:
        # Importing scikit-learn takes far longer than reading its file.
        package = find_spec("sklearn")
        file = Path(package.origin or "" if package else "").parent / "datasets/data/digits.csv.gz"
        if file.is_file():
            table = np.loadtxt(file, np.uint8, delimiter=",")
            return Samples(table[:, :-1].reshape(-1, 8, 8), table[:, -1], white=16)
        from sklearn.datasets import load_digits

        digits = load_digits()
        return Samples(digits.images, digits.target, white=16)

    return StoredSamples("scikit-learn", "scikit-learn's digits", (), lambda: DIGITS, read)


def find_idx(name: str, torchvision_name: str, folder: Path) -> StoredSamples | None:
    places = [folder / name, folder / name / "raw", folder / torchvision_name / "raw"]
    for split, origin in _SPLITS.items():
        for place in [*places, folder / torchvision_name]:
            for file in sorted(place.glob(f"{split}-images?idx3-ubyte*")):
                if file.is_file() and file.name.endswith(("ubyte", "ubyte.gz")):
                    return replace(open_idx(file), origin=origin)
    return None


def find_cifar(folder: Path) -> StoredSamples | None:
    names = ("cifar-10-batches-py", "cifar-10-batches-bin", "cifar-10-python.tar.gz")
    places = [parent / name for name in names for parent in (folder / "cifar10", folder)]
    found = [stored for place in [*places, folder / "cifar10"] if (stored := open_cifar(place))]
    return min(found, key=lambda stored: stored.origin != _SPLITS["train"], default=None)


def find_tiny_imagenet(folder: Path) -> StoredSamples | None:
    own, root = folder / "tiny-imagenet", tiny_imagenet.ROOT
    # The archive first: one file is quicker to check and to read than 100,000.
    for place in (own / f"{root}.zip", folder / f"{root}.zip", own / root, folder / root, own):
        if place.is_file() or tiny_imagenet.is_tiny_imagenet(place):
            return tiny_imagenet.open_tiny_imagenet(place)
    return None


def any_readable_file(folder: Path) -> StoredSamples | None:
    files = [
        file
        for file in sorted(folder.glob("[!.]*"))
        if file.is_file() and file.suffix.lower() in ENDINGS and "label" not in file.name.lower()
    ]
    training = [file for file in files if "train" in file.name.lower()]
    return open_path((training or files)[0]) if files else None


def absent(name: str, outline: Outline) -> StoredSamples:
    def read(_: object) -> Samples:
        raise InputError(f"{name} is not in the data folder.", "data")

    return StoredSamples(name, "", (), lambda: outline, read, available=False)
