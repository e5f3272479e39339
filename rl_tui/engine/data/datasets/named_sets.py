"""The named data sets."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from rl_tui.engine.data.datasets import search
from rl_tui.engine.data.readers.base import Outline, StoredSamples


@dataclass(frozen=True)
class Dataset:
    summary: str
    outline: Outline  # of the training split
    find: Callable[[Path], StoredSamples | None]  # in its official formats
    address: str = ""
    md5: dict[str, str] = field(default_factory=dict)  # of each file to download
    download_bytes: int = 0  # roughly
    class_names: tuple[str, ...] = ()
    title: str = ""


DATASETS = {
    "digits": Dataset("8×8 handwritten digits, bundled", search.DIGITS, search.find_digits),
    "mnist": Dataset(
        "28×28 handwritten digits",
        Outline(60_000, (28, 28)),
        partial(search.find_idx, "mnist", "MNIST"),
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        {
            "train-labels-idx1-ubyte.gz": "d53e105ee54ea40749a09fcbcd1e9432",
            "train-images-idx3-ubyte.gz": "f68b3c2dcbeaaa9fbdd348bbdeb94873",
        },
        10_000_000,
        title="MNIST",
    ),
    "fashion-mnist": Dataset(
        "28×28 clothes",
        Outline(60_000, (28, 28)),
        partial(search.find_idx, "fashion-mnist", "FashionMNIST"),
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        {
            "train-labels-idx1-ubyte.gz": "25c81989df183df01b3e8a0aad5dffbe",
            "train-images-idx3-ubyte.gz": "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        },
        27_000_000,
        (
            *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
            *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
        ),
        title="Fashion-MNIST",
    ),
    "cifar10": Dataset(
        "32×32 colour photographs in 10 classes",
        Outline(50_000, (32, 32, 3)),
        search.find_cifar,
        "https://www.cs.toronto.edu/~kriz/",
        {"cifar-10-python.tar.gz": "c58f30108f718f92721af3b95e74349a"},
        171_000_000,
        ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"),
        title="CIFAR-10",
    ),
    "tiny-imagenet": Dataset(
        "64×64 colour photographs in 200 classes",
        Outline(100_000, (64, 64, 3)),
        search.find_tiny_imagenet,
        "http://cs231n.stanford.edu/",
        {"tiny-imagenet-200.zip": "90528d7ca1a48142e341f4ef8d21d0de"},
        249_000_000,
        title="Tiny ImageNet",
    ),
}
