"""Refuse work that cannot fit, before it starts."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from rl_tui.engine.core import machine
from rl_tui.engine.core.errors import InputError
from rl_tui.engine.core.machine import format_bytes


def require_memory(size: int, what: str, field: str = "data") -> None:
    limit = machine.process_memory()
    if size > limit:
        raise InputError(
            f"{what} needs {format_bytes(size)} of memory,"
            f" and the limit here is {format_bytes(limit)}.",
            field,
        )


def require_disk(size: int, folder: Path, what: str, field: str) -> None:
    free = shutil.disk_usage(folder).free
    if size > free:
        raise InputError(
            f"{what} needs {format_bytes(size)} of disk,"
            f" and {folder} has {format_bytes(free)} free. "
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
