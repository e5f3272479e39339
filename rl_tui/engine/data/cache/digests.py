"""Digests of content that do not depend on how it was stored."""

import hashlib
import json
from collections.abc import Iterator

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
