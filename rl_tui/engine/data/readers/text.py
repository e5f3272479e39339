"""A text file's characters, compressed or not."""

import bz2
import gzip
import lzma
from pathlib import Path
from typing import IO, Any

from rl_tui.engine.core.limits import require_memory
from rl_tui.engine.data.readers.base import reading

COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# Reading a table takes up to this many times its text.
OVERHEAD = 8
BLOCK = 1 << 24


def ending_of(path: Path) -> str:
    """That of table.csv.gz is .csv."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def unpacked(path: Path) -> IO[bytes]:
    return COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb")


def read_text(path: Path) -> str:
    import chardet

    with reading(path, "a text file"):
        size = path.stat().st_size
        if path.suffix.lower() in COMPRESSIONS:  # counted first, so that none of it is held
            with unpacked(path) as file:
                size = 0
                while block := file.read(BLOCK):
                    require_memory(OVERHEAD * (size := size + len(block)), f"unpacking {path}")
        require_memory(OVERHEAD * size, f"reading {path}")
        with unpacked(path) as file:
            content = file.read()
        found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)
        text = content.decode(found["encoding"] or "utf-8")
        if "\0" in text:
            raise ValueError("save it in UTF-8")
    return text.lstrip("\ufeff")
