"""`results.jsonl`: appended by one writer, and read from where the reader left off."""

import json
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from rl_tui.engine.results import KINDS, Result

SYNC_SECONDS = 1.0
REQUIRED = frozenset(Result.__required_keys__)


class JournalWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b", buffering=0)
        self._synced = time.monotonic()
        # A torn last line is closed rather than cut, so that readers' offsets stay valid.
        size = self._file.seek(0, os.SEEK_END)
        if size and os.pread(self._file.fileno(), 1, size - 1) != b"\n":
            self._write(b"\n")

    def append(self, results: Sequence[Result]) -> None:
        lines = (json.dumps(result, separators=(",", ":"), allow_nan=False) for result in results)
        self._write("".join(f"{line}\n" for line in lines).encode())
        if time.monotonic() - self._synced > SYNC_SECONDS:
            self.sync()

    def sync(self) -> None:
        os.fsync(self._file.fileno())
        self._synced = time.monotonic()

    def close(self) -> None:
        with self._file:
            self.sync()

    def _write(self, data: bytes) -> None:
        while data:
            data = data[self._file.write(data) :]


class JournalReader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.offset = 0
        self.damaged = 0  # lines that hold no result; what they held is computed again

    def read_new(self) -> list[Result]:
        try:
            with self._path.open("rb") as file:
                file.seek(self.offset)
                data = file.read()
        except FileNotFoundError:
            return []
        end = data.rfind(b"\n") + 1
        # A last line without its newline counts if it is whole: a resumed run will close it.
        if _is_result(_parse(data[end:])):
            end = len(data)
        self.offset += end
        lines = list(filter(None, data[:end].splitlines()))
        parsed = _parse(b"[%b]" % b",".join(lines))  # all at once is faster, if none is damaged
        if parsed is None or len(parsed) != len(lines):
            parsed = list(map(_parse, lines))
        results = list(filter(_is_result, parsed))
        self.damaged += len(parsed) - len(results)
        return results


def _parse(line: bytes) -> Any:
    try:
        return from_json(line, allow_inf_nan=False)
    except ValueError:
        return None


def _is_result(parsed: Any) -> bool:
    return type(parsed) is dict and parsed.keys() >= REQUIRED and parsed["kind"] in KINDS
