"""Arrays as short text that a result can hold."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rl_tui.engine.core.types import Array

_STEPS = 2**16 - 1


def pack_chances(chances: Array) -> str:
    """To within 1e-5."""
    return _pack(np.rint(np.clip(chances, 0, 1) * _STEPS).astype("<u2"))


def unpack_chances(text: str) -> Array:
    return _unpack(text, "<u2") / _STEPS


def pack_integers(integers: NDArray[Any]) -> str:
    return _pack(integers.astype("<i4"))


def unpack_integers(text: str) -> NDArray[Any]:
    return _unpack(text, "<i4")


def pack_singles(numbers: Array) -> str:
    """To seven digits."""
    return _pack(numbers.astype("<f4"))


def unpack_singles(text: str) -> Array:
    return _unpack(text, "<f4").astype(float)


def pack_array(array: Array) -> dict[str, Any]:
    """Exactly."""
    return {"shape": list(array.shape), "data": _pack(array.astype("<f8"))}


def unpack_array(packed: dict[str, Any]) -> Array:
    return _unpack(packed["data"], "<f8").reshape(packed["shape"]).copy()


def _pack(array: NDArray[Any]) -> str:
    return base64.b64encode(zlib.compress(array.tobytes())).decode()


def _unpack(text: str, dtype: str) -> NDArray[Any]:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype)
