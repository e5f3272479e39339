"""A result as one line of JSON, whose last key is the CRC-32 of the bytes before that key."""

import json
import zlib

from pydantic_core import from_json

from rl_tui.engine.core.results import Result

_ENDING = b',"crc32":"%08x"}'
_ENDING_BYTES = len(_ENDING % 0)


def encode(result: Result) -> bytes:
    body = json.dumps(result, separators=(",", ":"), allow_nan=False).encode().removesuffix(b"}")
    return body + _ENDING % zlib.crc32(body)


def decode(line: bytes) -> Result | None:
    """The result, if the line is as `encode` wrote it."""
    body = line[:-_ENDING_BYTES]
    if not line.endswith(_ENDING % zlib.crc32(body)):
        return None
    try:
        result: Result = from_json(body + b"}")
    except ValueError:
        return None
    return result
