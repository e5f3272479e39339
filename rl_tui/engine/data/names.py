"""What a value of `data` stands for. Quick enough to call on every keystroke."""

import os
import re
from pathlib import Path

from rl_tui.engine.core.errors import InputError, unknown
from rl_tui.engine.data.datasets import DATASETS, torchvision_sets
from rl_tui.engine.data.features import feature_map
from rl_tui.engine.data.models import MODELS
from rl_tui.engine.data.models.file import holds_model
from rl_tui.engine.data.spec import SAVED_ARRAYS


def is_path(data: str) -> bool:
    """Anything but one of our names. A file that is called like one is reached as `./NAME`."""
    return not (data in MODELS or data in DATASETS or data.startswith(torchvision_sets.PREFIX))


def as_path(data: str) -> Path:
    return Path(os.path.expanduser(data)).absolute()  # noqa: PTH111 (Path's raises on ~nobody)


def short_name(data: str) -> str:
    """For legends. Arrays from Python lie in a file that is named by its content."""
    if not is_path(data):
        return data
    return "arrays" if SAVED_ARRAYS.fullmatch(Path(data).name) else Path(data).name


def is_model(data: str) -> bool:
    return data in MODELS or (is_path(data) and holds_model(as_path(data)))


def takes_dim(data: str, features: str) -> bool:
    return data in MODELS or (not is_model(data) and feature_map(features).takes_dim)


def check_data(name: str) -> None:
    if name.startswith(torchvision_sets.PREFIX):
        torchvision_sets.check(name)
    elif is_path(name) and not (name and os.path.exists(as_path(name))):  # noqa: PTH110
        if re.search(r"[/\\.]", name):
            raise InputError(f"there is no file or folder {str(as_path(name))[:300]}.", "data")
        message = unknown("data", name, [*MODELS, *DATASETS])
        raise InputError(f"{message} Or give torchvision:NAME, or a file or folder.", "data")


def check_test(data: str, test: str | None, labels_file: str | None) -> None:
    if labels_file and not test:
        raise InputError(
            "holds the labels of a test file: name that with --test.", "test_labels_file"
        )
    if test and is_model(data):
        raise InputError(
            f"{data} is a Gaussian model, which is tested on fresh samples of its own. A test"
            " file goes with a file or a data set.",
            "test",
        )
    if test and not os.path.exists(as_path(test)):  # noqa: PTH110
        raise InputError(f"there is no file or folder {str(as_path(test))[:300]}.", "test")
