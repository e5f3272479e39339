"""Digests: of content, however it was stored, and of files, without reading them."""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

_BLOCK_VALUES = 1 << 21


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Cut a table into runs of rows small enough to copy freely."""
    step = max(1, _BLOCK_VALUES // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def digest(*parts: object) -> str:
    """Of plain values: text, numbers, and lists of them."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def digest_numbers(values: np.ndarray) -> str:
    """Of a table's numbers, whatever their type, byte order or arrangement within a row."""
    rows, width = len(values), values[0].size
    state = hashlib.sha256(f"{rows}x{width}".encode())
    for block in blocks(rows, width):
        state.update(_canonical(values[block]))
    return state.hexdigest()[:32]


def _canonical(block: np.ndarray) -> bytes:
    # Pixels are hashed as bytes, at an eighth of the cost, in whichever type they come.
    with np.errstate(invalid="ignore"):
        small = block.astype(np.uint8, copy=False)
    if small is block or np.array_equal(small, block):
        return b"u" + small.tobytes()
    return b"f" + (block.astype(np.float64) + 0.0).astype("<f8").tobytes()  # −0 + 0 is +0


def stamp(files: Iterable[Path]) -> str:
    """A digest that any later change to these files alters."""
    marks, settled = [], 0.0
    for file in files:
        try:
            status = file.stat()
        except OSError:
            continue
        changed = status.st_ctime_ns
        marks.append((str(file), status.st_ino, status.st_size, status.st_mtime_ns, changed))
        tick = 2.0 if changed % 10**9 == 0 else 0.02
        # A second write within one tick of the file system's clock would leave no trace.
        if (age := time.time() - changed / 1e9) > -tick:
            settled = max(settled, tick - age)
    time.sleep(settled)
    return digest(marks)
