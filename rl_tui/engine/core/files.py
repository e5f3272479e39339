"""Writing a file so that readers see the old one or the new, and saying why that failed."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rl_tui.engine.core.errors import InputError


@contextmanager
def trying_to(verb: str, path: object, field: str | None = None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {verb} {path}: {error.strerror or error}", field) from None


@contextmanager
def atomically(path: Path, pattern: str = "{0.stem}.{1}.part") -> Iterator[Path]:
    """A name to write to, which becomes `path` if all goes well and vanishes if not."""
    part = path.with_name(pattern.format(path, secrets.token_hex(4)))
    try:
        yield part
        part.replace(path)
    finally:
        with suppress(OSError):
            part.unlink()


def write_atomically(path: Path, text: str, *, durable: bool = True) -> None:
    path = path.resolve()  # through a link, not over it
    with atomically(path, ".{0.name}.{1}.tmp") as part:
        with part.open("x", encoding="utf-8", errors="surrogateescape", newline="") as file:
            file.write(text)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(path, part)
