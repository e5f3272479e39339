"""Whether torch has a GPU to offer."""

import sys
from importlib.util import find_spec
from pathlib import Path

_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA, AMD, WSL


def gpu() -> str | None:
    # Importing torch takes seconds, and on Linux a missing driver answers sooner.
    no_driver = sys.platform == "linux" and not any(Path(node).exists() for node in _DRIVERS)
    if no_driver or sys.platform == "darwin" or find_spec("torch") is None:
        return None
    import torch

    return "cuda" if torch.cuda.is_available() else None
