"""Whether torch has a GPU to offer, and how to get the CPU's numbers from it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from rl_tui.engine.core.errors import InputError

_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA, AMD, WSL


def gpu() -> str | None:
    # Importing torch takes seconds, and on Linux a missing driver answers sooner.
    no_driver = sys.platform == "linux" and not any(Path(node).exists() for node in _DRIVERS)
    if no_driver or sys.platform == "darwin" or find_spec("torch") is None:
        return None
    import torch

    return "cuda" if torch.cuda.is_available() else None


@contextmanager
def computing_on(device: str) -> Iterator[None]:
    """In full precision, since a pool has one fingerprint wherever it is prepared.

    By default a GPU convolves in TF32, which keeps 10 of float32's 23 bits.
    """
    import torch

    backends = torch.backends
    settings = (backends.cudnn.conv, backends.cuda.matmul)
    before = [each.fp32_precision for each in settings]
    for each in settings:
        each.fp32_precision = "ieee"
    try:
        with torch.no_grad():
            yield
    except torch.OutOfMemoryError as error:
        raise InputError(
            f"the {device} device has too little free memory for these features. Free some, or "
            'set CUDA_VISIBLE_DEVICES="" to compute them on the CPU.',
            "features",
        ) from error
    finally:
        for each, precision in zip(settings, before, strict=True):
            each.fp32_precision = precision
