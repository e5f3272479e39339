"""torchvision's sets of images of one size, as `torchvision:NAME`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.core.limits import require_torch_extra
from rl_tui.engine.data.datasets.download import staging
from rl_tui.engine.data.datasets.search import absent
from rl_tui.engine.data.readers.base import Outline, Samples, StoredSamples, reading
from rl_tui.engine.data.spec import Callbacks

PREFIX = "torchvision:"


@dataclass(frozen=True)
class _Set:
    place: str  # its file or folder, directly in torchvision's root
    outline: Outline
    arguments: dict[str, str] = field(default_factory=dict)
    origin: str = "training split"


SETS = {
    "CIFAR10": _Set("cifar-10-batches-py", Outline(50_000, (32, 32, 3))),
    "CIFAR100": _Set("cifar-100-python", Outline(50_000, (32, 32, 3))),
    "EMNIST": _Set(
        "EMNIST", Outline(112_800, (28, 28)), {"split": "balanced"}, "balanced training split"
    ),
    "EuroSAT": _Set("eurosat", Outline(27_000, (64, 64, 3)), origin="whole set"),
    "FashionMNIST": _Set("FashionMNIST", Outline(60_000, (28, 28))),
    "KMNIST": _Set("KMNIST", Outline(60_000, (28, 28))),
    "MNIST": _Set("MNIST", Outline(60_000, (28, 28))),
    "QMNIST": _Set("QMNIST", Outline(60_000, (28, 28))),
    "SEMEION": _Set("semeion.data", Outline(1593, (16, 16)), origin="whole set"),
    "STL10": _Set("stl10_binary", Outline(5000, (96, 96, 3))),
    "SVHN": _Set("train_32x32.mat", Outline(73_257, (32, 32, 3))),
    "USPS": _Set("usps.bz2", Outline(7291, (16, 16))),
}


def check(data: str) -> str:
    """torchvision's own spelling of the name."""
    given = data.removeprefix(PREFIX)
    names = {name.lower(): name for name in SETS}
    name = names.get(given.lower().replace("-", ""))
    if name is None:
        raise InputError(unknown("torchvision data set", given, names), "data")
    require_torch_extra("torchvision", data, "data")
    return name


def locate(data: str, folder: Path) -> StoredSamples:
    name = check(data)
    known = SETS[name]
    place = folder / known.place
    files = [file for file in (place, *sorted(place.rglob("*"))) if file.is_file()]
    if not files:
        return absent(data, known.outline)

    def read(callbacks: Callbacks) -> Samples:
        with reading(place, f"torchvision's {name}"):
            dataset = _dataset(name, folder, download=False)
            first = np.asarray(dataset[0][0])
        values = np.empty((len(dataset), *first.shape), first.dtype)
        labels = np.empty(len(dataset), np.int64)
        for row in range(len(dataset)):
            with reading(place, f"torchvision's {name}"):
                values[row], labels[row] = dataset[row]
            if row % 1000 == 0 or row + 1 == len(dataset):
                callbacks.progress(f"reading {name}", row + 1, len(dataset))
        # torchvision calls a digit "3 - three".
        names = tuple(text.partition(" - ")[0] for text in getattr(dataset, "classes", ()))
        return Samples(values, labels, names)

    return StoredSamples(str(place), known.origin, tuple(files), lambda: known.outline, read)


def download(data: str, folder: Path, callbacks: Callbacks) -> None:
    name = check(data)
    place = SETS[name].place
    with staging(name, folder, callbacks) as stage:
        if locate(data, folder).available:  # another process fetched it while this one waited
            return
        callbacks.progress(f"downloading {name} with torchvision", 0, 1)
        try:
            _dataset(name, stage, download=True)
        except Exception as error:  # whatever the network, the archive or the checksum raised
            raise InputError(
                f"{name} is not in the data folder, and torchvision could not download it: "
                f"{' '.join(str(error).split())} Let torchvision.datasets.{name} download it on "
                f"any machine, and copy {place} from its root into {folder}.",
                "data",
            ) from error
        callbacks.progress(f"downloading {name} with torchvision", 1, 1)
        (stage / place).replace(folder / place)


def _dataset(name: str, root: Path, download: bool) -> Any:
    import torchvision

    kind = getattr(torchvision.datasets, name)
    return kind(str(root), download=download, **SETS[name].arguments)
