"""`results.jsonl`: appended by one writer, and read from where the reader left off.

An editor or a sync tool may replace, cut or delete the file meanwhile; both sides notice that.
"""

import os
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from io import FileIO
from pathlib import Path

from rl_tui.engine.core.results import Result, Results
from rl_tui.runs.storage.lines import decode, encode
from rl_tui.runs.storage.released_lines import decode_released

SYNC_SECONDS = 1.0
# Enough of what was last read to know it again: a line's last numbers and its checksum.
LANDMARK_BYTES = 256


class JournalWriter:
    """Remembers what the file must hold. It is opened by the first `restore`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: FileIO | None = None
        self._synced = time.monotonic()
        content = _content(path)
        self.stored = Results(_results_in(content.splitlines()))
        # Of the file as it was when it last held all of `stored`.
        self._size, self._checksum = len(content), zlib.crc32(content)
        self.has_lost_results = False  # true after a `restore` that could not finish

    def is_in_place(self) -> bool:
        """Whether, at a glance, the name still leads to the file as we left it."""
        if self._file is None:
            return False
        try:
            named, opened = self._path.stat(), os.fstat(self._file.fileno())
        except OSError:
            return False
        return os.path.samestat(named, opened) and named.st_size == self._size

    def restore(self) -> int:
        """Open the file anew and append the results that it has lost. Return how many."""
        # A file that was replaced may refuse to close, and what it held is written below.
        with nullcontext() if self.is_in_place() else suppress(OSError):
            self.close()
        self.has_lost_results = True
        content = _content(self._path)
        size, checksum = len(content), zlib.crc32(content)
        lost = []
        if (size, checksum) != (self._size, self._checksum):
            found = set(map(encode, _results_in(content.splitlines())))
            lost = [line for line in map(encode, self.stored) if line not in found]
        self.has_lost_results = bool(lost)
        self._file = self._path.open("ab", buffering=0)
        # A torn last line is closed rather than cut, so that readers' offsets stay valid.
        closing = [b""] if content and not content.endswith(b"\n") else []
        self._write([*closing, *lost], size, checksum)
        self.has_lost_results = False
        return len(lost)

    def append(self, results: Sequence[Result]) -> None:
        self._write(map(encode, results), self._size, self._checksum)
        self.stored.extend(results)
        if time.monotonic() - self._synced > SYNC_SECONDS:
            self._sync()

    def close(self) -> None:
        if self._file:
            try:
                self._sync()
            finally:
                file, self._file = self._file, None
                file.close()

    def _sync(self) -> None:
        assert self._file
        os.fsync(self._file.fileno())
        self._synced = time.monotonic()

    def _write(self, lines: Iterable[bytes], size: int, checksum: int) -> None:
        """Add lines to a file that has this size and checksum."""
        assert self._file
        data = b"".join(line + b"\n" for line in lines)
        left = memoryview(data)
        while left:
            left = left[self._file.write(left) :]
        self._size, self._checksum = size + len(data), zlib.crc32(data, checksum)


class JournalReader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset, self._inode, self._landmark = 0, 0, b""
        self.damaged = 0  # lines that hold no result; what they held is computed again
        self.started_over = False  # the last read met another file, which voids the reads before

    def read_new(self) -> list[Result]:
        data = self._unread()
        end = data.rfind(b"\n") + 1
        # A last line without its newline counts if it is whole: a resumed run will close it.
        if _results_in([data[end:]]):
            end = len(data)
        data = data[:end]
        self._offset += end
        self._landmark = (self._landmark + data[-LANDMARK_BYTES:])[-LANDMARK_BYTES:]
        lines = list(filter(None, data.splitlines()))
        results = _results_in(lines)
        self.damaged += len(lines) - len(results)
        return results

    def _unread(self) -> bytes:
        try:
            file = self._path.open("rb")
        except FileNotFoundError:
            self._follow(0, b"")
            return b""
        with file:
            file.seek(self._offset - len(self._landmark))
            self._follow(os.fstat(file.fileno()).st_ino, file.read(len(self._landmark)))
            file.seek(self._offset)
            return file.read()

    def _follow(self, inode: int, landmark: bytes) -> None:
        self.started_over = self._offset > 0 and (inode, landmark) != (self._inode, self._landmark)
        self._inode = inode
        if self.started_over:
            self._offset, self._landmark, self.damaged = 0, b"", 0


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def _results_in(lines: Iterable[bytes]) -> list[Result]:
    results = (decode(line) or decode_released(line) for line in lines if line)
    return [result for result in results if result]
