"""Refuse work that cannot fit, before it starts."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from rl_tui.engine import resources
from rl_tui.engine.errors import InputError


def size_text(size: float) -> str:
    if size > 1e21:
        return "over a billion TB"
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


def require_memory(size: int, what: str, field: str = "data") -> None:
    limit = resources.process_memory()
    if size > limit:
        raise InputError(
            f"{what} needs {size_text(size)} of memory, and the limit here is {size_text(limit)}.",
            field,
        )


def require_disk(size: int, folder: Path, what: str, field: str) -> None:
    free = shutil.disk_usage(folder).free
    if size > free:
        raise InputError(
            f"{what} needs {size_text(size)} of disk, and {folder} has {size_text(free)} free. "
            f"Free some space, or choose another folder with --{field}.",
            field,
        )


def require_torch_extra(module: str, what: str, field: str) -> None:
    if find_spec("torch") is None or find_spec(module) is None:
        raise InputError(
            f"{what} needs {module}, which comes with the torch extra: "
            'pip install ".[torch]" in a clone.',
            field,
        )
