"""Whether torch has a GPU to offer."""

from importlib.util import find_spec


def gpu() -> str | None:
    if find_spec("torch") is None:
        return None
    import torch

    return "cuda" if torch.cuda.is_available() else None
